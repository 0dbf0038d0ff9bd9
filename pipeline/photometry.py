"""The mean and the amplitude of each light curve in each band."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from lightsift.catalogs.schema import band_column
from lightsift.curves import Curves, Floats, Indices
from lightsift.kernels import kernel

_TAIL = 0.05


def band_statistics(curves: Curves, bands: Sequence[str]) -> pa.Table:
    """``mean_<band>`` and ``amplitude_<band>`` of each object's detections, in its own unit.

    The amplitude runs from the 5th to the 95th percentile. Both are null for a band that the
    object lacks or if its status is not ok, and the amplitude also for a single detection.

    >>> curves = Curves.from_arrays(["a"], [2], [0, 1], [15, 17], 0.1, bands=["g"])
    >>> band_statistics(curves, ["g"])["mean_g"].to_pylist()
    [16.0]
    """
    curves = curves.keep(~curves.is_limit & np.repeat(curves.is_ok, curves.lengths))
    offsets = curves.series_offsets()
    means, amplitudes = np.full((2, len(offsets) - 1), np.nan)
    _summarise(offsets, curves.value, curves.error, means, amplitudes)

    owner = np.searchsorted(curves.offsets, offsets[:-1], side="right") - 1
    series_band = np.array(curves.bands, dtype=object)[curves.band[offsets[:-1]]]
    columns = {}
    for band in bands:
        in_band = series_band == band
        for statistic, values in (("mean", means), ("amplitude", amplitudes)):
            column = np.full(len(curves), np.nan)
            column[owner[in_band]] = values[in_band]
            columns[band_column(statistic, band)] = pa.array(column, mask=np.isnan(column))
    return pa.table(columns)


@kernel
def _summarise(
    offsets: Indices, value: Floats, error: Floats, means: Floats, amplitudes: Floats
) -> None:
    for series in range(len(offsets) - 1):
        start, stop = offsets[series], offsets[series + 1]
        ordered = np.sort(value[start:stop])
        amplitude = _quantile(ordered, 1 - _TAIL) - _quantile(ordered, _TAIL)
        # Weights from the errors alone would favour a variable star's bright, precise phases.
        scatter = amplitude / 3
        total = weights = 0.0
        for epoch in range(start, stop):
            weight = 1 / (error[epoch] ** 2 + scatter**2)
            total += weight * (value[epoch] - ordered[0])
            weights += weight
        means[series] = ordered[0] + total / weights
        if stop - start > 1:
            amplitudes[series] = amplitude


@kernel
def _quantile(ordered: Floats, fraction: float) -> float:
    position = fraction * (len(ordered) - 1)
    below = int(position)
    above = min(below + 1, len(ordered) - 1)
    return ordered[below] + (position - below) * (ordered[above] - ordered[below])
