"""Small tables that accompany light curves: labels, positions, periods, verdicts, requests."""

from collections.abc import Collection
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from lightsift.catalogs.spreadsheet import unguard
from lightsift.errors import InputError
from lightsift.readers.cells import DecimalMark, degrees, exact_text, is_text, numbers, plain
from lightsift.readers.files.opening import opened
from lightsift.readers.files.source import Source
from lightsift.readers.names import LABELS, PLAIN_ERRORS, USUAL, first_of, key
from lightsift.readers.settings import TextSettings
from lightsift.readers.words import one_chunk

_OUR_NAMES = {
    key(name): name
    for name in ["object_id", "ra", "dec", "label", "band", "time", "period", "verdict"]
}
HEADER_KEYS = {*LABELS, *PLAIN_ERRORS, *_OUR_NAMES}.union(*USUAL.values())


def read_any_table(
    source: Any, settings: TextSettings | None = None, as_text: Collection[str] = ()
) -> pa.Table:
    """A whole file, DataFrame or Table.

    Columns of ids, labels and bands, and those in ``as_text``, are exact text. The id and the
    position, under any of their usual names, are also given as ``object_id``, ``ra`` and ``dec``.
    """
    text_keys = {*USUAL["object_id"], *USUAL["band"], *LABELS, *map(key, as_text)}
    with opened(source, settings or TextSettings(), HEADER_KEYS | text_keys) as table:
        columns = {}
        for name, cells in _columns(table).items():
            try:
                columns[_OUR_NAMES.get(key(name), name)] = _typed(
                    cells, key(name), table, text_keys
                )
            except InputError as error:
                raise InputError(f"column {name!r}: {error}") from None
    names = {key(name): name for name in columns}
    for role in ("object_id", "ra", "dec"):
        if found := first_of(USUAL[role], names):
            columns[role] = columns[names[found]]
    return pa.table(columns)


def _columns(source: Source) -> dict[str, pa.Array]:
    parts = list(source.tables(source.names))
    if not parts:
        return {name: pa.array([], pa.string()) for name in source.names if name}
    table = pa.concat_tables(parts, promote_options="permissive")
    if source.decimal is not None:
        cells = pc.binary_join_element_wise(*table.columns, "", null_handling="replace")
        table = table.filter(pc.not_equal(pc.utf8_trim_whitespace(cells), ""))
    names = [name for name in table.column_names if name]
    if twins := [name for name in names if names.count(name) > 1]:
        raise InputError(f"has two columns called {twins[0]!r}")
    columns = {name: plain(one_chunk(table[name])) for name in names}
    # A JSON record of lists is one row of lists.
    if len(table) == 1 and all(pa.types.is_list(cells.type) for cells in columns.values()):
        return {name: plain(cells.flatten()) for name, cells in columns.items()}
    return columns


def _typed(cells: pa.Array, column_key: str, source: Source, text_keys: set[str]) -> pa.Array:
    decimal = source.decimal or DecimalMark()
    if pa.types.is_nested(cells.type):
        return cells
    if column_key in USUAL["ra"] or column_key in USUAL["dec"]:
        angle = degrees(cells, decimal, source.unit(column_key), is_ra=column_key in USUAL["ra"])
        return pa.array(angle, from_pandas=True)
    if column_key in text_keys:
        text = exact_text(cells, from_spreadsheet=source.decimal is not None)
        return text.names.take(text.codes)
    if not (is_text(cells) and source.is_untyped):
        return cells
    # Zeros in front and more digits than a float holds mark an id.
    if not pc.any(pc.match_substring_regex(cells, r"^\s*(0\d+|\d{16,})\s*$")).as_py():
        try:
            values = pa.array(numbers(cells, decimal, strict=True), from_pandas=True)
        except InputError:
            if column_key == "period":
                raise
        else:
            is_whole = pc.all(pc.match_substring_regex(cells, r"^-?\d+$"), min_count=1).as_py()
            return values.cast(pa.int64()) if is_whole else values
    return unguard(pc.utf8_trim_whitespace(cells.fill_null("")))
