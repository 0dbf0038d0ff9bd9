"""Forecasts for a series that keeps rising or falling: a line, and a model of what it leaves."""

from dataclasses import replace

import numpy as np

from lightsift.curves import Floats, Mask
from lightsift.preprocess.series import Series
from lightsift.processes.cycles import fit_cycles
from lightsift.processes.history import History, Targets, predict_process, predict_some
from lightsift.processes.periodic import predict_periodic

_FEWEST_POINTS = 20
_HARMONICS = 4
_PARTS = 8
_LEAST_SIGNIFICANCE = 9.0
_SLOPE_DOUBT = 2.0  # in formal errors: what the line leaves may wander too


def has_trend(series: Series) -> Mask:
    """Whether the slope is more significant than nearly any that a random walk feigns."""
    is_steep = np.abs(_slope(series)) > _LEAST_SIGNIFICANCE * _slope_error(series)
    return (series.lengths >= _FEWEST_POINTS) & is_steep


def predict_trend(history: History, targets: Targets) -> np.ndarray:
    """Around the line lies the cycle if there is a period, and a damped random walk if not."""
    return predict_some(_predict, history, targets, history.series.baseline_days > 0)


def _predict(history: History, targets: Targets) -> np.ndarray:
    series, which = history.series, targets.which
    left = _tilted(series, _slope(series))
    # A cycle that is cut off part way tilts the line, so the slope is measured again without it.
    cycles = fit_cycles(left, 1 / history.period, _HARMONICS)
    smooth = replace(series, value=series.value - cycles.at(series.offsets, series.time))
    slope = _slope(smooth)

    level = replace(history, series=_tilted(series, slope))
    periodic = predict_periodic(level, targets)
    is_aperiodic = np.bincount(which, np.isnan(periodic[0]), len(series)) > 0
    aperiodic = predict_some(predict_process, level, targets, is_aperiodic)
    value, deviation = np.where(is_aperiodic[which], aperiodic, periodic)
    ahead = targets.time - series.mean(series.time)[which]
    doubt = _SLOPE_DOUBT * _slope_error(smooth)[which] * ahead
    return np.array([value + slope[which] * ahead, np.hypot(deviation, doubt)])


def _slope(series: Series) -> Floats:
    """By least squares."""
    return series.mean(_from_centre(series) * series.value) / _time_variance(series)


def _tilted(series: Series, slope: Floats) -> Series:
    return replace(series, value=series.value - series.per_point(slope) * _from_centre(series))


def _from_centre(series: Series) -> Floats:
    return series.time - series.per_point(series.mean(series.time))


def _slope_error(series: Series) -> Floats:
    """From the scatter of the mean levels of the series' parts, which allows for red noise."""
    left = _tilted(series, _slope(series))
    position = np.arange(len(left.time)) - left.per_point(left.offsets[:-1])
    part = position * _PARTS // left.per_point(left.lengths)
    part += _PARTS * left.per_point(np.arange(len(left)))
    means = np.bincount(part, left.value)[part] / np.bincount(part)[part]
    return np.sqrt(left.variance(means) / (_PARTS - 2) / _time_variance(left))


def _time_variance(series: Series) -> Floats:
    return np.where(series.baseline_days > 0, series.variance(series.time), np.inf)
