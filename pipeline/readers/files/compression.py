"""Unpack a compressed file, up to a limit."""

import gzip
import lzma
import re
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import IO

import pyarrow as pa

from lightsift.errors import InputError
from lightsift.readers.discover import start_of

DAMAGED_ARCHIVE = (
    zlib.error,
    lzma.LZMAError,
    zipfile.BadZipFile,
    tarfile.TarError,
    NotImplementedError,
)
_COPY_BYTES = 1 << 22
_LARGEST_GZIP_RATIO = 1032

_Opened = tuple[IO[bytes] | gzip.GzipFile, int]  # a stream, and its size if the file states it


@contextmanager
def decompressed(path: Path, max_bytes: float) -> Iterator[Path]:
    """The file itself, or a temporary copy of what it holds."""
    start = start_of(path)
    opener = next((opener for magic, opener in _OPENERS if re.match(magic, start)), None)
    if opener is None:
        yield path
        return
    with ExitStack() as stack:
        packed, declared_bytes = opener(path, stack)
        if declared_bytes > max_bytes:
            raise too_large(max_bytes)
        copy = Path(stack.enter_context(tempfile.TemporaryDirectory()), "table")
        with copy.open("wb") as file:
            while chunk := packed.read(_COPY_BYTES):
                if file.tell() + len(chunk) > max_bytes:
                    raise too_large(max_bytes)
                file.write(chunk)
        yield copy


def too_large(max_bytes: float) -> InputError:
    return InputError(
        f"holds more than {max_bytes / 1e6:,g} MB: unpack it, or raise `max_decompressed_mb`"
    )


def data_files(archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    if "[Content_Types].xml" in archive.namelist() or "mimetype" in archive.namelist():
        raise InputError("is a workbook: save the sheet as CSV")
    files = [info for info in archive.infolist() if not re.match(r"__MACOSX/|.*/$", info.filename)]
    if any(info.flag_bits & 1 for info in files):
        raise InputError("is an encrypted archive: unpack it")
    return files


def _open_gzip(path: Path, stack: ExitStack) -> _Opened:
    with path.open("rb") as file:
        n_packed = file.seek(-4, 2)
        declared = int.from_bytes(file.read(), "little")
    # A file that was cut off ends in arbitrary bytes.
    is_credible = declared <= _LARGEST_GZIP_RATIO * n_packed
    return stack.enter_context(gzip.GzipFile(path)), declared if is_credible else 0


def _open_zip(path: Path, stack: ExitStack) -> _Opened:
    archive = stack.enter_context(zipfile.ZipFile(path))
    if len(files := data_files(archive)) != 1:
        raise InputError(f"is an archive of {len(files)} files, not one table: unpack it")
    return stack.enter_context(archive.open(files[0])), files[0].file_size


def _open_xz(path: Path, stack: ExitStack) -> _Opened:
    return stack.enter_context(lzma.LZMAFile(path)), 0


def _open_with_arrow(codec: str, path: Path, stack: ExitStack) -> _Opened:
    return stack.enter_context(pa.input_stream(path, codec)), 0


_OPENERS: list[tuple[bytes, Callable[[Path, ExitStack], _Opened]]] = [
    (b"\x1f\x8b", _open_gzip),
    (b"PK\x03\x04", _open_zip),
    (b"\xfd7zXZ", _open_xz),
    (rb"BZh\d1AY", partial(_open_with_arrow, "bz2")),
    (rb"\(\xb5/\xfd", partial(_open_with_arrow, "zstd")),
]
