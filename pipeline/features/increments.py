"""What an evenly sampled series shows in its increments: a view of them, and statistics.

Both describe an object's best-sampled band, and neither depends on its level or its units.
"""

from dataclasses import replace

import numpy as np

from lightsift.curves import Curves, Floats, Indices
from lightsift.features.walks import WALK_NAMES, compare_walks
from lightsift.kernels import kernel
from lightsift.preprocess.series import MAD_TO_SIGMA, Series, median_in_place

INCREMENT_CHANNELS = 4

_FEWEST_STEPS = 4
_SPANS = (1, 2, 4, 8, 16, 32, 64)
_SHAPES = ("power", "mean_size", "median_size", "kurtosis", "skew", "largest", "ageing")
_LAGS = (1, 2, 3, 4)
_MEMORY_SPANS = (1, 4, 16)
_MEMORY_LAGS = (1, 2, 4, 8)
_AGES = 9  # blocks of 4, 4, 8, 16, ... steps from the start
_PER_AGE = ("power", "drift")
_PIECES = ("count", "residual", "longest", "last", "residual_memory")

_MOMENT_NAMES = (
    *(f"step{span}_{name}" for span in _SPANS for name in _SHAPES),
    *(f"step{span}_acf{lag}" for span in _MEMORY_SPANS for lag in _LAGS),
    *(f"step{span}_size_acf{lag}" for span in _MEMORY_SPANS for lag in _MEMORY_LAGS),
    *(f"age{age}_{name}" for age in range(_AGES) for name in _PER_AGE),
    *(f"{kind}_pieces_{name}" for kind in ("level", "slope", "size") for name in _PIECES),
)
INCREMENT_NAMES = (*_MOMENT_NAMES, *WALK_NAMES)


def increment_view(curves: Curves, steps: int) -> np.ndarray:
    """Shaped (objects, steps, channels), from the first increment on, and zero after the last.

    The channels are the increment, the logarithm of its size, the departure from a running mean,
    and the logarithm of the age. A series longer than the view is pooled into equal blocks.
    """
    owner, offsets, increments = _increments(curves)
    view = np.zeros((len(curves), steps, INCREMENT_CHANNELS), np.float32)
    _fill_view(view, owner, offsets, increments)
    return view


def increment_statistics(curves: Curves) -> np.ndarray:
    """Shaped (objects, `INCREMENT_NAMES`), with NaN where a series is too short."""
    owner, offsets, increments = _increments(curves)
    statistics = np.full((len(curves), len(INCREMENT_NAMES)), np.nan, np.float32)
    moments = _statistics(offsets, increments, len(_MOMENT_NAMES))
    statistics[owner] = np.hstack([moments, compare_walks(offsets, increments)])
    statistics[~np.isfinite(statistics)] = np.nan
    return statistics


def _increments(curves: Curves) -> tuple[Indices, Indices, Floats]:
    """Brightenings over one step, with a mean square of one. Steps over gaps are left out."""
    series = Series.of(curves).best_sampled()
    series = series.select(curves.is_ok[series.owner])
    brightening = np.diff(series.value, prepend=0.0)
    brightening *= series.per_point(np.where(series.is_magnitude, -1.0, 1.0))
    follows = series.follows_evenly()
    series, brightening = series.keep(follows), brightening[follows]
    size = np.sqrt(series.mean(brightening**2))
    moves = (size > 0) & (series.lengths >= _FEWEST_STEPS)
    series = replace(series, value=brightening).select(moves)
    return series.owner, series.offsets, series.value / series.per_point(size[moves])


@kernel
def _fill_view(view: np.ndarray, owner: Indices, offsets: Indices, increments: Floats) -> None:
    for s in range(len(owner)):
        steps = increments[offsets[s] : offsets[s + 1]]
        cells, departure = min(len(steps), view.shape[1]), 0.0
        for cell in range(cells):
            first, stop = cell * len(steps) // cells, (cell + 1) * len(steps) // cells
            total = squares = 0.0
            for step in steps[first:stop]:
                total += step
                squares += step**2
                departure = 0.9 * (departure + step)
            channels = view[owner[s], cell]
            channels[0] = np.arcsinh(total / np.sqrt(stop - first))
            channels[1] = 0.5 * np.log(squares / (stop - first) + 0.003)
            channels[2] = np.arcsinh(departure / 2)
            channels[3] = np.log(2.0 + cell)


