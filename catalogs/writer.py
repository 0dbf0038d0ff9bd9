"""Write and read our tables as VOParquet: Parquet with a VOTable header among its metadata."""

import itertools
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from lightsift.catalogs.errors import CatalogError
from lightsift.catalogs.schema import Field, describe
from lightsift.catalogs.values import texts
from lightsift.catalogs.votable import votable_header

FORMAT_VERSION = 1
SIMULATED = "simulated"
_METADATA_KEY = "lightsift"
_ROWS_PER_BATCH = 65_536
# Statistics let readers skip row groups, but on every column they cost a quarter of the time.
_SEARCHED_BY = ["object_id", "time", "ra", "dec"]
_CODED_TEXT = pa.dictionary(pa.int32(), pa.string())


def write_table(
    path: Path, batches: Iterable[pa.Table], metadata: Mapping[str, str] | None = None
) -> int:
    """Write batches with equal columns in one pass, and return the number of rows.

    NaN becomes null; missing text becomes empty and a missing flag false, since astropy reads
    neither as null. Brightnesses take ``metadata["unit"]``, or the one value of a ``unit`` column.
    """
    tables = (_storable(batch, keeps_codes=True) for batch in batches)
    first = next(tables, pa.table({"object_id": pa.array([], pa.string())}))
    schema = _storable(first[:0]).schema
    text_names = [field.name for field in schema if field.type == pa.string()]
    widths = dict.fromkeys(text_names, 0)
    units: set[str] = set()
    facts: dict[str, str] = {}
    n_rows = 0
    # A stored Arrow schema would hide the metadata that is only known after the last batch.
    with pq.ParquetWriter(
        path,
        first.schema,
        store_schema=False,
        use_dictionary=text_names,
        write_statistics=_SEARCHED_BY,
    ) as writer:
        for table in filter(len, itertools.chain([first], tables)):
            writer.write_table(table if table.schema == first.schema else table.cast(first.schema))
            n_rows += len(table)
            for name in text_names:
                widths[name] = max(widths[name], longest(_words(table[name])))
            units |= _units_in(table)
            if "survey" in text_names and is_simulated(
                pa.table({"survey": _words(table["survey"])})
            ):
                facts[SIMULATED] = "true"
        if len(units) == 1:
            facts["unit"] = units.pop()
        facts |= {**(metadata or {}), "format_version": str(FORMAT_VERSION)}
        writer.add_key_value_metadata(
            footer(describe(schema, widths, facts.get("unit", "")), facts)
        )
    return n_rows


def footer(fields: Sequence[Field], metadata: Mapping[str, str]) -> dict[str, str]:
    """The key-value pairs that make a Parquet file VOParquet, and ours."""
    text_fields = [field for field in fields if field.type == pa.string()]
    return {
        "IVOA.VOTable-Parquet.version": "1.0",
        "IVOA.VOTable-Parquet.content": votable_header(fields, metadata),
        _METADATA_KEY: json.dumps(dict(metadata)),
        # Without these, astropy warns and measures each text column row by row.
        **{f"table::len::{field.name}": str(field.width) for field in text_fields},
    }


class StoredTable:
    """A table on disk, or the catalog in an output folder, to be read in batches."""

    def __init__(self, path: Path) -> None:
        self.path = Path(path) / "catalog.parquet" if Path(path).is_dir() else Path(path)
        if not self.path.is_file():
            raise CatalogError(f"{self.path}: no such file")
        try:
            stored = pq.read_metadata(self.path)
        except (pa.ArrowException, OSError) as error:
            raise CatalogError(f"{self.path} is not a whole Parquet file") from error
        self.n_rows: int = stored.num_rows
        self.schema: pa.Schema = _storable(stored.schema.to_arrow_schema().empty_table()).schema
        self.names: list[str] = self.schema.names
        ours = (stored.metadata or {}).get(_METADATA_KEY.encode(), "{}")
        self.metadata: dict[str, str] = json.loads(ours)
        version = int(self.metadata.get("format_version", FORMAT_VERSION))
        if version > FORMAT_VERSION:
            raise CatalogError(
                f"{self.path} has format version {version}, and this lightsift reads up to "
                f"{FORMAT_VERSION}: upgrade lightsift"
            )

    def batches(self, columns: Iterable[str] | None = None) -> Iterator[pa.Table]:
        """At least one batch, with those of ``columns`` that the table has."""
        names = self.names if columns is None else [name for name in columns if name in self.names]
        if not self.n_rows:
            yield self.schema.empty_table().select(names)
        with pq.ParquetFile(self.path) as file:
            for batch in file.iter_batches(_ROWS_PER_BATCH, columns=names):
                yield _storable(pa.table(batch))


def read_catalog(path: Path, columns: Iterable[str] | None = None) -> pa.Table:
    """A whole table, or those of ``columns`` that it has. A newer format is refused."""
    return pa.concat_tables(StoredTable(path).batches(columns))


def read_rows(path: Path, object_ids: Sequence[str]) -> pa.Table:
    """The rows of these objects in this order, leaving out those that are absent."""
    wanted = pa.array(object_ids, pa.string())
    rows = pa.concat_tables(
        batch.filter(pc.is_in(batch["object_id"], wanted)) for batch in StoredTable(path).batches()
    )
    return rows.take(pc.index_in(wanted, rows["object_id"].combine_chunks()).drop_null())


def longest(text: pa.ChunkedArray) -> int:
    """The most characters in any one text."""
    return pc.max(pc.utf8_length(text)).as_py() or 0


def is_simulated(table: pa.Table) -> bool:
    """Whether any row comes from a simulated survey."""
    return bool(pc.any(pc.starts_with(texts(table, "survey"), SIMULATED)).as_py())


def _units_in(table: pa.Table) -> set[str]:
    if "unit" not in table.column_names:
        return set()
    units = table["unit"]
    if "status" in table.column_names:  # a rejected row has no brightness, whatever its unit
        units = units.filter(pc.equal(table["status"], "ok"))
    return set(pc.unique(units).to_pylist())


def _words(text: pa.ChunkedArray) -> pa.ChunkedArray:
    if text.type != _CODED_TEXT:
        return text
    return pa.chunked_array([chunk.dictionary for chunk in text.chunks], pa.string())


def _storable(table: pa.Table, keeps_codes: bool = False) -> pa.Table:
    columns = [
        column
        if keeps_codes and column.type == _CODED_TEXT and not column.null_count
        else _storable_column(column)
        for column in table.columns
    ]
    return pa.table(columns, table.column_names)


def _storable_column(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """The column in one of the few types that every output format has."""
    kind = column.type
    if pa.types.is_floating(kind):
        column = column.cast(pa.float32()) if kind == pa.float16() else column
        is_nan = pc.is_nan(column)
        return pc.if_else(is_nan, None, column) if pc.any(is_nan).as_py() else column
    if pa.types.is_integer(kind):
        return column if kind in (pa.int16(), pa.int32()) else column.cast(pa.int64())
    if pa.types.is_boolean(kind):
        return column.fill_null(False) if column.null_count else column
    if pa.types.is_nested(kind):
        if pa.types.is_floating(kind.value_type) or pa.types.is_integer(kind.value_type):
            return column.cast(pa.list_(pa.float64()))
        column = pc.binary_join(column.cast(pa.list_(pa.string())), ";")
    return column.cast(pa.string()).fill_null("")
