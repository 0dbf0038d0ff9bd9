"""Summary numbers that need no period: how brightness is distributed, and how fast it changes."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from lightsift.curves import Floats, Indices
from lightsift.features.glossary import LAG_EDGES_DAYS, PERCENTILES, by_lag, of_bands
from lightsift.features.pooled import Numbers, Pooled, Weighted
from lightsift.kernels import kernel


def observing_numbers(pooled: Pooled) -> Numbers:
    return {
        "log_epochs": np.log10(pooled.lengths),
        "log_span": np.log10(pooled.span_days),
        "log_error": np.log10(pooled.typical_error),
    }


def band_numbers(bands: Weighted, names: Sequence[str]) -> Numbers:
    """The mean magnitude, and how neighbouring bands differ. Band codes index ``names``."""
    level, scatter = -bands.average(bands.value), bands.deviation(bands.value)
    numbers = {"mean_magnitude": bands.over_bands(level)}
    if len(names) < 2:
        return numbers
    by_band = np.full((len(names), 2, len(numbers["mean_magnitude"])), np.nan)
    by_band[bands.band, 0, bands.owner] = level
    by_band[bands.band, 1, bands.owner] = np.log10(scatter)
    differences = (row for blue, red in pairwise(by_band) for row in blue - red)
    return numbers | dict(zip(of_bands(names), differences, strict=True))


def distribution_numbers(pooled: Pooled) -> Numbers:
    value, scatter = pooled.value, pooled.scatter
    median, *others = pooled.quantiles(value, np.array([50, *PERCENTILES]) / 100)
    percentile = dict(zip(PERCENTILES, others, strict=True))
    amplitude = percentile[95] - percentile[5]
    square = value * value
    pull = (value - pooled.per_point(median)) / pooled.error
    chi_square = pooled.mean(square / pooled.error**2)
    return {
        "log_scatter": np.log10(scatter),
        "log_amplitude": np.log10(amplitude * scatter),
        "log_quartile_range": np.log10((percentile[75] - percentile[25]) * scatter),
        "log_chi_square": np.log10(chi_square),
        "intrinsic_share": 1 - pooled.average(pooled.error**2),
        "skewness": pooled.average(square * value),
        "kurtosis": pooled.average(square * square),
        "median_offset": median,
        "stetson_k": pooled.mean(np.abs(value) / pooled.error) / np.sqrt(chi_square),
        "bright_share": pooled.mean(1.0 * (pull > 3)),
        "faint_share": pooled.mean(1.0 * (pull < -3)),
        "brightening_excess": (percentile[95] + percentile[5] - 2 * median) / amplitude,
        **{f"percentile_{level}": percentile[level] - median for level in PERCENTILES},
    }


def timescale_numbers(pooled: Pooled) -> Numbers:
    value = pooled.value
    elapsed = pooled.centred(pooled.time)
    bend = pooled.centred(elapsed**2)
    step = successive_differences(pooled, value)
    step_variance = pooled.mean(step**2)
    change = structure_numbers(pooled, value, "change")
    in_magnitudes = np.log10(np.array(list(change.values())) * pooled.scatter)
    return {
        "trend": pooled.average(elapsed * value) / pooled.deviation(elapsed),
        "curvature": pooled.average(bend * value) / pooled.deviation(bend),
        "roughness": step_variance,
        "step_skewness": pooled.mean(step**2 * step) / step_variance**1.5,
        "step_kurtosis": pooled.mean((step**2) ** 2) / step_variance**2,
        **change,
        **dict(zip(by_lag("log_shift"), in_magnitudes, strict=True)),
    }


def successive_differences(pooled: Pooled, values: Floats) -> Floats:
    """Each value less the one before it; zero for an object's first."""
    step = np.diff(values, prepend=0.0)
    step[pooled.offsets[:-1]] = 0
    return step


def structure_numbers(pooled: Pooled, values: Floats, prefix: str) -> Numbers:
    """The mean absolute change between epochs, by the time between them."""
    edges = np.array(LAG_EDGES_DAYS)
    change = _structure_function(pooled.offsets, pooled.time, values, pooled.weight, edges)
    return dict(zip(by_lag(prefix), change.T, strict=True))


@kernel
def _structure_function(
    offsets: Indices, time: Floats, value: Floats, weight: Floats, edges: Floats
) -> Floats:
    change = np.zeros((len(offsets) - 1, len(edges) + 1))
    total = np.zeros(len(edges) + 1)
    for row in range(len(offsets) - 1):
        total[:] = 0
        stop = offsets[row + 1]
        for first in range(offsets[row], stop):
            # Partners grow sparser with distance, so that the cost is n log n.
            cell, distance = 0, 1
            while first + distance < stop:
                second = first + distance
                while cell < len(edges) and time[second] - time[first] > edges[cell]:
                    cell += 1
                pair = min(weight[first], weight[second])
                change[row, cell] += pair * abs(value[second] - value[first])
                total[cell] += pair
                distance += 1 + distance // 3
        for cell in range(len(total)):
            change[row, cell] /= total[cell]
    return change
