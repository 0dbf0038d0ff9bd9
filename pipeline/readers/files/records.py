"""JSON and Avro: lists of records, read with every value as exact text."""

import json
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa

from lightsift.readers.files.nested import NOT_EPOCHS
from lightsift.readers.files.source import NotATable, Source
from lightsift.readers.names import key
from lightsift.readers.settings import TextSettings

_RECORDS_PER_BATCH = 1000


def open_json(path: Path, settings: TextSettings) -> Source:
    """A list of records, one record, one record a line, or a record of columns."""
    text = path.read_text(settings.encoding, errors="replace")
    decoder = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str)
    records, end = [], 0
    while end < len(text):
        if text[end].isspace():
            end += 1
        else:
            value, end = decoder.raw_decode(text, end)
            records += value if isinstance(value, list) else [value]
    if not all(isinstance(record, dict) for record in records):
        raise NotATable("holds no JSON records")
    if len(records) == 1:
        records = _rows_of_columns(records[0])
    return Source(_names(records), lambda names: [_table(records, names)], is_untyped=True)


def open_avro(path: Path) -> Source:
    import fastavro

    def batches() -> Iterator[list[Any]]:
        with path.open("rb") as file:
            reader = fastavro.reader(file)
            while batch := list(islice(reader, _RECORDS_PER_BATCH)):
                yield batch

    first = next(batches(), [])

    def tables(names: Collection[str]) -> Iterator[pa.Table]:
        for batch in [first] if len(first) < _RECORDS_PER_BATCH else batches():
            yield _table(batch, names)

    return Source(_names(first), tables, is_untyped=True)


def _rows_of_columns(record: dict[str, Any]) -> list[dict[str, Any]]:
    """pandas writes each column as a mapping from the row's number."""
    columns = list(record.values())
    if columns and all(
        isinstance(cells, dict) and all(map(str.isdigit, cells)) for cells in columns
    ):
        return [{name: cells.get(row) for name, cells in record.items()} for row in columns[0]]
    return [record]


def _names(records: list[Any]) -> list[str]:
    names: dict[str, None] = {}
    for record in records:
        for name, value in record.items():
            inner = value if isinstance(value, list) else [value]
            if not _holds_records(value):
                names |= {name: None} if inner else {}
            elif key(name) not in NOT_EPOCHS:
                names |= dict.fromkeys(_names(inner))
    return list(names)


def _table(records: list[Any], names: Collection[str]) -> pa.Table:
    if not records:
        return pa.table({})
    return pa.Table.from_struct_array(pa.array(_pruned(records, set(names))))


def _pruned(value: Any, names: set[str]) -> Any:
    if isinstance(value, list):
        return [_pruned(item, names) for item in value]
    if isinstance(value, dict):
        return {
            name: _pruned(item, names)
            for name, item in value.items()
            if name in names or (_holds_records(item) and key(name) not in NOT_EPOCHS)
        }
    return None if value is None else str(value)


def _holds_records(value: Any) -> bool:
    return isinstance(value[0] if isinstance(value, list) and value else value, dict)