@kernel
def _statistics(offsets: Indices, increments: Floats, width: int) -> np.ndarray:
    result = np.full((len(offsets) - 1, width), np.nan)
    for s in range(len(result)):
        steps = increments[offsets[s] : offsets[s + 1]]
        path, row = np.zeros(len(steps) + 1), result[s]
        for i in range(len(steps)):
            path[i + 1] = path[i] + steps[i]
        for span in _SPANS:
            _shape(_over(path, span), row)
            row = row[len(_SHAPES) :]
        for span in _MEMORY_SPANS:
            moves = _over(path, span)
            for k in range(len(_LAGS)):
                row[k] = _correlation(moves, span * _LAGS[k])
            row = row[len(_LAGS) :]
        for span in _MEMORY_SPANS:
            sizes = _sizes(_over(path, span))
            for k in range(len(_MEMORY_LAGS)):
                row[k] = _correlation(sizes, span * _MEMORY_LAGS[k])
            row = row[len(_MEMORY_LAGS) :]
        _ages(steps, row)
        row = row[_AGES * len(_PER_AGE) :]
        for values in (path, steps.copy(), _sizes(steps)):
            _pieces(values, row)
            row = row[len(_PIECES) :]
    return result


@kernel
def _over(path: Floats, span: int) -> Floats:
    """The moves over ``span`` steps, from every start."""
    moves = np.empty(max(len(path) - span, 0))
    for i in range(len(moves)):
        moves[i] = path[i + span] - path[i]
    return moves


@kernel
def _sizes(moves: Floats) -> Floats:
    """How far each move's size is from the mean, on a scale that makes it nearly normal."""
    sizes, mean = np.empty(len(moves)), 0.0
    for i in range(len(moves)):
        sizes[i] = np.sqrt(abs(moves[i]))
        mean += sizes[i] / len(moves)
    for i in range(len(moves)):
        sizes[i] -= mean
    return sizes


@kernel
def _correlation(values: Floats, lag: int) -> float:
    products = squares = 0.0
    for i in range(lag, len(values)):
        products += values[i] * values[i - lag]
        squares += (values[i] ** 2 + values[i - lag] ** 2) / 2
    return products / squares


@kernel
def _shape(moves: Floats, row: Floats) -> None:
    if len(moves) < _FEWEST_STEPS:
        return
    sizes = np.empty(len(moves))
    total = squares = cubes = fourths = largest = moment = 0.0
    for i, move in enumerate(moves):
        sizes[i] = abs(move)
        total += sizes[i]
        squares += move**2
        cubes += move**3
        fourths += move**4
        largest = max(largest, sizes[i])
        moment += move**2 * (i + 0.5) / len(moves)
    size = np.sqrt(squares / len(moves))
    row[0], row[1] = np.log(size), total / len(moves) / size
    row[2], row[3] = median_in_place(sizes) / size, np.log(fourths / len(moves) / size**4)
    row[4], row[5], row[6] = cubes / len(moves) / size**3, largest / size, moment / squares


@kernel
def _ages(steps: Floats, row: Floats) -> None:
    """The power of the steps as the series ages, and the part of it that is not white noise."""
    first = 0
    for age in range(_AGES):
        stop = min(4 << age, len(steps)) if age < _AGES - 1 else len(steps)
        squares = products = 0.0
        for i in range(first, stop):
            squares += steps[i] ** 2
            products += steps[i] * steps[i - 1] if i else 0.0
        row[2 * age] = np.log(squares / (stop - first))
        row[2 * age + 1] = np.arcsinh(3 * (squares + 2 * products) / (stop - first))
        first = stop


@kernel
def _pieces(values: Floats, row: Floats) -> None:
    """Cut into constant pieces by binary segmentation, and describe them."""
    n, sums, jumps = len(values), np.zeros(len(values) + 1), _over(values, 1)
    for i in range(n):
        sums[i + 1] = sums[i] + values[i]
    for i in range(n - 1):
        jumps[i] = abs(jumps[i])
    noise = (MAD_TO_SIGMA * median_in_place(jumps)) ** 2 / 2
    threshold = max(2.5 * np.log(n) * noise, 1e-9)
    residual, stops = np.empty(n), np.full(n + 1, n)
    first = depth = count = longest = last = 0
    squares = 0.0
    while first < n:
        stop = stops[depth]
        mean, best, cut = (sums[stop] - sums[first]) / (stop - first), threshold, 0
        for k in range(first + 1, stop):
            excess = sums[k] - sums[first] - (k - first) * mean
            gain = excess**2 * (stop - first) / ((k - first) * (stop - k))
            if gain > best:
                best, cut = gain, k
        if cut:
            depth += 1
            stops[depth] = cut
            continue
        for i in range(first, stop):
            residual[i] = values[i] - mean
            squares += residual[i] ** 2
        count, longest, last = count + 1, max(longest, stop - first), stop - first
        first, depth = stop, depth - 1
    row[0], row[1], row[2], row[3] = np.log(count / n), squares / n / noise, longest / n, last / n
    row[4] = _correlation(residual, 1)
