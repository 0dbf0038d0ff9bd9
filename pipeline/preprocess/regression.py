"""Robust polynomials and splines, as one banded, iteratively reweighted least-squares fit."""

import numpy as np

from lightsift.curves import Floats, Indices
from lightsift.kernels import kernel
from lightsift.preprocess.series import MAD_TO_SIGMA, median_in_place

_HUBER_SIGMAS = 1.345
_TUKEY_SIGMAS = 4.685
_MOST_PASSES = 40
_TOLERANCE_SIGMAS = 1e-3
_POINTS_PER_COEFFICIENT = 3
_STIFFNESS = 1e-4  # of one point's weight: only enough to bridge knots that have no data


@kernel
def robust_polynomial(
    segments: Indices, time: Floats, value: Floats, error: Floats, degree: int
) -> Floats:
    """Each segment's polynomial, of a lower degree where it has too few points."""
    trend = np.empty(len(value))
    for s in range(len(segments) - 1):
        part = slice(segments[s], segments[s + 1])
        times = time[part]
        width = max(1, min(degree + 1, len(times) // _POINTS_PER_COEFFICIENT))
        chebyshev = np.ones((len(times), width))
        for i in range(len(times)):
            x = 2 * (times[i] - times[0]) / (times[-1] - times[0]) - 1
            for k in range(1, width):
                chebyshev[i, k] = x if k == 1 else 2 * x * chebyshev[i, k - 1] - chebyshev[i, k - 2]
        columns = np.zeros(len(times), np.int64)
        _fit(chebyshev, columns, value[part], error[part], 0.0, trend[part])
    return trend


@kernel
def robust_spline(
    segments: Indices, time: Floats, value: Floats, error: Floats, knot_days: Floats
) -> Floats:
    """Each segment's cubic spline, on even knots that are at least ``knot_days`` apart."""
    trend = np.empty(len(value))
    for s in range(len(segments) - 1):
        part = slice(segments[s], segments[s + 1])
        times = time[part]
        span = times[-1] - times[0]
        pieces = max(1, int(min(span / knot_days[s], len(times) / _POINTS_PER_COEFFICIENT - 3)))
        basis, columns = np.empty((len(times), 4)), np.empty(len(times), np.int64)
        for i in range(len(times)):
            position = (times[i] - times[0]) / span * pieces
            columns[i] = min(int(position), pieces - 1)
            x = position - columns[i]
            basis[i, 0] = (1 - x) ** 3 / 6
            basis[i, 1] = (3 * x**3 - 6 * x**2 + 4) / 6
            basis[i, 3] = x**3 / 6
            basis[i, 2] = 1 - basis[i, 0] - basis[i, 1] - basis[i, 3]
        _fit(basis, columns, value[part], error[part], _STIFFNESS, trend[part])
    return trend


@kernel
def _fit(
    basis: np.ndarray, columns: Indices, value: Floats, error: Floats, stiffness: float, fit: Floats
) -> None:
    """Row ``i`` of the design holds ``basis[i]`` from column ``columns[i]`` on.

    Huber's loss has one minimum and finds the bulk of the points; Tukey's then lets go of eclipses
    and flares altogether.
    """
    level, typical_error = median_in_place(value.copy()), median_in_place(error.copy())
    weight, misfit = np.empty(len(value)), np.empty(len(value))
    for i in range(len(value)):
        weight[i] = (typical_error / error[i]) ** 2
    _solve(basis, columns, value, level, weight, stiffness, fit)
    for redescending in (False, True):
        for _ in range(_MOST_PASSES):
            for i in range(len(value)):
                misfit[i] = abs(value[i] - fit[i]) * typical_error / error[i]
            sigma = MAD_TO_SIGMA * median_in_place(misfit.copy())
            if not sigma > 0:
                return
            for i in range(len(value)):
                if redescending:
                    trust = max(1 - (misfit[i] / (_TUKEY_SIGMAS * sigma)) ** 2, 0.0) ** 2
                else:
                    trust = min(_HUBER_SIGMAS * sigma / misfit[i], 1.0)
                weight[i] = trust * (typical_error / error[i]) ** 2
            change = _solve(basis, columns, value, level, weight, stiffness, fit)
            if change < _TOLERANCE_SIGMAS * sigma:
                break


@kernel
def _solve(
    basis: np.ndarray,
    columns: Indices,
    value: Floats,
    level: float,
    weight: Floats,
    stiffness: float,
    fit: Floats,
) -> float:
    """Overwrite ``fit`` with the weighted least-squares one; return the mean change."""
    width = basis.shape[1]
    size = columns[-1] + width
    bands, coefficients = np.zeros((size, width)), np.zeros(size)
    for i in range(len(value)):
        for j in range(width):
            weighted = weight[i] * basis[i, j]
            coefficients[columns[i] + j] += weighted * (value[i] - level)
            for k in range(j, width):
                bands[columns[i] + j, k - j] += weighted * basis[i, k]
    if stiffness > 0:
        curvature = (1.0, -2.0, 1.0)
        for row in range(size - 2):
            for j in range(3):
                for k in range(j, 3):
                    bands[row + j, k - j] += stiffness * curvature[j] * curvature[k]
    _solve_banded(bands, coefficients)
    change = 0.0
    for i in range(len(value)):
        fitted = level
        for j in range(width):
            fitted += basis[i, j] * coefficients[columns[i] + j]
        change += abs(fitted - fit[i])
        fit[i] = fitted
    return change / len(value)


@kernel
def _solve_banded(bands: np.ndarray, target: Floats) -> None:
    """Solve a symmetric system in place; ``bands[i, k]`` is its entry ``(i, i + k)``.

    An unknown that the others leave undetermined is set to zero.
    """
    size, width = bands.shape
    least_pivot = 0.0
    for row in range(size):
        least_pivot = max(least_pivot, 1e-13 * bands[row, 0])
    for row in range(size):
        if not bands[row, 0] > least_pivot:
            bands[row, 0] = np.inf
        for j in range(1, min(width, size - row)):
            factor = bands[row, j] / bands[row, 0]
            target[row + j] -= factor * target[row]
            for k in range(j, width):
                bands[row + j, k - j] -= factor * bands[row, k]
    for row in range(size - 1, -1, -1):
        for j in range(1, min(width, size - row)):
            target[row] -= bands[row, j] * target[row + j]
        target[row] /= bands[row, 0]
