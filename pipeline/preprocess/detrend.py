"""Take slow changes out of a series, and keep them as its trend."""

from dataclasses import dataclass, replace

import numpy as np

from lightsift.curves import Floats, Indices, Mask
from lightsift.periods.runs import Runs
from lightsift.preprocess import stationarity
from lightsift.preprocess.regression import robust_polynomial, robust_spline
from lightsift.preprocess.running import running_location
from lightsift.preprocess.series import MAD_TO_SIGMA, Series
from lightsift.preprocess.settings import DetrendSettings

_WINDOW_DAYS = 1.0
_WINDOW_STEPS = 24
_FILLED_SHARE = 0.98
_WIDER_WINDOWS = (9, 3, 1)
_FEWEST_WALK_POINTS = 50
_WILD_STEP_SIGMAS = 5.0
# On a grid, epochs fall right on a window's edge. They count as inside, however the times round.
_SLACK = 1 + 1e-6


@dataclass(frozen=True)
class Detrended:
    """``series.value + trend`` is the input, unless the method is none and the trend NaN.

    ``method`` and ``window_days`` say what was done to each series.
    """

    series: Series
    trend: Floats
    method: np.ndarray
    window_days: Floats


def detrend(series: Series, settings: DetrendSettings) -> Detrended:
    """Subtract each series' trend. No point is dropped or clipped."""
    if settings.method == "none":
        return _untouched(series)
    window_days = _window_days(series, settings)
    if settings.method == "auto":
        return _mildest(series, window_days, settings)
    return _apply(series, settings.method, window_days, settings)


def _untouched(series: Series) -> Detrended:
    trend, window_days = np.full(len(series.value), np.nan), np.full(len(series), np.nan)
    return Detrended(series, trend, np.full(len(series), "none", object), window_days)


def _window_days(series: Series, settings: DetrendSettings) -> Floats:
    if settings.window_days is not None:
        return np.full(len(series), settings.window_days)
    # The baseline has a say so that one night, or time in another unit, still gets a trend.
    shortest = np.minimum(_WINDOW_DAYS, series.baseline_days / 3)
    is_long = series.lengths > 2 * _WINDOW_STEPS
    filled_days = series.typical_span_days(_WINDOW_STEPS)
    filled_days[is_long] = _filled_window_days(series.select(is_long))
    return np.maximum(shortest, filled_days)


def _filled_window_days(series: Series) -> Floats:
    """The time within which nearly every epoch has enough others on one side.

    The typical time would not do: one night of 500 exposures would set the window for years of
    single ones, each of which would then be its own trend.
    """
    ahead = np.roll(series.time, -_WINDOW_STEPS) - series.time
    left = series.per_point(series.offsets[1:]) - np.arange(len(ahead))
    ahead[left <= _WINDOW_STEPS] = np.inf
    either = np.minimum(ahead, np.roll(ahead, _WINDOW_STEPS))
    return Runs(series.offsets).quantiles(either, _FILLED_SHARE)[0]


def _apply(
    series: Series, method: str, window_days: Floats, settings: DetrendSettings
) -> Detrended:
    methods = np.full(len(series), method, object)
    if method in ("constant", "line"):
        trend = _whole_trend(series, sloped=method == "line")
        window_days = np.full(len(series), np.nan)
    else:
        gap_days = np.full(len(series), settings.gap_days) if settings.gap_days else window_days / 2
        segments, parents = _split_at_gaps(series, _SLACK * gap_days)
        if method == "difference":
            error = np.hypot(series.error, _previous(series.error, segments.offsets))
            trend = _previous(series.value, segments.offsets)
            series = replace(series, error=error)
        else:
            trend = _smooth_trend(segments, method, window_days[parents], settings.degree)
    return Detrended(replace(series, value=series.value - trend), trend, methods, window_days)


