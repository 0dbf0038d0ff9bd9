"""Summary numbers in units of their usual spread."""

from __future__ import annotations

import warnings
from dataclasses import dataclass

import numpy as np

from lightsift.models.inputs import Array

# Beyond this many spreads an offset grows as a logarithm, so that no wild number decides alone.
_LINEAR_SPREADS = 3.0
_SPREADS_IN_CENTRAL_80 = 2.56
_LEAST_SPREAD = 0.05  # of a broader one: tied values must not make every change enormous
_PRIOR_MEMBERS = 3


@dataclass(frozen=True)
class Scale:
    """The robust centre and spread of each number."""

    centre: Array
    spread: Array

    @classmethod
    def fit(cls, summary: Array) -> Scale:
        centre, spread, deviation = _statistics(summary)
        spread = spread + _LEAST_SPREAD * deviation
        return cls(centre, np.where(spread > 0, spread, np.float32(1)))

    def of_class(self, members: Array) -> Scale:
        """The scale of a part of the population. A small class borrows from the whole."""
        centre, spread, _ = _statistics(members)
        count = np.isfinite(members).sum(axis=0)
        own = count / (count + _PRIOR_MEMBERS)
        variance = own * spread**2 + ((1 - own) / 4 + _LEAST_SPREAD**2) * self.spread**2
        return Scale(np.where(count > 0, centre, self.centre), np.sqrt(variance, dtype=np.float32))

    def offsets(self, summary: Array) -> Array:
        """0 where a number is missing."""
        spreads = (summary.astype(np.float32) - self.centre) / self.spread
        return np.nan_to_num(_LINEAR_SPREADS * np.arcsinh(spreads / _LINEAR_SPREADS))

    def values(self, offsets: Array) -> Array:
        return self.centre + self.spread * _LINEAR_SPREADS * np.sinh(offsets / _LINEAR_SPREADS)


def _statistics(summary: Array) -> Array:
    """The median, the robust spread and the standard deviation; 0 for what is never known."""
    if len(summary) == 0:
        return np.zeros((3, summary.shape[1]), np.float32)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        low, median, high = np.nanpercentile(summary, [10, 50, 90], axis=0)
        deviation = np.nanstd(summary, axis=0, dtype=np.float64)
    found = np.array([median, (high - low) / _SPREADS_IN_CENTRAL_80, deviation], np.float32)
    return np.nan_to_num(found)
