"""The search for narrow eclipses and transits, whose power is spread over many harmonics.

Summing the periodogram's harmonics proposes periods at a small share of the cost of trying boxes
at every one; boxes are then fitted to those proposals alone.
"""

import math
from typing import NamedTuple

import numpy as np

from lightsift.curves import Floats, Indices, Mask
from lightsift.kernels import kernel, vector_kernel
from lightsift.periods.runs import Runs
from lightsift.periods.scan import pick_peaks, spectrum
from lightsift.periods.series import IQR_PER_SIGMA, Series
from lightsift.periods.significance import ECLIPSE_SHARE, HOPELESS, is_credible
from lightsift.periods.transform import Singles

_HIGHEST_ORBIT = 4.0  # cycles a day; faster eclipses are wide enough for the main search
_N_OCTAVES = 14
_PER_OCTAVE = 2
_MULTIPLES = np.array([1, 2, 3, 1 / 2, 1 / 3, 2 / 3, 3 / 2])
_WIDTHS_IN_BINS = np.array([1, 2, 3, 4, 6, 8, 11, 15, 20])
NARROW, _MAX_WIDTH = 0.08, 0.16
_MIN_EVENTS = 3


class Boxes(NamedTuple):
    """The best box of each series. Its centre and width are in cycles."""

    frequency: Floats
    gain: Floats  # what it takes off chi-squared
    centre: Floats
    width: Floats


def may_hide_eclipses(series: Series) -> Mask:
    """Sparse data can only reveal eclipses that are deep enough to skew them."""
    runs = series.runs
    centred = runs.centred(series.value, series.weight) * np.sqrt(series.weight)
    squared = centred * centred
    skew = runs.mean(squared * centred) / (runs.mean(squared) ** 1.5 + 1e-30)
    return (runs.lengths >= 40) & ((skew > 3 * np.sqrt(6 / runs.lengths)) | (runs.lengths > 1000))


def find_eclipses(flat: Series) -> Boxes:
    """The best periodic dip in each flattened series."""
    runs, grid = flat.runs, flat.grid
    proposals = np.full((len(flat), _N_OCTAVES * _PER_OCTAVE), np.nan)
    amplitude = flat.weight * runs.centred(flat.value, flat.weight)
    for index, n_points in enumerate(runs.lengths):
        power = spectrum(flat, amplitude, index)
        _sum_harmonics(power, grid.lowest[index], grid.step[index], n_points, proposals[index])
    best = _best_box(flat, proposals)
    best = _best_box(flat, best.frequency[:, None] * _MULTIPLES)
    for spacing in (0.2, 0.05):
        step = spacing * best.width / grid.baseline
        best = _best_box(flat, best.frequency[:, None] + step[:, None] * np.arange(-3, 4))
    return best


def eclipse_significance(flat: Series, boxes: Boxes) -> tuple[Floats, Floats]:
    """The log false-alarm probability of each box, and what it takes off the unclipped chi-squared.

    Time is cut into cells as wide as the box, and the cells in eclipse are compared with all the
    others, so that red noise and bad nights count as noise.
    """
    runs = flat.runs
    per_cycle = np.rint(1 / boxes.width)
    cycles = flat.time * runs.spread(np.nan_to_num(boxes.frequency)) - runs.spread(boxes.centre)
    cell = np.floor(cycles * runs.spread(per_cycle) + 0.5)
    cells, objects = runs.split(cell)
    is_event = cell[cells.firsts] % objects.spread(per_cycle) == 0
    weight, depth = cells.sum(flat.weight), cells.mean(flat.raw, flat.weight)

    n_events = objects.sum(is_event)
    event_weight = objects.sum(weight * is_event) + 1e-30
    mean_depth = objects.sum(weight * depth * is_event) / event_weight
    lower, upper = objects.quantiles(depth * np.sqrt(weight), 0.25, 0.75)
    disagreement = objects.sum(is_event * weight * (depth - objects.spread(mean_depth)) ** 2)
    variance = np.maximum(
        ((upper - lower) / IQR_PER_SIGMA) ** 2, disagreement / np.maximum(n_events - 1, 1)
    )
    gain = np.maximum(mean_depth, 0) ** 2 * event_weight
    # With gaps, a few bad nights can be folded together, and only their ranks can tell.
    by_depth = np.where(flat.grid.is_even, -gain / (2 * variance + 1e-30), 0)
    log_chance = np.minimum(by_depth, _log_rank_chance(objects, depth, is_event))
    trials = 10 * np.nan_to_num(boxes.frequency) * flat.grid.baseline * per_cycle**2
    log_fap = log_chance + np.log(1 + trials / ECLIPSE_SHARE)
    is_inside = cells.spread(is_event)
    box = is_inside * runs.spread(runs.sum(flat.weight * flat.value * is_inside) / event_weight)
    is_repeated = (n_events >= _MIN_EVENTS) & is_credible(flat, box)
    # From the ground, the events of a box near a whole fraction of a day are consecutive nights.
    # From space, flattening day by day leaves a ripple that a wide box can fit.
    from_daily = np.abs(boxes.frequency - np.rint(boxes.frequency).clip(1))
    is_repeated &= from_daily > np.where(flat.grid.is_even, 0.06 * (boxes.width > NARROW), 0.015)
    return np.where(is_repeated, log_fap, HOPELESS), gain


