"""Forecasts from harmonics of the period, with a wandering phase and a damped random walk."""

from dataclasses import replace
from statistics import NormalDist

import numpy as np

from lightsift.curves import Floats
from lightsift.preprocess.series import MAD_TO_SIGMA, Series
from lightsift.processes.cycles import Cycles, fit_cycles
from lightsift.processes.damped_walk import WALK, fit_walk, predict_walk
from lightsift.processes.history import History, Targets, predict_process, predict_some, thinned

_FEWEST_POINTS = 8
_MOST_HARMONICS = 24
_MOST_SECOND_HARMONICS = 2
_PERIOD_DOUBT = 2.5  # in formal errors, which know nothing of red noise or of a changing period
_EQUALLY_LIKELY = [NormalDist().inv_cdf((k + 0.5) / 9) for k in range(9)]
_NUDGE_CYCLES = 0.01
_LEAST_SLOPE = 0.4  # of the root mean square
_OUTLIER_SIGMAS = 2.0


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

    leads = _leads(series, cycles)
    wander = fit_walk(thinned(leads), WALK)
    own = series.per_point(np.arange(len(series)))
    steadied = replace(series, time=series.time + predict_walk(leads, wander, own, series.time)[0])
    cycles = fit_cycles(steadied, cycles.frequency, _MOST_HARMONICS)
    left = replace(series, value=_less(steadied, cycles).value)
    rest, deviation = predict_process(replace(history, series=left), targets)

    lead_days, wander_days = predict_walk(leads, wander, *targets)
    drift_days = _PERIOD_DOUBT * np.nan_to_num(history.period_err / history.period)[which]
    doubt_days = np.hypot(drift_days * targets.time, wander_days)
    curves = np.array(
        [cycles.at(offsets, targets.time + lead_days + z * doubt_days) for z in _EQUALLY_LIKELY]
    )
    # A fit is closer to its own points than it will be to new ones.
    terms = 2 * (cycles.order + second.order)
    optimism = (series.lengths + terms) / (series.lengths - terms)
    value = np.median(curves, axis=0) + second.at(offsets, targets.time) + rest
    return np.array([value, np.sqrt(deviation**2 * optimism[which] + curves.var(axis=0))])


def _leads(series: Series, cycles: Cycles) -> Series:
    """By how many days the star runs ahead of its mean cycle, from the points on steep parts."""
    nudge = series.per_point(_NUDGE_CYCLES / cycles.frequency)
    later, earlier = (cycles.at(series.offsets, series.time + sign * nudge) for sign in (1, -1))
    slope, miss = (later - earlier) / (2 * nudge), _less(series, cycles).value
    error = np.hypot(series.error, series.per_point(series.median(series.error)))
    scatter = MAD_TO_SIGMA * series.per_point(series.median(np.abs(miss) / error)) * error
    scatter = np.maximum(scatter, np.abs(miss) / _OUTLIER_SIGMAS)
    is_steep = np.abs(slope) >= _LEAST_SLOPE * series.per_point(np.sqrt(series.mean(slope**2)))
    # A flat or an exact fit gives leads of zero, known to within the nudge.
    is_known = (slope != 0) & (scatter > 0)
    lead = np.divide(miss, slope, out=np.zeros(len(miss)), where=is_known)
    doubt = np.divide(scatter, np.abs(slope), out=nudge, where=is_known)
    return replace(series, value=lead, error=doubt).keep(is_steep)


def _less(series: Series, cycles: Cycles) -> Series:
    return replace(series, value=series.value - cycles.at(series.offsets, series.time))


def _fit_once_or_twice(series: Series, frequency: Floats) -> Cycles:
    """Over one period, or over two where alternate cycles differ."""
    once, twice = (fit_cycles(series, frequency / n, _MOST_HARMONICS) for n in (1, 2))
    return fit_cycles(series, frequency / (1 + (twice.misfit < once.misfit)), _MOST_HARMONICS)
