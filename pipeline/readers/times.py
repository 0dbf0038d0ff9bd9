"""A table's time column as MJD, and the time system that it is in."""

import logging
import re
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lightsift.curves import JD_OF_MJD_ZERO, JULIAN_DATES, MODIFIED_DATES, UNKNOWN_TIME, Floats
from lightsift.errors import InputError
from lightsift.readers.cells import is_text, plain
from lightsift.readers.dates import mjd_of_dates, mjd_of_timestamps
from lightsift.readers.frame import Format, Frame
from lightsift.readers.names import DATED_TIMES, first_of, key, reduction_in

log = logging.getLogger(__name__)

_PER_DAY = {"h": 24, "min": 1440, "s": 86400, "ms": 86_400_000}
_UNIT_SPELLINGS = {"hr": "h", "hour": "h", "minute": "min", "sec": "s", "second": "s"}
_DATE = r"^\s*(\d{1,4}[-/.]\d\d?[-/.]\d|\d\d?:\d\d|.*\b[A-Za-z]{3}.*\d)"
_SAMPLE = 1000


def read_times(frame: Frame, form: Format) -> tuple[Floats, str]:
    """NaN where a time is missing or impossible. Times of unknown origin stay as they are."""
    name, settings = frame.columns.time, frame.settings
    if (dates := read_dates(frame)) is not None:
        return dates, settings.time_system or "MJD_UTC"

    unit = frame.source.unit(name)
    system, offset, is_modified = _declared(frame, form)
    unit = _UNIT_SPELLINGS.get(unit.lower().removesuffix("s"), unit)
    time = frame.numbers(name) / _PER_DAY.get(settings.time_unit or unit, 1)
    typical = _typical(time)
    # Some OGLE files have the whole Julian date.
    if offset and min(offset, typical) < JULIAN_DATES[0]:
        time, typical = time + offset, typical + offset
    if system == UNKNOWN_TIME or not np.isfinite(time).any():
        return time, system

    for (low, high), zero in ((JULIAN_DATES, JD_OF_MJD_ZERO), (MODIFIED_DATES, 0)):
        if low < typical < high and (zero or is_modified):
            return np.where((time > low) & (time < high), time - zero, np.nan), system
    if settings.time_system:
        with frame.blame(name):
            raise InputError(f"{typical:g} is neither a JD nor an MJD: set `ingest.time_offset`")
    return time, UNKNOWN_TIME


def _typical(time: Floats) -> float:
    """About the median of the times that cannot be placeholders."""
    sample = time[time > 0]
    sample = np.sort(sample[:: len(sample) // _SAMPLE + 1])
    return sample[len(sample) // 2] if len(sample) else 0


def are_coarse(frame: Frame, time: Floats) -> bool:
    """Whether single precision has rounded the times to minutes."""
    if frame.cells(frame.columns.time).type != pa.float32() or not (time > MODIFIED_DATES[0]).any():
        return False
    _warn_of_coarse_times()
    return True


@cache
def _warn_of_coarse_times() -> None:
    log.warning("Times in single precision are rounded to minutes, which spoils short periods")


def system_named(name: str) -> str:
    """The time system that a cell of a ``time_system`` column names."""
    return DATED_TIMES.get(key(name), (UNKNOWN_TIME, 0))[0]


def _declared(frame: Frame, form: Format) -> tuple[str, float, bool]:
    """The system, the offset, and whether a number near 60000 is known to be an MJD."""
    name, source, settings = frame.columns.time, frame.source, frame.settings
    unit, header = source.unit(name), source.header
    spelling = first_of([name + key(unit), name, key(unit)], DATED_TIMES) or ""
    system, offset = DATED_TIMES.get(spelling, (UNKNOWN_TIME, 0.0))
    offset = reduction_in(f"{source.keys.get(name, '')} {unit}") or offset
    # An astropy Time arrives as an MJD, whatever the header of the file that it came from says.
    is_modified = "mjd" in spelling + key(unit) or spelling in ("mhjd", "modifiedjuliandate")
    if name == "time" and "BJDREFI" in header and not is_modified:
        system = "BJD_TDB" if header.get("TIMESYS", "TDB") == "TDB" else "BJD"
        offset = float(header["BJDREFI"]) + float(header.get("BJDREFF") or 0)
    if form.time_system:
        return form.time_system, form.time_offset, True
    if settings.time_system:
        return settings.time_system, settings.time_offset or offset, True
    if frame.has("time_system") and len(named := frame.text("time_system").names):
        dated = {system_named(cell) for cell in named.to_pylist()} - {UNKNOWN_TIME}
        system, is_modified = min(dated, default=UNKNOWN_TIME), True
    return system, settings.time_offset or offset, is_modified


def read_dates(frame: Frame) -> Floats | None:
    """The times as MJD, if the column holds calendar dates."""
    with frame.blame(frame.columns.time):
        return _dates(frame)


def _dates(frame: Frame) -> Floats | None:
    column = frame.cells(frame.columns.time)
    if pa.types.is_timestamp(column.type) or pa.types.is_date(column.type):
        return mjd_of_timestamps(column)
    column = plain(column)
    if not is_text(column):
        return None
    filled = [cell for cell in column.drop_null()[:20].to_pylist() if cell.strip()]
    if 2 * sum(bool(re.match(_DATE, cell)) for cell in filled) <= len(filled):
        return None
    if re.match(r"\s*\d\d?:\d\d", filled[0]):
        if not (
            day := first_of(("date", "utdate", "obsdate", "dateobs"), frame.table.schema.names)
        ):
            raise InputError(f"{filled[0]!r} is a time of day, and no column has the date")
        column = pc.binary_join_element_wise(frame.cells(day).cast(pa.string()), column, " ")
    return mjd_of_dates(column, frame.settings.date_order)
