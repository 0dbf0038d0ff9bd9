"""The damped random walk on uneven times, by a Kalman filter: linear in the number of points.

Its covariance is sigma^2 exp(-|lag| / tau). White noise is the case sigma = 0, and the random walk
the case of a tau far beyond the baseline, so one filter serves all three.
"""

from dataclasses import dataclass

import numpy as np

from lightsift.curves import Floats, Indices
from lightsift.kernels import kernel
from lightsift.preprocess.series import Series

# The last is damped too, but fitted by restricted likelihood: the plain one makes a tau near the
# baseline too short, and so a forecast too sure of a return to the mean.
WHITE, WALK, DAMPED, RESTRICTED = range(4)

_WALK_BASELINES = 1e4
_LONGEST_BASELINES = 10.0
_SHORTEST_STEPS = 0.1
_MOST_TRIALS = 200
_SAME_STEP = 1e-4  # a spacecraft's steps are this alike, and can share one exponential
_TOLERANCE = 5e-3  # in -2 log likelihood


@dataclass(frozen=True)
class Walk:
    """One fit per series. ``jitter`` is white noise beyond the error bars."""

    mean: Floats
    sigma: Floats
    tau_days: Floats
    jitter: Floats


def fit_walk(series: Series, kind: int = DAMPED) -> Walk:
    """The likeliest process of this kind, for each series."""
    spread = np.sqrt(series.variance(series.value))
    spread = np.where(spread > 0, spread, series.mean(series.error))
    step_days = series.typical_span_days()
    step_days[step_days == 0] = 1.0
    points = (series.offsets, series.time, series.value, series.error)
    return Walk(*_fit(*points, spread, step_days, kind))


def filter_walk(series: Series, walk: Walk) -> np.ndarray:
    """Rows of one value per point: the process less its mean, and the variance of that, first as
    predicted from the points before and then as corrected by the point itself."""
    points = (series.offsets, series.time, series.value, series.error)
    return _filter(*points, walk.mean, walk.sigma, walk.tau_days, walk.jitter)


def smooth_damped_walk(series: Series, before: Indices, time: Floats) -> tuple[Floats, Floats]:
    """Fit, and give the posterior mean and deviation at times near the points ``before``."""
    walk = fit_walk(series)
    return predict_walk(series, walk, series.per_point(np.arange(len(series)))[before], time)


def predict_walk(series: Series, walk: Walk, which: Indices, time: Floats) -> tuple[Floats, Floats]:
    """The mean and deviation of the process, given all points, for series ``which`` at ``time``."""
    states = filter_walk(series, walk)
    level, variance = _predict(
        series.offsets, series.time, states, walk.sigma, walk.tau_days, which, time
    )
    return walk.mean[which] + level, np.sqrt(np.maximum(variance, 0))


@kernel
def _deviance(
    time: Floats, value: Floats, error: Floats, sigma: float, tau_days: float, jitter: float
) -> tuple[float, float, float]:
    """-2 log likelihood, less a constant, at the best mean; that mean; and its inverse variance.

    The filter is linear, so running it on a series of ones as well gives the mean in one pass.
    """
    level = unit_level = squares = cross = unit_squares = logarithm = 0.0
    variance, product, last_step, decay = sigma**2, 1.0, 0.0, 1.0
    for i in range(len(time)):
        step = time[i] - time[max(i - 1, 0)]
        if abs(step - last_step) > _SAME_STEP * last_step:
            last_step, decay = step, _decay(step / tau_days)
        variance = sigma**2 + decay**2 * (variance - sigma**2)
        noise = error[i] ** 2 + jitter**2
        weight = 1 / (variance + noise)
        surprise, unit_surprise = value[i] - decay * level, 1 - decay * unit_level
        squares += weight * surprise**2
        cross += weight * surprise * unit_surprise
        unit_squares += weight * unit_surprise**2
        level = value[i] - noise * weight * surprise
        unit_level = 1 - noise * weight * unit_surprise
        variance *= noise * weight
        product *= weight
        if not 1e-100 < product < 1e100:  # one logarithm serves many points
            logarithm, product = logarithm + np.log(product), 1.0
    mean = cross / unit_squares
    return squares - mean * cross - logarithm - np.log(product), mean, unit_squares


