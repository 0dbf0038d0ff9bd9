"""How far each detection lies from its band's usual level, and from the star's usual cycle."""

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from lightsift.curves import Curves, Floats, Indices
from lightsift.screening.runs import Runs

_ONE_SIGMA = (0.16, 0.5, 0.84)
_EPOCHS_PER_PASS = 50_000


class Departures:
    """The detections of those objects in a batch that are ``ok`` and have any.

    Attributes
    ----------
    rows
        Where these objects are in the batch.
    objects, series
        The detections of each object, and of each object in each band.
    level, noise, scale
        Per series: the median, the mean error, and the robust scatter (at least the noise).
    offset
        Per detection: how much brighter than ``level`` it is, in the input's unit.
    sigmas
        The same in units of ``scale``.
    period, epoch
        Per object; the period is NaN where none was found.
    """

    def __init__(self, curves: Curves, periods: pa.Table) -> None:
        self.batch_size = len(curves)
        detections = curves.detections()
        self.rows = np.flatnonzero(curves.is_ok & (detections.lengths > 0))
        self.curves = detections if len(self.rows) == len(curves) else detections.take(self.rows)
        self.objects = Runs(self.curves.offsets)
        self.series = Runs(self.curves.series_offsets())

        low, self.level, high = self.series.quantiles(self.curves.value, *_ONE_SIGMA)
        self.noise = self.series.mean(self.curves.error)
        self.scale = np.maximum((high - low) / 2, self.noise)
        brighter = np.where(self.curves.is_magnitude, -1.0, 1.0)[self.objects.owner]
        self.offset = brighter * (self.curves.value - self.level[self.series.owner])
        self.sigmas = self.offset / self.scale[self.series.owner]

        self.period = periods["period"].to_numpy()[self.rows]
        self.epoch = np.nan_to_num(periods["epoch"].to_numpy()[self.rows])

    @property
    def series_object(self) -> Indices:
        """For each series, the position of its object."""
        return self.objects.owner[self.series.firsts]

    @cached_property
    def is_periodic(self) -> NDArray[np.bool_]:
        """Per detection: whether its object has a period."""
        return np.isfinite(self.period)[self.objects.owner]

    @cached_property
    def phase(self) -> Floats:
        """Per detection: the fraction of the cycle, or 0 without a period."""
        owner = self.objects.owner
        cycles = (self.curves.time - self.epoch[owner]) / self.period[owner]
        return np.where(self.is_periodic, cycles - np.floor(cycles), 0.0)

    @cached_property
    def time_order(self) -> Indices:
        """Each object's detections by time, across bands."""
        return self.objects.order(self.curves.time)

    @cached_property
    def phase_order(self) -> Indices:
        """Each series' detections by phase, or by time without a period."""
        return self.series.order(self.phase)

    @cached_property
    def residual(self) -> Floats:
        """``offset`` less the median of the four detections nearest in phase, if periodic."""
        folded = self.offset[self.phase_order]
        near = np.stack([folded[self.series.shifted(steps)] for steps in (-2, -1, 1, 2)])
        expected = np.empty_like(folded)
        expected[self.phase_order] = (near.sum(axis=0) - near.min(axis=0) - near.max(axis=0)) / 2
        return self.offset - np.where(self.is_periodic, expected, 0.0)

    def aligned(self, values: Floats) -> pa.Array:
        """One value per object as a column of the whole batch, null for the objects left out."""
        column = np.full(self.batch_size, np.nan)
        column[self.rows] = values
        return pa.array(column, from_pandas=True)


def in_passes(curves: Curves, periods: pa.Table) -> Iterator[tuple[int, Departures]]:
    """Slices small enough to stay in cache, each after its first position. At least one."""
    number = curves.offsets[:-1] // _EPOCHS_PER_PASS
    edges = [0, *(np.flatnonzero(np.diff(number)) + 1).tolist(), len(curves)]
    for start, stop in pairwise(edges):
        part = periods.select(["period", "epoch"])[start:stop]
        yield start, Departures(curves.take(np.arange(start, stop)), part)
