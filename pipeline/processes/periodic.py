"""Forecasts from harmonics of the period, with a damped random walk for what they leave."""

from dataclasses import replace
from statistics import NormalDist

import numpy as np

from lightsift.curves import Floats
from lightsift.preprocess.series import Series
from lightsift.processes.cycles import Cycles, fit_cycles
from lightsift.processes.history import History, Targets, predict_process, predict_some

_FEWEST_POINTS = 8
_MOST_HARMONICS = 24
_MOST_SECOND_HARMONICS = 2
# Equally likely errors of the period, in units of `period_err`. They are wider than
# the formal ones because real periods wander.
_PERIOD_ERRORS = [NormalDist(sigma=2.75).inv_cdf((k + 0.5) / 9) for k in range(9)]


def predict_periodic(history: History, targets: Targets) -> np.ndarray:
    """For each band of an object that has a period."""
    is_periodic = (history.period > 0) & (history.series.lengths >= _FEWEST_POINTS)
    return predict_some(_predict, history, targets, is_periodic)


def _predict(history: History, targets: Targets) -> np.ndarray:
    which, centre = targets.which, history.series.mean(history.series.time)
    series = replace(history.series, time=history.series.time - history.series.per_point(centre))
    targets, offsets = Targets(which, targets.time - centre[which]), targets.offsets(len(series))

    cycles = _fit_once_or_twice(series, 1 / history.period)
    second = fit_cycles(_less(series, cycles), 1 / history.second_period, _MOST_SECOND_HARMONICS)
    series = _less(series, second)
    cycles = fit_cycles(series, cycles.frequency, _MOST_HARMONICS)
    rest, deviation = predict_process(replace(history, series=_less(series, cycles)), targets)

    drift_days = np.nan_to_num(history.period_err / history.period)[which] * targets.time
    curves = np.array([cycles.at(offsets, targets.time + z * drift_days) for z in _PERIOD_ERRORS])
    # A fit is closer to its own points than it will be to new ones.
    terms = 2 * (cycles.order + second.order)
    optimism = (series.lengths + terms) / (series.lengths - terms)
    value = curves.mean(axis=0) + second.at(offsets, targets.time) + rest
    return np.array([value, np.sqrt(deviation**2 * optimism[which] + curves.var(axis=0))])


def _less(series: Series, cycles: Cycles) -> Series:
    return replace(series, value=series.value - cycles.at(series.offsets, series.time))


def _fit_once_or_twice(series: Series, frequency: Floats) -> Cycles:
    """Over one period, or over two where alternate cycles differ."""
    once, twice = (fit_cycles(series, frequency / n, _MOST_HARMONICS) for n in (1, 2))
    return fit_cycles(series, frequency / (1 + (twice.misfit < once.misfit)), _MOST_HARMONICS)
