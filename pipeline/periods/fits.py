"""Harmonic fits over a batch, each with as many harmonics as its data support."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lightsift.curves import Floats, Indices
from lightsift.kernels import vector_kernel
from lightsift.periods.harmonics import (
    RIDGE,
    cholesky,
    evaluate,
    factorise,
    normal_equations,
    solve,
)
from lightsift.periods.series import Series

# The prior variance of each term of a fit to two cycles. Stars are smooth, so the harmonics fall
# off, and alternate cycles, which the odd harmonics tell apart, are much alike.
_HARMONIC = np.repeat(np.arange(1, 17), 2)
_PRIOR = np.where(_HARMONIC % 2, 0.03, 1) / np.maximum(_HARMONIC / 2, 1) ** 3
_PRIOR *= 2 / _PRIOR.sum()


class Fit(NamedTuple):
    """One harmonic model per object; ``coefficients`` is padded with zeros beyond ``order``."""

    frequency: Floats
    order: Indices
    coefficients: Floats
    model: Floats

    def slope(self, series: Series) -> Floats:
        """The model's change per cycle, at each epoch."""
        turn = 2 * np.pi * np.arange(1, self.coefficients.shape[1] // 2 + 1)
        derivative = np.zeros_like(self.coefficients)
        derivative[:, 1::2] = turn * self.coefficients[:, 2::2]
        derivative[:, 2::2] = -turn * self.coefficients[:, 1::2]
        return self._replace(coefficients=derivative).at(series.runs.offsets, series.time)

    def template(self, n_phases: int) -> Floats:
        """The model on an even grid of phases, shape (objects, phases)."""
        count = len(self.order)
        phases = np.tile(np.arange(n_phases) / n_phases, count)
        per_cycle = self._replace(frequency=np.ones(count))
        return per_cycle.at(np.arange(count + 1) * n_phases, phases).reshape(count, n_phases)

    def at(self, offsets: Indices, time: Floats) -> Floats:
        return _evaluate_batch(offsets, time, self.frequency, self.order, self.coefficients)


Fitter = Callable[[Series, Floats], Fit]


def score(series: Series, frequencies: Floats, max_order: int, n_independent: Floats) -> Floats:
    """Twice the log odds of each of (objects, candidates) frequencies against a constant.

    A frequency that is NaN scores minus infinity.
    """
    frequencies = np.ascontiguousarray(frequencies)
    return _score_batch(*series.arrays, series.total, n_independent, frequencies, max_order)


def evidence(series: Series, cycles: Floats, signal_share: Floats, n_independent: Floats) -> Floats:
    """Like `score`, but averaged over the shapes that stars have, for one cycle or two."""
    noise_ratio = (1.001 - signal_share) / (0.001 + signal_share)
    pull = noise_ratio * series.runs.lengths / n_independent
    return _evidence_batch(*series.arrays, series.total, n_independent, cycles / 2, pull)


def fit(
    series: Series,
    frequency: Floats,
    max_order: int | Indices,
    n_independent: Floats,
    min_order: int | Indices = 1,
) -> Fit:
    min_orders, max_orders = np.full(len(series), min_order), np.full(len(series), max_order)
    # On an even clock, a harmonic near the rate of sampling would fit any trend.
    highest = np.where(series.grid.is_even, 0.75 / series.grid.tick, np.inf)
    max_orders = np.fmin(max_orders, np.maximum(highest / frequency, 1)).astype(np.int64)
    min_orders = np.minimum(min_orders, max_orders)
    coefficients = np.zeros((len(series), 2 * max_orders.max(initial=1) + 1))
    frequency = np.ascontiguousarray(frequency)
    order = _fit_batch(
        *series.arrays, series.total, n_independent, frequency, min_orders, max_orders, coefficients
    )
    model = _evaluate_batch(series.runs.offsets, series.time, frequency, order, coefficients)
    return Fit(frequency, order, coefficients, model)


def explained(series: Series, model: Floats) -> Floats:
    """The share of the variance that a model accounts for."""
    left = series.runs.sum(series.weight * (series.value - model) ** 2)
    return np.clip(1 - left / (series.total + 1e-30), 0, 1)


@vector_kernel
def _best_order(factor: Floats, total: float, n_independent: float) -> tuple[int, float]:
    """The order that the Bayesian information criterion prefers, and its score."""
    best_order, best_score, left = 1, -math.inf, 1.0
    for order in range(1, max(min(len(factor) // 2, int(n_independent / 4)), 1) + 1):
        left -= (factor[2 * order - 1, -1] ** 2 + factor[2 * order, -1] ** 2) / (total + 1e-30)
        gain = -(n_independent - 2 * order) * math.log(max(left, 1e-9))
        net_gain = gain - 2 * order * math.log(n_independent) * 0.75
        if net_gain > best_score:
            best_order, best_score = order, net_gain
    return best_order, best_score


@vector_kernel
def _score_batch(
    offsets: Indices,
    time: Floats,
    value: Floats,
    weight: Floats,
    total: Floats,
    n_independent: Floats,
    frequencies: Floats,
    max_order: int,
) -> Floats:
    scores = np.empty(frequencies.shape)
    for index in range(len(total)):
        epochs = slice(offsets[index], offsets[index + 1])
        for candidate in range(frequencies.shape[1]):
            frequency = frequencies[index, candidate]
            if not frequency > 0:
                scores[index, candidate] = -math.inf
                continue
            factor = factorise(
                time[epochs], value[epochs], weight[epochs], frequency, max_order, RIDGE
            )
            scores[index, candidate] = _best_order(factor, total[index], n_independent[index])[1]
    return scores


@vector_kernel
def _evidence_batch(
    offsets: Indices,
    time: Floats,
    value: Floats,
    weight: Floats,
    total: Floats,
    n_independent: Floats,
    frequencies: Floats,
    pull: Floats,
) -> Floats:
    scores = np.empty(frequencies.shape)
    order = len(_PRIOR) // 2
    for index in range(len(total)):
        epochs = slice(offsets[index], offsets[index + 1])
        for candidate in range(frequencies.shape[1]):
            frequency = frequencies[index, candidate]
            if not frequency > 0:
                scores[index, candidate] = -math.inf
                continue
            matrix = normal_equations(time[epochs], value[epochs], weight[epochs], frequency, order)
            for term in range(1, len(matrix)):
                matrix[term, term] += pull[index] / _PRIOR[term - 1]
            cholesky(matrix)
            left, narrowing = 1.0, 0.0
            for term in range(1, len(matrix)):
                left -= matrix[term, -1] ** 2 / (total[index] + 1e-30)
                narrowing += math.log(matrix[term, term] ** 2 * _PRIOR[term - 1] / pull[index])
            scores[index, candidate] = -n_independent[index] * math.log(max(left, 1e-9)) - narrowing
    return scores


@vector_kernel
def _fit_batch(
    offsets: Indices,
    time: Floats,
    value: Floats,
    weight: Floats,
    total: Floats,
    n_independent: Floats,
    frequency: Floats,
    min_order: Indices,
    max_order: Indices,
    coefficients: Floats,
) -> Indices:
    orders = np.empty(len(total), np.int64)
    for index in range(len(total)):
        epochs = slice(offsets[index], offsets[index + 1])
        factor = factorise(
            time[epochs], value[epochs], weight[epochs], frequency[index], max_order[index], RIDGE
        )
        orders[index] = max(
            _best_order(factor, total[index], n_independent[index])[0], min_order[index]
        )
        solution = solve(factor, orders[index])
        for term in range(len(solution)):
            coefficients[index, term] = solution[term]
    return orders


@vector_kernel
def _evaluate_batch(
    offsets: Indices, time: Floats, frequency: Floats, order: Indices, coefficients: Floats
) -> Floats:
    models = np.empty(len(time))
    for index in range(len(order)):
        start, terms = offsets[index], coefficients[index, : 2 * order[index] + 1]
        model = evaluate(terms, time[start : offsets[index + 1]], frequency[index])
        for i in range(len(model)):
            models[start + i] = model[i]
    return models
