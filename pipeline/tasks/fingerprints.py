"""Short digests of settings, files and code, which decide what must be computed again."""

import functools
import hashlib
import json
import os
from pathlib import Path

from pydantic import BaseModel

import lightsift
import lightsift.catalogs
import lightsift.models
from lightsift.errors import InputError


def fingerprint(*parts: object) -> str:
    """A digest of JSON-like values and settings. A `Path` stands for the file's content."""
    text = json.dumps(parts, sort_keys=True, default=_plain)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def folder_content(folder: Path) -> dict[str, Path]:
    """A bundle's files by name, for `fingerprint`, without a run's own records."""
    files: dict[str, Path] = {}
    for parent, subfolders, names in os.walk(folder):
        subfolders[:] = [name for name in subfolders if not name.startswith(".")]
        paths = (Path(parent, name) for name in names if name != "manifest.json")
        files |= {path.relative_to(folder).as_posix(): path for path in paths}
    return files


def file_stamp(path: Path) -> str:
    """What changes whenever the file does, without reading it."""
    status = path.stat()
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


@functools.cache
def code_version() -> str:
    """A digest of the installed source, so that no result outlives the code that made it."""
    folders = [package.__path__[0] for package in (lightsift, lightsift.models, lightsift.catalogs)]
    return fingerprint([sorted(Path(folder).rglob("*.py")) for folder in folders])


def _plain(value: object) -> object:
    if isinstance(value, BaseModel):
        return value.model_dump()
    if isinstance(value, set | frozenset):
        return sorted(value)
    if not isinstance(value, Path):
        return str(value)
    try:
        return file_digest(value.expanduser())
    except OSError as error:
        raise InputError(f"{value}: {error.strerror}") from None
