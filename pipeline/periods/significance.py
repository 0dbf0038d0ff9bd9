"""The chance that noise, white or red, would have given as good a period somewhere on the grid."""

import math

import numpy as np

from lightsift.curves import Floats
from lightsift.periods.fits import Fit
from lightsift.periods.noise import Noise, fit_noise
from lightsift.periods.series import Series

_CELLS_PER_CYCLE = 8
_MIN_REPEATS = 2.0
_HOPELESS = 15.0
# The false-alarm budget is split between tests; the eclipse search has the rest.
_SINE_SHARE, _SHAPE_SHARE = 0.8, 0.1
ECLIPSE_SHARE = 0.1
_LOG_GAMMA = np.array([math.lgamma(max(order, 1)) for order in range(200)])


def judge(series: Series, noise: Noise, sine: Fit, shape: Fit) -> Floats:
    """The log false-alarm probability, from the better of a sinusoid and the full shape."""
    return np.minimum(
        _log_fap(series, noise, sine) - math.log(_SINE_SHARE),
        _log_fap(series, noise, shape) - math.log(_SHAPE_SHARE),
    )


def _log_fap(series: Series, noise: Noise, model: Fit) -> Floats:
    """The log of the expected number of noise peaks as high, by Rice's formula (Baluev 2008, 2009)."""
    runs, grid, order = series.runs, series.grid, model.order
    n_cells, repeats = _coverage(series, model.frequency)
    n_free = np.maximum(n_cells, runs.lengths * (1 - series.correlation(series.value)))
    left = fit_noise(series, series.value - model.model)
    # Noise smoother than a random walk has fewer independent innovations than points.
    smoothness = np.clip(left.smoothness - 2 / np.sqrt(runs.lengths), 0, 0.99)
    discount = (1 - smoothness) / (1 + smoothness) * np.maximum(1 - (2 * order + 2) / n_free, 0)
    height = np.maximum((noise.deviance - left.deviance) * discount / 2, order)
    time_variance = runs.mean(runs.centred(series.time, series.weight) ** 2, series.weight)
    trials = np.maximum((grid.highest - grid.lowest) * np.sqrt(4 * np.pi * time_variance), 1)
    # Several harmonics sharpen the peaks, and the order was chosen too.
    log_fap = np.log(trials * order**3) + (order - 0.5) * np.log(height) - height
    # One bump is fitted well by one cycle, but only a repeat shows that it is a cycle.
    return np.where(repeats >= _MIN_REPEATS, log_fap - _LOG_GAMMA[order], _HOPELESS)


def _coverage(series: Series, frequency: Floats) -> tuple[Floats, Floats]:
    """How many eighths of a cycle hold data, and how many that makes per eighth of phase."""
    runs = series.runs
    cell = np.floor(series.time * runs.spread(frequency) * _CELLS_PER_CYCLE)
    n_cells = runs.sum(runs.steps(cell, 1.0) != 0)
    phases = np.bitwise_or.reduceat(1 << (cell.astype(np.int64) % _CELLS_PER_CYCLE), runs.firsts)
    return n_cells, n_cells / np.bitwise_count(phases)
