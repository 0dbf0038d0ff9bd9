"""Describe each detection of a transient by what was known when it was made."""

import math

import numpy as np
from numpy.typing import NDArray

from lightsift.curves import Curves, Floats, Indices, Mask
from lightsift.features.outburst import LONGEST_GAP_DAYS, Bands
from lightsift.kernels import kernel
from lightsift.models.early import Sequences

_SHARED_CHANNELS, _BAND_CHANNELS = 14, 5
_TYPICAL_MAGNITUDE = 19.0
_LIMIT_REACH_DAYS = 30.0
_LARGEST = 8.0


def causal_sequences(alerts: Curves) -> tuple[Sequences, Indices]:
    """A step for each detection of `as_alerts`' curves, in order, and each sequence's object.

    A new sequence starts after a long gap, so that a stray detection years before is forgotten.
    """
    detections = alerts.detections()
    owner = detections.owner
    is_start = np.diff(owner, prepend=-1) > 0
    is_start[1:] |= np.diff(detections.time) > LONGEST_GAP_DAYS
    offsets = np.r_[np.flatnonzero(is_start), len(owner)]

    steps = np.zeros((len(owner), _SHARED_CHANNELS + _BAND_CHANNELS * len(alerts.bands)), "float32")
    limits = _read_limits(alerts.offsets, alerts.time, alerts.value, alerts.is_limit)
    epochs = detections.time, detections.value, detections.band, limits[~alerts.is_limit]
    _describe_steps(offsets, *epochs, len(alerts.bands), steps)
    return Sequences(steps.clip(-_LARGEST, _LARGEST), offsets), owner[is_start]


@kernel
def _read_limits(offsets: Indices, time: Floats, value: Floats, is_limit: Mask) -> Floats:
    """For each detection, of the deeper limits just before: how recent, and the rise they force."""
    found = np.zeros((len(time), 2))
    for i in range(len(offsets) - 1):
        for epoch in range(offsets[i], offsets[i + 1]):
            if is_limit[epoch]:
                continue
            for limit in range(epoch - 1, offsets[i] - 1, -1):
                days, depth = time[epoch] - time[limit], value[limit] - value[epoch]
                if not is_limit[limit] or days > _LIMIT_REACH_DAYS:
                    break
                if depth > 0:
                    found[epoch, 0] = max(found[epoch, 0], math.exp(-days / 5))
                    found[epoch, 1] = max(found[epoch, 1], math.tanh(3 * depth / (days + 1)))
    return found


@kernel
def _describe_steps(
    offsets: Indices,
    time: Floats,
    magnitude: Floats,
    band: Bands,
    limits: Floats,
    n_bands: int,
    steps: NDArray[np.float32],
) -> None:
    latest, slope = np.empty(n_bands, np.int64), np.empty(n_bands)
    anchor = np.empty(n_bands, np.int64)  # a detection far enough back to give a slope
    for i in range(len(offsets) - 1):
        first = brightest = offsets[i]
        latest[:], slope[:] = -1, 0.0
        for now in range(first, offsets[i + 1]):
            own = band[now]
            if latest[own] < 0:
                anchor[own] = now
            elif time[now] - time[latest[own]] > 1.5:
                anchor[own] = latest[own]
            slope[own] = (magnitude[now] - magnitude[anchor[own]]) / (
                time[now] - time[anchor[own]] + 1
            )
            latest[own] = now
            if magnitude[now] < magnitude[brightest]:
                brightest = now

            shared = (
                math.log1p(time[now] - time[first]) - 2,
                math.tanh((time[now] - time[first]) / 40),
                math.log1p(time[now] - time[max(now - 1, first)]),
                math.log1p(time[now] - time[brightest]) - 1,
                math.log1p(time[brightest] - time[first]) - 1,
                magnitude[now] - _TYPICAL_MAGNITUDE,
                magnitude[brightest] - _TYPICAL_MAGNITUDE,
                magnitude[now] - magnitude[first],
                magnitude[now] - magnitude[brightest],
                magnitude[first] - magnitude[brightest],
                limits[now, 0],
                limits[now, 1],
                limits[first, 0],
                limits[first, 1],
            )
            for channel in range(_SHARED_CHANNELS):
                steps[now, channel] = shared[channel]
            for slot in range(n_bands):
                seen = latest[slot]
                if seen < 0:
                    continue
                of_band = steps[now, _SHARED_CHANNELS + _BAND_CHANNELS * slot :]
                of_band[0] = slot == own
                of_band[1] = math.exp((time[seen] - time[now]) / 4)
                of_band[2] = magnitude[seen] - magnitude[brightest]
                of_band[3] = 2 * math.tanh(8 * slope[slot])
                if slot > 0 and latest[slot - 1] >= 0:
                    of_band[4] = 2 * (magnitude[latest[slot - 1]] - magnitude[seen])
