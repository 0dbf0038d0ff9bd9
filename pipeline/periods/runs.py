"""Statistics of each run of a flat array, as NumPy gives them for each row of a matrix."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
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
        return self._along_runs(partial(np.argsort, kind="stable"), values) + self.spread(
            self.firsts
        )

    def quantiles(self, values: Floats, *shares: float) -> list[Floats]:
        ranked = self._along_runs(np.sort, values)
        positions = [share * (self.lengths - 1) for share in shares]
        return [
            ranked[self.firsts + np.floor(position).astype(np.int64)] / 2
            + ranked[self.firsts + np.ceil(position).astype(np.int64)] / 2
            for position in positions
        ]

    def weighted_quantiles(self, values: Floats, weights: Floats, *shares: float) -> Floats:
        """Shape (shares, runs). The shares must ascend."""
        order = self._along_runs(np.argsort, values) + self.spread(self.firsts)
        return values[order[_reach_shares(self.offsets, weights[order], np.array(shares))]]

    def split(self, keys: Floats) -> tuple[Runs, Runs]:
        """The shorter runs over which ``keys`` is constant, and the run of those in each run."""
        parts = np.append(np.flatnonzero(self.steps(keys, 1.0) != 0), len(keys))
        return Runs(parts), Runs(np.searchsorted(parts, self.offsets))

    def select(self, wanted: Mask) -> tuple[Runs, Mask]:
        """The wanted runs, and which elements are theirs."""
        return Runs(offsets_of(self.lengths[wanted])), self.spread(wanted)

    def _along_runs(self, sort: Callable[..., NDArray[Any]], values: Floats) -> NDArray[Any]:
        """Sort runs of like length as the rows of one matrix, where NumPy uses vector registers."""
        result = np.empty(len(values), sort(values[:0]).dtype)
        sizes = np.frexp(self.lengths)[1]
        for size in np.unique(sizes):
            is_chosen = sizes == size
            lengths, elements = self.lengths[is_chosen], self.spread(is_chosen)
            is_real = np.arange(lengths.max()) < lengths[:, None]
            rows = np.full(is_real.shape, np.nan)
            rows[is_real] = values[elements]
            result[elements] = sort(rows)[is_real]
        return result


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
