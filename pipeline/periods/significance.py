"""The chance that noise, white or red, would have given as good a period somewhere on the grid."""

import math

import numpy as np

from lightsift.curves import Floats, Indices, Mask
from lightsift.periods.cadence import Grid
from lightsift.periods.fits import Fit
from lightsift.periods.noise import Noise, fit_noise
from lightsift.periods.runs import Runs
from lightsift.periods.series import Series

_CELLS_PER_CYCLE = 8
_MIN_REPEATS = 2.0
_MIN_PERSISTENCE = 0.15
_FEW_CYCLES = 15
_STROKES_PER_CELL = 0.6
HOPELESS = 15.0
# The false-alarm budget is split between tests; the eclipse search has the rest.
_TEMPLATE_SHARE, _SHAPE_SHARE = 0.8, 0.1
ECLIPSE_SHARE = 0.1
_KNEE_FREQUENCY = 6.0
_LOG_GAMMA = np.array([math.lgamma(max(order, 1)) for order in range(200)])


def judge(series: Series, noise: Noise, template: Fit, log_tries: Floats, shape: Fit) -> Floats:
    """The log false-alarm probability, from the better of a template and a free shape."""
    # A template has the two parameters of one harmonic.
    as_template = _log_fap(series, noise, template._replace(order=np.ones_like(template.order)))
    return np.minimum(
        as_template + log_tries - math.log(_TEMPLATE_SHARE),
        _log_fap(series, noise, shape) - math.log(_SHAPE_SHARE),
    )


def is_credible(series: Series, model: Floats) -> Mask:
    """Two checks that one outburst, or a slow change seen once a night, fails."""
    return _persists(series, model) & _is_followed(series, model)


def _persists(series: Series, model: Floats) -> Mask:
    """Whether a signal outlives dropping the first, middle or last half of the epochs."""
    runs, progress = series.runs, series.runs.progress()

    def strength(weight: Floats) -> Floats:
        return runs.mean(series.value * runs.centred(model, weight), weight)

    halves = (progress > 0.5, np.abs(progress - 0.5) > 0.25, progress < 0.5)
    weakest = np.minimum.reduce([strength(series.weight * half) for half in halves])
    return weakest > _MIN_PERSISTENCE * strength(series.weight)


def _log_fap(series: Series, noise: Noise, model: Fit) -> Floats:
    """Compare the best noise model with the best one for what the periodic model leaves."""
    runs, grid, order = series.runs, series.grid, model.order
    cells, objects = series.cells(_CELLS_PER_CYCLE * model.frequency)
    n_free = np.maximum(objects.lengths, runs.lengths * (1 - series.correlation(series.value)))
    left = fit_noise(series, series.value - model.model)
    # Noise smoother than a random walk has fewer independent innovations than points.
    smoothness = np.clip(left.smoothness - 2 / np.sqrt(runs.lengths), 0, 0.99)
    discount = (1 - smoothness) / (1 + smoothness) * np.maximum(1 - (2 * order + 2) / n_free, 0)
    time_variance = runs.mean(runs.centred(series.time, series.weight) ** 2, series.weight)
    trials = _bandwidth(grid, model.frequency) * np.sqrt(4 * np.pi * time_variance)
    log_fap = _rice((noise.deviance - left.deviance) * discount / 2, trials, order)

    # However precise the points, a few cycles are only a few strokes of whatever wanders.
    n_cycles = model.frequency * grid.baseline
    level, fitted = (cells.mean(values, series.weight) for values in (series.value, model.model))
    unexplained = _variance(objects, level - fitted) / _variance(objects, level)
    n_strokes = _STROKES_PER_CELL * np.maximum(objects.lengths - 2 * order - 2, 0)
    slow_log_fap = _rice(-n_strokes / 2 * np.log(unexplained), 5 * n_cycles, order)
    log_fap = np.where(n_cycles < _FEW_CYCLES, np.maximum(log_fap, slow_log_fap), log_fap)

    # One bump is fitted well by one cycle, but only a repeat shows that it is a cycle.
    cell = np.floor(series.time[cells.firsts] * objects.spread(_CELLS_PER_CYCLE * model.frequency))
    phase_bits = 1 << (cell % _CELLS_PER_CYCLE).astype(np.int64)
    n_phases = np.bitwise_count(np.bitwise_or.reduceat(phase_bits, objects.firsts))
    is_repeated = objects.lengths >= _MIN_REPEATS * n_phases
    return np.where(is_repeated & is_credible(series, model.model), log_fap, HOPELESS)


def _bandwidth(grid: Grid, frequency: Floats) -> Floats:
    """The range of frequencies that a peak competes with.

    Fast stars are rare, so the budget is spent in proportion to 1 / (1 + (f / knee) ** 2).
    """
    whole = np.arctan(grid.highest / _KNEE_FREQUENCY) - np.arctan(grid.lowest / _KNEE_FREQUENCY)
    return _KNEE_FREQUENCY * whole * (1 + (frequency / _KNEE_FREQUENCY) ** 2)


def _is_followed(series: Series, model: Floats) -> Mask:
    """Whether the data follow the model between neighbouring epochs.

    A daily alias of a slow change fits from night to night, but not from hour to hour.
    """
    runs, weight = series.runs, series.weight
    groups, _ = runs.split(np.floor(runs.progress() * runs.spread(runs.lengths // 12 + 1)))
    change = groups.centred(model, weight)
    # A slow model hardly changes within a group, and is not held to what little it does.
    slack = 0.01 * runs.sum(weight * runs.centred(model, weight) ** 2)
    return runs.sum(weight * change * (series.value - 0.4 * change)) > -slack


def _rice(height: Floats, trials: Floats, order: Indices) -> Floats:
    """The log of the number of noise peaks expected above a log likelihood ratio (Baluev 2009)."""
    height = np.maximum(height, order)
    # Several harmonics sharpen the peaks, and their number was chosen too.
    log_trials = np.log(np.maximum(trials, 10) * order**3)
    return log_trials + (order - 0.5) * np.log(height) - height - _LOG_GAMMA[order]


def _variance(runs: Runs, values: Floats) -> Floats:
    return runs.mean((values - runs.spread(runs.mean(values))) ** 2) + 1e-30
