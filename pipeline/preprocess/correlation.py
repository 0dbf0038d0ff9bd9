"""The autocorrelation and structure functions of unevenly sampled series."""

from dataclasses import dataclass

import numpy as np

from lightsift.curves import Floats, Indices, offsets_of
from lightsift.kernels import kernel
from lightsift.preprocess.series import Series

_FEWEST_PAIRS = 5
# In typical steps: 0, 1, 2, ... 5 have a bin each, and later bins widen by the root of two.
_EDGES = np.unique(np.append(np.floor(2 ** np.arange(0.5, 32, 0.5)), [0, 3]) + 0.5)


@dataclass(frozen=True)
class LagCurves:
    """Series ``s`` owns lag bins ``offsets[s]:offsets[s + 1]``, up to half its baseline.

    Attributes
    ----------
    lag_days
        The mean lag of the pairs of points in the bin.
    autocorrelation
        The covariance of the pairs over the product of their two standard deviations.
    structure
        Their mean squared difference, noise included.
    """

    offsets: Indices
    lag_days: Floats
    autocorrelation: Floats
    structure: Floats


def lag_curves(series: Series) -> LagCurves:
    """Use every pair of points, in time linear in their number."""
    centred = series.value - series.per_point(series.mean(series.value))
    bins = _bin_pairs(series.offsets, series.time, centred, series.typical_span_days(), _EDGES)
    filled = np.isfinite(bins[0])
    return LagCurves(offsets_of(filled.sum(axis=1)), *bins[:, filled])


@kernel
def _bin_pairs(
    offsets: Indices, time: Floats, value: Floats, step_days: Floats, edges: Floats
) -> np.ndarray:
    bins = np.full((3, len(step_days), len(edges)), np.nan)
    for s in range(len(step_days)):
        times, values = time[offsets[s] : offsets[s + 1]], value[offsets[s] : offsets[s + 1]]
        sums, partners = np.zeros((len(times) + 1, 3)), np.arange(1, len(times) + 1)
        for i in range(len(times)):
            sums[i + 1, 0] = sums[i, 0] + values[i]
            sums[i + 1, 1] = sums[i, 1] + values[i] ** 2
            sums[i + 1, 2] = sums[i, 2] + (times[i] - times[0])
        for b in range(len(edges)):
            if not len(times) or edges[max(b - 1, 0)] * step_days[s] >= (times[-1] - times[0]) / 2:
                break
            found = _next_bin(times, values, sums, partners, edges[b] * step_days[s])
            bins[0, s, b], bins[1, s, b], bins[2, s, b] = found
    return bins


@kernel
def _next_bin(
    time: Floats, value: Floats, sums: np.ndarray, partners: Indices, longest_days: float
) -> tuple[float, float, float]:
    """Pair point ``i`` with those from ``partners[i]`` up to the longest lag, and move that on."""
    pairs = lag = early = late = early_squares = late_squares = products = 0.0
    stop = 0
    for i in range(len(time)):
        first = partners[i]
        stop = max(stop, first)
        while stop < len(time) and time[stop] - time[i] < longest_days:
            stop += 1
        partners[i], count, total = stop, stop - first, sums[stop, 0] - sums[first, 0]
        pairs += count
        lag += sums[stop, 2] - sums[first, 2] - count * (time[i] - time[0])
        early += count * value[i]
        early_squares += count * value[i] ** 2
        late += total
        late_squares += sums[stop, 1] - sums[first, 1]
        products += value[i] * total
    if pairs < _FEWEST_PAIRS:
        return np.nan, np.nan, np.nan
    spread = (early_squares - early**2 / pairs) * (late_squares - late**2 / pairs)
    correlation = (products - early * late / pairs) / np.sqrt(spread) if spread > 0 else np.nan
    structure = max(early_squares + late_squares - 2 * products, 0.0) / pairs
    return lag / pairs, correlation, structure
