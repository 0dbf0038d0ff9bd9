"""Summary numbers in units of their usual spread."""

from __future__ import annotations

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from lightsift.models.inputs import Array

# Beyond this many spreads an offset grows as a logarithm, so that no wild number decides alone.
_LINEAR_SPREADS = 3.0
_SPREADS_TO_DECILE = 1.28
_LEAST_SPREAD = 0.05  # of a broader one: tied values must not make every change enormous
_PRIOR_MEMBERS = 3


@dataclass(frozen=True)
class Scale:
    """The median of each number, and its robust spread to either side: many are lopsided."""

    centre: Array
    below: Array
    above: Array

    @classmethod
    def fit(cls, summary: Array) -> Scale:
        centre, spreads, deviation = _statistics(summary)
        spreads = spreads + _LEAST_SPREAD * deviation
        return cls(centre, *np.where(spreads > 0, spreads, np.float32(1)))

    def of_class(self, members: Array) -> Scale:
        """The scale of a part of the population. A small class borrows from the whole."""
        centre, spreads, _ = _statistics(members)
        count = np.isfinite(members).sum(axis=0)
        own, whole = count / (count + _PRIOR_MEMBERS), (self.below + self.above) / 2
        variances = own * spreads**2 + ((1 - own) / 4 + _LEAST_SPREAD**2) * whole**2
        return Scale(
            np.where(count > 0, centre, self.centre), *np.sqrt(variances, dtype=np.float32)
        )

    def __getitem__(self, index: Any) -> Scale:
        return Scale(self.centre[index], self.below[index], self.above[index])

    def offsets(self, summary: Array) -> Array:
        """0 where a number is missing."""
        excess = summary.astype(np.float32) - self.centre
        spreads = excess / np.where(excess < 0, self.below, self.above)
        return np.nan_to_num(_LINEAR_SPREADS * np.arcsinh(spreads / _LINEAR_SPREADS))

    def values(self, offsets: Array) -> Array:
        spreads = _LINEAR_SPREADS * np.sinh(offsets / _LINEAR_SPREADS)
        return self.centre + spreads * np.where(offsets < 0, self.below, self.above)


def _statistics(summary: Array) -> tuple[Array, Array, Array]:
    """The median, the two spreads and the standard deviation; 0 for what is never known."""
    if len(summary) == 0:
        summary = np.zeros((1, summary.shape[1]))
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        deciles = np.nan_to_num(np.nanpercentile(summary, [10, 50, 90], axis=0)).astype(np.float32)
        deviation = np.nan_to_num(np.nanstd(summary, axis=0, dtype=np.float64)).astype(np.float32)
    return deciles[1], np.diff(deciles, axis=0) / _SPREADS_TO_DECILE, deviation