def _log_rank_chance(objects: Runs, depth: Floats, is_event: Mask) -> Floats:
    """A bound on the chance that cells drawn at random rank as deep as the events do."""
    log_factorial = np.append(0, np.cumsum(np.log(np.arange(1, objects.lengths.max() + 1))))

    def log_choose(total: Indices, chosen: Indices) -> Floats:
        return log_factorial[total] - log_factorial[chosen] - log_factorial[total - chosen]

    # Ties go against the events.
    ranked = is_event[np.lexsort((is_event, -depth, objects.spread(objects.firsts)))]
    rank = np.arange(1, len(depth) + 1) - objects.spread(objects.firsts)
    hits: Indices = np.cumsum(ranked.astype(np.int64))
    hits -= objects.spread(hits[objects.firsts] - ranked[objects.firsts])
    n_events = objects.spread(hits[objects.lasts])
    chance = log_choose(n_events, hits) + log_choose(rank, hits)
    chance -= log_choose(objects.spread(objects.lengths), hits)
    return objects.smallest(chance)


def _best_box(flat: Series, frequencies: Floats) -> Boxes:
    grid = flat.grid
    lowest = np.maximum(grid.lowest, 2 / grid.baseline)
    is_allowed = (frequencies >= lowest[:, None]) & (frequencies <= grid.highest[:, None])
    centred = flat.with_values(flat.runs.centred(flat.value, flat.weight))
    return Boxes(*_fit_boxes(*centred.arrays, np.where(is_allowed, frequencies, np.nan)))


@kernel
def _n_harmonics(frequency: float, n_points: int) -> int:
    """By Kepler's third law, an eclipse's share of the orbit falls as period ** (-2 / 3)."""
    return int(max(min(8 * frequency ** (-2 / 3), n_points / 16, 64.0), 3.0))


@vector_kernel
def _sum_harmonics(power: Singles, first: float, step: float, n_points: int, best: Floats) -> None:
    """Fill ``best`` with the fundamentals whose harmonics sum highest, a few from each octave."""
    last = first + step * (len(power) - 1)
    high = min(_HIGHEST_ORBIT, last / 4)
    for octave in range(_N_OCTAVES):
        low = max(high / 2, 2 * first)
        if low >= high:
            return
        n_harmonics = min(_n_harmonics(high, n_points), int(last / high))
        fine_step = 1.5 * step / n_harmonics
        total = np.zeros(int((high - low) / fine_step) + 1, np.float32)
        for h in range(1, n_harmonics + 1):
            # Positions are in fixed point, which saves a conversion for each term.
            position = np.uint64(((h * low - first) / step + 0.5) * 2**32)
            stride = np.uint64(h * fine_step / step * 2**32)
            for k in range(len(total)):
                total[k] += power[position >> np.uint64(32)]
                position += stride
        places = best[octave * _PER_OCTAVE : (octave + 1) * _PER_OCTAVE]
        pick_peaks(total, low, fine_step, places, np.zeros(_PER_OCTAVE))
        high = low


@kernel
def _fit_boxes(
    offsets: Indices, time: Floats, value: Floats, weight: Floats, frequencies: Floats
) -> Floats:
    best = np.zeros((4, len(frequencies)))
    for index in range(len(frequencies)):
        best[0, index], best[3, index] = math.nan, _MAX_WIDTH
        start, stop = offsets[index], offsets[index + 1]
        for frequency in frequencies[index]:
            if not frequency > 0:
                continue
            n_bins = max(8 * _n_harmonics(frequency, stop - start), 64)
            sums, weights = np.zeros(2 * n_bins + 1), np.zeros(2 * n_bins + 1)
            for i in range(start, stop):
                cycles = time[i] * frequency
                slot = 1 + min(int((cycles - math.floor(cycles)) * n_bins), n_bins - 1)
                sums[slot] += weight[i] * value[i]
                weights[slot] += weight[i]
            for slot in range(1, n_bins + 1):
                sums[slot + n_bins], weights[slot + n_bins] = sums[slot], weights[slot]
            for slot in range(2 * n_bins):
                sums[slot + 1] += sums[slot]
                weights[slot + 1] += weights[slot]
            for width in _WIDTHS_IN_BINS:
                for slot in range(n_bins if width <= _MAX_WIDTH * n_bins else 0):
                    dip = max(sums[slot + width] - sums[slot], 0.0)
                    inside = weights[slot + width] - weights[slot]
                    variance = inside * (1 - inside / weights[n_bins]) + 1e-6
                    if dip * dip > best[1, index] * variance:
                        best[0, index], best[1, index] = frequency, dip * dip / variance
                        best[2, index], best[3, index] = (slot + width / 2) / n_bins, width / n_bins
    return best
