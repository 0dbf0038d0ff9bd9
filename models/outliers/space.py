"""A few coordinates in which objects of a kind lie close, so that verdicts can spread."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from lightsift.models.inputs import Array
from lightsift.models.outliers.scales import Scale

AXES = 32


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

    def place(self, summary: Array) -> Array:
        # Unlike BLAS, this gives the same in any batch.
        return np.einsum("nf,af->na", self.scale.offsets(summary), self.axes)