@kernel
def _decay(x: float) -> float:
    """exp(-x), by its series where that is exact to 1e-9 and much cheaper."""
    if x > 0.05:
        return np.exp(-x)
    return 1 - x * (1 - x * (1 / 2 - x * (1 / 6 - x * (1 / 24 - x * (1 / 120)))))


@kernel
def _parameters(
    point: Floats, kind: int, step_days: float, baseline_days: float
) -> tuple[float, float, float]:
    """Sigma, tau and jitter for a point of the search.

    The search moves the rate of diffusion, which the data fix well, rather than sigma, whose
    likelihood runs along a ridge with tau.
    """
    if kind == WHITE:
        return 0.0, step_days, abs(point[0])
    tau_days = _WALK_BASELINES * baseline_days
    if kind >= DAMPED:
        tau_days = max(_SHORTEST_STEPS * step_days, step_days * np.exp(point[2]))
        tau_days = min(tau_days, _LONGEST_BASELINES * baseline_days)
    return np.exp(point[1]) * np.sqrt(1 + tau_days / step_days), tau_days, abs(point[0])


@kernel
def _cost(
    point: Floats, kind: int, step_days: float, time: Floats, value: Floats, error: Floats
) -> float:
    sigma, tau_days, jitter = _parameters(point, kind, step_days, time[-1] - time[0] + step_days)
    cost, _, precision = _deviance(time, value, error, sigma, tau_days, jitter)
    if kind == RESTRICTED:
        cost += np.log(precision)
    return cost if np.isfinite(cost) else np.inf


@kernel
def _start(kind: int, step_days: float, time: Floats, value: Floats, error: Floats) -> Floats:
    """The best of a few timescales, each with a unit variance that is mostly or half signal."""
    best, point, least = np.zeros(3), np.zeros(3), np.inf
    longest = np.log(1 + (time[-1] - time[0]) / step_days)
    for rung in range(1 if kind == WHITE else 5):
        for signal in (0.98, 0.5):
            point[2] = longest * rung / 4
            point[1] = 0.5 * np.log(signal / (1 + np.exp(point[2])))
            point[0] = np.sqrt(1 - signal)
            cost = _cost(point, kind, step_days, time, value, error)
            if cost < least:
                best, least = point.copy(), cost
    return best


@kernel
def _search(kind: int, step_days: float, time: Floats, value: Floats, error: Floats) -> Floats:
    """Nelder and Mead's simplex, over as many of the three parameters as this kind has."""
    size = min(kind, DAMPED) + 1
    start = _start(kind, step_days, time, value, error)
    simplex, costs = np.empty((size + 1, 3)), np.empty(size + 1)
    for vertex in range(size + 1):
        for k in range(3):
            simplex[vertex, k] = start[k] + (k == vertex - 1) * (0.6 if k else 0.6 * start[0])
        costs[vertex] = _cost(simplex[vertex], kind, step_days, time, value, error)
    trial = np.empty(3)
    for _ in range(_MOST_TRIALS):
        best, worst = np.argmin(costs), np.argmax(costs)
        if not costs[worst] - costs[best] > _TOLERANCE:
            break
        runner_up, stretch = costs[best], -1.0
        for vertex in range(size + 1):
            if vertex != worst:
                runner_up = max(runner_up, costs[vertex])
        for attempt in range(2):
            for k in range(3):
                centre = -simplex[worst, k] / size
                for vertex in range(size + 1):
                    centre += simplex[vertex, k] / size
                trial[k] = centre + stretch * (simplex[worst, k] - centre)
            cost = _cost(trial, kind, step_days, time, value, error)
            improved = cost < costs[worst]
            if improved:
                costs[worst] = cost
                for k in range(3):
                    simplex[worst, k] = trial[k]
            if attempt == 0 and costs[best] < cost < runner_up:
                break
            if attempt == 0:
                stretch = 2.0 if cost <= costs[best] else 0.5
        if stretch == 0.5 and not improved:
            for vertex in range(size + 1):
                for k in range(3):
                    simplex[vertex, k] = 0.5 * (simplex[vertex, k] + simplex[best, k])
                costs[vertex] = _cost(simplex[vertex], kind, step_days, time, value, error)
    return simplex[np.argmin(costs)]


