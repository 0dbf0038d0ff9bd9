"""Forecasts for a transient: a power-law decline from its peak, and smooth departures from that.

In magnitudes, m(t) = level(t) + steepness * ln(1 + (days since the peak / turnover)^2) / 2, where
the level drifts with a slope that dies away. A Kalman filter tracks level, slope and steepness. The
priors, which carry a curve of a few points, were fitted to ZTF supernovae.
"""

import numpy as np

from lightsift.curves import Floats, Indices, Mask
from lightsift.kernels import kernel
from lightsift.preprocess.series import Series
from lightsift.processes.history import History, Targets

_MAGNITUDES_PER_LOG = 2.5 / np.log(10)
_LEAST_AMPLITUDE_MAG = 0.15
_LEAST_BRIGHT_SHARE = 0.6
_LONGEST_BRIGHT_DAYS = 200.0  # a quasar's slow swell is no outburst
_FEWEST_FLAT_POINTS = 3

_TURNOVER_DAYS = 16.0
_STEEPNESS, _STEEPNESS_SIGMA = 1.5, 0.55
_SLOPE_SIGMA = 0.08  # magnitudes a day, up to the peak
_SLOPE_MEMORY_DAYS = 6.0
_CALMING_DAYS = 2.5
_JITTER_MAG = 0.01


def is_outburst(series: Series) -> Mask:
    """Whether the series is smooth, bright for one short stretch, and varies by enough."""
    magnitude, error = _as_magnitudes(series)[:2]
    brightest, faintest = series.minimum(magnitude), series.maximum(magnitude)
    is_bright = magnitude <= series.per_point((brightest + faintest) / 2)
    bright = series.keep(is_bright)
    first, last = (series.per_point(end(bright.time)) for end in (bright.minimum, bright.maximum))
    during = series.keep((series.time >= first) & (series.time <= last))
    steps = np.diff(magnitude, prepend=0.0)
    steps[series.offsets[:-1]] = 0.0
    # Steps between independent points have twice the variance of the points.
    is_smooth = series.mean(steps**2) < series.variance(magnitude) * (1 + 5 / series.lengths)
    return (
        is_smooth
        & (bright.lengths >= _LEAST_BRIGHT_SHARE * during.lengths)
        & (bright.baseline_days < _LONGEST_BRIGHT_DAYS)
        & (faintest - brightest > np.maximum(_LEAST_AMPLITUDE_MAG, 2 * series.median(error)))
    )


def predict_outburst(history: History, targets: Targets) -> np.ndarray:
    """For times after a series' last epoch. One that never changes has no peak to fade from."""
    series, which = history.series, targets.which
    magnitude, error, softening = _as_magnitudes(series)
    value, deviation = _extrapolate(
        series.offsets, series.time, magnitude, error, targets.offsets(len(series)), targets.time
    )
    # A flux fades towards zero, not through it.
    ends = [np.maximum(-(value + sign * deviation), 0) for sign in (-1, 0, 1)]
    high, flux, low = softening[which] * np.sinh(
        np.minimum(np.array(ends) / _MAGNITUDES_PER_LOG, 50)
    )
    flux_deviation = np.maximum((high - low) / 2, softening[which] / 2)
    result = np.where(series.is_magnitude[which], [value, deviation], [flux, flux_deviation])
    is_flat = series.minimum(series.value) == series.maximum(series.value)
    return np.where((is_flat & (series.lengths >= _FEWEST_FLAT_POINTS))[which], np.nan, result)


def _as_magnitudes(series: Series) -> tuple[Floats, Floats, Floats]:
    """Values, errors and each series' softening. Fluxes become asinh magnitudes, which keep those
    that are negative."""
    softening = 2 * series.median(series.error)
    soft, is_magnitude = series.per_point(softening), series.per_point(series.is_magnitude)
    magnitude = -_MAGNITUDES_PER_LOG * np.arcsinh(series.value / soft)
    error = _MAGNITUDES_PER_LOG * series.error / np.hypot(series.value, soft)
    return (
        np.where(is_magnitude, series.value, magnitude),
        np.where(is_magnitude, series.error, error),
        softening,
    )


@kernel
def _extrapolate(
    offsets: Indices,
    time: Floats,
    magnitude: Floats,
    error: Floats,
    target_offsets: Indices,
    when: Floats,
) -> np.ndarray:
    result = np.full((2, len(when)), np.nan)
    for s in range(len(offsets) - 1):
        first, last = offsets[s], offsets[s + 1] - 1
        peak = first
        for i in range(first, last + 1):
            if magnitude[i] + 2 * error[i] < magnitude[peak] + 2 * error[peak]:
                peak = i
        state, covariance = np.zeros(3), np.zeros((3, 3))
        state[0], state[2] = magnitude[first], _STEEPNESS
        for k, sigma in enumerate((10.0, _SLOPE_SIGMA, _STEEPNESS_SIGMA)):
            covariance[k, k] = sigma**2
        for i in range(first, last + 1):
            since = time[max(i - 1, first)] - time[peak]
            _advance(state, covariance, since, time[i] - time[peak])
            _observe(state, covariance, magnitude[i], error[i] ** 2 + _JITTER_MAG**2)
        for k in range(target_offsets[s], target_offsets[s + 1]):
            if when[k] > time[last]:
                later, spread = state.copy(), covariance.copy()
                _advance(later, spread, time[last] - time[peak], when[k] - time[peak])
                noise = _JITTER_MAG**2 + error[last] ** 2
                result[0, k], result[1, k] = later[0], np.sqrt(spread[0, 0] + noise)
    return result


@kernel
def _advance(state: Floats, covariance: np.ndarray, start: float, stop: float) -> None:
    """Move magnitude, slope and steepness between two times, counted from the peak."""
    days, tau = stop - start, _SLOPE_MEMORY_DAYS
    decay = np.exp(-days / tau)
    reach = tau * (1 - decay)
    decline = 0.5 * np.log(
        (_TURNOVER_DAYS**2 + max(stop, 0.0) ** 2) / (_TURNOVER_DAYS**2 + max(start, 0.0) ** 2)
    )
    state[0] += reach * state[1] + decline * state[2]
    state[1] *= decay
    for k in range(3):
        covariance[0, k] += reach * covariance[1, k] + decline * covariance[2, k]
        covariance[1, k] *= decay
    for k in range(3):
        covariance[k, 0] += reach * covariance[k, 1] + decline * covariance[k, 2]
        covariance[k, 1] *= decay
    # The slope changes fast on the rise, and ever more slowly after the peak.
    power = _SLOPE_SIGMA**2 / (1 + max(start + stop, 0.0) / (2 * _CALMING_DAYS))
    covariance[0, 0] += power * tau * (2 * days - reach * (3 - decay))
    covariance[0, 1] += power * reach * (1 - decay)
    covariance[1, 0] = covariance[0, 1]
    covariance[1, 1] += power * (1 - decay**2)


@kernel
def _observe(state: Floats, covariance: np.ndarray, magnitude: float, noise: float) -> None:
    link, total, surprise = covariance[0].copy(), covariance[0, 0] + noise, magnitude - state[0]
    for j in range(3):
        state[j] += link[j] * surprise / total
        for k in range(3):
            covariance[j, k] -= link[j] * link[k] / total
