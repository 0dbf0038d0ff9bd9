"""Trace each object's main outburst on one grid of days around its peak."""

import math
from dataclasses import dataclass

import numpy as np

from lightsift.curves import Curves, Floats, Indices, Mask
from lightsift.features.outburst import (
    BAND,
    DAY,
    MAGNITUDE,
    VARIANCE,
    Bands,
    bin_detections,
    find_outburst,
    fit_process,
    smooth_at,
)
from lightsift.kernels import kernel

# From 68 days before the peak to 203 after it; two days apart near it, where changes are fast.
GRID_DAYS = 14 * np.sinh(0.1455 * np.arange(-16, 24))

MEASURES = (
    "peak_magnitude",
    "days_before_peak",
    "days_after_peak",
    "outburst_detections",
    "unrelated_share",
    "outburst_scatter",
    "outburst_roughness",
    "outburst_error",
    "days_from_limit",
    "depth_of_limit",
    "least_rise_rate",
    "longest_rise_days",
    "least_fade_rate",
    "longest_fade_days",
    "limits_in_outburst",
)
_PEAK_TRIALS = 48
_PEAK_SOFTNESS = 0.02  # magnitudes
_LIMIT_REACH_DAYS = 100.0


@dataclass(frozen=True)
class Traces:
    """Arrays of (objects, steps, bands), NaN for an object with no detection.

    Attributes
    ----------
    depth
        The smooth curve, in magnitudes below the peak. It is held level beyond the outburst's ends.
    gap_days
        How far the band's nearest detection is; infinite if there is none.
    signal
        The inverse variance of the band's detections in this step.
    limit_depth
        The band's deepest upper limit in this step, in magnitudes below the peak, or 0.
    measures
        One number per object for each of `MEASURES`.
    """

    depth: Floats
    gap_days: Floats
    signal: Floats
    limit_depth: Floats
    measures: dict[str, Floats]


def trace_outbursts(alerts: Curves) -> Traces:
    """``alerts`` come from `as_alerts`."""
    grids = np.full((len(alerts), 4, len(GRID_DAYS), len(alerts.bands)), np.nan)
    measures = np.full((len(alerts), len(MEASURES)), np.nan)
    epochs = alerts.time, alerts.value, alerts.error, alerts.band, alerts.is_limit
    _trace_all(alerts.offsets, *epochs, grids, measures)
    depth, gap_days, signal, limit_depth = grids.swapaxes(0, 1)
    named = dict(zip(MEASURES, measures.T, strict=True))
    return Traces(depth, gap_days, signal, limit_depth, named)


@kernel
def _trace_all(
    offsets: Indices,
    time: Floats,
    value: Floats,
    error: Floats,
    band: Bands,
    is_limit: Mask,
    grids: Floats,
    measures: Floats,
) -> None:
    for i in range(len(offsets) - 1):
        own = slice(offsets[i], offsets[i + 1])
        if not is_limit[own].all():
            epochs = time[own], value[own], error[own], band[own], is_limit[own]
            _trace(*epochs, grids[i], measures[i])


