"""Runs of one object in one band: what the time-series toolkit works on."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lightsift.curves import OK, Curves, Floats, Indices, Mask, offsets_of
from lightsift.kernels import kernel
from lightsift.readers.words import is_among

MAD_TO_SIGMA = 1.482602218505602

_STEP_TOLERANCE = 0.05
_EVEN_SHARE = 0.9
_FEWEST_EVEN_STEPS = 4


@dataclass(frozen=True)
class Series:
    """Series ``s`` owns points ``offsets[s]:offsets[s + 1]``, in order of time.

    Attributes
    ----------
    owner, band, is_magnitude
        One entry per series: its object's position in the batch, its band code, its kind of unit.
    """

    offsets: Indices
    time: Floats
    value: Floats
    error: Floats
    owner: Indices
    band: NDArray[np.uint8]
    is_magnitude: Mask

    @classmethod
    def of(cls, curves: Curves) -> Series:
        """The detections of cleaned curves."""
        detections = curves.keep(~curves.is_limit & _is_measured(curves.value, curves.error))
        offsets = detections.series_offsets()
        owner = np.searchsorted(detections.offsets, offsets[:-1], side="right") - 1
        return cls(
            offsets=offsets,
            time=detections.time,
            value=detections.value,
            error=detections.error,
            owner=owner,
            band=detections.band[offsets[:-1]],
            is_magnitude=curves.is_magnitude[owner],
        )

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> Indices:
        return np.diff(self.offsets)

    @property
    def baseline_days(self) -> Floats:
        return self.maximum(self.time) - self.minimum(self.time)

    def per_point(self, per_series: ArrayLike) -> np.ndarray:
        return np.repeat(per_series, self.lengths)

    def measured(self) -> Series:
        """Without the points that lack a value or an error. A series may be left empty."""
        return self.keep(_is_measured(self.value, self.error))

    def keep(self, points: Mask) -> Series:
        """The same series with only the marked points."""
        if points.all():
            return self
        return replace(
            self,
            offsets=offsets_of(points)[self.offsets],
            time=self.time[points],
            value=self.value[points],
            error=self.error[points],
        )

    def select(self, chosen: Mask) -> Series:
        """Only the marked series."""
        if chosen.all():
            return self
        return replace(
            self.keep(self.per_point(chosen)),
            offsets=offsets_of(self.lengths[chosen]),
            owner=self.owner[chosen],
            band=self.band[chosen],
            is_magnitude=self.is_magnitude[chosen],
        )

    def best_sampled(self) -> Series:
        """Of each object's series only the longest; the first band by name if they tie."""
        order = np.lexsort((-self.lengths, self.owner))
        chosen = np.zeros(len(self), bool)
        chosen[order[np.diff(self.owner[order], prepend=-1) > 0]] = True
        return self.select(chosen)

    def minimum(self, values: Floats) -> Floats:
        return self._reduce(np.minimum, values)

    def maximum(self, values: Floats) -> Floats:
        return self._reduce(np.maximum, values)

    def mean(self, values: Floats) -> Floats:
        return self._reduce(np.add, values) / np.maximum(self.lengths, 1)

    def variance(self, values: Floats) -> Floats:
        return self.mean((values - self.per_point(self.mean(values))) ** 2)

    def median(self, values: Floats) -> Floats:
        return _medians(self.offsets, values)

    def typical_span_days(self, steps: int = 1) -> Floats:
        """The median time that this many steps take; the baseline where there are fewer."""
        return _typical_spans(self.offsets, self.time, steps)

    def follows_evenly(self) -> Mask:
        """Which points come one typical step after the point before."""
        step = self.per_point(self.typical_span_days())
        follows = np.abs(np.diff(self.time, prepend=np.nan) - step) < _STEP_TOLERANCE * step
        follows[self.offsets[:-1][self.lengths > 0]] = False
        return follows

    def is_even(self) -> Mask:
        """Which series have nine in ten of their steps of one length."""
        n_even = np.diff(offsets_of(self.follows_evenly())[self.offsets])
        return n_even >= np.maximum(_EVEN_SHARE * (self.lengths - 1), _FEWEST_EVEN_STEPS)

    def _reduce(self, operation: np.ufunc, values: Floats) -> Floats:
        result = np.full(len(self), np.nan)
        filled = self.lengths > 0
        result[filled] = operation.reduceat(values, self.offsets[:-1][filled])
        return result


def usable_series(curves: Curves) -> Series:
    """The series of objects that are sound. One too short to classify can still be binned."""
    is_sound = is_among(curves.objects["status"], OK, "too_few_points")
    series = Series.of(curves)
    return series.select(is_sound[series.owner])


def _is_measured(value: Floats, error: Floats) -> Mask:
    return np.isfinite(value) & np.isfinite(error) & (error > 0)


@kernel
def median_in_place(values: Floats) -> float:
    """The median, by quickselect, which shuffles ``values``."""
    if len(values) == 0:
        return np.nan
    middle, low, high = len(values) // 2, 0, len(values) - 1
    while low < high:
        pivot, left, right = values[middle], low, high
        while left <= right:
            while values[left] < pivot:
                left += 1
            while values[right] > pivot:
                right -= 1
            if left <= right:
                values[left], values[right] = values[right], values[left]
                left += 1
                right -= 1
        if right < middle:
            low = left
        if middle < left:
            high = right
    if len(values) % 2:
        return values[middle]
    below = values[0]
    for i in range(1, middle):
        below = max(below, values[i])
    return 0.5 * (below + values[middle])


@kernel
def _medians(offsets: Indices, values: Floats) -> Floats:
    result = np.empty(len(offsets) - 1)
    for s in range(len(result)):
        result[s] = median_in_place(values[offsets[s] : offsets[s + 1]].copy())
    return result


@kernel
def _typical_spans(offsets: Indices, time: Floats, steps: int) -> Floats:
    result = np.zeros(len(offsets) - 1)
    for s in range(len(result)):
        first, stop = offsets[s], offsets[s + 1]
        reach = min(steps, stop - first - 1)
        spans, count = np.empty(stop - first), 0
        for i in range(first, stop - max(reach, 1)):
            if time[i + reach] > time[i]:
                spans[count] = time[i + reach] - time[i]
                count += 1
        if count:
            result[s] = median_in_place(spans[:count])
    return result
