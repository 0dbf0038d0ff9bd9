"""From the peaks of the scan to the one frequency at which a curve best repeats."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lightsift.curves import Floats, Mask
from lightsift.periods.fits import evidence, explained, fit, score
from lightsift.periods.scan import Peaks, find_peaks, window_peaks
from lightsift.periods.series import Series
from lightsift.periods.templates import IS_SAWTOOTH, match_templates

_N_PEAKS, _N_HALVED, _N_FINALISTS = 32, 12, 5
_N_WINDOW_PEAKS, _N_ALIAS_STEPS = 12, 6
_WINDOW_REACH = 3.2  # cycles a day: the year, the month and three harmonics of the day
_STRONG_WINDOW = 0.2
_TREND_FREQUENCY = 0.01
# In cycles a day: RR Lyrae stars of the two modes, and all of them with the contact binaries.
_FUNDAMENTALS, _OVERTONES, _COMMON_CYCLES = (1.25, 2.27), (2.6, 4.5), (1.25, 9.0)
_THRESHOLD_SIGMAS = 5.5
_MULTIPLES = np.array([1, 2, 3, 1 / 2, 1 / 3])
MAX_ORDER = 16


class Choice(NamedTuple):
    """The best frequency, the best unrelated one, and twice the log odds between them."""

    frequency: Floats
    rival: Floats
    margin: Floats
    n_independent: Floats
    is_on_window: Mask
    aliases_per_peak: Floats


def choose_frequency(series: Series) -> Choice:
    """Score the scan's peaks, their halves and their aliases exactly, and polish the best."""
    grid = series.grid
    peaks = find_peaks(series, _N_PEAKS).frequency
    top = peaks[:, 0] = np.where(np.isnan(peaks[:, 0]), grid.lowest, peaks[:, 0])
    first_fit = fit(series, top, 4, series.runs.lengths.astype(np.float64))
    n_independent = series.independent_points(series.value - first_fit.model, top)
    window = window_peaks(series, _N_WINDOW_PEAKS, np.minimum(grid.highest, _WINDOW_REACH))
    steps = window.frequency[:, :_N_ALIAS_STEPS]
    aliases = np.hstack([top[:, None] + steps, np.abs(top[:, None] - steps)])
    is_known = (np.abs(aliases[:, :, None] - peaks[:, None]) < grid.step[:, None, None]).any(axis=2)
    cycles = np.hstack([peaks, _within_grid(series, np.where(is_known, np.nan, aliases))])

    prior = _prior(series, cycles, window)
    whole = score(series, cycles, 5, n_independent)
    cycles, prior, whole = _shortlist(whole + prior, _N_HALVED, cycles, prior, whole)
    # An eclipsing binary peaks at twice its orbital frequency.
    halved = score(series, _repeating(series, cycles / 2), 8, n_independent)
    cycles, prior, is_halved = _shortlist(
        np.maximum(whole, halved) + prior, _N_FINALISTS, cycles, prior, halved > whole
    )
    frequency, merit = _polish(series, cycles / (1 + is_halved), n_independent)

    # Aliases fit almost equally well, so it counts which of them has a shape that stars have.
    rows = np.arange(len(series))
    leader = fit(series, frequency[rows, merit.argmax(axis=1)], 12, n_independent)
    signal_share = explained(series, leader.model)
    cycles = frequency * (1 + is_halved)
    plausibility = evidence(series, cycles, signal_share, n_independent)
    merit = (
        0.4 * merit + 0.6 * plausibility + prior + _population_prior(series, cycles, n_independent)
    )
    winner = merit.argmax(axis=1)
    best = frequency[rows, winner]
    rival_merit = np.where(are_related(series, frequency, best[:, None]), -np.inf, merit)
    rival = np.where(
        rival_merit.max(axis=1) > -np.inf, frequency[rows, rival_merit.argmax(1)], np.nan
    )

    multiples = best[:, None] * _MULTIPLES
    multiples = np.where(
        _MULTIPLES > 1, _within_grid(series, multiples), _repeating(series, multiples)
    )
    multiples[:, 0] = best
    best = multiples[rows, score(series, multiples, MAX_ORDER, n_independent).argmax(axis=1)]
    margin = merit[rows, winner] - rival_merit.max(axis=1)
    is_on_window = _on_window(series, best[:, None], window, 2)[:, 0]
    return Choice(best, rival, margin, n_independent, is_on_window, _aliases_per_peak(window))


