"""Signs that a curve is strange because of the instrument rather than the sky."""

import numpy as np
import pyarrow as pa

from lightsift.curves import Curves, Floats, Indices, Mask
from lightsift.screening.departures import Departures, in_passes
from lightsift.screening.jumps import list_jumps, shared_variance
from lightsift.screening.runs import Runs

# Each measure, with the value at which it scores 0.5 and what it says.
_SIGNS = {
    "spike": (0.6, "a spike that no neighbouring epoch confirms"),
    "one_band": (3.0, "changes in one band only"),
    "step": (0.5, "a step between member ids"),
    "shared": (0.3, "jumps when many other objects do"),
}
_LIKELY = 0.5

_MIN_EPOCHS = 8
_RECURRING_SHARE = 0.04
_UNDILUTED_EPOCHS, _MOST_DILUTION = 60, 2.5
_SIMULTANEOUS_DAYS = 3.0
_STRONGEST_SHARE = 0.05
_SIGNIFICANT_SIGMAS = 4.0
_MIN_MEMBER_EPOCHS = 3
_SEPARATE_SEASONS_PENALTY = 2.5


def measure_artefacts(curves: Curves, periods: pa.Table) -> pa.Table:
    """What each object's own curve says about artefacts, for `score_artefacts`."""
    return pa.concat_tables(_measure(part) for _, part in in_passes(curves, periods))


def _measure(departures: Departures) -> pa.Table:
    is_long = departures.objects.lengths >= _MIN_EPOCHS
    measures = {"spike": _spike, "one_band": _one_band, "step": _step}
    columns = {
        name: departures.aligned(is_long * measure(departures))
        for name, measure in measures.items()
    }
    return pa.table(columns | list_jumps(departures))


def score_artefacts(measures: pa.Table, tally: pa.Table) -> pa.Table:
    """``artefact_score`` from 0 to 1, and ``artefact_reason`` where it reaches 0.5.

    ``tally`` is that of the whole run, from `lightsift.screening.jumps.merge_tallies`.
    """
    measures = measures.append_column("shared", pa.array(shared_variance(measures, tally)))
    ratios = np.column_stack(
        [measures[name].to_numpy() / halfway for name, (halfway, _) in _SIGNS.items()]
    )
    strongest = np.square(ratios.max(axis=1))
    score = strongest / (1 + strongest)
    reasons = np.array([reason for _, reason in _SIGNS.values()])[ratios.argmax(axis=1)]
    return pa.table(
        {
            "artefact_score": pa.array(score, from_pandas=True),
            "artefact_reason": pa.array(np.where(score >= _LIKELY, reasons, ""), pa.string()),
        }
    )


