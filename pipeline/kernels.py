"""How hot loops are compiled: once, cached on disk, and without the GIL so that threads scale."""

from collections.abc import Callable
from typing import TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., object])


def kernel(function: Function) -> Function:
    """Compile with strict floating point."""
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))


def vector_kernel(function: Function) -> Function:
    """Compile with sums free to be reordered, so that loops vectorise. NaN still behaves."""
    freedoms = {"reassoc", "contract", "arcp", "nsz", "afn"}
    compiler = numba.njit(cache=True, nogil=True, error_model="numpy", fastmath=freedoms)
    return cast(Function, compiler(function))
