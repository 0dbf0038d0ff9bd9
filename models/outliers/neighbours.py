"""The reference objects, and which of them lie nearest to a new one."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from lightsift.models.inputs import Array

NEIGHBOURS = 5

_BATCH_SIZE = 64  # the distances stay in cache
_SPARE = 3


@dataclass(frozen=True)
class Atlas:
    """Known objects: their ids, the names of their classes, and their coordinates."""

    object_ids: Array
    labels: Array
    points: Array

    @classmethod
    def fit(cls, object_ids: Array, labels: Array, points: Array) -> Self:
        return cls(object_ids.astype(str), labels.astype(str), points.astype(np.float16))

    def centre_of(self, neighbours: Array) -> Array:
        """The mean position of each row of `nearest`."""
        is_found = neighbours >= 0
        found = np.zeros((*neighbours.shape, self.points.shape[1]))
        found[is_found] = self.points[neighbours[is_found]]
        return found.sum(axis=1) / np.maximum(is_found.sum(axis=1, keepdims=True), 1)

    def nearest(self, points: Array, object_ids: Array) -> tuple[Array, Array]:
        """Positions and squared distances, (N, NEIGHBOURS), nearest first.

        No object is its own neighbour. Where there are too few, the position is -1 and the
        distance NaN.
        """
        own = np.array([self._positions.get(name, -1) for name in object_ids], np.int64)
        near = self._candidates(points)
        # Measured again, exactly, so that the result is the same in any batch.
        distances = np.square(self._points[near] - points[:, None]).sum(axis=2)
        distances[near == own[:, None]] = np.nan
        order = np.argsort(distances, axis=1, kind="stable")[:, :NEIGHBOURS]
        lacking = ((0, 0), (0, NEIGHBOURS - order.shape[1]))
        near = np.pad(np.take_along_axis(near, order, axis=1), lacking)
        distances = np.take_along_axis(distances, order, axis=1)
        distances = np.pad(distances, lacking, constant_values=np.nan)
        return np.where(np.isnan(distances), -1, near), distances

    def _candidates(self, points: Array) -> Array:
        count = min(NEIGHBOURS + _SPARE, len(self.points))
        near = np.zeros((len(points), count), np.int64)
        lengths, doubled = np.square(self._points).sum(axis=1), -2 * self._points.T
        for start in range(0, len(points) if count else 0, _BATCH_SIZE):
            batch = slice(start, start + _BATCH_SIZE)
            gaps = points[batch].astype(np.float32) @ doubled
            gaps += lengths
            near[batch] = gaps.argpartition(count - 1, axis=1)[:, :count]
        return np.sort(near, axis=1)

    @cached_property
    def _points(self) -> Array:
        return self.points.astype(np.float32)

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.object_ids.tolist())}
