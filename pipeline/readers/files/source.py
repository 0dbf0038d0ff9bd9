"""A table that has been opened but not read: all that a format is recognised from."""

import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import pyarrow as pa

from lightsift.errors import InputError
from lightsift.readers.cells import DecimalMark
from lightsift.readers.names import key, unit_in

BATCH_ROWS = 500_000


class NotATable(InputError):
    """The file is whole, but holds something else than what was asked for."""


@dataclass(frozen=True)
class Source:
    """One file, or one table in memory.

    Attributes
    ----------
    names
        Of all columns, the leaves of nested ones included.
    tables
        Reads batches of bounded size that hold at least the named columns.
    header
        Keywords, in capitals. Text files have their preamble under ``COMMENTS``.
    units
        By column name.
    decimal
        Set for text files alone.
    is_untyped
        Whether numbers arrive as text.
    first_row
        For text without a header: the whole part of each number, and NaN for other cells.
    """

    names: Collection[str]
    tables: Callable[[Collection[str]], Iterable[pa.Table]]
    header: Mapping[str, str] = field(default_factory=dict)
    units: Mapping[str, str] = field(default_factory=dict)
    decimal: DecimalMark | None = None
    is_untyped: bool = False
    first_row: Sequence[float] = ()
    path: Path | None = None

    @cached_property
    def keys(self) -> dict[str, str]:
        """The name behind each key."""
        return {key(name): name for name in self.names}

    @property
    def shape(self) -> str:
        """A letter for each cell of ``first_row``: n for a number, t for anything else."""
        return "".join("t" if math.isnan(value) else "n" for value in self.first_row)

    def has(self, *names: str) -> bool:
        return all(key(name) in self.keys for name in names)

    def unit(self, column_key: str) -> str:
        name = self.keys.get(column_key, "")
        return self.units.get(name) or unit_in(name)
