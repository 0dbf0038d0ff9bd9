"""Put series on an even grid: inverse-variance bins, or interpolation that stops at gaps."""

from dataclasses import dataclass, replace

import numpy as np

from lightsift.curves import Floats, Indices, offsets_of
from lightsift.errors import InputError
from lightsift.kernels import kernel
from lightsift.preprocess.interpolation import interpolate, merge_repeats
from lightsift.preprocess.series import Series
from lightsift.preprocess.settings import ResampleSettings

_SPACINGS_PER_BIN = 5
_SPACINGS_PER_GAP = 5
_MOST_POINTS = 200_000_000
_ROUNDING_STEPS = 1e-7  # keeps an epoch that lies on a cell's edge from slipping over it


@dataclass(frozen=True)
class Gridded:
    """The cells that have a value. Cell ``k`` of a series is centred on ``start + k * step_days``.

    ``count`` is the number of epochs in each cell; an interpolated one may have none.
    """

    series: Series
    cell: Indices
    count: Indices
    start: Floats
    step_days: Floats


def resample(series: Series, settings: ResampleSettings) -> Gridded:
    """Grid each series from its object's first epoch on, so that the bands share their times."""
    series = series.measured()
    first = _least_of_object(series, series.minimum(series.time))
    step_days = _step_days(series, settings)
    if _is_binning(settings):
        return _bin(series, first + step_days / 2, step_days)
    return _interpolate(series, settings, first, step_days, np.inf)


def resample_onto(
    series: Series, settings: ResampleSettings, start: Floats, step_days: Floats, n_steps: int
) -> tuple[Floats, Floats]:
    """Values and errors, shaped (series, n_steps), with NaN where a cell is empty.

    Cell ``k`` covers ``start + [k, k + 1) * step_days``. The method none gives bins.
    """
    series, centre = series.measured(), start + step_days / 2
    if _is_binning(settings):
        gridded = _bin(series, centre, step_days)
    else:
        gridded = _interpolate(series, settings, centre, step_days, float(n_steps))
    inside = (gridded.cell >= 0) & (gridded.cell < n_steps)
    places = gridded.series.per_point(np.arange(len(series)))[inside], gridded.cell[inside]
    value, error = np.full((2, len(series), n_steps), np.nan)
    value[places], error[places] = gridded.series.value[inside], gridded.series.error[inside]
    return value, error


def _is_binning(settings: ResampleSettings) -> bool:
    return settings.method in ("none", "bin")


def _least_of_object(series: Series, values: Floats) -> Floats:
    least = np.full(series.owner.max(initial=-1) + 1, np.nan)
    np.fmin.at(least, series.owner, values)
    return least[series.owner]


def _spacing_days(series: Series) -> Floats:
    """The cadence. Where epochs come in nightly bursts, the median step alone is far too short."""
    mean_days = series.typical_span_days(16) / np.clip(series.lengths - 1, 1, 16)
    return np.maximum(series.typical_span_days(), mean_days / 2)


def _step_days(series: Series, settings: ResampleSettings) -> Floats:
    if settings.step_days is not None:
        return np.full(len(series), settings.step_days)
    spacing = _spacing_days(series)
    step_days = _least_of_object(series, np.where(spacing > 0, spacing, np.nan))
    return np.nan_to_num(step_days, nan=1.0) * (_SPACINGS_PER_BIN if _is_binning(settings) else 1)


def _bin(series: Series, start: Floats, step_days: Floats) -> Gridded:
    offsets, cell, count, time, value, error = _weighted_means(
        series.offsets, series.time, series.value, series.error, start, step_days
    )
    binned = replace(series, offsets=offsets, time=time, value=value, error=error)
    return Gridded(binned, cell, count, start, step_days)


