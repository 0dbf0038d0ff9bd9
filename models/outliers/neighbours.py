"""The known objects, and how far a new one lies from the class that it is nearest to."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lightsift.models.inputs import Array
from lightsift.models.outliers.scales import Scale

NEIGHBOURS = 5

_MOST_NUMBERS = 96
_LEAST_WEIGHT = 0.005  # of the largest
# Coordinates are small whole numbers, whose products are exact in float32 in any batch.
_STEPS_PER_SPREAD = 12
_MOST_STEPS = 127
_BATCH_SIZE = 256  # the distances stay in cache


@dataclass(frozen=True)
class Nearest:
    """One row per object, all within the class that it is nearest to.

    Attributes
    ----------
    group
        The position of that class.
    distance
        The root mean square over the neighbours, in spreads; 0 without any.
    positions
        (N, NEIGHBOURS) in the atlas, nearest first; -1 where there are too few.
    offsets
        (N, F): each summary number in that class's `Scale`.
    expected, contrast
        As in `Findings`.
    """

    group: Array
    distance: Array
    positions: Array
    offsets: Array
    expected: Array
    contrast: Array


@dataclass(frozen=True)
class Atlas:
    """Each class is measured in its own spreads: a period far out for RR Lyrae suits a binary.

    Attributes
    ----------
    starts
        Where each class begins among the objects, followed by their number.
    centres, spreads
        (classes, F): each class's `Scale`.
    numbers, steps
        Which summary numbers are coordinates, and how many steps a spread is in each.
    points
        (objects, coordinates), in steps.
    """

    object_ids: Array
    labels: Array
    starts: Array
    centres: Array
    spreads: Array
    numbers: Array
    steps: Array
    points: Array

    @classmethod
    def fit(
        cls, object_ids: Array, labels: Array, classes: Array, summary: Array, weights: Array
    ) -> Atlas:
        """Objects are grouped by ``classes``; their ``labels`` are only told."""
        order = np.argsort(classes, kind="stable")
        starts = np.r_[0, np.flatnonzero(classes[order][1:] != classes[order][:-1]) + 1, len(order)]
        members = np.split(summary[order], starts[1:-1])
        whole = Scale.fit(summary)
        scales = [whole.of_class(part) for part in members]

        weights = weights / weights.max(initial=0)
        numbers = np.argsort(-weights, kind="stable")[:_MOST_NUMBERS]
        numbers = numbers[weights[numbers] >= _LEAST_WEIGHT]
        steps = (_STEPS_PER_SPREAD * np.sqrt(weights[numbers])).astype(np.float32)
        offsets = np.vstack([scale.offsets(x) for scale, x in zip(scales, members, strict=True)])
        return cls(
            object_ids=object_ids[order].astype(str),
            labels=labels[order].astype(str),
            starts=starts,
            centres=np.array([scale.centre for scale in scales]),
            spreads=np.array([scale.spread for scale in scales]),
            numbers=numbers,
            steps=steps,
            points=_whole(offsets[:, numbers] * steps).astype(np.int8),
        )

    def nearest(self, summary: Array, object_ids: Array) -> Nearest:
        """No object is its own neighbour."""
        own = np.array([self._positions.get(name, -1) for name in object_ids], np.int64)
        squared, positions = zip(
            *(self._within(group, summary, own) for group in range(len(self.centres))), strict=True
        )
        group, rows = np.argmin(squared, axis=0), np.arange(len(summary))
        least, near = np.array(squared)[group, rows], np.array(positions)[group, rows]

        scale = Scale(self.centres[group], self.spreads[group])
        offsets = scale.offsets(summary)
        usual, contrast = np.zeros_like(offsets), np.zeros_like(offsets)
        count = np.maximum((near >= 0).sum(axis=1, keepdims=True), 1)
        usual[:, self.numbers] = self._points[near].sum(axis=1) / count / self.steps
        contrast[:, self.numbers] = (offsets - usual)[:, self.numbers] * self.steps
        contrast[np.isnan(summary)] = 0
        distance = np.sqrt(np.nan_to_num(least, posinf=0) / max(np.square(self.steps).sum(), 1))
        return Nearest(group, distance, near, offsets, scale.values(usual), contrast)

    def _within(self, group: int, summary: Array, own: Array) -> tuple[Array, Array]:
        """The mean squared distance to the nearest members of one class, and their positions."""
        start, stop = self.starts[group : group + 2]
        scale = Scale(self.centres[group, self.numbers], self.spreads[group, self.numbers])
        points = _whole(scale.offsets(summary[:, self.numbers]) * self.steps)
        members = self._points[start:stop]
        lengths, doubled = np.square(members).sum(axis=1), -2 * members.T

        count = min(NEIGHBOURS, len(members))
        near = np.zeros((len(points), NEIGHBOURS), np.int64)
        squared = np.full(near.shape, np.inf)
        for first in range(0, len(points), _BATCH_SIZE):
            batch = slice(first, first + _BATCH_SIZE)
            gaps = points[batch] @ doubled
            gaps += lengths
            is_member = (own[batch] >= start) & (own[batch] < stop)
            gaps[is_member, own[batch][is_member] - start] = np.inf
            rows = np.arange(len(gaps))
            for place in range(count):  # quicker than a partition, and ties go to the first
                near[batch, place] = found = gaps.argmin(axis=1)
                squared[batch, place] = gaps[rows, found]
                gaps[rows, found] = np.inf

        is_found = np.isfinite(squared)
        mean = squared.sum(axis=1, where=is_found) / np.maximum(is_found.sum(axis=1), 1)
        mean = np.where(is_found[:, 0], mean + np.square(points).sum(axis=1), np.inf)
        return mean, np.where(is_found, start + near, -1)

    @cached_property
    def _points(self) -> Array:
        """Ends with a row of zeros, for the position -1."""
        return np.pad(self.points.astype(np.float32), ((0, 1), (0, 0)))

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.object_ids.tolist())}


def _whole(steps: Array) -> Array:
    return steps.round().clip(-_MOST_STEPS, _MOST_STEPS)
