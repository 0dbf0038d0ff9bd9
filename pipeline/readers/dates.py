"""Calendar dates as MJD. A date without a zone is in UTC."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lightsift.curves import Floats
from lightsift.errors import InputError

_MJD_OF_1970 = 40587
_MICROSECONDS_PER_DAY = 86_400_000_000
_YEAR_LAST = r"^(?P<first>\d\d?)(?P<mark>[-/.])(?P<second>\d\d?)[-/.]\d\d"
_DECIMAL_DAY = r"^(\d{4}[-/]\d\d?[-/]\d\d?)(\.\d+)$"


def mjd_of_timestamps(column: pa.Array) -> Floats:
    zone = getattr(column.type, "tz", None)
    ticks = column.cast(pa.timestamp("us", zone), safe=False).cast(pa.int64())
    ticks = ticks.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
    return ticks / _MICROSECONDS_PER_DAY + _MJD_OF_1970


def mjd_of_dates(text: pa.Array, date_order: str) -> Floats:
    import pandas as pd

    text = pc.utf8_trim_whitespace(text.fill_null(""))
    is_decimal = pc.match_substring_regex(text, _DECIMAL_DAY)
    fraction = pc.if_else(is_decimal, pc.replace_substring_regex(text, _DECIMAL_DAY, r"0\2"), "0")
    cells = pc.replace_substring_regex(text, _DECIMAL_DAY, r"\1").to_pandas()
    moments = pd.to_datetime(cells, format="ISO8601", utc=True, errors="coerce").dt.as_unit("us")
    others = moments.isna() & cells.str.contains(r"\d")
    if others.any():
        is_day_first = _is_day_first(text, date_order)
        moments[others] = pd.to_datetime(
            cells[others], format="mixed", dayfirst=is_day_first, utc=True, errors="coerce"
        ).dt.as_unit("us")
        if len(strange := cells[others & moments.isna()]):
            raise InputError(f"{strange.iloc[0][:40]!r} is not a date")
    return mjd_of_timestamps(pa.array(moments)) + np.asarray(fraction.cast(pa.float64()))


def _is_day_first(text: pa.Array, date_order: str) -> bool:
    parts = pc.extract_regex(text, _YEAR_LAST)
    dates = text.filter(parts.is_valid())
    if not len(dates):
        return False
    first, mark, second = parts.drop_null().flatten()
    first, second = np.asarray(first.cast(pa.int8())), np.asarray(second.cast(pa.int8()))
    fits = {"dmy": (second <= 12).all(), "mdy": (first <= 12).all()}
    orders = [
        order for order, does_fit in fits.items() if does_fit and date_order in (order, "auto")
    ]
    if not orders:
        raise InputError("its dates do not all have day and month in the order of `date_order`")
    # Dates with points are day first wherever they are used.
    if len(orders) > 1 and mark[0].as_py() != "." and (first != second).any():
        example = dates[int(np.argmax(first != second))].as_py()
        raise InputError(f"{example!r} is ambiguous: set `ingest.date_order` to dmy or mdy")
    return orders[0] == "dmy"
