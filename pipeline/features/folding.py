"""A curve folded on its dominant period and on twice that, where a binary shows both eclipses."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from lightsift.curves import Floats, Indices
from lightsift.features.pooled import Pooled
from lightsift.kernels import kernel
from lightsift.periods.harmonics import RIDGE, evaluate, factorise, solve

FOLD_STEPS = 64
FOLD_CHANNELS = 6
HARMONICS = 8  # of the period; twice as many of its double

_OUTLIER_DEVIATIONS = 4.0  # median absolute residuals, beyond which a point's weight falls
_PROFILE_POINTS = 256


@dataclass(frozen=True)
class Cycle:
    """A harmonic fit to each object.

    Attributes
    ----------
    harmonics
        Shape (objects, order + 1): the curve is the real part of ``sum(c[h] * exp(i h phase))``.
    model, residual
        Per epoch.
    """

    period: Floats
    harmonics: np.ndarray
    model: Floats
    residual: Floats

    @classmethod
    def fit(cls, pooled: Pooled, weight: Floats, period: Floats, order: int) -> Cycle:
        terms = _fit(pooled.offsets, pooled.time, pooled.value, weight, period, order)
        model = _evaluate(pooled.offsets, pooled.time, period, terms)
        harmonics = np.column_stack([terms[:, 0], terms[:, 1::2] - 1j * terms[:, 2::2]])
        return cls(period, harmonics, model, pooled.value - model)

    def slope(self, pooled: Pooled) -> Floats:
        """The model's derivative at each epoch, per radian."""
        derivative = 1j * self.harmonics * np.arange(self.harmonics.shape[1])
        terms = np.ascontiguousarray(derivative.conj().view(np.float64)[:, 1:])
        terms[:, 0] = 0
        return _evaluate(pooled.offsets, pooled.time, self.period, terms)

    def profile(self, points: int, start: Floats | None = None) -> Floats:
        """The model at even phases, from phase ``start`` (in cycles) on: (objects, points)."""
        harmonics = self.harmonics
        if start is not None:
            turns = np.outer(start, np.arange(harmonics.shape[1]))
            harmonics = harmonics * np.exp(2j * np.pi * turns)
        return (np.fft.irfft(harmonics, points) * points + harmonics[:, :1].real) / 2


@dataclass(frozen=True)
class Fold:
    """Fits at the period and at its double, made with weights that discount wild points.

    ``minimum`` is the phase of the double's deepest minimum, and ``slope`` the single's derivative.
    """

    single: Cycle
    double: Cycle
    weight: Floats
    minimum: Floats
    slope: Floats

    @classmethod
    def of(cls, pooled: Pooled, period: Floats) -> Fold:
        rough = Cycle.fit(pooled, pooled.weight, 2 * period, 2 * HARMONICS)
        deviation = np.abs(rough.residual) * np.sqrt(pooled.weight)
        allowed = pooled.per_point(_OUTLIER_DEVIATIONS * pooled.median(deviation)) + 1e-9
        weight = pooled.weight * allowed / np.maximum(deviation, allowed)
        weight /= pooled.per_point(pooled.total(weight))
        double = Cycle.fit(pooled, weight, 2 * period, 2 * HARMONICS)
        minimum = double.profile(_PROFILE_POINTS).argmin(axis=1) / _PROFILE_POINTS
        single = Cycle.fit(pooled, weight, period, HARMONICS)
        return cls(single, double, weight, minimum, single.slope(pooled))


def fold_view(pooled: Pooled, fold: Fold) -> Floats:
    """Brightness, scatter and coverage by phase, at the period and then at its double.

    Both folds have the deepest minimum a quarter of the way along.
    """
    channels = []
    for cycle, minimum in ((fold.single, 2 * fold.minimum), (fold.double, fold.minimum)):
        start = minimum - 0.25
        phase = pooled.time / pooled.per_point(cycle.period) - pooled.per_point(start)
        weight, total, squares = _bin(pooled.offsets, phase, cycle.residual, pooled.weight)
        # Where there are few points, the fit stands in for them.
        padded = weight + 0.5 / pooled.lengths[:, None]
        channels += [
            cycle.profile(FOLD_STEPS, start) + total / padded,
            np.sqrt(squares / padded),
            np.sqrt(weight * FOLD_STEPS),
        ]
    return np.stack(channels, axis=-1)


@kernel
def _fit(
    offsets: Indices, time: Floats, value: Floats, weight: Floats, period: Floats, order: int
) -> Floats:
    terms = np.empty((len(period), 2 * order + 1))
    for row in range(len(period)):
        own = slice(offsets[row], offsets[row + 1])
        ridge = RIDGE * (HARMONICS / order) ** 2
        factor = factorise(time[own], value[own], weight[own], 1 / period[row], order, ridge)
        for term, coefficient in enumerate(solve(factor, order)):
            terms[row, term] = coefficient
    return terms


@kernel
def _evaluate(offsets: Indices, time: Floats, period: Floats, terms: Floats) -> Floats:
    model = np.empty(len(time))
    for row in range(len(period)):
        own = evaluate(terms[row], time[offsets[row] : offsets[row + 1]], 1 / period[row])
        for epoch in range(len(own)):
            model[offsets[row] + epoch] = own[epoch]
    return model


@kernel
def _bin(offsets: Indices, phase: Floats, residual: Floats, weight: Floats) -> Floats:
    """Weighted sums of 1, the residual and its square; each point is shared by two bins."""
    sums = np.zeros((3, len(offsets) - 1, FOLD_STEPS))
    for row in range(len(offsets) - 1):
        for epoch in range(offsets[row], offsets[row + 1]):
            position = (phase[epoch] - np.floor(phase[epoch])) * FOLD_STEPS
            before = int(position)
            for step in (before, before + 1):
                share = weight[epoch] * (1 - abs(position - step))
                for power in range(3):
                    sums[power, row, step % FOLD_STEPS] += share
                    share *= residual[epoch]
    return sums
