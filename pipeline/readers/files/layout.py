"""Find the delimiter, the header and the decimal mark of a text table from its first lines."""

import csv
import math
import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import islice
from typing import NamedTuple

from lightsift.readers.names import key

WHITE_SPACE = " "
_DELIMITERS = ("\t", ";", ",", "|", WHITE_SPACE)
_SAMPLE_LINES = 40
_CONVINCING_NAMES = 3
_MARK = re.compile("[.,]")
_EITHER_WAY = re.compile(r"[<>]?[+-]?[1-9]\d{0,2}([.,]\d{3})+")
_NUMBER = re.compile(r"[<>]?[+-]?(\d[\d.,]*|[.,]\d+)([eE][+-]?\d+)?|(?i:nan)")
_UNIT_CELL = re.compile(r'|-+|=+|[(\[].*[)\]]|d|days?|s|mag|deg|[umn]?Jy|e-/s|"?[hd]:m:s"?')


class Layout(NamedTuple):
    delimiter: str
    names: list[str]
    n_lines_before: int  # the data
    header_line: str = ""
    units: Sequence[str] = ()
    first_row: Sequence[float] = ()
    decimal_mark: str = "."


class _Reading(NamedTuple):
    """The file as one delimiter would have it. The best reading is the largest tuple."""

    n_known_names: int
    n_fitting_cells: float
    preference: int
    layout: Layout


def find_layout(lines: Sequence[str], known: Collection[str]) -> Layout:
    """``known`` holds the keys of the column names that mark a line as the header."""
    content = (index for index, line in enumerate(lines) if _is_content(line))
    body = list(islice(content, _SAMPLE_LINES))
    start = body[0] if body else len(lines)
    comments = [index for index in range(start) if lines[index].strip()][-_SAMPLE_LINES:]
    sample = "".join(lines[index] for index in body or comments)
    readings = []
    for delimiter in _DELIMITERS:
        if delimiter in sample or delimiter == WHITE_SPACE:
            readings.append(_read_with(delimiter, lines, body, comments, known))
            if readings[-1].n_known_names >= _CONVINCING_NAMES and readings[-1].n_fitting_cells > 1:
                break
    layout = max(readings).layout
    data = [lines[index] for index in body if index >= layout.n_lines_before]
    return layout._replace(decimal_mark=_decimal_mark(data, layout.delimiter))


def split_line(line: str, delimiter: str) -> list[str]:
    if '"' not in line:
        cells = line.split(None if delimiter == WHITE_SPACE else delimiter)
    else:
        line = line.strip().replace("\t", " ") if delimiter == WHITE_SPACE else line
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    return [cell.strip() for cell in cells]


def _is_content(line: str) -> bool:
    return bool(line.strip(' \t\n,;|"')) and not line.lstrip(' \t"').startswith(("#", "%", "sep="))


def _read_with(
    delimiter: str,
    lines: Sequence[str],
    body: list[int],
    comments: list[int],
    known: Collection[str],
) -> _Reading:
    rows = {index: split_line(lines[index], delimiter) for index in body}
    widths = Counter(len(row) for row in reversed(rows.values()))
    width = widths.most_common(1)[0][0] if rows else 0
    fitting = {index: row for index, row in rows.items() if len(row) == width}

    n_known, header, names = 0, -1, []
    for index in [*body, *reversed(comments)]:
        if index in rows and any(map(_NUMBER.fullmatch, rows[index][:3])):
            continue
        cells = _header_cells(lines[index], delimiter)
        if index not in rows and rows and len(cells) != width:
            continue
        if (count := len({key(cell) for cell in cells if key(cell) in known})) > n_known:
            n_known, header, names = count, index, cells
    if not n_known and fitting:
        index, row = next(iter(fitting.items()))
        if not any(map(_NUMBER.fullmatch, row)):
            header, names = index, row

    sample = list(fitting.values())[-3:]
    n_fitting = sum(bool(_NUMBER.fullmatch(cell)) for row in sample for cell in row) + width / 100
    if header < 0:
        first, row = next(iter(fitting.items()), (len(lines), []))
        values = [_roughly(cell) for cell in row]
        layout = Layout(delimiter, [f"col{n + 1}" for n in range(width)], first, first_row=values)
    else:
        below = [index for index in rows if index > header][:2]
        notes = [index for index in below if all(map(_UNIT_CELL.fullmatch, rows[index]))]
        notes = notes if notes == below[: len(notes)] else []
        units = [cell.strip("()[]-=") for cell in rows[notes[0]]] if notes else []
        layout = Layout(delimiter, names, max([header, *notes]) + 1, lines[header], units)
        n_known -= len(names) < width and delimiter == WHITE_SPACE
    return _Reading(n_known, n_fitting, -_DELIMITERS.index(delimiter), layout)


def _roughly(cell: str) -> float:
    """The whole part of a number, or NaN for anything else."""
    if not _NUMBER.fullmatch(cell):
        return math.nan
    return float(whole[0]) if (whole := re.search(r"-?\d+", cell)) else 0


def _header_cells(line: str, delimiter: str) -> list[str]:
    line = re.sub(r"^\s*[#%]+ *(?:(?i:columns?|fields) *: *)?", "", line)
    if delimiter != WHITE_SPACE:
        return split_line(line, delimiter)
    # "time (d) mag" has two names, and ZTF's forced photometry puts commas between them.
    line = re.sub(r"\s+(?=[(\[])", "", line).replace(", ", " ")
    return split_line(line, delimiter)


def _decimal_mark(lines: list[str], delimiter: str) -> str:
    if not any(('"' if delimiter == "," else ",") in line for line in lines):
        return "."
    cells = [cell for line in lines for cell in split_line(line, delimiter)]
    cells = [cell for cell in cells if _NUMBER.fullmatch(cell)]
    sure = [_MARK.findall(cell)[-1:] for cell in cells if not _EITHER_WAY.fullmatch(cell)]
    n_commas, n_points = sure.count([","]), sure.count(["."])
    if n_commas or n_points:
        return "," if n_commas > n_points else "."
    return "," if delimiter == ";" and any("," in cell for cell in cells) else "."
