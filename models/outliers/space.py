"""The space in which objects are near or far: summary numbers joined with the embedding."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from lightsift.models.inputs import Array
from lightsift.models.outliers.evidence import Evidence
from lightsift.models.scaling import RankScaler

AXES = 40

_EMBEDDING_WEIGHT = 0.5


@dataclass(frozen=True)
class Space:
    knots: Array
    weights: Array
    centre: Array
    axes: Array

    @classmethod
    def fit(cls, reference: Evidence, labels: Array) -> Self:
        if len(reference) == 0:
            width = reference.summary.shape[1] + reference.embedding.shape[1]
            knots = RankScaler.fit(reference.summary).knots
            return cls(knots, np.ones(width), np.zeros(width), np.zeros((AXES, width)))
        scaler = RankScaler.fit(reference.summary)
        n_numbers = reference.summary.shape[1]
        spread = reference.embedding.var(axis=0, dtype=np.float64).sum() + 1e-12
        scale = np.sqrt(_EMBEDDING_WEIGHT * max(n_numbers, 1) / spread)
        weights = np.r_[np.ones(n_numbers), np.full(reference.embedding.shape[1], scale)]
        points = np.hstack([scaler.scores(reference.summary), reference.embedding]) * weights
        centre = points.mean(axis=0)
        found = np.linalg.svd(points - centre, full_matrices=False).Vh[:AXES]
        axes = np.pad(found, ((0, AXES - len(found)), (0, 0)))
        return cls(scaler.knots, weights, centre, axes)

    def scores(self, summary: Array) -> Array:
        return RankScaler(self.knots, np.zeros(0, bool)).scores(summary)

    def place(self, scores: Array, embedding: Array) -> tuple[Array, Array]:
        """Coordinates along the axes, and the squared distance off them."""
        points = np.hstack([scores, embedding]) * self.weights - self.centre
        along = np.einsum("nf,af->na", points, self.axes)  # unlike BLAS, the same in any batch
        return along, (np.square(points).sum(axis=1) - np.square(along).sum(axis=1)).clip(0)

    def scores_at(self, along: Array) -> Array:
        n_numbers = len(self.knots)
        points = np.einsum("na,af->nf", along, self.axes[:, :n_numbers]) + self.centre[:n_numbers]
        return points / self.weights[:n_numbers]
