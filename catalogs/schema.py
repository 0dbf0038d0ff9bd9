"""What every column of every output table means. All writers and the docs take it from here."""

import re
import sys
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from lightsift.catalogs.columns import INPUT_UNIT, TABLES, Column

_COLUMNS = {name: column for table in TABLES.values() for name, column in table.items()}
# Stages go first, so that mean_before is not taken for the mean in a band called "before".
_FAMILIES = {
    re.compile(name.replace(placeholder, pattern), re.DOTALL): column
    for placeholder, pattern in {
        "<stage>": "(before|after)",
        "<band>": "(.+)",
        "<class>": "(.+)",
    }.items()
    for name, column in _COLUMNS.items()
    if placeholder in name
}


class Field(NamedTuple):
    """A column of one particular table. ``width`` is the length of its longest text."""

    name: str
    type: pa.DataType
    description: str
    unit: str
    ucd: str
    width: int


def find_column(name: str) -> Column | None:
    """The meaning of a column, or None if it is not one of ours.

    >>> find_column("prob_RRab").description
    'Probability of class RRab'
    """
    if name in _COLUMNS:
        return _COLUMNS[name]
    for pattern, column in _FAMILIES.items():
        if match := pattern.fullmatch(name):
            before, after = re.split("<.+>", column.description)
            return column._replace(description=before + match[1] + after)
    return None


def describe(schema: pa.Schema, widths: dict[str, int], input_unit: str) -> list[Field]:
    """Describe a table whose brightnesses are in ``input_unit``, empty if unknown or mixed."""
    fields = []
    for name, kind in zip(schema.names, schema.types, strict=True):
        description, unit, ucd = find_column(name) or Column(name)
        if unit == INPUT_UNIT:
            unit = "" if input_unit == "relative" else input_unit  # a ratio has no unit
            ucd = ucd.replace("phot.flux", "phot.mag") if unit == "mag" else ucd
        fields.append(Field(name, kind, description, unit, ucd, max(1, widths.get(name, 0))))
    return fields


def classes_of(names: list[str]) -> list[str]:
    """The classes of the model behind a catalog with these columns."""
    return [name.removeprefix("prob_") for name in names if name.startswith("prob_")]


def band_column(statistic: str, band: str) -> str:
    """The name of a per-band column.

    >>> band_column("mean", "g"), band_column("mean", "")
    ('mean_g', 'mean')
    """
    return f"{statistic}_{band}" if band else statistic


def band_columns(statistic: str, names: list[str]) -> list[str]:
    """Those of ``names`` that hold this statistic in some band."""
    return [name for name in names if name.partition("_")[0] == statistic]


def with_current_columns(page: str) -> str:
    """The manual's page, with all that follows its marker comment written anew."""
    before, marker, _ = page.partition("-->\n")
    lines = [before + marker]
    for title, columns in TABLES.items():
        lines += [f"### {title}", "", "| Column | Unit | UCD | Meaning |", "|---|---|---|---|"]
        for name, (description, unit, ucd) in columns.items():
            meaning = re.sub("(<.+>)", r"`\1`", description)
            lines.append(f"| `{name}` | {unit} | {ucd} | {meaning} |")
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    manual = Path(sys.argv[1])
    manual.write_text(with_current_columns(manual.read_text(encoding="utf-8")), encoding="utf-8")
