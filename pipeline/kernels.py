"""How hot loops are compiled: once, cached on disk, and without the GIL so that threads scale."""

import hashlib
import inspect
import re
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., object])

_PACKAGE = Path(__file__).parent
_IMPORT = re.compile(r"^from lightsift\.([\w.]+) import (.*)", re.MULTILINE)


def kernel(function: Function) -> Function:
    """Compile with strict floating point."""
    return _compiled(function)


def vector_kernel(function: Function) -> Function:
    """Compile with sums free to be reordered, so that loops vectorise. NaN still behaves."""
    return _compiled(function, fastmath={"reassoc", "contract", "arcp", "nsz", "afn"})


def _compiled(function: Function, **options: Any) -> Function:
    # Numba checks only a kernel's own file, but builds in the kernels and constants of others.
    # Its cache goes by this name, so an upgrade cannot leave an old callee in a new program.
    function.__qualname__ += f"_{_digest(Path(inspect.getfile(function)))}"
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    try:
        return cast(Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # neither the install nor the home folder can be written to
        return cast(Function, numba.njit(**options)(function))


@cache
def _digest(module: Path) -> str:
    """Of a module's source and that of all ours which it imports, however indirectly."""
    text = module.read_text(encoding="utf-8")
    digests = (_digest(imported) for imported in _imported(text) if imported.is_file())
    return hashlib.sha256("".join([text, *digests]).encode()).hexdigest()[:8]


def _imported(text: str) -> Iterator[Path]:
    """The files that import statements may mean: a module's, or those of a package's modules."""
    for source, names in _IMPORT.findall(text):
        path = _PACKAGE / source.replace(".", "/")
        yield path.with_suffix(".py")
        yield from (path / f"{name}.py" for name in names.split(", "))