def are_related(series: Series, frequencies: Floats, others: Floats) -> Mask:
    """Whether two (objects, candidates) frequencies are the same cycle, or one a harmonic."""
    low, high = np.minimum(frequencies, others), np.maximum(frequencies, others)
    multiple = np.minimum(np.rint(high / low), 4)
    return np.abs(high / multiple - low) * series.grid.baseline[:, None] < 0.5


def _shortlist(merit: Floats, count: int, *tables: NDArray[Any]) -> list[NDArray[Any]]:
    best = np.argsort(-merit, axis=1, kind="stable")[:, :count]
    return [np.take_along_axis(table, best, axis=1) for table in tables]


def _within_grid(series: Series, frequencies: Floats) -> Floats:
    grid = series.grid
    inside = (frequencies >= grid.lowest[:, None]) & (frequencies <= grid.highest[:, None])
    return np.where(inside, frequencies, np.nan)


def _repeating(series: Series, frequencies: Floats) -> Floats:
    """With under three cycles, a multiple of the period fits better by merely drawing the data."""
    return np.where(frequencies * series.grid.baseline[:, None] >= 3, frequencies, np.nan)


def _on_window(series: Series, frequencies: Floats, window: Peaks, peak_widths: float) -> Mask:
    distance = np.abs(frequencies[:, :, None] - window.frequency[:, None])
    is_strong = (window.power > _STRONG_WINDOW)[:, None]
    is_near = distance * series.grid.baseline[:, None, None] < peak_widths
    return np.count_nonzero(is_strong & is_near, axis=2) > 0


def _prior(series: Series, frequencies: Floats, window: Peaks) -> Floats:
    """Twice the log prior: against the sampling's own periods, and for a trend over its aliases."""
    slowness = -2 * np.log(np.minimum(frequencies, _TREND_FREQUENCY))
    prior = slowness - 6 * _on_window(series, frequencies, window, 1)
    return np.nan_to_num(prior)


def _population_prior(series: Series, cycles: Floats, n_independent: Floats) -> Floats:
    """Twice the log odds that stars of this shape are found at this frequency."""

    def within(lowest: float, highest: float) -> Mask:
        return (cycles > lowest) & (cycles < highest)

    merit = match_templates(series, cycles, n_independent).merit
    likelihood = np.exp((merit - merit.max(axis=2, keepdims=True)) / 2)
    sawtooth = likelihood[:, :, IS_SAWTOOTH].sum(axis=2) / likelihood.sum(axis=2)
    # The daily aliases of fundamental-mode RR Lyrae stars fall among the overtone ones.
    sawtooth_odds = np.select([within(*_FUNDAMENTALS), within(*_OVERTONES)], [10, 0.02], 1)
    return 2 * np.log(1 + sawtooth * (sawtooth_odds - 1)) + 2 * within(*_COMMON_CYCLES)


def _aliases_per_peak(window: Peaks) -> Floats:
    """How many peaks cross a detection threshold together when noise lifts one over it."""
    likeness = np.sqrt(np.minimum(window.power, 1))
    sigmas = _THRESHOLD_SIGMAS * np.sqrt((1 - likeness) / (1 + likeness))
    # Four for each of the window's highest peaks, and nearly half as many again for its others.
    return 1 + (5.8 / (1 + np.exp(1.7 * sigmas))).sum(axis=1)


def _polish(series: Series, frequencies: Floats, n_independent: Floats) -> tuple[Floats, Floats]:
    """Move each frequency to the top of the parabola through three scores."""
    step = 0.04 / series.grid.baseline[:, None]
    below, centre, above = (
        np.maximum(score(series, frequencies + side * step, 8, n_independent), -1e30)
        for side in (-1, 0, 1)
    )
    shift = np.clip((above - below) / np.maximum(2 * (2 * centre - below - above), 1e-9), -2, 2)
    frequencies = frequencies + shift * step
    return frequencies, score(series, frequencies, 12, n_independent)
