"""Put scores of any scale on one: how rare they are among the reference objects."""

from dataclasses import dataclass
from typing import Self

import numpy as np

_KNOTS = 200
_TINY = 1e-6


@dataclass(frozen=True)
class Rarity:
    """Maps a score that is not negative to -log10 of the share of the reference that reaches it.

    Beyond the reference's highest score, rarity grows by one for each doubling and then ever more
    slowly, so that the strangest objects keep their order and no scorer drowns the others.

    >>> Rarity.fit(np.arange(1.0, 101.0))(np.array([0.0, 91.0, 100.0]))
    array([0., 1., 2.])
    """

    scores: np.ndarray
    rarities: np.ndarray

    @classmethod
    def fit(cls, scores: np.ndarray) -> Self:
        if len(scores) == 0:
            return cls(np.zeros(1), np.zeros(1))
        ordered = np.sort(scores)
        from_top = np.geomspace(1, len(ordered), _KNOTS).round().astype(int)
        knots = np.unique(ordered[-from_top])
        n_reaching = len(ordered) - np.searchsorted(ordered, knots)
        return cls(knots, np.log10(len(ordered) / n_reaching))

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        rarity = np.interp(scores, self.scores, self.rarities)
        highest = self.scores[-1]
        if highest < _TINY:
            return rarity
        return rarity + np.log2(1 + np.log2(np.maximum(scores / highest, 1)))
