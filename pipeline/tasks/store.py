"""Intermediate files, on a local disk or behind any fsspec URL."""

import posixpath
import uuid
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import IO

import fsspec
import numpy as np
import pyarrow as pa
from fsspec.implementations.local import LocalFileSystem

from lightsift.errors import InputError

_PARTIAL = ".partial"


@dataclass(frozen=True)
class Store:
    """Arrow files by relative name. Each appears whole or not at all."""

    url: str

    def exists(self, name: str) -> bool:
        files, path = self._locate(name)
        return bool(files.exists(path))

    def names(self, folder: str = "") -> list[str]:
        files, path = self._locate(folder)
        listing = files.ls(path, detail=False) if files.exists(path) else []
        return [posixpath.basename(entry.rstrip("/")) for entry in listing]

    def write(self, name: str, table: pa.Table, rows_per_batch: int | None = None) -> None:
        files, path = self._locate(name)
        files.makedirs(posixpath.dirname(path), exist_ok=True)
        # A worker presumed dead may still be writing the same shard.
        partial = f"{path}.{uuid.uuid4().hex}{_PARTIAL}"
        with files.open(partial, "wb") as file, pa.ipc.new_file(file, table.schema) as writer:
            writer.write_table(table.combine_chunks(), max_chunksize=rows_per_batch)
        files.mv(partial, path)

    def read(self, name: str, columns: Sequence[str] | None = None) -> pa.Table:
        with self._open(name, is_mapped=columns is not None) as file:
            reader = pa.ipc.open_file(file)
            if columns is None:
                return reader.read_all()
            fields = [reader.schema.names.index(column) for column in columns]
            options = pa.ipc.IpcReadOptions(included_fields=fields)
            table = pa.ipc.open_file(file, options=options).read_all().select(columns)
            return table.take(np.arange(len(table)))  # a copy, which lets go of the whole file

    def read_rows(self, name: str, rows: np.ndarray) -> pa.Table:
        with self._open(name, is_mapped=True) as file:
            return pa.ipc.open_file(file).read_all().take(rows)

    def read_batches(self, name: str, numbers: Iterable[int]) -> Iterator[pa.RecordBatch]:
        with self._open(name, is_mapped=True) as file:
            yield from map(pa.ipc.open_file(file).get_batch, numbers)

    def keep_only(self, folder: str, names: Collection[str]) -> None:
        """Delete everything else in ``folder``."""
        for name in set(self.names(folder)) - set(names):
            files, path = self._locate(posixpath.join(folder, name))
            # Not `rm`, which would take a bracket or a star in the path for a pattern.
            for file in files.find(path):
                files.rm_file(file)
            if files.isdir(path):
                files.rmdir(path)

    def _open(self, name: str, is_mapped: bool = False) -> IO[bytes]:
        """A mapped file costs only the parts that are used, but stays open while they live."""
        files, path = self._locate(name)
        if isinstance(files, LocalFileSystem):
            return pa.memory_map(path) if is_mapped else pa.OSFile(path)
        return files.open(path, "rb")

    def _locate(self, name: str) -> tuple[fsspec.AbstractFileSystem, str]:
        protocol, _ = fsspec.core.split_protocol(self.url)
        if protocol is None:
            return fsspec.filesystem("file"), posixpath.join(posixpath.expanduser(self.url), name)
        try:
            files, root = fsspec.url_to_fs(self.url, use_listings_cache=False)
        except (ImportError, ValueError) as error:
            raise InputError(f"store: {error}") from None
        return files, posixpath.join(root, name)
