"""Put scores of any scale on one: how rare they are among ordinary objects."""

from dataclasses import dataclass
from typing import Self

import numpy as np

_KNOTS = 200
_TINY = 1e-6


@dataclass(frozen=True)
class Ranks:
    """Maps each scorer's score to -log10 of the share of ordinary objects that reach it.

    Beyond the highest ordinary score, rarity grows by one for a doubling and then ever more
    slowly, so that the strangest objects keep their order and no scorer drowns the others. A
    scorer that gave NaN for the ordinary objects always gives NaN.

    >>> Ranks.fit(np.arange(1.0, 101.0)[:, None]).rarity(np.array([[0.0], [91], [100], [200]])).T
    array([[0., 1., 2., 3.]])
    """

    scores: np.ndarray
    rarities: np.ndarray

    @classmethod
    def fit(cls, scores: np.ndarray) -> Self:
        """``scores`` is (objects, scorers), and none is negative."""
        ordered = np.sort(scores if len(scores) else np.zeros((1, scores.shape[1])), axis=0).T
        count = ordered.shape[1]
        knots = ordered[:, -np.unique(np.geomspace(1, count, _KNOTS).round().astype(int))[::-1]]
        n_below = [np.searchsorted(*pair) for pair in zip(ordered, knots, strict=True)]
        return cls(knots, np.log10(count / (count - np.array(n_below))))

    def rarity(self, scores: np.ndarray) -> np.ndarray:
        within = np.column_stack(list(map(np.interp, scores.T, self.scores, self.rarities)))
        highest = self.scores[:, -1]
        excess = np.maximum(scores / np.where(highest < _TINY, np.inf, highest), 1)
        return within + np.log2(1 + np.log2(excess))
