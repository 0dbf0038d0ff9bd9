"""Invertible transforms that make the scatter of a series independent of its level."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from lightsift.curves import Floats, offsets_of
from lightsift.preprocess import stationarity
from lightsift.preprocess.series import Series
from lightsift.preprocess.settings import StabiliseSettings

_MARGIN_OF_RANGE = 0.05
_POWER_RANGE = (-2.0, 2.0)
_GOLDEN_STEPS = 24

_Function = Callable[[Floats, Floats], Floats]


def _power_of_log(logarithm: Floats, power: Floats) -> Floats:
    return np.divide(np.expm1(power * logarithm), power, out=logarithm.copy(), where=power != 0)


def _log_of_power(value: Floats, power: Floats) -> Floats:
    return np.divide(np.log1p(power * value), power, out=value.copy(), where=power != 0)


def _mirrored(value: Floats, power: Floats) -> Floats:
    return np.where(value < 0, 2 - power, power)


# Each transform of (x + offset) / scale, its derivative and its inverse; p is the power.
_FAMILIES: dict[str, tuple[_Function, _Function, _Function]] = {
    "none": (lambda x, p: x, lambda x, p: np.ones(len(x)), lambda y, p: y),
    "sqrt": (lambda x, p: np.sqrt(x), lambda x, p: 0.5 / np.sqrt(x), lambda y, p: y**2),
    "log": (lambda x, p: np.log(x), lambda x, p: 1 / x, lambda y, p: np.exp(y)),
    "asinh": (lambda x, p: np.arcsinh(x), lambda x, p: 1 / np.hypot(1, x), lambda y, p: np.sinh(y)),
    "box-cox": (
        lambda x, p: _power_of_log(np.log(x), p),
        lambda x, p: x ** (p - 1),
        lambda y, p: np.exp(_log_of_power(y, p)),
    ),
    "yeo-johnson": (
        lambda x, p: np.sign(x) * _power_of_log(np.log1p(np.abs(x)), _mirrored(x, p)),
        lambda x, p: (1 + np.abs(x)) ** (_mirrored(x, p) - 1),
        lambda y, p: np.sign(y) * np.expm1(_log_of_power(np.abs(y), _mirrored(y, p))),
    ),
}


@dataclass(frozen=True)
class Transform:
    """For each series, ``method((x + offset) / scale)``. ``power`` is NaN where there is none."""

    method: np.ndarray
    offset: Floats
    scale: Floats
    power: Floats

    def apply(self, series: Series) -> Series:
        scale = series.per_point(self.scale)
        shifted = (series.value + series.per_point(self.offset)) / scale
        value, slope = (self._evaluate(part, series, shifted) for part in (0, 1))
        return replace(series, value=value, error=series.error * slope / scale)

    def invert(self, series: Series, values: Floats) -> Floats:
        """Take ``values``, one per point of ``series``, back to the input's units."""
        if (self.method == "none").all():
            return values
        with np.errstate(invalid="ignore"):  # a fitted trend may leave the transform's range
            shifted = self._evaluate(2, series, values)
        return shifted * series.per_point(self.scale) - series.per_point(self.offset)

    def _evaluate(self, part: int, series: Series, values: Floats) -> Floats:
        result, power = np.empty(len(values)), series.per_point(self.power)
        for method in set(self.method):
            points = series.per_point(self.method == method)
            result[points] = _FAMILIES[method][part](values[points], power[points])
        return result


def stabilise(series: Series, settings: StabiliseSettings) -> tuple[Series, Transform]:
    """Transform the values, and the errors to first order."""
    if settings.method == "none":
        return series, _fit(series, "none", settings)
    is_auto = settings.method == "auto"
    transform = _mildest(series, settings) if is_auto else _fit(series, settings.method, settings)
    return transform.apply(series), transform


def _fit(series: Series, method: str, settings: StabiliseSettings) -> Transform:
    offset, scale, power = (np.full(len(series), start) for start in (0.0, 1.0, np.nan))
    if method in ("sqrt", "log", "box-cox"):
        offset = np.maximum(settings.offset, _safe_offset(series))
    if method == "asinh":
        scale = series.median(series.error)
    if method in ("box-cox", "yeo-johnson"):
        # A negative power of an unscaled flux of 1e6 would round all its values to one number.
        size = series.median(np.abs(series.value + series.per_point(offset)))
        scale = np.maximum(size, series.median(series.error))
    transform = Transform(np.full(len(series), method, object), offset, scale, power)
    if method not in ("box-cox", "yeo-johnson"):
        return transform
    if settings.power is not None:
        return replace(transform, power=np.full(len(series), settings.power))
    return replace(transform, power=_likeliest_power(series, transform))


def _safe_offset(series: Series) -> Floats:
    """Lifts each point an error bar above zero, and a series that crosses zero well clear of it."""
    lowest, highest = series.minimum(series.value), series.maximum(series.value)
    clear = np.where(lowest <= 0, _MARGIN_OF_RANGE * (highest - lowest) - lowest, -np.inf)
    return np.maximum(series.maximum(series.error - series.value), clear)


def _likeliest_power(series: Series, transform: Transform) -> Floats:
    """A golden-section search of the normal likelihood, on all series at once."""

    def deviance(power: Floats) -> Floats:
        transformed = replace(transform, power=power).apply(series)
        variance = np.maximum(series.variance(transformed.value), np.finfo(float).tiny)
        return np.log(variance) - 2 * series.mean(np.log(transformed.error / series.error))

    shrink = (np.sqrt(5) - 1) / 2
    near, far = (np.full(len(series), end) for end in _POWER_RANGE)
    best = far + shrink * (near - far)
    least = deviance(best)
    for _ in range(_GOLDEN_STEPS):
        trial = near + shrink * (far - near)
        found = deviance(trial)
        better = found < least
        near, far = np.where(better, best, trial), np.where(better, far, near)
        best, least = np.where(better, trial, best), np.where(better, found, least)
    return np.where(series.maximum(series.value) > series.minimum(series.value), best, 1.0)


def _mildest(series: Series, settings: StabiliseSettings) -> Transform:
    """The first transform under which steps are as large at high levels as at low ones.

    If none passes, the one that comes nearest. Magnitudes are logarithms already.
    """
    candidates = [_fit(series, method, settings) for method in ("none", "sqrt", "log", "asinh")]
    owner = series.per_point(np.arange(len(series)))
    pairs = np.flatnonzero(owner[1:] == owner[:-1])
    pairs = pairs[np.lexsort((series.value[pairs] + series.value[pairs + 1], owner[pairs]))]
    offsets = offsets_of(np.maximum(series.lengths - 1, 0))
    steps = [np.diff(candidate.apply(series).value)[pairs] for candidate in candidates]
    fails = np.array([stationarity.equal_variance_p(offsets, step) for step in steps]) < (
        stationarity.SIGNIFICANCE
    )
    inequality = np.array([stationarity.unequal_variance(offsets, step) for step in steps])
    choice = np.where(fails & ~series.is_magnitude, inequality, 0).argmin(axis=0)
    return Transform(
        *(
            np.choose(choice, [getattr(candidate, field) for candidate in candidates])
            for field in ("method", "offset", "scale", "power")
        )
    )
