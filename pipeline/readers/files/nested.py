"""From tables with a light curve in each row, however it is nested, to one row per epoch."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lightsift.curves import Indices, offsets_of
from lightsift.errors import InputError
from lightsift.readers.cells import is_text, plain
from lightsift.readers.names import key
from lightsift.readers.words import one_chunk

# Alerts also carry forced photometry and summaries, which are not epochs of the alert's curve.
NOT_EPOCHS = ("fphists", "prvdiaforcedsources", "forcedphotometry", "diaobject", "sssource")

_Columns = dict[str, pa.Array]


def leaf_names(fields: Iterable[pa.Field]) -> list[str]:
    return [name for field in fields for name in _leaves(field.name, field.type)]


def unnest(table: pa.Table, time_key: str) -> pa.Table:
    """A flat table whose columns are named by their keys.

    Every nested column that holds the time gives rows, and repeats the plain columns beside it.
    An empty curve gives one row without a time, so that its object is not lost.
    """
    columns = {key(name): one_chunk(table[name]) for name in table.column_names}
    if time_key in columns and _is_written_list(columns[time_key]):
        columns = {name: _parsed_list(column) for name, column in columns.items()}
    parts = [pa.table(part) for part in _flat_parts(columns, time_key)]
    if len(parts) == 1:
        return parts[0]
    return pa.concat_tables(parts, promote_options="permissive").combine_chunks()


def _leaves(name: str, kind: pa.DataType) -> list[str]:
    if key(name) in NOT_EPOCHS:
        return []
    if pa.types.is_struct(kind):
        return leaf_names(kind)
    return _leaves(name, kind.value_type) if _is_list(kind) else [name]


def _is_list(kind: pa.DataType) -> bool:
    return isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType)


def _flat_parts(columns: _Columns, time_key: str) -> list[_Columns]:
    holders = [
        name
        for name, column in columns.items()
        if pa.types.is_nested(column.type) and time_key in map(key, _leaves(name, column.type))
    ]
    if not holders:
        return [{name: cells for name, cells in columns.items() if not cells.type.num_fields}]
    beside = {name: column for name, column in columns.items() if name not in holders}
    parts = []
    for name in holders:
        holder = columns[name]
        if pa.types.is_struct(holder.type):
            inner = dict(
                zip((key(field.name) for field in holder.type), holder.flatten(), strict=True)
            )
            parts += _flat_parts(beside | inner, time_key)
        else:
            parts += _flat_parts(_exploded(beside | {name: holder}, name), time_key)
    return parts


def _exploded(columns: _Columns, leader: str) -> _Columns:
    lengths = _lengths(columns[leader])
    n_rows = np.maximum(lengths, 1)
    parent = pa.array(np.repeat(np.arange(len(lengths)), n_rows))
    exploded = {}
    for name, column in columns.items():
        if not _is_list(column.type):
            exploded[name] = column.take(parent)
        elif np.all(((own := _lengths(column)) == lengths) | (own == 0)):
            exploded[name] = column.flatten()
            if not own.all():
                is_absent = np.repeat(own == 0, n_rows)
                cell = pa.array(offsets_of(~is_absent)[:-1], mask=is_absent)
                exploded[name] = exploded[name].take(cell)
        elif not column.type.value_type.num_fields:
            raise InputError(f"the lists in the columns {leader!r} and {name!r} differ in length")
    return exploded


def _lengths(lists: pa.Array) -> Indices:
    return np.asarray(pc.list_value_length(lists).fill_null(0))


def _is_written_list(column: pa.Array) -> bool:
    start = plain(column[:100])
    return is_text(start) and bool(pc.any(pc.match_substring_regex(start, r"^[\[(]")).as_py())


def _parsed_list(column: pa.Array) -> pa.Array:
    """Gaia, and pandas in CSV, write a list as text."""
    if not _is_written_list(column):
        return column
    inside = pc.utf8_trim(pc.replace_substring_regex(plain(column), "[\"']", ""), "[]() ")
    inside = pc.if_else(pc.equal(inside, ""), None, inside)
    if pc.any(pc.match_substring(inside, ",")).as_py():
        return pc.split_pattern(inside, ",")
    return pc.utf8_split_whitespace(inside)