@kernel
def _trace(
    time: Floats,
    value: Floats,
    error: Floats,
    band: Bands,
    is_limit: Mask,
    grids: Floats,
    measures: Floats,
) -> None:
    n_bands = grids.shape[2]
    first, last = find_outburst(time, value, error, is_limit)
    day, inside = time - time[first], slice(first, last + 1)
    bins = bin_detections(
        day[inside], value[inside], error[inside], band[inside], is_limit[inside], n_bands
    )
    level, scatter, roughness = fit_process(bins)
    peak_day, peak = _find_peak(bins, level, day[last], n_bands)

    depth, gap_days, signal, limit_depth = grids[0], grids[1], grids[2], grids[3]
    gap_days[:], signal[:], limit_depth[:] = np.inf, 0.0, 0.0
    for step in range(len(GRID_DAYS)):
        grid_day = peak_day + GRID_DAYS[step]
        smooth_at(bins, level - peak, min(max(grid_day, 0.0), day[last]), depth[step])
        for k in range(bins.shape[1]):
            slot = int(bins[BAND, k])
            gap_days[step, slot] = min(gap_days[step, slot], abs(bins[DAY, k] - grid_day))
    for k in range(bins.shape[1]):
        step = _step_of(bins[DAY, k] - peak_day)
        if step >= 0:
            signal[step, int(bins[BAND, k])] += 1 / bins[VARIANCE, k]
    for epoch in range(len(day)):
        step = _step_of(day[epoch] - peak_day) if is_limit[epoch] else -1
        if step >= 0:
            limit_depth[step, band[epoch]] = max(
                limit_depth[step, band[epoch]], value[epoch] - peak
            )

    n_limits = is_limit[inside].sum()
    n_detections = last + 1 - first - n_limits
    before = _beyond(day, value, is_limit, first, -1, peak_day, peak)
    after = _beyond(day, value, is_limit, last, 1, peak_day, peak)
    found = (
        peak,
        peak_day,
        day[last] - peak_day,
        float(bins.shape[1]),
        1 - n_detections / (len(day) - is_limit.sum()),
        scatter,
        roughness,
        math.sqrt(bins[VARIANCE, np.argmin(bins[MAGNITUDE])]),
        *before,
        *after[2:],
        n_limits / (n_limits + n_detections),
    )
    for position in range(len(found)):
        measures[position] = found[position]


@kernel
def _find_peak(bins: Floats, level: float, last_day: float, n_bands: int) -> tuple[float, float]:
    """The day and magnitude of the peak in the mean of the observed bands; a plateau's middle."""
    shares = np.zeros(n_bands)
    for k in range(bins.shape[1]):
        shares[int(bins[BAND, k])] = 1.0
    n_observed = shares.sum()
    days, mean, magnitudes = np.empty(_PEAK_TRIALS), np.zeros(_PEAK_TRIALS), np.empty(n_bands)
    for trial in range(_PEAK_TRIALS):
        days[trial] = last_day * (trial / (_PEAK_TRIALS - 1)) ** 2
        smooth_at(bins, level, days[trial], magnitudes)
        for slot in range(n_bands):
            mean[trial] += shares[slot] * magnitudes[slot] / n_observed
    peak, total, weighted = mean.min(), 0.0, 0.0
    for trial in range(_PEAK_TRIALS):
        weight = math.exp((peak - mean[trial]) / _PEAK_SOFTNESS)
        total += weight
        weighted += weight * days[trial]
    return weighted / total, peak


@kernel
def _step_of(days_from_peak: float) -> int:
    """The nearest step of the grid, or -1 off its ends."""
    after = int(np.searchsorted(GRID_DAYS, days_from_peak))
    if after == 0 or after == len(GRID_DAYS):
        return -1
    return after - int(days_from_peak - GRID_DAYS[after - 1] < GRID_DAYS[after] - days_from_peak)


@kernel
def _beyond(
    day: Floats,
    value: Floats,
    is_limit: Mask,
    end: int,
    direction: int,
    peak_day: float,
    peak: float,
) -> tuple[float, float, float, float]:
    """What the upper limits beyond one end of the outburst tell.

    Returns the days to the nearest limit deeper than the end's detection and by how much it is, the
    least rate of change that they force, and the days from the peak to a limit 0.75 below it.
    """
    nearest_days = nearest_depth = least_rate = longest_days = np.nan
    for epoch in range(end + direction, len(day) if direction == 1 else -1, direction):
        days, depth = abs(day[epoch] - day[end]), value[epoch] - value[end]
        if days > _LIMIT_REACH_DAYS:
            break
        if not is_limit[epoch]:
            continue
        if depth > 0 and math.isnan(nearest_days):
            nearest_days, nearest_depth, least_rate = days, depth, 0.0
        if depth > 0:
            least_rate = max(least_rate, depth / (days + 1))
        if value[epoch] > peak + 0.75 and math.isnan(longest_days):
            longest_days = abs(day[epoch] - peak_day)
    return nearest_days, nearest_depth, least_rate, longest_days
