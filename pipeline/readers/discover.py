"""From the files, folders and globs that a user names to the files that are read."""

import glob
import json
import logging
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from lightsift.errors import InputError

OBSERVATIONS = "observations.parquet"
OBJECTS = "objects.parquet"
_MANIFEST = "manifest.json"
_CURVES_WE_MAKE = {OBSERVATIONS, "simulated", "downloads"}

# Documents, code, unfinished copies, and the indexes of Parquet data sets and HATS catalogs.
_NOT_DATA = re.compile(
    r"[._~].*|(readme|licen[cs]e|changelog|makefile)(\..*)?|manifest\.json|thumbs\.db|desktop\.ini"
    r"|.*\.(md|rst|tex|pdf|html?|png|jpe?g|gif|svg|py|pyc|ipynb|sh|toml|ya?ml|cfg|log|md5|sha256"
    r"|lock|tmp|part|partial|crdownload|bak)|.*~|(.*\.)?properties|partition_(join_)?info\.csv"
    r"|(point_map|skymap.*)\.fits|(data_thumbnail|per_pixel_statistics)\.parquet",
    re.IGNORECASE,
)
_SNANA = re.compile(r"(.*)(head|phot)(\.fits(?:\.gz)?)", re.IGNORECASE)

_log = logging.getLogger(__name__)


def find_files(inputs: Sequence[str | Path], besides: Iterable[object] = ()) -> list[Path]:
    """The files that may hold light curves, each once, as sorted absolute paths.

    Those among ``besides``, such as the labels, are left out of a folder that holds other files.
    """
    files: set[Path] = set()
    others = {absolute(name) for name in besides if isinstance(name, str | Path)}
    for name in inputs:
        path = absolute(name)
        if path.is_file():
            files.add(path)
            continue
        matches = [path] if path.exists() else _matches(path)
        if not matches:
            raise InputError(f"{name}: no such file or folder")
        found = {file for match in matches for file in _walk(match)}
        if not found:
            raise InputError(f"{name}: holds no data files")
        if not found <= others:
            for other in sorted(found & others):
                _log.info("%s is given as another table, and is not read as light curves", other)
            found -= others
        files |= found
    # An SNANA pair is read once, through its PHOT file.
    return sorted({snana_partner(file, "phot") or file for file in files})


def absolute(name: str | Path) -> Path:
    """Not resolved, since a link's own name may be its object's id."""
    return Path(os.path.normpath(Path(name).expanduser().absolute()))


def companions(path: Path) -> list[Path]:
    """The other files whose change alters how this one reads."""
    if path.name == OBSERVATIONS and (objects := path.with_name(OBJECTS)).is_file():
        return [objects]
    head = snana_partner(path, "head")
    return [head] if head and head != path else []


def snana_partner(path: Path, part: str) -> Path | None:
    """The existing HEAD or PHOT file of the pair that this file belongs to."""
    if not (name := _SNANA.fullmatch(path.name)):
        return None
    stem, own_part, suffix = name.groups()
    plain = path.with_name(stem + (part.upper() if own_part.isupper() else part) + suffix[:5])
    candidates = [plain, plain.with_name(plain.name + ".gz")]
    if len(suffix) > 5:
        candidates.reverse()
    return next((candidate for candidate in candidates if candidate.is_file()), None)


def start_of(path: Path) -> bytes:
    """Enough of a file to tell what it is."""
    with path.open("rb") as file:
        return file.read(1 << 14)


def _matches(pattern: Path) -> list[Path]:
    # Brackets in the name of a folder that exists are no pattern.
    root = next(parent for parent in pattern.parents if parent.exists())
    names = glob.glob(str(pattern.relative_to(root)), root_dir=root, recursive=True)  # noqa: PTH207
    matches = [root / name for name in names]
    results = {path for folder in {m.parent for m in matches} for path in _results_in(folder)}
    return [path for path in matches if path not in results or path.name in _CURVES_WE_MAKE]


def _walk(path: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """``above`` holds the folders on the way here, so that a link back to one ends the walk."""
    if not path.is_dir():
        if _NOT_DATA.fullmatch(path.name):
            return
        if not path.is_file():
            raise InputError(f"{path}: is a broken link or no ordinary file")
        yield path
    elif above and (_is_skipped(path) or path.resolve() in above):
        return
    else:
        inside = (*above, path.resolve())
        for entry in _entries(path, is_named=not above):
            yield from _walk(entry, inside)


def _entries(folder: Path, is_named: bool) -> list[Path]:
    """Without earlier results, except for the light curves in a folder that the user named."""
    try:
        entries = list(folder.iterdir())
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}") from None
    if not _is_results(folder):
        return entries
    if is_named and (folder / OBSERVATIONS).is_file() and (folder / OBJECTS).is_file():
        return [folder / OBSERVATIONS]
    results = _results_in(folder)
    if is_named:
        return [path for path in entries if path not in results or path.name in _CURVES_WE_MAKE]
    # Results may have been written beside the user's own light curves.
    own = [path for path in entries if path not in results]
    real = folder.resolve()
    read = (Path(name) for name in _manifest(folder).get("inputs", ()))
    tops = {
        path.relative_to(root).parts[0]
        for path in read
        for root in (folder, real)
        if path.is_relative_to(root)
    }
    return own if any(path.name in tops for path in own) else []


def _results_in(folder: Path) -> set[Path]:
    """The files and folders that lightsift wrote there."""
    if not _is_results(folder):
        return set()
    names = ["downloads", *_manifest(folder).get("files", ())]
    return {folder / name.partition("/")[0] for name in names}


def _manifest(folder: Path) -> dict[str, Any]:
    try:
        return dict(json.loads((folder / _MANIFEST).read_bytes()))
    except (TypeError, ValueError):
        return {}


def _is_skipped(folder: Path) -> bool:
    """Hidden folders, and the margins and indexes that repeat a HATS catalog."""
    if folder.name.startswith((".", "__")):
        return True
    kinds = (_start_if_any(folder / name) for name in ("hats.properties", "properties"))
    return any(re.search(rb"dataproduct_type\s*=\s*(margin|index)", kind) for kind in kinds)


def _is_results(folder: Path) -> bool:
    return b'"lightsift' in _start_if_any(folder / _MANIFEST)


def _start_if_any(path: Path) -> bytes:
    return start_of(path) if path.is_file() else b""
