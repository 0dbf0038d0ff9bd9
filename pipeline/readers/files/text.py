"""Delimited text (CSV, TSV, white space, ECSV), streamed as columns of strings."""

import csv
import io
import re
from collections.abc import Collection, Iterator
from functools import partial
from pathlib import Path

import pyarrow as pa
from pyarrow import csv as arrow_csv

from lightsift.errors import InputError
from lightsift.readers.cells import DecimalMark
from lightsift.readers.files.layout import WHITE_SPACE, Layout, find_layout
from lightsift.readers.files.source import Source
from lightsift.readers.settings import TextSettings

_HEAD_CHARACTERS = 1 << 20
_HEAD_LINES = 2000
_BLOCK_CHARACTERS = 1 << 24
_COMMENT = re.compile(r"^[ \t]*#(?!N/A|\d+[,;\t]).*\n?", re.MULTILINE)
_TOTAL = re.compile(r'"?(grand total|totals?|sum|average)\b"?:?[,;\t]', re.IGNORECASE)
_ECSV_UNIT = re.compile(r"name: '?([^,'\n]+)'?(?:,|\n#) +unit: '?([^,'\n}]+)")


def open_text(path: Path, settings: TextSettings, known: Collection[str]) -> Source:
    """``known`` holds the keys of the column names by which the header is found."""
    with _open(path, settings) as file:
        head = file.read(_HEAD_CHARACTERS)
    if "\0" in head:
        raise InputError(
            "is no table that can be read; if it is text, set `encoding` (utf-16, say)"
        )
    if not head.strip():
        raise InputError("is empty")
    lines = head.split("\n", _HEAD_LINES)
    if len(lines) > _HEAD_LINES or len(head) == _HEAD_CHARACTERS:
        lines.pop()
    layout = find_layout(lines, known)
    if not layout.names:
        raise InputError("has no rows, or a first row of over a million characters")
    comments = "\n".join(lines[: layout.n_lines_before])
    is_declared = settings.decimal != "auto"
    return Source(
        names=layout.names,
        tables=partial(_tables, path, settings, layout),
        header={"COMMENTS": comments},
        units=dict([*zip(layout.names, layout.units, strict=False), *_ECSV_UNIT.findall(comments)]),
        decimal=DecimalMark(settings.decimal if is_declared else layout.decimal_mark, is_declared),
        is_untyped=True,
        first_row=layout.first_row,
    )


def _open(path: Path, settings: TextSettings) -> io.TextIOWrapper:
    # A bad byte matters only in a column that is used, where its replacement is refused.
    return path.open(encoding=settings.encoding, errors="replace")


def _tables(
    path: Path, settings: TextSettings, layout: Layout, names: Collection[str]
) -> Iterator[pa.Table]:
    wanted = [index for index, name in enumerate(layout.names) if name in names]
    with _open(path, settings) as file:
        for _ in range(layout.n_lines_before):
            file.readline()
        while block := file.read(_BLOCK_CHARACTERS):
            block += file.readline(_BLOCK_CHARACTERS)
            if '"' in block and block.count('"') % 2:
                block += _rest_of_quotation(file)
            columns = _parse(_tidied(block, layout), layout, wanted)
            yield pa.Table.from_arrays(columns, [layout.names[index] for index in wanted])


def _rest_of_quotation(file: io.TextIOWrapper) -> str:
    lines = []
    for _ in range(_HEAD_LINES):
        lines.append(file.readline(_HEAD_CHARACTERS))
        if lines[-1].count('"') % 2:
            break
    return "".join(lines)


def _tidied(block: str, layout: Layout) -> str:
    """Without comments, repeats of the header or a row of totals and with single spaces."""
    if layout.header_line:
        block = block.replace(f"\n{layout.header_line}\n", "\n")
    last_line = block.rfind("\n", 0, len(block.rstrip("\n\t ,;"))) + 1
    if (total := _TOTAL.match(block, last_line)) and block.count(total[0]) == 1:
        block = block[:last_line]
    if "#" in block:
        block = _COMMENT.sub("", block)
    if layout.delimiter == WHITE_SPACE:
        block = block.replace("\t", " ")
        while "  " in block and '"' not in block:
            block = block.replace("  ", " ")
        block = block.replace("\n ", "\n").replace(" \n", "\n").strip(" ")
    return block


def _parse(block: str, layout: Layout, wanted: list[int]) -> list[pa.ChunkedArray]:
    data = block.encode()
    numbered = [str(index) for index in range(len(layout.names))]
    # Arrow takes a quotation after a space for text, and one left open for the rest of the block.
    is_regular = '"' not in block or (
        f'{layout.delimiter} "' not in block and block.count('"') % 2 == 0
    )
    try:
        if is_regular:
            return arrow_csv.read_csv(
                pa.BufferReader(data),
                arrow_csv.ReadOptions(
                    use_threads=False, block_size=len(data) + 1, column_names=numbered
                ),
                arrow_csv.ParseOptions(delimiter=layout.delimiter, newlines_in_values=True),
                arrow_csv.ConvertOptions(
                    check_utf8=False,
                    null_values=[""],
                    strings_can_be_null=True,
                    column_types=dict.fromkeys(numbered, pa.string()),
                    include_columns=[numbered[index] for index in wanted],
                ),
            ).columns
    except pa.ArrowInvalid:
        pass
    rows = list(_uneven_rows(block, layout))
    return [pa.chunked_array([[row[index] for row in rows]], pa.string()) for index in wanted]


def _uneven_rows(block: str, layout: Layout) -> Iterator[list[str]]:
    """Rows as spreadsheets leave them: without their last empty cells, or with extra ones."""
    width = len(layout.names)
    reader = csv.reader(io.StringIO(block), delimiter=layout.delimiter, skipinitialspace=True)
    rows = [row for row in reader if any(cell.strip() for cell in row)]
    for row in rows:
        line = layout.delimiter.join(row)[:60]
        if len(row) < width and block.count('"') % 2 and "\n" in row[-1]:
            raise InputError(f"a quotation mark is never closed in the row {line!r}")
        if any(cell.strip() for cell in row[width:]):
            raise InputError(f"the row {line!r} has {len(row)} cells under {width} column names")
        if len(row) < width:
            is_note = not re.search(r"\d", line) or (len(row) == 1 and " " in line)
            if is_note:
                continue
            # Between spaces, nothing shows which cell is the missing one.
            if layout.delimiter == WHITE_SPACE or _is_cut_off(row, rows, block, width):
                raise InputError(f"the row {line!r} has only {len(row)} of {width} cells")
        yield row + [""] * (width - len(row))


def _is_cut_off(row: list[str], rows: list[list[str]], block: str, width: int) -> bool:
    if row is not rows[-1] or block.endswith("\n"):
        return False
    return all(len(other) >= width for other in rows[:-1])
