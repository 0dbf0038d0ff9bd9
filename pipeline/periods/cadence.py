"""Which frequencies a curve's times can speak about."""

from typing import NamedTuple

import numpy as np

from lightsift.curves import Curves, Floats, Mask, offsets_of
from lightsift.periods.runs import Runs
from lightsift.periods.settings import PeriodSettings

# Uneven sampling has no Nyquist limit. It is searched to 25 cycles a day, and further for as long
# as that costs no more than eight years of data would.
_LOWEST_LIMIT = 25.0
_USUAL_LIMIT = 50.0
_CHEAP_CYCLES = 75_000
MAX_FREQUENCIES = 2**24
_WILD_DISTANCE = 3.0


class Grid(NamedTuple):
    """Each object's trial frequencies, in cycles per day."""

    lowest: Floats
    highest: Floats
    step: Floats
    baseline: Floats
    tick: Floats  # the usual days between exposures
    is_even: Mask  # on a regular clock, as from a spacecraft
    is_cut_short: Mask


def wild_times(curves: Curves) -> Mask:
    """The few epochs that lie further from the rest than several times the span of the rest."""
    runs = Runs(offsets_of(curves.lengths[curves.lengths > 0]))
    ranked = curves.time[runs.order(curves.time)]
    spared = np.where(runs.lengths >= 8, 1 + runs.lengths // 50, 0)
    first, last = ranked[runs.firsts + spared], ranked[runs.lasts - spared]
    # A short campaign and a few real epochs from other years is common, and cheap to search.
    reach = np.maximum(_WILD_DISTANCE * (last - first), _CHEAP_CYCLES / _LOWEST_LIMIT)
    return (curves.time < runs.spread(first - reach)) | (curves.time > runs.spread(last + reach))


def make_grid(runs: Runs, time: Floats, settings: PeriodSettings) -> Grid:
    baseline = time[runs.lasts] - time[runs.firsts]
    tick, is_even = _clock(runs, time, baseline)
    mean_nyquist = runs.lengths / (2 * baseline)
    affordable = np.minimum(_CHEAP_CYCLES / baseline, np.maximum(mean_nyquist, _USUAL_LIMIT))
    highest = np.where(is_even, 0.5 / tick, np.maximum(affordable, _LOWEST_LIMIT))
    if settings.min_period_days:
        highest[:] = 1 / settings.min_period_days
    lowest = 1 / np.minimum(baseline, settings.max_period_days or np.inf)
    step = 1 / (settings.oversampling * baseline)
    limit = lowest + step * MAX_FREQUENCIES
    return Grid(lowest, np.minimum(highest, limit), step, baseline, tick, is_even, highest > limit)


def _clock(runs: Runs, time: Floats, baseline: Floats) -> tuple[Floats, Mask]:
    """The usual time between exposures, and whether they keep to it round the clock."""
    gap = runs.steps(time, 0.0)
    moves = gap > 0
    gaps, gap = Runs(offsets_of(runs.sum(moves).astype(np.int64))), gap[moves]
    (tick,) = gaps.quantiles(gap, 0.25)
    ticks = gap / gaps.spread(tick)
    is_punctual = gaps.mean(np.abs(ticks - np.maximum(np.rint(ticks), 1)) < 0.01) > 0.8
    is_short = ticks < 5.5
    watched = gaps.sum(gap * is_short)
    stretch_days = watched / (1 + gaps.sum(~is_short))
    return tick, is_punctual & ((stretch_days > 0.7) | (watched > 0.8 * baseline))
