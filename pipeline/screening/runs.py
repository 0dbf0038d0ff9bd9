"""Runs of a flat array whose elements know where they stand."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from lightsift.curves import Floats, Indices
from lightsift.periods import runs


class Runs(runs.Runs):
    @classmethod
    def of_equal(cls, keys: Indices) -> Runs:
        """The runs of equal keys, which are not negative."""
        return cls(np.flatnonzero(np.diff(keys, prepend=-1, append=-2)))

    def __len__(self) -> int:
        return len(self.lengths)

    @cached_property
    def owner(self) -> Indices:
        """For each element, the number of its run."""
        return self.spread(np.arange(len(self)))

    @cached_property
    def place(self) -> Indices:
        """For each element, its position within its run."""
        return np.arange(self.offsets[-1]) - self.spread(self.firsts)

    def largest(self, values: Floats) -> Floats:
        return np.maximum.reduceat(values, self.firsts)

    def shifted(self, steps: int) -> Indices:
        """For each element, the one ``steps`` further on in its run, wrapping round at the end."""
        return self.spread(self.firsts) + (self.place + steps) % self.spread(self.lengths)
