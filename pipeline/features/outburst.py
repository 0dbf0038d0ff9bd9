"""Find an object's main outburst, and draw a smooth curve through it in every band at once.

Everything here takes one object's epochs from `as_alerts`.
"""

import math

import numpy as np
from numpy.typing import NDArray

from lightsift.curves import Floats, Mask
from lightsift.kernels import kernel, vector_kernel

Bands = NDArray[np.uint8]

LONGEST_GAP_DAYS = 200.0
_DAYS_BEFORE, _DAYS_AFTER = 250.0, 450.0
_CROWDING_DAYS = 20.0
_QUIET_DAYS, _QUIET_LIMITS = 20.0, 4
_MOST_BINS = 96

# The Gaussian process, in magnitudes. Lengths are on the clock of `_stretch`.
_SHARED_VARIANCE, _SHARED_LENGTH = 1.2**2, 8.0
_BAND_VARIANCE = 0.4**2
_OFFSET_VARIANCE = 0.2**2
_ERROR_FLOOR = 0.03
_OUTLIER_SIGMAS = 2.0

# The rows of the array of bins.
DAY, MAGNITUDE, VARIANCE, BAND, CLOCK, WEIGHT = range(6)


@kernel
def find_outburst(time: Floats, value: Floats, error: Floats, is_limit: Mask) -> tuple[int, int]:
    """The first and last detections of the best-observed outburst; there must be a detection."""
    centre = _most_crowded(time, error, is_limit)
    return (
        _last_related(time, value, is_limit, centre, -1, _DAYS_BEFORE),
        _last_related(time, value, is_limit, centre, 1, _DAYS_AFTER),
    )


@kernel
def _most_crowded(time: Floats, error: Floats, is_limit: Mask) -> int:
    """The detection with the most signal around it, so that no lone artefact is taken for it."""
    count = len(time)
    crowding = np.zeros(count)
    for direction in (1, -1):
        previous = 0 if direction == 1 else count - 1
        signal = 0.0
        for epoch in range(previous, previous + direction * count, direction):
            if not is_limit[epoch]:
                signal *= math.exp(-abs(time[epoch] - time[previous]) / _CROWDING_DAYS)
                signal += 1 / (error[epoch] + 0.05)
                crowding[epoch] += signal
                previous = epoch
    return int(np.argmax(crowding))


@kernel
def _last_related(
    time: Floats, value: Floats, is_limit: Mask, centre: int, direction: int, reach_days: float
) -> int:
    """Walk away from the centre until a long gap, or one in which the object was seen to be off."""
    last = centre
    for epoch in range(centre + direction, len(time) if direction == 1 else -1, direction):
        if is_limit[epoch]:
            continue
        gap_days = abs(time[epoch] - time[last])
        deeper_limits = 0
        for between in range(last + direction, epoch, direction):
            deeper_limits += value[between] > value[epoch] + 0.2
        was_off = gap_days > _QUIET_DAYS and deeper_limits >= _QUIET_LIMITS
        if was_off or gap_days > LONGEST_GAP_DAYS or abs(time[epoch] - time[centre]) > reach_days:
            break
        last = epoch
    return last


@kernel
def bin_detections(
    day: Floats, value: Floats, error: Floats, band: Bands, is_limit: Mask, n_bands: int
) -> Floats:
    """Weighted means by band and night, or over longer spans if those would be too many."""
    bins = np.zeros((6, _MOST_BINS + n_bands))
    opened, position = np.empty(n_bands), np.empty(n_bands, np.int64)
    width_days, count = 0.25, bins.shape[1] + 1
    while count > bins.shape[1]:
        width_days *= 2
        bins[:], opened[:], count = 0.0, -np.inf, 0
        for epoch in range(len(day)):
            if is_limit[epoch]:
                continue
            slot = band[epoch]
            if day[epoch] - opened[slot] > width_days:
                opened[slot], position[slot] = day[epoch], count
                count += 1
                if count > bins.shape[1]:
                    break
            weight = 1 / (error[epoch] ** 2 + 1e-6)
            bins[DAY, position[slot]] += weight * day[epoch]
            bins[MAGNITUDE, position[slot]] += weight * value[epoch]
            bins[VARIANCE, position[slot]] += weight
            bins[BAND, position[slot]] = slot
    for k in range(count):
        weight = bins[VARIANCE, k]
        bins[DAY, k] /= weight
        bins[MAGNITUDE, k] /= weight
        bins[VARIANCE, k] = 1 / weight + _ERROR_FLOOR**2
        bins[CLOCK, k] = _stretch(bins[DAY, k])
    return bins[:, :count].copy()


