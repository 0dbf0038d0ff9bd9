"""A batch of epochs as a file has them, with its columns read by key and on demand."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from lightsift.curves import Floats, Mask
from lightsift.errors import InputError
from lightsift.readers.cells import DecimalMark, degrees, exact_text, numbers, truths
from lightsift.readers.files.source import Source
from lightsift.readers.names import key
from lightsift.readers.photometry import Photometry
from lightsift.readers.settings import IngestSettings
from lightsift.readers.words import Coded, one_chunk


class Columns(NamedTuple):
    """The key of the column in each role of `ColumnSettings`; empty where there is none."""

    object_id: str = ""
    time: str = ""
    band: str = ""
    mag: str = ""
    mag_err: str = ""
    flux: str = ""
    flux_err: str = ""
    limit_mag: str = ""
    is_limit: str = ""
    quality: str = ""
    ra: str = ""
    dec: str = ""


@dataclass(frozen=True)
class Frame:
    """A column that the table lacks reads as empty."""

    table: pa.Table
    source: Source
    columns: Columns
    settings: IngestSettings
    _text: dict[str, Coded] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.table)

    def has(self, name: str) -> bool:
        return bool(name) and key(name) in self.table.schema.names

    def cells(self, name: str) -> pa.Array:
        return one_chunk(self.table[key(name)]) if self.has(name) else pa.nulls(len(self))

    def numbers(self, name: str, absent: float = np.nan) -> Floats:
        if not self.has(name):
            return np.full(len(self), absent)
        with self.blame(name):
            return numbers(self.cells(name), self.decimal)

    def degrees(self, name: str, *, is_ra: bool) -> Floats:
        with self.blame(name):
            return degrees(self.cells(name), self.decimal, self.source.unit(name), is_ra=is_ra)

    def truths(self, name: str) -> Mask:
        if not self.has(name):
            return np.zeros(len(self), bool)
        with self.blame(name):
            return truths(self.cells(name))

    def text(self, name: str, absent: str = "") -> Coded:
        if not self.has(name):
            return Coded.constant(absent, len(self))
        if name not in self._text:
            with self.blame(name):
                is_typed = self.source.decimal is not None
                self._text[name] = exact_text(self.cells(name), from_spreadsheet=is_typed)
        return self._text[name]

    def lacks_bits(self, mask: int) -> Mask:
        """Rows whose quality has none of these bits, or of those that the settings name instead."""
        if self.settings.quality_mask is not None:
            mask = self.settings.quality_mask
        if not mask:
            return np.ones(len(self), bool)
        quality = np.nan_to_num(self.numbers(self.columns.quality), posinf=-1, neginf=-1)
        return quality.astype(np.int64) & mask == 0

    def where(self, rows: Mask) -> "Frame":
        return self if rows.all() else replace(self, table=self.table.filter(rows))

    def with_column(self, name: str, column: pa.Array) -> "Frame":
        table = self.table.drop_columns(key(name)) if self.has(name) else self.table
        return replace(self, table=table.append_column(key(name), column))

    @property
    def decimal(self) -> DecimalMark:
        return self.source.decimal or DecimalMark()

    @contextmanager
    def blame(self, name: str) -> Iterator[None]:
        """Name the column in any InputError."""
        try:
            yield
        except InputError as error:
            raise InputError(f"column {self.source.keys.get(key(name), name)!r}: {error}") from None


@dataclass(frozen=True, kw_only=True)
class Format:
    """How one archive's table, or a user's, becomes curves. Names are compared by their keys.

    Attributes
    ----------
    matches
        Whether an opened table is of this format.
    columns
        For each role, the names that its column may have, best first, between spaces.
    uses
        Any other columns that the functions below read.
    photometry, is_good
        The brightness of each row, and the quality cut.
    per_band
        For a table with columns for each band: band -> name in ``columns`` -> name in the table.
    time_system, time_offset
        Override what the time column's name says. The offset makes it a JD or an MJD.
    exposure_seconds
        A number or a column, where times are those of the start of the exposure.
    band, bands
        The band when there is no column for it, and the names that codes stand for.
    object_ids, position
        For ids and positions that are not simply columns.
    complete
        Adds columns that another file holds.
    """

    matches: Callable[[Source], bool]
    columns: Mapping[str, str]
    photometry: Callable[[Frame], Photometry]
    survey: str = ""
    uses: str = ""
    is_good: Callable[[Frame], Mask] | None = None
    per_band: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    time_system: str | None = None
    time_offset: float = 0
    exposure_seconds: float | str = 0
    band: Callable[[Source], str] = lambda _: ""
    bands: Mapping[str, str] = field(default_factory=dict)
    object_ids: Callable[[Frame], Coded] | None = None
    position: Callable[[Source], tuple[float, float]] | None = None
    complete: Callable[[Source, IngestSettings], Source] | None = None


def having(names: str) -> Callable[[Source], bool]:
    """Recognises a table by some of its columns."""
    return lambda source: source.has(*names.split())


def position_in(ra_keywords: str, dec_keywords: str) -> Callable[[Source], tuple[float, float]]:
    """Finds the position in a header, under the first of these keywords that it has."""

    def angle(source: Source, keywords: str, is_ra: bool) -> float:
        text = next(filter(None, map(source.header.get, keywords.split())), "")
        return float(degrees(pa.array([text]), DecimalMark(), is_ra=is_ra)[0]) if text else np.nan

    return lambda source: (angle(source, ra_keywords, True), angle(source, dec_keywords, False))
