"""Statistics of each run of a flat array, as NumPy gives them for each row of a matrix."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lightsift.curves import Floats, Indices, Mask, offsets_of
from lightsift.kernels import kernel


@dataclass(frozen=True)
class Runs:
    """Run ``i`` is ``offsets[i]:offsets[i + 1]``, and none is empty."""

    offsets: Indices

    @cached_property
    def lengths(self) -> Indices:
        return np.diff(self.offsets)

    @property
    def firsts(self) -> Indices:
        return self.offsets[:-1]

    @property
    def lasts(self) -> Indices:
        return self.offsets[1:] - 1

    def spread(self, per_run: NDArray[Any]) -> NDArray[Any]:
        """Give each element its run's value."""
        return np.repeat(per_run, self.lengths)

    def sum(self, values: NDArray[Any]) -> Floats:
        return np.add.reduceat(values, self.firsts, dtype=np.float64)

    def mean(self, values: NDArray[Any], weights: Floats | None = None) -> Floats:
        if weights is None:
            return self.sum(values) / self.lengths
        return self.sum(values * weights) / self.sum(weights)

    def smallest(self, values: NDArray[Any]) -> NDArray[Any]:
        return np.minimum.reduceat(values, self.firsts)

    def largest(self, values: NDArray[Any]) -> NDArray[Any]:
        return np.maximum.reduceat(values, self.firsts)

    def centred(self, values: Floats, weights: Floats) -> Floats:
        return values - self.spread(self.mean(values, weights))

    def steps(self, values: Floats, first: float) -> Floats:
        """Each element less the one before it in its run; ``first`` where there is none."""
        steps = np.diff(values, prepend=0.0)
        steps[self.firsts] = first
        return steps

    def progress(self) -> Floats:
        """How far through its run each element is, between 0 and 1."""
        position = np.arange(self.offsets[-1]) - self.spread(self.firsts)
        return (position + 0.5) / self.spread(self.lengths)

    def order(self, values: Floats) -> Indices:
        """The indices that sort each run, stably."""
        return _order(self.offsets, values)

    def quantiles(self, values: Floats, *shares: float) -> list[Floats]:
        ranked = values[self.order(values)]
        positions = [share * (self.lengths - 1) for share in shares]
        return [
            ranked[self.firsts + np.floor(position).astype(np.int64)] / 2
            + ranked[self.firsts + np.ceil(position).astype(np.int64)] / 2
            for position in positions
        ]

    def weighted_quantiles(self, values: Floats, weights: Floats, *shares: float) -> Floats:
        """Shape (shares, runs). The shares must ascend."""
        order = self.order(values)
        return values[order[_reach_shares(self.offsets, weights[order], np.array(shares))]]

    def split(self, keys: Floats) -> tuple[Runs, Runs]:
        """The shorter runs over which ``keys`` is constant, and the run of those in each of these."""
        parts = np.append(np.flatnonzero(self.steps(keys, 1.0) != 0), len(keys))
        return Runs(parts), Runs(np.searchsorted(parts, self.offsets))

    def select(self, wanted: Mask) -> tuple[Runs, Mask]:
        """The wanted runs, and which elements are theirs."""
        return Runs(offsets_of(self.lengths[wanted])), self.spread(wanted)


@kernel
def _reach_shares(offsets: Indices, weights: Floats, shares: Floats) -> Indices:
    positions = np.empty((len(shares), len(offsets) - 1), np.int64)
    for run in range(len(offsets) - 1):
        total = 0.0
        for i in range(offsets[run], offsets[run + 1]):
            total += weights[i]
        i, reached = offsets[run], weights[offsets[run]]
        for k in range(len(shares)):
            while reached < shares[k] * total and i + 1 < offsets[run + 1]:
                i += 1
                reached += weights[i]
            positions[k, run] = i
    return positions


@kernel
def _order(offsets: Indices, values: Floats) -> Indices:
    order = np.empty(len(values), np.int64)
    for run in range(len(offsets) - 1):
        start = offsets[run]
        ranks = np.argsort(values[start : offsets[run + 1]], kind="mergesort")
        for i in range(len(ranks)):
            order[start + i] = start + ranks[i]
    return order
