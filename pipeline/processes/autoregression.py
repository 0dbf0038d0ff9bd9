"""AR(p) by least squares, on the stretches of a series that are evenly sampled."""

from dataclasses import dataclass

import numpy as np

from lightsift.curves import Floats, Indices, Mask
from lightsift.kernels import kernel, vector_kernel
from lightsift.preprocess.series import Series

_STEP_TOLERANCE = 0.05
_ROWS_PER_COEFFICIENT = 5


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


def follows_evenly(series: Series, step_days: Floats) -> Mask:
    """Which points come one step after the point before."""
    step = series.per_point(step_days)
    follows = np.abs(np.diff(series.time, prepend=np.nan) - step) < _STEP_TOLERANCE * step
    follows[series.offsets[:-1][series.lengths > 0]] = False
    return follows


def fit_autoregression(series: Series, max_order: int, criterion: str = "bic") -> Autoregression:
    """Fit every order on the same points, and keep the one that the criterion prefers."""
    step_days, mean = series.typical_span_days(), series.mean(series.value)
    order, coefficients, sigma, is_fitted = _fit(
        series.offsets,
        series.value - series.per_point(mean),
        follows_evenly(series, step_days),
        max_order,
        criterion == "bic",
    )
    mean, step_days = (np.where(order < 0, np.nan, values) for values in (mean, step_days))
    return Autoregression(order, coefficients, mean, sigma, step_days, is_fitted)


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
