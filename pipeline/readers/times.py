"""A table's time column as MJD, and the time system that it is in."""

import logging
import re
from datetime import date
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lightsift.curves import (
    JD_OF_MJD_ZERO,
    JULIAN_DATES,
    MODIFIED_DATES,
    UNKNOWN_TIME,
    Floats,
    Mask,
)
from lightsift.errors import InputError
from lightsift.readers.cells import is_text, plain
from lightsift.readers.dates import mjd_of_dates, mjd_of_timestamps
from lightsift.readers.frame import Format, Frame
from lightsift.readers.names import (
    CALENDAR_TIMES,
    CLOCK_TIMES,
    DATED_TIMES,
    first_of,
    key,
    reduction_in,
)
from lightsift.readers.settings import IngestSettings

log = logging.getLogger(__name__)

_PER_DAY = {"h": 24, "min": 1440, "s": 86400, "ms": 86_400_000}
_UNIT_SPELLINGS = {"hr": "h", "hour": "h", "minute": "min", "sec": "s", "second": "s"}
_DATE = r"^\s*(\d{1,4}[-/.]\d\d?[-/.]\d|\d\d?:\d\d|.*\b[A-Za-z]{3}.*\d)"
_COMPACT_DATE = r"(19|20)\d\d(0\d|1[0-2])[0-3]\d$"
_CLOCK = r"\s*\d\d?:\d\d"
_DECLARED_DATE = re.compile(r"^#DATE *= *(\w+)", re.MULTILINE)  # in AAVSO's reports
_SPREADSHEET_DAYS = (25_569, 51_500)  # 1970 to 2040; as MJDs, 1928 to 1999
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
    if name in CALENDAR_TIMES and system == UNKNOWN_TIME and not settings.time_system:
        with frame.blame(name):
            _refuse_counted_dates(typical)
    if system == UNKNOWN_TIME or not np.isfinite(time).any():
        return time, system

    for (low, high), zero in ((JULIAN_DATES, JD_OF_MJD_ZERO), (MODIFIED_DATES, 0)):
        if low < typical < high and (zero or is_modified):
            return np.where((time > low) & (time < high), time - zero, np.nan), system
    if settings.time_system:
        with frame.blame(name):
            raise InputError(f"{typical:g} is neither a JD nor an MJD: set `ingest.time_offset`")
    return time, UNKNOWN_TIME


def _refuse_counted_dates(typical: float) -> None:
    if _SPREADSHEET_DAYS[0] < typical < _SPREADSHEET_DAYS[1]:
        raise InputError(
            f"{typical:g} may be an MJD or a spreadsheet's date: set `ingest.time_system` to "
            "MJD_UTC, and for a spreadsheet's also `ingest.time_offset` to 15018"
        )
    if typical > JULIAN_DATES[1]:
        raise InputError(
            f"{typical:.0f} is no number of days: set `ingest.time_unit`, and for Unix time also "
            "`ingest.time_system` to MJD_UTC and `ingest.time_offset` to 40587"
        )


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
    hint = key(unit).removesuffix("days")
    if declared := _DECLARED_DATE.search(header.get("COMMENTS", "")):
        hint = key(declared[1])
    spelling = first_of([name + hint, name, hint], DATED_TIMES) or ""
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
    name, present = frame.columns.time, frame.table.schema.names
    column = plain(frame.cells(name))
    if pa.types.is_timestamp(column.type):
        return mjd_of_timestamps(column)
    if pa.types.is_date(column.type) or (name in CALENDAR_TIMES and _mostly(_COMPACT_DATE, column)):
        column = column.cast(pa.string())
    elif not (is_text(column) and _mostly(_DATE, column)):
        return None
    if _mostly(_CLOCK, column):
        if not (day := first_of(CALENDAR_TIMES, present)):
            raise InputError("holds times of day, and no column has the date")
        column = _joined(frame.cells(day), column)
    elif not _mostly(".*:", column) and (clock := first_of(CLOCK_TIMES, present)):
        if not _mostly(_CLOCK, frame.cells(clock)):
            raise InputError(f"its times of day in {frame.source.keys[clock]!r} are not hh:mm")
        column = _joined(column, frame.cells(clock))
    return mjd_of_dates(column, frame.settings.date_order)


def _mostly(pattern: str, column: pa.Array) -> bool:
    """Judged by the first few cells that are filled."""
    filled = [text for cell in column.drop_null()[:20].to_pylist() if (text := str(cell).strip())]
    return 2 * sum(bool(re.match(pattern, cell)) for cell in filled) > len(filled)


def _joined(days: pa.Array, clock: pa.Array) -> pa.Array:
    return pc.binary_join_element_wise(days.cast(pa.string()), clock.cast(pa.string()), " ")


def is_so_far(time: Floats, system: str, settings: IngestSettings) -> Mask:
    """Which times are not after ``as_of``."""
    last_time = settings.as_of_mjd
    if last_time is None:
        return np.ones(len(time), bool)
    is_modified = (time > MODIFIED_DATES[0]) & (time < MODIFIED_DATES[1])
    if system == UNKNOWN_TIME and 2 * is_modified.sum() < np.isfinite(time).sum():
        if isinstance(settings.as_of, date):
            raise InputError("its times are no MJDs, so `as_of` must be a number like them")
    elif last_time > JULIAN_DATES[1]:
        raise InputError(f"`as_of` {last_time:.0f} is no MJD or JD; write a day as 2024-01-31")
    elif last_time > JULIAN_DATES[0]:
        last_time -= JD_OF_MJD_ZERO
    return ~(time > last_time)
