"""Placeholders and missing errors, judged against the rest of the object's band."""

from dataclasses import replace

import numpy as np

from lightsift.curves import MODIFIED_DATES, Curves, Floats, Indices, Mask, offsets_of
from lightsift.readers.photometry import real_magnitudes

# Any of these can also be a true value, so it is a placeholder only outside the others' range.
_NINES = [
    99,
    99.9,
    99.99,
    99.999,
    99.9999,
    999,
    999.9,
    999.99,
    999.999,
    9999,
    9999.99,
    99999,
    999999,
]
_SUSPECT_FLUXES = np.array([*_NINES, *np.negative(_NINES)], np.float32)
_SUSPECT_MAGNITUDES = np.array(
    [0, -1, -9, -9.9, -9.99, -9.999, 9.99, 9.999, 29.999, 30], np.float32
)
_SUSPECT_TIMES = np.array([0, 99.99, -99, -99.99, -999, -999.99, -9999, -99999], np.float32)
_FLUX_MARGIN = 0.05  # of the range
_MAGNITUDE_MARGIN = 3
_FILL_VALUE = 1e30
_IMPOSSIBLE_MAGNITUDE_ERROR = 9
_SUSPECT_ERROR_RATIO = 10

_SIGMA_PER_MEDIAN_STEP = 1.4826 / np.sqrt(2)
_ERROR_OF_A_CONSTANT = 1e-3  # in magnitudes, or relative to a flux


def find_placeholders(curves: Curves) -> Mask:
    """Values such as 99.99 and -999 that stand for no measurement."""
    in_magnitudes = _in_magnitudes(curves)
    if in_magnitudes.all():
        certain = np.isnan(real_magnitudes(curves.value))
        suspect = _is_one_of(curves.value, _SUSPECT_MAGNITUDES)
    else:
        certain = ~(np.abs(curves.value) < _FILL_VALUE)
        certain[in_magnitudes] = np.isnan(real_magnitudes(curves.value[in_magnitudes]))
        suspect = _is_one_of(curves.value, _SUSPECT_FLUXES)
        suspect[in_magnitudes] = _is_one_of(curves.value[in_magnitudes], _SUSPECT_MAGNITUDES)
    if suspect.any():
        low, high = _range_of_others(curves, curves.value, suspect, suspect | certain)
        margin = np.where(in_magnitudes[suspect], _MAGNITUDE_MARGIN, _FLUX_MARGIN * (high - low))
        value = curves.value[suspect]
        certain[suspect] |= (value < low - margin) | (value > high + margin)
    return certain | _placeholder_times(curves)


def _placeholder_times(curves: Curves) -> Mask:
    """Such as 0 among dates, or -999 long before a series starts."""
    suspect = curves.time < 100
    suspect[suspect] = _is_one_of(curves.time[suspect], _SUSPECT_TIMES)
    if suspect.any():
        first, last = _range_of_others(curves, curves.time, suspect, suspect)
        time = curves.time[suspect]
        among_dates = (first > MODIFIED_DATES[0]) & (first - time > last - first)
        suspect[suspect] = among_dates | ((time < 0) & (first >= 0))
    return suspect


def find_lost_errors(curves: Curves) -> Mask:
    """Detections whose error is NaN, negative or a placeholder, where most others have one."""
    lost = ~_has_error(curves) & (curves.error != 0) & ~curves.is_limit
    if not lost.any():
        return lost
    offsets = curves.series_offsets()
    n_lost, n_detections = _count(lost, offsets), _count(~curves.is_limit, offsets)
    return lost & np.repeat(2 * n_lost <= n_detections, np.diff(offsets))


def estimate_errors(curves: Curves) -> tuple[Curves, Mask]:
    """Give every detection a positive error and every limit NaN; and say whose were estimated.

    The estimate is the band's median error if most epochs have one, else the scatter between
    neighbouring epochs.
    """
    known = _has_error(curves) & ~curves.is_limit
    missing = ~known & ~curves.is_limit
    error = np.where(known, curves.error, np.nan)
    if missing.any():
        offsets = curves.series_offsets()
        series = np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))
        n_missing = _count(missing, offsets)
        mostly_known = _count(known, offsets) > n_missing
        from_others = (mostly_known & (n_missing > 0))[series] & known
        from_scatter = ~mostly_known[series] & ~curves.is_limit
        typical = _medians(error[from_others], series[from_others], len(n_missing))
        scatter = _scatter(curves.value[from_scatter], series[from_scatter], len(n_missing))
        level = np.where(_in_magnitudes(curves), 1, np.abs(curves.value))[offsets[:-1]]
        floor = _ERROR_OF_A_CONSTANT * np.where(level > 0, level, 1)
        estimate = np.select([mostly_known, scatter > 0], [typical, scatter], floor)
        error[missing] = estimate[series[missing]]
    estimated = curves.count(missing) > 0 if missing.any() else np.zeros(len(curves), bool)
    return replace(curves, error=error), estimated


def _has_error(curves: Curves) -> Mask:
    in_magnitudes, error = _in_magnitudes(curves), curves.error
    usable = (error > 0) & (error < _FILL_VALUE)
    large = usable & (error >= _IMPOSSIBLE_MAGNITUDE_ERROR)
    usable &= ~(large & in_magnitudes)
    suspect = large & ~in_magnitudes
    suspect[suspect] = _is_one_of(error[suspect], _SUSPECT_FLUXES)
    if suspect.any():
        _, high = _range_of_others(curves, error, suspect, suspect | ~usable)
        usable[suspect] = ~(error[suspect] > _SUSPECT_ERROR_RATIO * high)
    return usable


def _in_magnitudes(curves: Curves) -> Mask:
    return np.repeat(curves.is_magnitude, curves.lengths)


def _is_one_of(values: Floats, candidates: np.ndarray) -> Mask:
    # In single precision, since that is how many files store them.
    with np.errstate(over="ignore"):
        return np.isin(values.astype(np.float32), candidates)


def _range_of_others(
    curves: Curves, values: Floats, epochs: Mask, excluded: Mask
) -> tuple[Floats, Floats]:
    """For the marked epochs, the extremes of their series; NaN if all of it is excluded."""
    starts = curves.series_offsets()[:-1]
    series = np.searchsorted(starts, np.flatnonzero(epochs), side="right") - 1
    others = np.where(excluded, np.nan, values)
    return np.fmin.reduceat(others, starts)[series], np.fmax.reduceat(others, starts)[series]


def _count(epochs: Mask, offsets: Indices) -> Indices:
    return np.add.reduceat(epochs, offsets[:-1], dtype=np.int64)


def _scatter(values: Floats, series: Indices, n_series: int) -> Floats:
    continues = series[1:] == series[:-1]
    steps, series = np.abs(np.diff(values))[continues], series[1:][continues]
    median = _medians(steps, series, n_series)
    # Coarsely rounded values mostly repeat, and their median step is zero.
    n_steps = np.maximum(np.bincount(series, minlength=n_series), 1)
    mean = np.bincount(series, steps, n_series) / n_steps
    return _SIGMA_PER_MEDIAN_STEP * np.where(median > 0, median, mean)


def _medians(values: Floats, series: Indices, n_series: int) -> Floats:
    """The upper median of each run of ``series``, or NaN for an absent one."""
    offsets = offsets_of(np.bincount(series, minlength=n_series))
    medians = np.full(n_series, np.nan)
    for index in np.flatnonzero(np.diff(offsets)):
        run = values[offsets[index] : offsets[index + 1]]
        medians[index] = np.partition(run, len(run) // 2)[len(run) // 2]
    return medians
