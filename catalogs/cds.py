"""A fixed-width table with the ReadMe that CDS asks for with a paper."""

import textwrap
from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa

from lightsift.catalogs.recoding import Recoded, as_ascii, escaped
from lightsift.catalogs.schema import Field
from lightsift.catalogs.writer import SIMULATED, StoredTable

README = "ReadMe"
_LINE = 80
_RULE, _DOUBLE_RULE = "-" * _LINE, "=" * _LINE
_MAX_INDENT = 50
# Seventeen digits give every double back exactly.
_FLOAT_WIDTH, _FLOAT_DECIMALS = 24, 16


def write_cds(catalog: StoredTable, path: Path) -> None:
    """Write the table to ``path`` and the ReadMe beside it."""
    table = Recoded(catalog, as_ascii)
    fields = [
        field._replace(width=_FLOAT_WIDTH) if pa.types.is_floating(field.type) else field
        for field in table.fields("cds")
    ]
    with path.open("w", encoding="ascii", newline="\n") as file:
        for batch in table.batches():
            cells = map(_cells, batch.columns, fields)
            file.writelines(" ".join(row) + "\n" for row in zip(*cells, strict=True))
    readme = _readme(catalog, path.name, fields)
    path.with_name(README).write_text(readme, encoding="ascii", newline="\n")


def _cells(column: pa.ChunkedArray, field: Field) -> list[str]:
    if field.type == pa.string():
        layout = f"%-{field.width}s"
    elif pa.types.is_floating(field.type):
        layout = f"%{field.width}.{_FLOAT_DECIMALS}E"
    else:
        layout = f"%{field.width}d"
    blank = " " * field.width
    return [blank if value is None else layout % value for value in column.to_pylist()]


def _format_code(field: Field) -> str:
    if pa.types.is_floating(field.type):
        return f"E{field.width}.{_FLOAT_DECIMALS}"
    return f"{'A' if field.type == pa.string() else 'I'}{field.width}"


def _readme(catalog: StoredTable, file_name: str, fields: Sequence[Field]) -> str:
    record_length = sum(field.width + 1 for field in fields) - 1
    origin = "simulated light curves" if SIMULATED in catalog.metadata else "light curves"
    lines = [
        "[CDS identifier]   [Short title]   ([First author]+, [year])",
        _DOUBLE_RULE,
        "[Title of the paper]",
        "    [Authors]",
        "   <[Journal reference]>",
        _DOUBLE_RULE,
        "ADC_Keywords: Stars, variable ; Photometry",
        "",
        "Abstract:",
        "    [Abstract of the paper]",
        "",
        "Description:",
        f"    Made by lightsift from {origin}. A blank field is a missing value.",
        "",
        "File Summary:",
        _RULE,
        " FileName          Lrecl    Records   Explanations",
        _RULE,
        f"{README:<18} {_LINE:>5} {'.':>10}   This file",
        f"{escaped(file_name):<18} {record_length:>5} {catalog.n_rows:>10}   The catalog",
        _RULE,
        "",
        f"Byte-by-byte Description of file: {escaped(file_name)}",
        _RULE,
        "    Bytes  Format Units  Label  Explanations",
        _RULE,
        *_byte_by_byte(fields),
        _RULE,
        _DOUBLE_RULE,
        "(End)",
    ]
    return "\n".join(lines) + "\n"


def _byte_by_byte(fields: Sequence[Field]) -> list[str]:
    labels = [escaped(field.name).replace(" ", "_") for field in fields]
    label_width = min(max(map(len, labels)), _MAX_INDENT // 2)
    lines, first = [], 1
    for field, label in zip(fields, labels, strict=True):
        last = first + field.width - 1
        span = f"{first:4}-{last:4}" if last > first else f"{last:9}"
        start = f"{span}  {_format_code(field):<6} {field.unit or '---':<6} {label:<{label_width}} "
        mark = "[0/1] " if field.type == pa.bool_() else "" if field.type == pa.string() else "? "
        lines += textwrap.wrap(
            mark + escaped(field.description),
            _LINE,
            initial_indent=start,
            subsequent_indent=" " * min(len(start) + 2, _MAX_INDENT),
        )
        first = last + 2
    return lines
