"""Which period a curve has, if any: smooth, hidden under a trend, or made of narrow eclipses."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lightsift.curves import Floats, Mask
from lightsift.periods.candidates import Choice, are_related, choose_frequency
from lightsift.periods.eclipses import (
    NARROW,
    eclipse_significance,
    find_eclipses,
    may_hide_eclipses,
)
from lightsift.periods.fits import explained, fit
from lightsift.periods.noise import Noise, fit_noise
from lightsift.periods.scan import find_peaks
from lightsift.periods.series import Change, Series, oppose_bands
from lightsift.periods.settings import PeriodSettings
from lightsift.periods.shape import harmonic_powers
from lightsift.periods.significance import judge
from lightsift.periods.templates import fit_template
from lightsift.periods.trends import flatten, level, straight_line

_CONVINCING, _BEYOND_DOUBT = np.log(1e-3), np.log(1e-10)
_SPOT_FREQUENCY = 0.4  # slower waves are taken out by flattening
_POORLY_EXPLAINED, _WELL_EXPLAINED = 0.4, 0.7


class Detection(NamedTuple):
    """`candidates.Choice`, and how far to believe it."""

    frequency: Floats
    rival: Floats
    margin: Floats
    n_independent: Floats
    is_on_window: Mask
    aliases_per_peak: Floats
    log_fap: Floats
    explained: Floats
    box_width: Floats  # in cycles, if the eclipse search found the period; NaN otherwise

    def overwrite(self, tried: Mask, other: "Detection", is_better: Mask) -> None:
        """Take the better rows of ``other``, which has one for each object that was tried."""
        rows = np.flatnonzero(tried)[is_better]
        for column, replacement in zip(self, other, strict=True):
            column[rows] = replacement[is_better]


def detect(series: Series, noise: Noise, settings: PeriodSettings) -> tuple[Series, Detection]:
    """The series as searched (perhaps detrended, or with bands turned over) and their periods."""
    found = _judge_choice(choose_frequency(series), series, series, noise)

    series = _retry(series, found, _bands_are_opposed(series, found), oppose_bands)
    is_sloping = (found.log_fap > _CONVINCING) & (series.runs.lengths >= 40)
    is_sloping &= explained(series, straight_line(series)) > _WELL_EXPLAINED
    series = _retry(series, found, is_sloping, level)

    is_masked = (
        (found.log_fap > _CONVINCING) & (noise.red_share > 0.3) & (series.runs.lengths >= 72)
    )
    if is_masked.any():
        masked = series.select(is_masked)
        masked_noise = Noise(*(column[is_masked] for column in noise))
        flat = flatten(masked)
        faster = _judge_choice(choose_frequency(flat), flat, masked, masked_noise)
        found.overwrite(is_masked, faster, faster.log_fap < _CONVINCING)

    is_open = (found.explained < _WELL_EXPLAINED) | (found.log_fap > _CONVINCING)
    is_open = (is_open & may_hide_eclipses(series)) | series.grid.is_even
    if settings.eclipses and is_open.any():
        smooth = Detection(*(column[is_open] for column in found))
        found.overwrite(is_open, *_narrow_period(series.select(is_open), smooth))
    return series, found


def _retry(series: Series, found: Detection, wanted: Mask, change: Change) -> Series:
    """Search the wanted series again once changed, and keep each change that shows a period."""
    if not wanted.any():
        return series
    changed = change(series.select(wanted))
    noise = fit_noise(changed, changed.value)
    retried = _judge_choice(choose_frequency(changed), changed, changed, noise)
    is_kept = wanted.copy()
    is_kept[wanted] = retried.log_fap < np.minimum(found.log_fap[wanted], _CONVINCING)
    found.overwrite(wanted, retried, is_kept[wanted])
    return series.change_some(is_kept, change)


def _bands_are_opposed(series: Series, found: Detection) -> Mask:
    """Whether a scan with some bands turned over finds much more than the search did."""
    has_bands = series.runs.largest(series.band) > series.runs.smallest(series.band)
    is_tried = has_bands & (found.explained < _POORLY_EXPLAINED)
    if is_tried.any():
        opposed = oppose_bands(series.select(is_tried))
        is_tried[is_tried] = find_peaks(opposed, 1).power[:, 0] > 1.5 * found.explained[is_tried]
    return is_tried


def given(series: Series, noise: Noise, frequency: Floats) -> Detection:
    """Judge frequencies that are already known, as if the search had found them."""
    model = fit(series, frequency, 10, series.runs.lengths.astype(np.float64)).model
    n_independent = series.independent_points(series.value - model, frequency)
    no_rival = np.full(len(series), np.nan), np.full(len(series), np.inf)
    no_window = np.zeros(len(series), bool), np.ones(len(series))
    choice = Choice(frequency, *no_rival, n_independent, *no_window)
    return _judge_choice(choice, series, series, noise)


def _judge_choice(choice: Choice, searched: Series, judged: Series, noise: Noise) -> Detection:
    shape = fit(searched, choice.frequency, 10, choice.n_independent)
    strongest = choice.frequency * (harmonic_powers(shape).argmax(axis=1) + 1)
    template, log_tries = fit_template(searched, strongest, choice.n_independent)
    log_fap = judge(judged, noise, template, log_tries, shape) - np.log(choice.aliases_per_peak)
    # Seen once a night, any smooth change is fitted by a period near a day, as by a slow one.
    is_nightly = choice.is_on_window & (choice.frequency > 0.45) & (log_fap < 0)
    log_fap[is_nightly] /= 4
    return Detection(*choice, log_fap, explained(judged, shape.model), np.full(len(judged), np.nan))


def _narrow_period(series: Series, smooth: Detection) -> tuple[Detection, Mask]:
    is_spotted = series.grid.is_even & (smooth.frequency < _SPOT_FREQUENCY)
    wave = fit(series, smooth.frequency, 2, smooth.n_independent).model
    flat = flatten(replace(series, raw=series.raw - wave * series.runs.spread(is_spotted)))
    boxes = find_eclipses(flat)
    log_fap, gain = eclipse_significance(flat, boxes)
    is_same = are_related(series, boxes.frequency[:, None], smooth.frequency[:, None])[:, 0]
    unclipped = series.with_values(series.raw)
    smooth_model = fit(unclipped, smooth.frequency, 10, smooth.n_independent).model
    share = np.minimum(gain / unclipped.total, 1)
    explains_more = share > explained(unclipped, smooth_model)
    # A transit is also preferred to the larger, slower wave of a spotted star.
    explains_more |= is_spotted & ~is_same & (boxes.width <= NARROW) & (log_fap < _BEYOND_DOUBT)
    # Where neither is convincing, a classifier is still better served by the better fold.
    is_better = np.where(
        smooth.log_fap > _CONVINCING,
        log_fap < np.maximum(smooth.log_fap, _CONVINCING),
        (log_fap < _CONVINCING) & explains_more,
    )
    narrow = smooth._replace(
        frequency=boxes.frequency,
        rival=np.where(is_same, smooth.rival, smooth.frequency),
        margin=np.where(is_same, smooth.margin, np.maximum(2 * (smooth.log_fap - log_fap), 0)),
        n_independent=np.maximum(
            smooth.n_independent, flat.runs.lengths * (1 - flat.correlation(flat.value))
        ),
        is_on_window=smooth.is_on_window & is_same,
        log_fap=np.where(is_same, np.minimum(log_fap, smooth.log_fap), log_fap),
        explained=share,
        box_width=boxes.width,
    )
    return narrow, is_better & np.isfinite(boxes.frequency)
