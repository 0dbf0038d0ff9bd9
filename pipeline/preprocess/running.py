"""The running median and the running biweight, over windows of time."""

import numpy as np

from lightsift.curves import Floats, Indices
from lightsift.kernels import kernel, vector_kernel

_CUTOFF_MADS = 5.0
_TOLERANCE_MADS = 1e-3  # on the last Newton step, which leaves an error of about its square
_MOST_STEPS = 50
# A window of n points is solved at every (n // this)th epoch, so that cost stays linear in n.
_SOLUTIONS_PER_WINDOW = 256


@kernel
def running_location(
    segments: Indices, time: Floats, value: Floats, window_days: Floats, biweight: bool
) -> Floats:
    """At each epoch, the median or biweight of its segment's values within half a window."""
    trend = np.empty(len(value))
    for s in range(len(segments) - 1):
        part = slice(segments[s], segments[s + 1])
        _slide(time[part], value[part], window_days[s] / 2, biweight, trend[part])
    return trend


@kernel
def _slide(time: Floats, value: Floats, reach: float, biweight: bool, trend: Floats) -> None:
    ordered = np.empty(len(value))
    first = stop = solved = bracket = int(np.int64(0))  # a literal would compile the helpers twice
    for i in range(len(value)):
        while stop < len(value) and (stop <= i or time[stop] < time[i] + reach):
            if time[first] < time[i] - reach and first < stop:
                _replace(
                    ordered, stop - first, _rank(ordered, stop - first, value[first]), value[stop]
                )
                first += 1
            else:
                _replace(ordered, stop - first + 1, stop - first, value[stop])
            stop += 1
        while time[first] < time[i] - reach:
            _replace(ordered, stop - first, _rank(ordered, stop - first, value[first]), np.inf)
            first += 1
        count = stop - first
        if 0 < i < len(value) - 1 and biweight and i - solved < count // _SOLUTIONS_PER_WINDOW:
            continue
        trend[i] = 0.5 * (ordered[(count - 1) // 2] + ordered[count // 2])
        if biweight:
            deviation, bracket = _median_deviation(ordered, count, trend[i], bracket)
            if deviation > 0:
                trend[i] = _biweight(value[first:stop], trend[i], deviation)
        for skipped in range(solved + 1, i):
            span = time[i] - time[solved]
            share = (time[skipped] - time[solved]) / span if span > 0 else 0.0
            trend[skipped] = trend[solved] + share * (trend[i] - trend[solved])
        solved = i


@vector_kernel
def _rank(ordered: Floats, count: int, value: float) -> int:
    # Counting vectorises, and beats a binary search's mispredicted branches.
    below = 0
    for k in range(count):
        below += ordered[k] < value
    return below


@kernel
def _replace(ordered: Floats, count: int, position: int, value: float) -> None:
    """Overwrite one of the first ``count`` values, keeping them sorted."""
    while position + 1 < count and ordered[position + 1] < value:
        ordered[position] = ordered[position + 1]
        position += 1
    while position > 0 and ordered[position - 1] > value:
        ordered[position] = ordered[position - 1]
        position -= 1
    ordered[position] = value


@kernel
def _median_deviation(ordered: Floats, count: int, median: float, low: int) -> tuple[float, int]:
    """The median absolute deviation, and where the half nearest to the median starts.

    That half is a run of the sorted values, and it hardly moves from one window to the next.
    """
    half = (count + 1) // 2
    low = min(low, count - half)
    while low > 0 and median - ordered[low - 1] <= ordered[low + half - 1] - median:
        low -= 1
    while low + half < count and ordered[low + half] - median < median - ordered[low]:
        low += 1
    inner = max(median - ordered[low], ordered[low + half - 1] - median)
    if count % 2:
        return inner, low
    left = median - ordered[low - 1] if low > 0 else np.inf
    right = ordered[low + half] - median if low + half < count else np.inf
    return 0.5 * (inner + min(left, right)), low


@vector_kernel
def _biweight(values: Floats, location: float, deviation: float) -> float:
    """Tukey's location, by Newton's method where that is safe and by reweighting elsewhere."""
    inverse_cutoff = 1 / (_CUTOFF_MADS * deviation)
    for _ in range(_MOST_STEPS):
        pull = weight = closeness = 0.0
        for k in range(len(values)):
            distance = values[k] - location
            near = 1 - (distance * inverse_cutoff) ** 2
            near = near if near > 0 else 0.0
            pull += distance * near * near
            weight += near * near
            closeness += near
        step = pull / max(5 * weight - 4 * closeness, 0.3 * weight)
        location += step
        if abs(step) < _TOLERANCE_MADS * deviation:
            break
    return location
