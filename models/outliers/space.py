"""A few coordinates in which objects of a kind lie close, so that verdicts can spread."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from lightsift.models.inputs import Array
from lightsift.models.outliers.scales import Scale

AXES = 32

_CLASS_WEIGHT = 1.5  # makes the class count about as much as all the numbers


@dataclass(frozen=True)
class Space:
    """The principal axes of the weighted summary numbers."""

    scale: Scale
    axes: Array

    @classmethod
    def fit(cls, summary: Array, weights: Array) -> Space:
        scale, stretch = Scale.fit(summary), np.sqrt(weights)
        points = scale.offsets(summary) * stretch
        axes = np.linalg.eigh(points.T @ points).eigenvectors.T[::-1][:AXES] * stretch
        return cls(scale, np.pad(axes, ((0, AXES - len(axes)), (0, 0))).astype(np.float32))

    def place(self, summary: Array, probabilities: Array) -> Array:
        """The coordinates along the axes, followed by one for each class."""
        along = np.einsum("nf,af->na", self.scale.offsets(summary), self.axes)  # same in any batch
        return np.hstack([along, _CLASS_WEIGHT * np.linalg.norm(self.axes) * probabilities**0.5])
