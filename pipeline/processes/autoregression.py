"""AR(p) by least squares, on the stretches of a series that are evenly sampled."""

from dataclasses import dataclass

import numpy as np

from lightsift.curves import Floats, Indices, Mask
from lightsift.kernels import kernel, vector_kernel
from lightsift.preprocess.series import Series

_ROWS_PER_COEFFICIENT = 5
_MOST_STEPS = 1_000_000


@dataclass(frozen=True)
class Autoregression:
    """x(t) = mean + sum of coefficients[k] (x(t - (k + 1) step_days) - mean) + noise of ``sigma``.

    One entry per series. ``order`` is -1, and the rest NaN, where the sampling is not even.
    ``is_fitted`` marks the points that have all their lags.
    """

    order: Indices
    coefficients: np.ndarray
    mean: Floats
    sigma: Floats
    step_days: Floats
    is_fitted: Mask


def fit_autoregression(series: Series, max_order: int, criterion: str = "bic") -> Autoregression:
    """Fit every order on the same points, and keep the one that the criterion prefers."""
    step_days, mean = series.typical_span_days(), series.mean(series.value)
    order, coefficients, sigma, is_fitted = _fit(
        series.offsets,
        series.value - series.per_point(mean),
        series.follows_evenly(),
        max_order,
        criterion == "bic",
    )
    mean, step_days = (np.where(order < 0, np.nan, values) for values in (mean, step_days))
    return Autoregression(order, coefficients, mean, sigma, step_days, is_fitted)


def roll_out(series: Series, fit: Autoregression, which: Indices, steps: Floats) -> np.ndarray:
    """The mean and deviation, as two rows, this many steps after the end of series ``which``."""
    result = np.full((2, len(steps)), np.nan)
    is_ahead = (steps > 0) & (steps < _MOST_STEPS)
    reach = np.zeros(len(series), np.int64)
    np.maximum.at(reach, which[is_ahead], np.ceil(steps[is_ahead]).astype(np.int64))
    for s in np.flatnonzero(reach):
        first, stop = np.searchsorted(which, [s, s + 1])
        rows = first + np.flatnonzero(is_ahead[first:stop])
        # Across a gap near the end, the missing lags are interpolated.
        part = slice(series.offsets[s], series.offsets[s + 1])
        lag_times = series.time[part][-1] - fit.step_days[s] * np.arange(max(fit.order[s], 1))
        recent = np.interp(lag_times, series.time[part], series.value[part]) - fit.mean[s]
        path, variance = _continue(fit.coefficients[s, : len(recent)].copy(), recent, reach[s])
        ahead = np.arange(reach[s] + 1)
        result[0, rows] = fit.mean[s] + np.interp(steps[rows], ahead, path)
        result[1, rows] = fit.sigma[s] * np.sqrt(np.interp(steps[rows], ahead[1:], variance[1:]))
    return result


@kernel
def _continue(coefficients: Floats, recent: Floats, n_steps: int) -> tuple[Floats, Floats]:
    """From the last point on: the expected path, and its variance for shocks of unit size."""
    order = len(coefficients)
    path, response = np.zeros(order + n_steps), np.zeros(order + n_steps)
    variance = np.zeros(n_steps + 1)
    for lag in range(order):
        path[order - 1 - lag] = recent[lag]
    response[order] = 1.0
    for now in range(order, order + n_steps):
        for lag in range(order):
            path[now] += coefficients[lag] * path[now - 1 - lag]
            response[now] += coefficients[lag] * response[now - 1 - lag]
        variance[now - order + 1] = variance[now - order] + response[now] ** 2
    return path[order - 1 :], variance


@vector_kernel
def lagged_products(design: np.ndarray) -> np.ndarray:
    """The lower triangle of ``design @ design.T``."""
    products = np.zeros((len(design), len(design)))
    for j in range(len(design)):
        for k in range(j + 1):
            total = 0.0
            for row in range(design.shape[1]):
                total += design[j, row] * design[k, row]
            products[j, k] = total
    return products


@kernel
def factorise(products: np.ndarray) -> np.ndarray:
    """The lower Cholesky factor, in place. A column that earlier ones explain becomes zero."""
    for j in range(len(products)):
        for k in range(j + 1):
            rest = products[j, k]
            for m in range(k):
                rest -= products[j, m] * products[k, m]
            if k < j:
                products[j, k] = rest / products[k, k] if products[k, k] > 0 else 0.0
            else:
                products[j, j] = np.sqrt(rest) if rest > 1e-13 * products[j, j] else 0.0
    return products


@kernel
def _fit(
    offsets: Indices, centred: Floats, follows: Mask, max_order: int, bayesian: bool
) -> tuple[Indices, np.ndarray, Floats, Mask]:
    count = len(offsets) - 1
    order, sigma = np.full(count, -1), np.full(count, np.nan)
    coefficients, is_fitted = np.full((count, max_order), np.nan), np.zeros(len(centred), np.bool_)
    for s in range(count):
        n = offsets[s + 1] - offsets[s]
        lags = max(1, min(max_order, n // (2 * _ROWS_PER_COEFFICIENT)))
        rows = run = 0
        for i in range(offsets[s], offsets[s + 1]):
            run = run + 1 if follows[i] else 0
            is_fitted[i] = run >= lags
            rows += run >= lags
        if rows < max(n // 2, _ROWS_PER_COEFFICIENT * lags):
            is_fitted[offsets[s] : offsets[s + 1]] = False
            continue
        design, row = np.empty((lags + 1, rows)), 0
        for i in range(offsets[s], offsets[s + 1]):
            if is_fitted[i]:
                for lag in range(lags):
                    design[lag, row] = centred[i - lag - 1]
                design[lags, row] = centred[i]
                row += 1
        factor = factorise(lagged_products(design))
        penalty = np.log(rows) if bayesian else 2.0
        misfit, least = 0.0, np.inf
        for candidate in range(lags, -1, -1):
            misfit += factor[lags, candidate] ** 2
            score = rows * np.log(misfit / rows) + penalty * candidate
            if score <= least:
                least, order[s], sigma[s] = score, candidate, np.sqrt(misfit / rows)
        coefficients[s] = 0.0
        for k in range(order[s] - 1, -1, -1):
            rest = factor[lags, k]
            for later in range(k + 1, order[s]):
                rest -= factor[later, k] * coefficients[s, later]
            coefficients[s, k] = rest / factor[k, k] if factor[k, k] > 0 else 0.0
    return order, coefficients, sigma, is_fitted
