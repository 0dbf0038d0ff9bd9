"""What a classifier makes of an object: its distance from each class, and the doubt left."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from lightsift.models.inputs import Array

_LEAST_VARIANCE = 0.01  # of the mean


@dataclass(frozen=True)
class Clusters:
    """Each class as a Gaussian in the embedding. They share one covariance.

    ``centres`` are in the coordinates that ``whitening`` gives.
    """

    whitening: Array
    centres: Array

    @classmethod
    def fit(cls, embedding: Array, labels: Array) -> Clusters:
        if embedding.size == 0:
            return cls(np.zeros((0, 0)), np.zeros((0, 0)))
        names, classes = np.unique(labels, return_inverse=True)
        means = np.array([embedding[labels == name].mean(axis=0, dtype=float) for name in names])
        residuals = embedding - means[classes]
        variances, axes = np.linalg.eigh(residuals.T @ residuals / len(residuals))
        whitening = axes / np.sqrt(variances.clip(0) + _LEAST_VARIANCE * variances.mean() + 1e-12)
        return cls(whitening, means @ whitening)

    def distance(self, embedding: Array) -> Array:
        """The Mahalanobis distance from the nearest class; NaN if there are none."""
        if len(self.centres) == 0:
            return np.full(len(embedding), np.nan)
        points = np.einsum("ne,ea->na", embedding, self.whitening)  # the same in any batch
        return np.min([np.linalg.norm(points - centre, axis=1) for centre in self.centres], axis=0)


def doubt(probabilities: Array) -> Array:
    """The entropy of the classes; NaN if there are none."""
    if probabilities.shape[1] == 0:
        return np.full(len(probabilities), np.nan)
    return -(probabilities * np.log(probabilities.clip(1e-30))).sum(axis=1)
