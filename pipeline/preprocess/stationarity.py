"""Tests of stationarity, of equal variance and of whiteness, on points in order of time."""

import numpy as np

from lightsift.curves import Floats, Indices
from lightsift.kernels import kernel, vector_kernel
from lightsift.preprocess.series import Series, median_in_place
from lightsift.processes.autoregression import factorise, lagged_products

FEWEST_POINTS = 10
SIGNIFICANCE = 0.05
# The 5% points of Kwiatkowski et al. (1992), about a level and about a fitted line.
KPSS_LEVEL_LIMIT = 0.463
KPSS_TREND_LIMIT = 0.146

_GROUPS = 4
_WHITENESS_LAGS = 10


def kpss(series: Series) -> Floats:
    """The KPSS statistic, large for a drifting mean, with the lags of Hobijn et al. (1998)."""
    return _kpss(series.offsets, series.value)


def kpss_p(statistic: Floats) -> Floats:
    """From the limiting Cramér-von Mises distribution (Anderson & Darling 1952)."""
    from scipy.special import binom, kve

    x = np.clip(statistic, 1e-3, 4.0)[:, None]  # beyond 4, p is under 1e-9
    k = np.arange(12)
    q = (4 * k + 1) ** 2 / (16 * x)
    terms = np.abs(binom(-0.5, k)) * np.sqrt((4 * k + 1) / x) * np.exp(-2 * q) * kve(0.25, q)
    return np.clip(1 - terms.sum(axis=1) / np.pi, 0, 1)


def dickey_fuller(series: Series) -> Floats:
    """The augmented Dickey-Fuller statistic, with a constant and 4 (n / 100)^(1/4) lags."""
    return _dickey_fuller(series.offsets, series.value)


def dickey_fuller_p(statistic: Floats) -> Floats:
    """MacKinnon's (1994) approximation. A small value rules out a random walk."""
    from scipy.special import ndtr

    x = np.clip(statistic, -18.83, 2.74)
    left = np.polyval([0.038269, 1.4412, 2.1659], x)
    right = np.polyval([-0.010368, -0.12745, 0.93202, 1.7339], x)
    return ndtr(np.where(x <= -1.61, left, right))


def equal_variance_p(offsets: Indices, values: Floats) -> Floats:
    """The Brown-Forsythe test between the four consecutive quarters of each run."""
    from scipy.special import fdtrc

    return fdtrc(
        _GROUPS - 1, np.maximum(np.diff(offsets) - _GROUPS, 1), unequal_variance(offsets, values)
    )


def whiteness_p(series: Series) -> Floats:
    """The Ljung-Box test over ten lags."""
    from scipy.special import chdtrc

    return chdtrc(_WHITENESS_LAGS, _ljung_box(series.offsets, series.value))


@vector_kernel
def _centred(values: Floats) -> Floats:
    mean = 0.0
    for value in values:
        mean += (value - values[0]) / len(values)
    centred = np.empty(len(values))
    for i in range(len(values)):
        centred[i] = values[i] - values[0] - mean
    return centred


@vector_kernel
def _lagged_sum(centred: Floats, lag: int) -> float:
    later = centred[lag:]
    total = 0.0
    for i in range(len(later)):
        total += centred[i] * later[i]
    return total


@kernel
def _kpss(offsets: Indices, values: Floats) -> Floats:
    statistic = np.full(len(offsets) - 1, np.nan)
    for s in range(len(statistic)):
        centred = _centred(values[offsets[s] : offsets[s + 1]])
        n, power = len(centred), _lagged_sum(centred, 0)
        if n < FEWEST_POINTS or not 0 < power < np.inf:
            continue
        level, slope = power, 0.0
        for lag in range(1, int(n ** (2 / 9)) + 1):
            product = 2 * _lagged_sum(centred, lag)
            level += product
            slope += lag * product
        lags = int(min(n - 1, 1.1447 * (n * (slope / level) ** 2) ** (1 / 3)))
        long_run = power
        for lag in range(1, lags + 1):
            long_run += 2 * (1 - lag / (lags + 1)) * _lagged_sum(centred, lag)
        partial = wandering = 0.0
        for value in centred:
            partial += value
            wandering += partial**2
        statistic[s] = wandering / (n * long_run)
    return statistic


@kernel
def _dickey_fuller(offsets: Indices, values: Floats) -> Floats:
    statistic = np.full(len(offsets) - 1, np.nan)
    for s in range(len(statistic)):
        centred = _centred(values[offsets[s] : offsets[s + 1]])
        if len(centred) < FEWEST_POINTS:
            continue
        lags = int(4 * (len(centred) / 100) ** 0.25)
        # The previous level and the step come last, where the factor gives their partial fit.
        design = np.ones((lags + 3, len(centred) - lags - 1))
        for row in range(design.shape[1]):
            now = row + lags + 1
            for lag in range(1, lags + 1):
                design[lag, row] = centred[now - lag] - centred[now - lag - 1]
            design[-2, row] = centred[now - 1]
            design[-1, row] = centred[now] - centred[now - 1]
        factor = factorise(lagged_products(design))
        if factor[-1, -1] > 0:
            statistic[s] = factor[-1, -2] / factor[-1, -1] * np.sqrt(design.shape[1] - lags - 2)
    return statistic


@kernel
def unequal_variance(offsets: Indices, values: Floats) -> Floats:
    """The F statistic behind `equal_variance_p`."""
    statistic = np.full(len(offsets) - 1, np.nan)
    for s in range(len(statistic)):
        n = offsets[s + 1] - offsets[s]
        if n < _GROUPS * 3:
            continue
        total = squares = explained = 0.0
        for g in range(_GROUPS):
            group = values[offsets[s] + n * g // _GROUPS : offsets[s] + n * (g + 1) // _GROUPS]
            median, spread = median_in_place(group.copy()), 0.0
            for value in group:
                spread += abs(value - median)
                squares += (value - median) ** 2
            total += spread
            explained += spread**2 / len(group)
        if squares > explained:
            between = max(explained - total**2 / n, 0.0) / (_GROUPS - 1)
            statistic[s] = between / ((squares - explained) / (n - _GROUPS))
    return statistic


@kernel
def _ljung_box(offsets: Indices, values: Floats) -> Floats:
    statistic = np.full(len(offsets) - 1, np.nan)
    for s in range(len(statistic)):
        centred = _centred(values[offsets[s] : offsets[s + 1]])
        n, power = len(centred), _lagged_sum(centred, 0)
        if n > 2 * _WHITENESS_LAGS and power > 0:
            statistic[s] = 0.0
            for lag in range(1, _WHITENESS_LAGS + 1):
                statistic[s] += n * (n + 2) / (n - lag) * (_lagged_sum(centred, lag) / power) ** 2
    return statistic