def _spike(departures: Departures) -> Floats:
    """How far the wildest epoch lies outside the confirmed range, as a fraction of that range.

    A level is confirmed when two epochs that are neighbours in time or in phase both reach it, or
    when the curve returns to it often. So eclipses and resolved flares are no spikes. A small
    spike in a long curve changes little, and must not keep a true outlier off the list.
    """
    objects, series, sigmas = departures.objects, departures.series, departures.sigmas
    by_time, by_phase = departures.time_order, departures.phase_order
    pairs = [
        (sigmas, sigmas[series.shifted(1)]),
        (sigmas[by_time], sigmas[by_time][objects.shifted(1)]),
        (sigmas[by_phase], sigmas[by_phase][series.shifted(1)]),
    ]
    ordered = sigmas[objects.order(sigmas)]
    n_recurring = np.maximum((_RECURRING_SHARE * objects.lengths).astype(np.int64), 3)
    n_recurring = np.minimum(n_recurring, objects.lengths // 2)
    low, high = ordered[objects.firsts + n_recurring], ordered[objects.lasts - n_recurring]
    for first, second in pairs:
        high = np.maximum(high, objects.largest(np.minimum(first, second)))
        low = np.minimum(low, -objects.largest(-np.maximum(first, second)))

    error = departures.curves.error / departures.scale[series.owner]
    outside = np.maximum(sigmas - high[objects.owner], low[objects.owner] - sigmas) - 2 * error
    dilution = np.sqrt(objects.lengths / _UNDILUTED_EPOCHS).clip(1, _MOST_DILUTION)
    return objects.largest(outside).clip(0) / np.maximum(high - low, 2.0) / dilution


def _one_band(departures: Departures) -> Floats:
    """How many times more one band strays than any other that was watching at the time."""
    measure = np.zeros(len(departures.objects))
    watched = np.flatnonzero(_has_other_band_nearby(departures))
    runs = Runs.of_equal(departures.series.owner[watched])
    series = departures.series.owner[watched[runs.firsts]]
    size = np.abs(departures.residual[watched])
    largest_first = watched[runs.order(-size)]
    # The very largest is left to the test for spikes.
    rank = np.minimum(np.ceil(_STRONGEST_SHARE * runs.lengths / 2), runs.lengths - 1)
    typical = largest_first[runs.firsts + rank.astype(np.int64)]
    strayed = np.abs(departures.residual[typical])
    is_real = strayed > _SIGNIFICANT_SIGMAS * departures.curves.error[typical]
    strayed = np.maximum(strayed, 2 * departures.noise[series])

    is_usable = runs.lengths >= _MIN_EPOCHS
    series, strayed, is_real = series[is_usable], strayed[is_usable], is_real[is_usable]
    owner = departures.series_object[series]
    bands = Runs.of_equal(owner)
    contrast = _over_runner_up(bands, strayed)
    # A red star has more flux to vary in a red band, so fluxes must differ in proportion too.
    level = departures.level[series]
    has_level = ~departures.curves.is_magnitude[owner] & (level > departures.scale[series])
    in_proportion = _over_runner_up(bands, strayed / np.where(has_level, level, 1.0))
    contrast = np.where(has_level, np.minimum(contrast, in_proportion), contrast)
    measure[owner[bands.firsts]] = bands.largest(is_real * (contrast - 1).clip(0))
    return measure


def _has_other_band_nearby(departures: Departures) -> Mask:
    order = departures.time_order
    time = departures.curves.time[order]
    owner = departures.objects.owner
    stretches = Runs.of_equal(departures.series.owner[order])
    is_nearby = np.zeros(len(order), bool)
    for edge in (stretches.firsts - 1, stretches.offsets[1:]):
        other = edge[stretches.owner]
        exists = (other >= 0) & (other < len(order))
        other = np.where(exists, other, 0)
        is_close = np.abs(time[other] - time) <= _SIMULTANEOUS_DAYS
        is_nearby[order] |= exists & (owner[other] == owner) & is_close
    return is_nearby


def _over_runner_up(runs: Runs, values: Floats) -> Floats:
    """Each value over the second largest of its run, or 1 in a run of one."""
    ordered = values[runs.order(-values)]
    return values / ordered[runs.firsts + (runs.lengths > 1)][runs.owner]


def _step(departures: Departures) -> Floats:
    """The largest step between one band's member ids, over twice the scatter within them."""
    curves = departures.curves
    measure = np.zeros(len(departures.objects))
    is_merged = departures.series.sum(curves.member.astype(float)) > 0
    epochs: Indices = np.flatnonzero(is_merged[departures.series.owner])
    keys = departures.series.owner[epochs] << 16 | curves.member[epochs]
    order = np.argsort(keys, kind="stable")
    epochs, members = epochs[order], Runs.of_equal(keys[order])

    low, level, high = members.quantiles(departures.offset[epochs], 0.16, 0.5, 0.84)
    scatter = np.maximum((high - low) / 2, members.mean(curves.error[epochs]))
    first, last = curves.time[epochs[members.firsts]], curves.time[epochs[members.lasts]]
    series = departures.series.owner[epochs[members.firsts]]
    siblings = Runs.of_equal(series)
    main = siblings.order(-members.lengths.astype(float))[siblings.firsts][siblings.owner]

    scatter = np.maximum(scatter, scatter[main])
    uncertainty = scatter * np.sqrt(1 / members.lengths + 1 / members.lengths[main])
    step = (np.abs(level - level[main]) - 2 * uncertainty).clip(0) / (2 * scatter)
    # Members that never overlap in time may differ because the source itself has changed.
    overlaps = (first < last[main]) & (last > first[main])
    step /= np.where(overlaps, 1.0, _SEPARATE_SEASONS_PENALTY)
    step[members.lengths < _MIN_MEMBER_EPOCHS] = 0
    np.maximum.at(measure, departures.series_object[series], step)
    return measure
