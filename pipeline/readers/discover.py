"""From the files, folders and globs that a user names to the files that are read."""

import glob
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from lightsift.errors import InputError

OBSERVATIONS = "observations.parquet"
OBJECTS = "objects.parquet"
_MANIFEST = "manifest.json"

# Documents, code, unfinished copies, and the indexes of Parquet data sets and HATS catalogs.
_NOT_DATA = re.compile(
    r"[._~].*|(readme|licen[cs]e|changelog|makefile)(\..*)?|manifest\.json|thumbs\.db|desktop\.ini"
    r"|.*\.(md|rst|tex|pdf|html?|png|jpe?g|gif|svg|py|pyc|ipynb|sh|toml|ya?ml|cfg|log|md5|sha256"
    r"|lock|tmp|part|partial|crdownload|bak)|.*~|(.*\.)?properties|partition_(join_)?info\.csv"
    r"|(point_map|skymap.*)\.fits|(data_thumbnail|per_pixel_statistics)\.parquet",
    re.IGNORECASE,
)
_SNANA = re.compile(r"(.*)(head|phot)(\.fits(?:\.gz)?)", re.IGNORECASE)


def find_files(inputs: Sequence[str | Path]) -> list[Path]:
    """The files that may hold light curves, each once, as sorted absolute paths."""
    files: set[Path] = set()
    for name in inputs:
        path = absolute(name)
        if path.is_file():
            files.add(path)
            continue
        matches = [str(path)] if path.exists() else glob.glob(str(path), recursive=True)  # noqa: PTH207
        if not matches:
            raise InputError(f"{name}: no such file or folder")
        found = {file for match in matches for file in _walk(Path(match))}
        if not found:
            raise InputError(f"{name}: holds no data files")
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
    elif _is_results(path) and (path / OBSERVATIONS).is_file() and (path / OBJECTS).is_file():
        yield path / OBSERVATIONS
    else:
        try:
            entries = list(path.iterdir())
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from None
        above = (*above, path.resolve())
        for entry in entries:
            yield from _walk(entry, above)


def _is_skipped(folder: Path) -> bool:
    """Hidden folders, earlier results, and the margins and indexes that repeat a HATS catalog."""
    if folder.name.startswith((".", "__")) or _is_results(folder):
        return True
    kinds = (_start_if_any(folder / name) for name in ("hats.properties", "properties"))
    return any(re.search(rb"dataproduct_type\s*=\s*(margin|index)", kind) for kind in kinds)


def _is_results(folder: Path) -> bool:
    return b'"lightsift' in _start_if_any(folder / _MANIFEST)


def _start_if_any(path: Path) -> bytes:
    return start_of(path) if path.is_file() else b""
