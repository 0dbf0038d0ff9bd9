"""A stored table with its text and units put the way that another format needs them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from lightsift.catalogs.schema import Field, describe
from lightsift.catalogs.writer import StoredTable, longest


@dataclass(frozen=True)
class Recoded:
    """``recode`` is applied to the column names and to every column of text."""

    table: StoredTable
    recode: Callable[[pa.Array], pa.Array] = lambda text: text

    def batches(self, columns: list[str] | None = None) -> Iterator[pa.Table]:
        for batch in self.table.batches(columns):
            yield pa.table(
                [self.recode(one) if one.type == pa.string() else one for one in batch.columns],
                self.recode(pa.array(batch.column_names, pa.string())).to_pylist(),
            )

    def fields(self, unit_format: str | None = None) -> list[Field]:
        """With the widths of text and integers, and units in one of astropy's formats."""
        schema = self.table.schema
        measured = [
            one.name for one in schema if one.type == pa.string() or pa.types.is_integer(one.type)
        ]
        widths = dict.fromkeys(measured, 0)
        for batch in self.batches(measured):
            for name, column in zip(measured, batch.columns, strict=True):
                widths[name] = max(widths[name], longest(column.cast(pa.string())))
        fields = describe(schema, widths, self.table.metadata.get("unit", ""))
        return [_with_unit_in(unit_format, field) for field in fields] if unit_format else fields


def escaped(text: str) -> str:
    r"""Printable ASCII, with Python's escapes for the rest.

    >>> print(escaped("δ Sct"))
    \u03b4 Sct
    """
    return text.encode("unicode_escape").decode()


def as_ascii(text: pa.Array) -> pa.Array:
    """`escaped`, for a whole column."""
    if not pc.any(pc.match_substring_regex(text, r"[^ -~]|\\")).as_py():
        return text
    return pa.array(map(escaped, text.to_pylist()), pa.string())


def _with_unit_in(unit_format: str, field: Field) -> Field:
    """A unit that the format cannot express moves into the description."""
    from astropy.units import Unit

    if not field.unit:
        return field
    try:
        return field._replace(unit=Unit(field.unit).to_string(unit_format))
    except ValueError:
        return field._replace(unit="", description=f"{field.description} ({field.unit})")