@kernel
def fit_process(bins: Floats) -> tuple[float, float, float]:
    """Fill in the bins' weights. Returns the mean level and two measures of misfit per bin.

    The first is the squared residual in errors; the second includes how fast the curve must bend.
    """
    count = bins.shape[1]
    level = bins[MAGNITUDE].sum() / count
    noise = bins[VARIANCE].copy()
    covariance = np.empty((count, count))
    for i in range(count):
        for j in range(i + 1):
            shared = _correlation(bins[CLOCK, i] - bins[CLOCK, j])
            covariance[i, j] = _SHARED_VARIANCE * shared
            if bins[BAND, i] == bins[BAND, j]:
                covariance[i, j] += _BAND_VARIANCE * shared + _OFFSET_VARIANCE

    scatter = surprise = 0.0
    for attempt in range(3):  # each discounts the points that the last one missed by far
        for i in range(count):
            bins[WEIGHT, i] = bins[MAGNITUDE, i] - level
        _solve(covariance, noise, bins[WEIGHT])
        is_settled = True
        for i in range(count):
            squared_sigmas = (bins[WEIGHT, i] * noise[i]) ** 2 / bins[VARIANCE, i]
            if attempt == 0:
                scatter += squared_sigmas / count
                surprise += bins[WEIGHT, i] * (bins[MAGNITUDE, i] - level) / count
            if squared_sigmas > _OUTLIER_SIGMAS**2:
                noise[i] = bins[VARIANCE, i] * squared_sigmas / _OUTLIER_SIGMAS**2
                is_settled = False
        if is_settled:
            break
    return level, scatter, surprise


@kernel
def smooth_at(bins: Floats, level: float, day: float, magnitudes: Floats) -> None:
    """Write each band's smooth magnitude on this day."""
    clock, shared = _stretch(day), level
    magnitudes[:] = 0.0
    for i in range(bins.shape[1]):
        correlation = _correlation(clock - bins[CLOCK, i])
        shared += bins[WEIGHT, i] * _SHARED_VARIANCE * correlation
        own = _BAND_VARIANCE * correlation + _OFFSET_VARIANCE
        magnitudes[int(bins[BAND, i])] += bins[WEIGHT, i] * own
    for slot in range(len(magnitudes)):
        magnitudes[slot] += shared


@kernel
def _stretch(day: float) -> float:
    """A clock that runs fast just after the first detection, when outbursts change fastest."""
    return 2 * math.sqrt(day + 3)


@kernel
def _correlation(lag: float) -> float:
    """Matérn's, of order 3/2."""
    scaled = math.sqrt(3) * abs(lag) / _SHARED_LENGTH
    return (1 + scaled) * math.exp(-scaled)


@vector_kernel
def _solve(covariance: Floats, noise: Floats, values: Floats) -> None:
    """Divide ``values`` by the covariance (its lower triangle) plus the noise, after Cholesky."""
    count = len(values)
    factor = np.empty((count, count))
    for i in range(count):
        for j in range(i + 1):
            rest = covariance[i, j]
            for k in range(j):
                rest -= factor[i, k] * factor[j, k]
            factor[i, j] = rest / factor[j, j] if j < i else math.sqrt(rest + noise[i])
        for k in range(i):
            values[i] -= factor[i, k] * values[k]
        values[i] /= factor[i, i]
    for i in range(count - 1, -1, -1):
        values[i] /= factor[i, i]
        for k in range(i):
            values[k] -= factor[i, k] * values[i]