def _whole_trend(series: Series, sloped: bool) -> Floats:
    if not sloped:
        return series.per_point(series.median(series.value))
    return robust_polynomial(series.offsets, series.time, series.value, series.error, 1)


def _split_at_gaps(series: Series, gap_days: Floats) -> tuple[Series, Indices]:
    """The segments as series of their own, and the series that each came from."""
    after_gap = np.flatnonzero(np.diff(series.time) > series.per_point(gap_days)[1:]) + 1
    offsets = np.union1d(series.offsets, after_gap)
    parents = np.searchsorted(series.offsets, offsets[:-1], side="right") - 1
    segments = replace(
        series,
        offsets=offsets,
        owner=series.owner[parents],
        band=series.band[parents],
        is_magnitude=series.is_magnitude[parents],
    )
    return segments, parents


def _previous(values: Floats, offsets: Indices) -> Floats:
    previous = np.roll(values, 1)
    previous[offsets[:-1]] = np.nan
    return previous


def _smooth_trend(segments: Series, method: str, window_days: Floats, degree: int) -> Floats:
    span_days = segments.time[segments.offsets[1:] - 1] - segments.time[segments.offsets[:-1]]
    is_long = (_SLACK * span_days >= window_days) & (span_days > 0)
    long, short = segments.select(is_long), segments.select(~is_long)
    points = (long.offsets, long.time, long.value)
    if method == "polynomial":
        fitted = robust_polynomial(*points, long.error, degree)
    elif method == "spline":
        fitted = robust_spline(*points, long.error, window_days[is_long] / _SLACK)
    else:
        fitted = running_location(*points, _SLACK * window_days[is_long], method == "biweight")
    if not len(short):
        return fitted
    trend, in_long = np.empty(len(segments.value)), segments.per_point(is_long)
    trend[in_long] = fitted
    trend[~in_long] = _whole_trend(short, sloped=False)
    return trend


def _mildest(series: Series, window_days: Floats, settings: DetrendSettings) -> Detrended:
    """Climb from a constant to the narrowest biweight until KPSS finds no drift."""
    result = _untouched(replace(series, value=series.value.copy(), error=series.error.copy()))

    def attempt(chosen: Mask, method: str, widening: int = 1) -> Series:
        part = _apply(series.select(chosen), method, widening * window_days[chosen], settings)
        points = series.per_point(chosen)
        result.series.value[points] = part.series.value
        result.series.error[points] = part.series.error
        result.trend[points] = part.trend
        result.method[chosen] = method
        result.window_days[chosen] = part.window_days
        return part.series

    is_walk = _is_random_walk(series)
    attempt(is_walk, "difference")
    widenings = _WIDER_WINDOWS if settings.window_days is None else (1,)
    pending = ~is_walk
    for method, widening in [("constant", 1), ("line", 1), *(("biweight", w) for w in widenings)]:
        is_level = method == "constant"
        limit = stationarity.KPSS_LEVEL_LIMIT if is_level else stationarity.KPSS_TREND_LIMIT
        pending[pending.copy()] = stationarity.kpss(attempt(pending, method, widening)) > limit
    return result


def _is_random_walk(series: Series) -> Mask:
    """A unit root with even, white steps, none of them wild: differences would hide an eclipse."""
    is_walk = (series.lengths >= _FEWEST_WALK_POINTS) & series.is_even()
    series = series.select(is_walk)
    steps = replace(series, value=series.value - _previous(series.value, series.offsets)).measured()
    size = np.abs(steps.value - steps.per_point(steps.mean(steps.value)))
    is_walk[is_walk.copy()] = (
        (
            stationarity.dickey_fuller_p(stationarity.dickey_fuller(series))
            > stationarity.SIGNIFICANCE
        )
        & (stationarity.whiteness_p(steps) > stationarity.SIGNIFICANCE / 5)
        & (steps.maximum(size) < _WILD_STEP_SIGMAS * MAD_TO_SIGMA * steps.median(size))
    )
    return is_walk