def _interpolate(
    series: Series, settings: ResampleSettings, start: Floats, step_days: Floats, n_steps: float
) -> Gridded:
    gap_days = _SPACINGS_PER_GAP * _spacing_days(series)
    if settings.gap_days is not None:
        gap_days = np.full(len(series), settings.gap_days)
    nodes = merge_repeats(series)
    first_cell, n_cells = _covered_cells(
        nodes.offsets, nodes.time, start, step_days, gap_days, n_steps
    )
    if n_cells.sum() > _MOST_POINTS:
        raise InputError(f"resample.step_days is too small: it makes {n_cells.sum():.3g} points")
    runs = offsets_of(n_cells)
    before = np.repeat(np.arange(len(n_cells)), np.diff(runs))
    cell = first_cell[before] + np.arange(runs[-1]) - runs[before]
    grid = replace(series, offsets=runs[nodes.offsets])
    time = grid.per_point(start) + cell * grid.per_point(step_days)
    value, error = interpolate(nodes, settings.method, before, time, gap_days)
    count = _count_epochs(series, grid.offsets, cell, start, step_days)
    return Gridded(
        replace(grid, time=time, value=value, error=error), cell, count, start, step_days
    )


def _count_epochs(
    series: Series, offsets: Indices, cell: Indices, start: Floats, step_days: Floats
) -> Indices:
    bins = _bin(series, start, step_days)
    return _look_up(bins.series.offsets, bins.cell, bins.count, offsets, cell)


@kernel
def _look_up(
    known_offsets: Indices, known_cell: Indices, known: Indices, offsets: Indices, cell: Indices
) -> Indices:
    found = np.zeros(len(cell), np.int64)
    for s in range(len(offsets) - 1):
        k = known_offsets[s]
        for i in range(offsets[s], offsets[s + 1]):
            while k < known_offsets[s + 1] - 1 and known_cell[k] < cell[i]:
                k += 1
            if known_cell[k] == cell[i]:
                found[i] = known[k]
    return found


@kernel
def _weighted_means(
    offsets: Indices, time: Floats, value: Floats, error: Floats, start: Floats, step_days: Floats
) -> tuple[Indices, Indices, Indices, Floats, Floats, Floats]:
    bin_offsets = np.zeros(len(offsets), np.int64)
    cell, count = np.empty(len(time), np.int64), np.empty(len(time), np.int64)
    centre, mean, uncertainty = np.empty(len(time)), np.empty(len(time)), np.empty(len(time))
    n = 0
    for s in range(len(offsets) - 1):
        i, per_day = offsets[s], 1 / step_days[s]
        while i < offsets[s + 1]:
            first, total, weight = i, 0.0, 0.0
            place = np.floor((time[i] - start[s]) * per_day + 0.5 + _ROUNDING_STEPS)
            while i == first or (
                i < offsets[s + 1]
                and (time[i] - start[s]) * per_day + 0.5 + _ROUNDING_STEPS < place + 1
            ):
                relative_weight = (error[first] / error[i]) ** 2
                total += relative_weight * (value[i] - value[first])
                weight += relative_weight
                i += 1
            cell[n], count[n], centre[n] = place, i - first, start[s] + place * step_days[s]
            mean[n], uncertainty[n] = value[first] + total / weight, error[first] / np.sqrt(weight)
            n += 1
        bin_offsets[s + 1] = n
    return bin_offsets, cell[:n], count[:n], centre[:n], mean[:n], uncertainty[:n]


@kernel
def _covered_cells(
    offsets: Indices,
    time: Floats,
    start: Floats,
    step_days: Floats,
    gap_days: Floats,
    n_steps: float,
) -> tuple[Indices, Floats]:
    """For each epoch, the first cell and the number of cells from it up to the next epoch.

    An epoch beside a gap also fills the cell that it lies in, so that a lone one is not lost.
    """
    first_cell, n_cells = np.zeros(len(time), np.int64), np.zeros(len(time))
    for s in range(len(offsets) - 1):
        unfilled = 0.0
        for i in range(offsets[s], offsets[s + 1]):
            nearest = np.floor((time[i] - start[s]) / step_days[s] + 0.5 + _ROUNDING_STEPS)
            first, stop = unfilled, nearest + 1
            if i == offsets[s] or time[i] - time[i - 1] > gap_days[s]:
                first = max(nearest, unfilled)
            if i + 1 < offsets[s + 1] and time[i + 1] - time[i] <= gap_days[s]:
                stop = np.ceil((time[i + 1] - start[s]) / step_days[s])
            first_cell[i], n_cells[i] = first, max(min(stop, n_steps) - first, 0.0)
            unfilled = max(first, stop)
    return first_cell, n_cells
