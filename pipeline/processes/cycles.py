"""Robust fits of harmonics at a given frequency, one for each series."""

from dataclasses import dataclass

import numpy as np

from lightsift.curves import Floats, Indices
from lightsift.kernels import kernel
from lightsift.periods import harmonics
from lightsift.preprocess.series import MAD_TO_SIGMA, Series, median_in_place

_POINTS_PER_HARMONIC = 6
_PENALTY_PER_HARMONIC = 5.0
_RIDGE = 0.08
_NOISE_GAIN = 3.0  # what noise alone takes off chi-squared, in a harmonic that was chosen
_OUTLIER_SIGMAS = 3.0


@dataclass(frozen=True)
class Cycles:
    """``misfit`` is an information criterion, comparable between fits of the same series."""

    frequency: Floats
    coefficients: np.ndarray
    order: Indices
    misfit: Floats

    def at(self, offsets: Indices, time: Floats) -> Floats:
        """The fitted curves, of series ``s`` at ``time[offsets[s]:offsets[s + 1]]``."""
        return _evaluate(offsets, time, self.frequency, self.coefficients, self.order)


def fit_cycles(series: Series, frequency: Floats, max_order: int) -> Cycles:
    """With as many harmonics as pay for themselves; zero where the frequency is NaN."""
    points = (series.offsets, series.time, series.value, series.error)
    return Cycles(frequency, *_fit(*points, frequency, max_order))


@kernel
def _evaluate(
    offsets: Indices, time: Floats, frequency: Floats, coefficients: np.ndarray, order: Indices
) -> Floats:
    fitted = np.zeros(len(time))
    for s in range(len(order)):
        terms, times = coefficients[s, : 2 * order[s] + 1], time[offsets[s] : offsets[s + 1]]
        for i, value in enumerate(harmonics.evaluate(terms, times, frequency[s])):
            fitted[offsets[s] + i] = value
    return fitted


@kernel
def _fit(
    offsets: Indices, time: Floats, value: Floats, error: Floats, frequency: Floats, max_order: int
) -> tuple[np.ndarray, Indices, Floats]:
    coefficients = np.zeros((len(frequency), 2 * max_order + 1))
    order, misfit = np.zeros(len(frequency), np.int64), np.zeros(len(frequency))
    for s in range(len(frequency)):
        if not frequency[s] > 0:
            continue
        part = slice(offsets[s], offsets[s + 1])
        times, centred, weight = time[part], value[part].copy(), error[part].copy()
        level, typical_error = median_in_place(centred.copy()), median_in_place(weight.copy())
        for i in range(len(times)):
            centred[i], weight[i] = centred[i] - level, 1 / (1 + (weight[i] / typical_error) ** 2)
        most = min(max_order, len(times) // _POINTS_PER_HARMONIC)
        first_fit = _best_order(times, centred, weight, frequency[s], most)
        _distrust_outliers(harmonics.evaluate(first_fit, times, frequency[s]), centred, weight)
        terms = _best_order(times, centred, weight, frequency[s], most)
        fitted = harmonics.evaluate(terms, times, frequency[s])
        order[s], distance = len(terms) // 2, 0.0
        for i in range(len(times)):
            distance += abs(centred[i] - fitted[i]) / np.hypot(typical_error, error[part][i])
        misfit[s] = 2 * len(times) * np.log(distance) + _PENALTY_PER_HARMONIC * order[s]
        for k in range(len(terms)):
            coefficients[s, k] = terms[k] + level * (k == 0)
    return coefficients, order, misfit


@kernel
def _distrust_outliers(fitted: Floats, value: Floats, weight: Floats) -> None:
    distance = np.empty(len(value))
    for i in range(len(value)):
        distance[i] = abs(value[i] - fitted[i]) * np.sqrt(weight[i])
    reach = _OUTLIER_SIGMAS * MAD_TO_SIGMA * median_in_place(distance.copy())
    for i in range(len(value)):
        if distance[i] > reach > 0:
            weight[i] *= (reach / distance[i]) ** 2


@kernel
def _best_order(time: Floats, value: Floats, weight: Floats, frequency: float, most: int) -> Floats:
    """The coefficients, with each harmonic shrunk by the share of it that is noise."""
    factor = harmonics.factorise(time, value, weight, frequency, most, _RIDGE)
    total = 0.0
    for i in range(len(value)):
        total += weight[i] * value[i] ** 2
    misfit, least, best, noise = total - factor[0, -1] ** 2, np.inf, 0, 0.0
    for order in range(most + 1):
        if order:
            misfit -= factor[2 * order - 1, -1] ** 2 + factor[2 * order, -1] ** 2
        score = len(value) * np.log(max(misfit, 1e-14 * total)) + _PENALTY_PER_HARMONIC * order
        if score < least:
            least, best, noise = score, order, max(misfit, 0.0) / (len(value) - 2 * order - 1)
    for order in range(1, best + 1):
        gain = factor[2 * order - 1, -1] ** 2 + factor[2 * order, -1] ** 2
        kept = max(1 - _NOISE_GAIN * noise / gain, 0.0) if gain > 0 else 0.0
        factor[2 * order - 1, -1] *= kept
        factor[2 * order, -1] *= kept
    return harmonics.solve(factor, best)
