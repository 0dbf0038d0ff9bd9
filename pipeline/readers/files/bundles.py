"""Zip and tar archives, which are read like folders."""

import re
import tarfile
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lightsift.errors import InputError
from lightsift.readers.discover import start_of
from lightsift.readers.files.compression import data_files, too_large

_TAR = re.compile(r".*\.(tar(\.(gz|bz2|xz))?|tgz)", re.IGNORECASE)
_MOST_FILES = 1_000_000


def is_bundle(path: Path) -> bool:
    return bool(_TAR.fullmatch(path.name)) or start_of(path).startswith(b"PK\x03\x04")


@contextmanager
def unpacked(path: Path, max_bytes: float) -> Iterator[Path]:
    """A temporary folder with the archive's ordinary files, none of which can land outside it."""
    with tempfile.TemporaryDirectory() as scratch:
        # One level down, so that no other temporary folder is taken for a neighbouring object's.
        (folder := Path(scratch, "unpacked")).mkdir()
        unpack = _untar if _TAR.fullmatch(path.name) else _unzip
        unpack(path, folder, max_bytes)
        yield folder


def _unzip(path: Path, folder: Path, max_bytes: float) -> None:
    with zipfile.ZipFile(path) as archive:
        files = data_files(archive)
        _check_size(len(files), sum(info.file_size for info in files), max_bytes)
        archive.extractall(folder, files)


def _untar(path: Path, folder: Path, max_bytes: float) -> None:
    n_bytes = 0
    with tarfile.open(path) as archive:
        for count, info in enumerate(archive, 1):
            n_bytes += info.size
            _check_size(count, n_bytes, max_bytes)
            if info.isfile():
                archive.extract(info, folder, filter="data")


def _check_size(n_files: int, n_bytes: int, max_bytes: float) -> None:
    if n_bytes > max_bytes:
        raise too_large(max_bytes)
    if n_files > _MOST_FILES:
        raise InputError(f"holds more than {_MOST_FILES:,} files: unpack it")