@kernel
def _fit(
    offsets: Indices,
    time: Floats,
    value: Floats,
    error: Floats,
    spread: Floats,
    step_days: Floats,
    kind: int,
) -> np.ndarray:
    fits = np.full((4, len(spread)), np.nan)
    for s in range(len(spread)):
        first, times = offsets[s], time[offsets[s] : offsets[s + 1]]
        if len(times) == 0:
            continue
        values, errors = np.empty(len(times)), np.empty(len(times))
        for i in range(len(times)):
            values[i] = (value[first + i] - value[first]) / spread[s]
            errors[i] = error[first + i] / spread[s]
        point = _search(kind, step_days[s], times, values, errors)
        baseline_days = times[-1] - times[0] + step_days[s]
        sigma, tau_days, jitter = _parameters(point, kind, step_days[s], baseline_days)
        mean = _deviance(times, values, errors, sigma, tau_days, jitter)[1]
        fits[0, s], fits[1, s] = value[first] + mean * spread[s], sigma * spread[s]
        fits[2, s], fits[3, s] = tau_days, jitter * spread[s]
    return fits


@kernel
def _filter(
    offsets: Indices,
    time: Floats,
    value: Floats,
    error: Floats,
    mean: Floats,
    sigma: Floats,
    tau_days: Floats,
    jitter: Floats,
) -> np.ndarray:
    states = np.empty((4, len(time)))
    for s in range(len(mean)):
        level, variance = 0.0, sigma[s] ** 2
        for i in range(offsets[s], offsets[s + 1]):
            step = time[i] - time[max(i - 1, offsets[s])]
            level, variance = _advance(level, variance, step, sigma[s], tau_days[s])
            states[0, i], states[1, i] = level, variance
            noise = error[i] ** 2 + jitter[s] ** 2
            level += variance / (variance + noise) * (value[i] - mean[s] - level)
            variance *= noise / (variance + noise)
            states[2, i], states[3, i] = level, variance
    return states


@kernel
def _advance(
    level: float, variance: float, days: float, sigma: float, tau_days: float
) -> tuple[float, float]:
    decay = np.exp(-days / tau_days)
    return decay * level, decay**2 * variance - sigma**2 * np.expm1(-2 * days / tau_days)


@kernel
def _predict(
    offsets: Indices,
    time: Floats,
    states: np.ndarray,
    sigma: Floats,
    tau_days: Floats,
    which: Indices,
    when: Floats,
) -> np.ndarray:
    """The Rauch-Tung-Striebel smoother, taken one step further back to each requested time."""
    smoothed = states[2:].copy()
    for s in range(len(sigma)):
        for i in range(offsets[s + 1] - 2, offsets[s] - 1, -1):
            decay = np.exp((time[i] - time[i + 1]) / tau_days[s])
            smoothed[0, i], smoothed[1, i] = _look_back(
                states[2, i], states[3, i], decay, states, smoothed, i + 1
            )
    result = np.empty((2, len(when)))
    for k in range(len(when)):
        s = which[k]
        after = offsets[s] + np.searchsorted(time[offsets[s] : offsets[s + 1]], when[k])
        level, variance = 0.0, sigma[s] ** 2
        if after > offsets[s]:
            days = when[k] - time[after - 1]
            level, variance = states[2, after - 1], states[3, after - 1]
            level, variance = _advance(level, variance, days, sigma[s], tau_days[s])
        if after < offsets[s + 1]:
            decay = np.exp((when[k] - time[after]) / tau_days[s])
            level, variance = _look_back(level, variance, decay, states, smoothed, after)
        result[0, k], result[1, k] = level, variance
    return result


@kernel
def _look_back(
    level: float,
    variance: float,
    decay: float,
    states: np.ndarray,
    smoothed: np.ndarray,
    after: int,
) -> tuple[float, float]:
    gain = variance * decay / states[1, after] if states[1, after] > 0 else 0.0
    level += gain * (smoothed[0, after] - states[0, after])
    return level, variance + gain**2 * (smoothed[1, after] - states[1, after])
