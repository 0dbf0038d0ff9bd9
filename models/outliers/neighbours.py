"""The known objects, and how far a new one lies from those of its class."""

from __future__ import annotations

from dataclasses import astuple, dataclass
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
_RARITY_PER_SPREAD, _WEIGHT_POWER = 0.5, 1.5
_BATCH_SIZE = 256  # the distances stay in cache


@dataclass(frozen=True)
class Nearest:
    """One row per object, all within one class.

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
    extremity
        How far out in the class's range the `extreme` number lies, less if it has little weight.
    expected, contrast, extreme
        As in `Findings`.
    """

    group: Array
    distance: Array
    positions: Array
    offsets: Array
    extremity: Array
    expected: Array
    contrast: Array
    extreme: Array


@dataclass(frozen=True)
class Atlas:
    """Each class is measured in its own spreads: a period far out for RR Lyrae suits a binary.

    Attributes
    ----------
    starts
        Where each class begins among the objects, followed by their number.
    scales
        (classes, F).
    numbers, steps
        Which summary numbers are coordinates, and how many steps a spread is in each.
    points
        (objects, coordinates), in steps.
    """

    object_ids: Array
    labels: Array
    starts: Array
    scales: Scale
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
            scales=Scale(*np.stack([astuple(scale) for scale in scales], axis=1)),
            numbers=numbers,
            steps=steps,
            points=_whole(offsets[:, numbers] * steps).astype(np.int8),
        )

    @property
    def n_classes(self) -> int:
        return len(self.starts) - 1

    def nearest(self, summary: Array, object_ids: Array, predicted: Array | None = None) -> Nearest:
        """Look in each object's ``predicted`` class, or else in the one that it lies nearest to.

        No object is its own neighbour.
        """
        own = np.array([self._positions.get(name, -1) for name in object_ids], np.int64)
        squared, positions = zip(
            *(self._within(group, summary, own) for group in range(self.n_classes)), strict=True
        )
        group, rows = np.argmin(squared, axis=0), np.arange(len(summary))
        if predicted is not None:
            group = np.where(np.isfinite(squared)[predicted, rows], predicted, group)
        least, near = np.array(squared)[group, rows], np.array(positions)[group, rows]

        scale = self.scales[group]
        offsets = scale.offsets(summary)
        usual, contrast = np.zeros_like(offsets), np.zeros_like(offsets)
        count = np.maximum((near >= 0).sum(axis=1, keepdims=True), 1)
        usual[:, self.numbers] = self._points[near].sum(axis=1) / count / self.steps
        contrast[:, self.numbers] = (offsets - usual)[:, self.numbers] * self.steps
        contrast[np.isnan(summary)] = 0
        distance = np.sqrt(np.nan_to_num(least, posinf=0) / max(np.square(self.steps).sum(), 1))

        is_member = (own >= self.starts[group]) & (own < self.starts[group + 1])
        tails = self._tails(_whole(offsets[:, self.numbers] * self.steps), group, is_member)
        return Nearest(
            group=group,
            distance=distance,
            positions=near,
            offsets=offsets,
            extremity=tails.max(axis=1).clip(0),
            expected=scale.values(usual),
            contrast=contrast,
            extreme=self.numbers[tails.argmax(axis=1)],
        )

    def _tails(self, points: Array, group: Array, is_member: Array) -> Array:
        """-log10 of the share of the other members that lie as far out, coordinate by coordinate.

        In a distance, the noise of many numbers would hide one that is just out of range.
        """
        n_further, steps_out = self._ranges
        cell = group[:, None], np.arange(points.shape[1]), points.astype(np.int64) + _MOST_STEPS
        n_others = (np.diff(self.starts)[group] - is_member)[:, None]
        share = (1 + (n_further[cell] - is_member[:, None]).clip(0)) / (1 + n_others)
        weights = np.square(self.steps / _STEPS_PER_SPREAD)
        beyond = _RARITY_PER_SPREAD * steps_out[cell] / self.steps
        return beyond - np.log10(share / weights**_WEIGHT_POWER)

    @cached_property
    def _ranges(self) -> tuple[Array, Array]:
        """By class, coordinate and value: the members as far out, and the steps beyond 99%."""
        values = np.arange(-_MOST_STEPS, _MOST_STEPS + 1)
        n_further, steps_out = np.zeros(
            (2, self.n_classes, len(self.numbers), len(values)), np.int16
        )
        for group, members in enumerate(np.split(self.points, self.starts[1:-1])):
            for number, column in enumerate(np.sort(members.T) if len(members) else ()):
                n_above = len(column) - np.searchsorted(column, values)
                n_further[group, number] = n_above.clip(
                    max=np.searchsorted(column, values, "right")
                )
                low, high = column[len(column) // 100], column[-1 - len(column) // 100]
                steps_out[group, number] = np.abs(values - values.clip(low, high))
        return n_further, steps_out

    def _within(self, group: int, summary: Array, own: Array) -> tuple[Array, Array]:
        """The mean squared distance to the nearest members of one class, and their positions."""
        start, stop = self.starts[group : group + 2]
        scale = self.scales[group, self.numbers]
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
