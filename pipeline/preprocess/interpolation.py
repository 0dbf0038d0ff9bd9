"""Values and errors between epochs: straight lines, cubics and a Gaussian process."""

from dataclasses import replace

import numpy as np

from lightsift.curves import Floats, Indices, offsets_of
from lightsift.preprocess.series import Series
from lightsift.processes.damped_walk import smooth_damped_walk


def merge_repeats(series: Series) -> Series:
    """Replace epochs that share a time by their weighted mean."""
    is_new = np.diff(series.time, prepend=np.nan) != 0
    is_new[series.offsets[:-1][series.lengths > 0]] = True
    if is_new.all():
        return series
    starts = np.flatnonzero(is_new)
    repeated = np.diff(starts, append=len(is_new)) > 1
    weight = np.add.reduceat(series.error**-2, starts)
    mean = np.add.reduceat(series.value * series.error**-2, starts) / weight
    return replace(
        series,
        offsets=offsets_of(is_new)[series.offsets],
        time=series.time[starts],
        value=np.where(repeated, mean, series.value[starts]),
        error=np.where(repeated, weight**-0.5, series.error[starts]),
    )


def interpolate(
    nodes: Series, method: str, before: Indices, time: Floats, gap_days: Floats
) -> tuple[Floats, Floats]:
    """Values and errors at ``time``, each of which follows the node that ``before`` names.

    Lines and cubics hold the value of a segment's last node beyond it, and of its first before it.
    """
    if method == "gp":
        return smooth_damped_walk(nodes, before, time)
    width = np.diff(nodes.time, append=np.inf)
    width[nodes.offsets[1:][nodes.lengths > 0] - 1] = np.inf
    width[width > nodes.per_point(gap_days)] = np.inf
    after = before + np.isfinite(width[before])
    share = np.clip((time - nodes.time[before]) / width[before], 0, 1)
    bend = np.zeros(len(time))
    if method == "spline":
        slope = _monotone_slopes(width, np.diff(nodes.value, append=0.0) / width)
        turn = (1 - share) * slope[before] - share * slope[after]
        bend = (nodes.time[after] - nodes.time[before]) * share * (1 - share) * turn
        share = share**2 * (3 - 2 * share)
    value = nodes.value[before] + share * (nodes.value[after] - nodes.value[before]) + bend
    return value, np.hypot((1 - share) * nodes.error[before], share * nodes.error[after])


def _monotone_slopes(width: Floats, secant: Floats) -> Floats:
    """Fritsch and Butland's slopes, with which a cubic never overshoots two close, noisy epochs.

    ``width`` and ``secant`` lead from each node to the next; the width is infinite at a gap.
    """
    last_width, last_secant = np.roll(width, 1), np.roll(secant, 1)
    slope = np.where(np.isinf(width) | np.isinf(last_width), secant + last_secant, 0.0)
    steady = secant * last_secant > 0
    left, right = (2 * width + last_width)[steady], (width + 2 * last_width)[steady]
    slope[steady] = (left + right) / (left / last_secant[steady] + right / secant[steady])
    return slope
