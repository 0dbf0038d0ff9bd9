"""From raw rows to one sorted, finite curve per object, whatever the order of the input."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lightsift.curves import OK, UNKNOWN_TIME, Curves, Indices, Mask
from lightsift.preprocess.joining import join_rows
from lightsift.preprocess.repair import estimate_errors, find_lost_errors, find_placeholders
from lightsift.readers.settings import IngestSettings
from lightsift.readers.surveys import AAVSO, ZTF, ZTF_ALERTS
from lightsift.readers.words import Coded, Column, add_flag, is_among, mentions

_SAME_ZTF_EXPOSURE_DAYS = 20 / 86400  # from the start to the middle is 15 s; to the next, 38 s
_SAME_JULIAN_DATE_DAYS = 2e-9  # a JD and an MJD round differently
_SAME_VALUE = 2e-7  # single precision
_SAME_ERROR = 1e-3


def clean(raw: Curves, object_ids: Column, settings: IngestSettings) -> Curves:
    """Join the rows that have the same entry in ``object_ids``, and clean their epochs.

    The result is sorted by object id. What is dropped is counted in ``n_dropped``.
    """
    if not len(raw):
        return Curves.concat([])
    raw = _drop(raw, ~(np.isfinite(raw.time) & np.isfinite(raw.value)))
    curves = _sorted(join_rows(raw, Coded.of(object_ids), settings))
    curves = _drop(curves, find_placeholders(curves))
    curves = _drop(curves, find_lost_errors(curves))
    curves = _drop(curves, _duplicates(curves))
    curves, estimated = estimate_errors(curves)
    return _without_unused_bands(curves).with_objects(
        status=_status(curves, settings.min_points),
        flags=add_flag(curves.objects["flags"], "errors_estimated", estimated),
    )


def _drop(curves: Curves, epochs: Mask) -> Curves:
    if not epochs.any():
        return curves
    n_dropped = curves.objects["n_dropped"].to_numpy() + curves.count(epochs)
    return curves.keep(~epochs).with_objects(n_dropped=n_dropped)


def _sorted(curves: Curves) -> Curves:
    """By band, time and then all else, each sort touching only what is still out of order."""
    n_series = len(curves) * len(curves.bands)
    # NumPy sorts 16-bit keys in linear time.
    series = np.arange(0, n_series, len(curves.bands), dtype="u2" if n_series < 2**16 else "i8")
    series = np.repeat(series, curves.lengths) + curves.band
    order = np.arange(len(series))
    time = curves.time
    if (series[1:] < series[:-1]).any():
        order = np.argsort(series, kind="stable")
        series, time = series[order], time[order]

    continues = series[1:] == series[:-1]
    unsorted = np.zeros(n_series, bool)
    unsorted[series[1:][continues & (time[1:] < time[:-1])]] = True
    if unsorted.any():
        epochs = np.flatnonzero(unsorted[series])
        by_time = epochs[np.argsort(time[epochs])]
        order[epochs] = order[by_time[np.argsort(series[by_time], kind="stable")]]
        time = curves.time[order]

    tied = np.flatnonzero(continues & (time[1:] == time[:-1]))
    tied = np.union1d(tied, tied + 1)
    ties = [field[order[tied]] for field in (curves.member, curves.error, curves.value)]
    by_rest = np.lexsort([*ties, curves.is_limit[order[tied]], time[tied], series[tied]])
    order[tied] = order[tied[by_rest]]
    if (order[1:] > order[:-1]).all():
        return curves
    return curves.with_epochs(order, curves.offsets)


def _duplicates(curves: Curves) -> Mask:
    """Repeats of a measurement, as overlapping files and alerts hold."""
    step = np.diff(curves.time)
    first = np.flatnonzero((step >= 0) & (step <= _SAME_ZTF_EXPOSURE_DAYS))
    owner = np.searchsorted(curves.offsets, first, side="right") - 1
    in_series = (first + 1 < curves.offsets[owner + 1]) & (
        curves.band[first] == curves.band[first + 1]
    )
    first, owner = first[in_series], owner[in_series]
    repeats = np.zeros(len(curves.time), bool)
    if len(first):
        first = first[_are_repeats(curves, first, owner)]
        # Where an exposure gave both a limit and a detection, the detection stays.
        repeats[np.where(curves.is_limit[first] > curves.is_limit[first + 1], first, first + 1)] = 1
    return repeats


def _are_repeats(curves: Curves, first: Indices, owner: Indices) -> Mask:
    survey, second = curves.objects["survey"], first + 1
    undated = is_among(curves.objects["time_system"], UNKNOWN_TIME)
    tolerance = np.select(
        [undated, mentions(survey, ZTF)], [0, _SAME_ZTF_EXPOSURE_DAYS], _SAME_JULIAN_DATE_DAYS
    )
    limits = curves.is_limit[first] & curves.is_limit[second]
    identical = (
        (curves.time[second] - curves.time[first] <= tolerance[owner])
        & np.isclose(curves.value[first], curves.value[second], _SAME_VALUE, 0)
        & (limits | np.isclose(curves.error[first], curves.error[second], _SAME_ERROR, 0, True))
    )
    # Alerts repeat an exposure with rounded values; two amateurs do report the same estimate.
    return (identical & ~mentions(survey, AAVSO)[owner]) | mentions(survey, ZTF_ALERTS)[owner]


def _status(curves: Curves, min_points: int) -> Column:
    n_detections = curves.lengths - curves.count(curves.is_limit)
    too_few = (curves.lengths < min_points) | (n_detections < min(min_points, 2))
    status = curves.objects["status"]
    return pc.if_else(pc.and_(pc.equal(status, OK), pa.array(too_few)), "too_few_points", status)


def _without_unused_bands(curves: Curves) -> Curves:
    used = np.bincount(curves.band, minlength=len(curves.bands)) > 0
    if used.all():
        return curves
    bands = tuple(name for name, is_used in zip(curves.bands, used, strict=True) if is_used)
    codes = (np.cumsum(used) - 1).astype(np.uint8)
    return replace(curves, bands=bands or ("",), band=codes[curves.band])
