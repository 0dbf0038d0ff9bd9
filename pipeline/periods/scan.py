"""The fast first look: the highest peaks of the classical periodogram."""

from typing import NamedTuple

import numpy as np

from lightsift.curves import Curves, Floats, Indices
from lightsift.kernels import vector_kernel
from lightsift.periods.series import Series, make_series
from lightsift.periods.settings import PeriodSettings
from lightsift.periods.transform import Mesh, Singles, fourier_power, make_mesh, mesh_sizes

_CHUNK = 128  # powers that are passed over together if none is high enough


class Peaks(NamedTuple):
    """Shape (objects, peaks), highest first; NaN frequency and zero power where there is none."""

    frequency: Floats
    power: Floats


def periodogram(curves: Curves, index: int, settings: PeriodSettings) -> tuple[Floats, Floats]:
    """One object's frequencies (cycles a day) and the share of its variance that each explains.

    Both are empty for an object that cannot be searched.
    """
    series, _, _ = make_series(curves.take([index]), settings)
    if not len(series):
        return np.empty(0), np.empty(0)
    power = np.minimum(spectrum(series, _amplitudes(series), 0), 1).astype(np.float64)
    return series.grid.lowest + series.grid.step * np.arange(len(power)), power


def spectrum(series: Series, amplitude: Floats, index: int) -> Singles:
    """The Fourier power of one object's amplitudes, over its whole grid."""
    epochs = slice(*series.runs.offsets[index : index + 2])
    first, step = series.grid.lowest[index], series.grid.step[index]
    count = max(int((series.grid.highest[index] - first) / step) + 1, 0)
    return scan_power(series.time[epochs], amplitude[epochs], first, step, count)


def scan_power(time: Floats, amplitude: Floats, first: float, step: float, count: int) -> Singles:
    """`transform.fourier_power`, on the mesh that is fastest for this many points."""
    mesh = make_mesh(int(mesh_sizes(np.array(len(time)))))
    return fourier_power(time, amplitude, first, step, count, mesh)


def find_peaks(
    series: Series, n_peaks: int, lowest: Floats | None = None, highest: Floats | None = None
) -> Peaks:
    """The peaks within each object's grid, or within the part of it between these frequencies."""
    grid = series.grid
    lowest = grid.lowest if lowest is None else np.maximum(lowest, grid.lowest)
    highest = grid.highest if highest is None else np.minimum(highest, grid.highest)
    return _scan(series, _amplitudes(series), lowest, highest, n_peaks)


def window_peaks(series: Series, n_peaks: int, highest: Floats) -> Peaks:
    """The frequencies at which the sampling itself repeats. A power of 1 is a perfect alias."""
    share = series.weight / series.runs.spread(series.runs.sum(series.weight))
    return _scan(series, share, 2 / series.grid.baseline, highest, n_peaks)


def _amplitudes(series: Series) -> Floats:
    runs, weight = series.runs, series.weight
    scale = np.sqrt(2 / (runs.sum(weight) * series.total + 1e-30))
    return weight * runs.centred(series.value, weight) * runs.spread(scale)


def _scan(series: Series, amplitude: Floats, lowest: Floats, highest: Floats, count: int) -> Peaks:
    peaks = Peaks(np.full((len(series), count), np.nan), np.zeros((len(series), count)))
    offsets, step = series.runs.offsets, series.grid.step
    sizes = mesh_sizes(series.runs.lengths)
    for size in np.unique(sizes):
        chosen = np.flatnonzero((sizes == size) & (highest > lowest))
        mesh = make_mesh(int(size))
        _scan_batch(chosen, offsets, series.time, amplitude, lowest, highest, step, mesh, *peaks)
    return peaks


@vector_kernel
def _scan_batch(
    chosen: Indices,
    offsets: Indices,
    time: Floats,
    amplitude: Floats,
    lowest: Floats,
    highest: Floats,
    step: Floats,
    mesh: Mesh,
    frequencies: Floats,
    powers: Floats,
) -> None:
    for index in chosen:
        epochs = slice(offsets[index], offsets[index + 1])
        # One more frequency on each side, so that a peak at either end is seen to be one.
        first = lowest[index] - step[index]
        count = int((highest[index] - lowest[index]) / step[index]) + 3
        power = fourier_power(time[epochs], amplitude[epochs], first, step[index], count, mesh)
        pick_peaks(power, first, step[index], frequencies[index], powers[index])


@vector_kernel
def pick_peaks(power: Singles, first: float, step: float, places: Floats, heights: Floats) -> None:
    """Merge the local maxima of ``power``, interpolated, into a list kept highest first."""
    for start in range(1, len(power) - 1, _CHUNK):
        chunk = power[start - 1 : start + _CHUNK + 1]
        threshold = np.float32(0.9 * heights[-1])
        n_above = np.int32(0)
        for k in range(len(chunk)):
            n_above = np.int32(n_above + np.int32(chunk[k] > threshold))
        if n_above == 0:
            continue
        for k in range(len(chunk) - 2):
            before, peak, after = chunk[k], chunk[k + 1], chunk[k + 2]
            if peak > threshold and peak > before and peak >= after:
                shift = (after - before) / (2 * ((peak - before) + (peak - after)))
                height = peak + shift * (after - before) / 4
                rank = len(heights) - 1
                if height <= heights[rank]:
                    continue
                while rank > 0 and heights[rank - 1] < height:
                    places[rank], heights[rank] = places[rank - 1], heights[rank - 1]
                    rank -= 1
                places[rank], heights[rank] = first + step * (start + k + shift), height
