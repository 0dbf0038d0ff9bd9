"""Open any table, telling the kind of file from its content."""

import csv
import re
import warnings
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from lightsift.errors import InputError
from lightsift.readers.discover import start_of
from lightsift.readers.files.compression import DAMAGED_ARCHIVE, decompressed
from lightsift.readers.files.fits import open_fits
from lightsift.readers.files.memory import described, open_astropy, open_object
from lightsift.readers.files.nested import NOT_EPOCHS, leaf_names
from lightsift.readers.files.records import open_avro, open_json
from lightsift.readers.files.snana import SNANA_TEXT, open_snana
from lightsift.readers.files.source import BATCH_ROWS, NotATable, Source
from lightsift.readers.files.text import open_text
from lightsift.readers.names import key
from lightsift.readers.settings import TextSettings

# What the libraries raise for a damaged file.
_DAMAGE = (ValueError, OSError, EOFError, LookupError, RecursionError, csv.Error, pa.ArrowException)
_LIST_LEVELS = ("list", "element", "item", "array", "bag")
_BUFFER_BYTES = 1 << 22


@contextmanager
def opened(source: Any, settings: TextSettings, known: Collection[str]) -> Iterator[Source]:
    """Open a file or a table in memory. Any fault, also in the block, is an InputError naming it.

    ``known`` holds the keys of the column names by which the header of a text file is found.
    """
    is_file = isinstance(source, str | Path)
    with blaming(source if is_file else "the table"):
        if is_file:
            path = Path(source).expanduser()
            with decompressed(path, settings.max_decompressed_mb * 1e6) as plain:
                yield replace(_open_file(plain, settings, known), path=path)
        else:
            yield open_object(source)


@contextmanager
def blaming(name: str | Path) -> Iterator[None]:
    """Turn any sign of a damaged file into an InputError that names it."""
    try:
        yield
    except (*_DAMAGE, *DAMAGED_ARCHIVE) as error:
        cause = " ".join(str(getattr(error, "strerror", None) or error).split())[:400]
        if not isinstance(error, InputError):
            cause = f"cannot be read: {cause or type(error).__name__}"
        kind = NotATable if isinstance(error, NotATable) else InputError
        raise kind(f"{name}: {cause}") from error


def _open_file(path: Path, settings: TextSettings, known: Collection[str]) -> Source:
    start = start_of(path)
    if start.startswith(b"PAR1"):
        return _open_parquet(path)
    if start.startswith(b"SIMPLE  ="):
        return open_fits(path)
    if start.startswith(b"Obj\x01"):
        return open_avro(path)
    text = start.decode(settings.encoding, errors="replace").lstrip()
    if re.match(r'\{|\[\s*[\[{\]"\d]', text):
        return open_json(path, settings)
    if text.startswith("<") and "<VOTABLE" in text:
        return _open_with_astropy(path, format="votable", use_names_over_ids=True, table_id=0)
    if re.match(r"<(!doctype|html|\?xml)", text, re.IGNORECASE):
        raise InputError("is a web page or other markup, not a table")
    if re.match(r"\\|\|.*\|\s*\n\| *(?i:char|int|long|double|float|real|[cildfr]) *\|", text):
        return _open_with_astropy(path, format="ascii.ipac", guess=False)
    if SNANA_TEXT.search(text):
        return open_snana(path, settings)
    return open_text(path, settings, known)


def _open_with_astropy(path: Path, **options: Any) -> Source:
    from astropy.table import Table
    from astropy.utils.exceptions import AstropyWarning

    # Archives write units and attributes that the standards do not allow.
    warnings.filterwarnings("ignore", category=AstropyWarning, module=r"astropy\.io\.votable")
    return open_astropy(Table.read(path, **options))


def _open_parquet(path: Path) -> Source:
    with pq.ParquetFile(path) as file:
        schema, metadata = file.schema_arrow, file.metadata
    source = Source(leaf_names(schema), partial(_parquet_tables, path, schema, metadata))
    return described(schema, source)


def _parquet_tables(
    path: Path, schema: pa.Schema, metadata: pq.FileMetaData, names: Collection[str]
) -> Iterator[pa.Table]:
    leaves = {}
    for index in range(metadata.num_columns):
        column = metadata.schema.column(index).path
        levels = [level for level in column.split(".") if level not in _LIST_LEVELS]
        is_excluded = any(key(level) in NOT_EPOCHS for level in levels)
        if column in names or (levels and levels[-1] in names and not is_excluded):
            leaves[column] = index
    groups = [metadata.row_group(group) for group in range(metadata.num_row_groups)]
    n_values = [sum(group.column(leaf).num_values for group in groups) for leaf in leaves.values()]
    n_rows = max(1, BATCH_ROWS * metadata.num_rows // max([1, *n_values]))
    text = [field.name for field in schema if field.type in (pa.string(), pa.large_string())]
    with pq.ParquetFile(
        path, metadata=metadata, read_dictionary=text, buffer_size=_BUFFER_BYTES, pre_buffer=False
    ) as file:
        for batch in file.iter_batches(n_rows, columns=list(leaves), use_threads=False):
            yield pa.Table.from_batches([batch])
