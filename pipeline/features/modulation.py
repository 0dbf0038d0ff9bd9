"""Targeted searches: slow variation, modulation of the mean cycle, and a second pulsation mode."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from lightsift.curves import Floats, Indices
from lightsift.features.folding import Fold
from lightsift.features.glossary import SPECTRUM_EDGES_DAYS
from lightsift.features.pooled import Numbers, Pooled
from lightsift.kernels import vector_kernel

# First overtone over fundamental period in double-mode RR Lyrae stars. So narrow a window finds
# a mode that a blind search would lose in the noise.
_OVERTONE_RATIOS = (0.741, 0.749)
_FASTEST_MODULATION_PER_DAY = 0.1
_TRIALS_PER_PEAK = 3
_MOST_TRIALS = 800


def spectrum_numbers(pooled: Pooled) -> Numbers:
    """The strongest sine in each range of long periods, and the mean power there."""
    search = _searcher(pooled, pooled.weight, pooled.value, [np.ones_like(pooled.value)] * 3)
    numbers, everyone = {}, np.ones(len(pooled))
    ranges = list(pairwise(SPECTRUM_EDGES_DAYS))
    found = np.array(
        [search(everyone / longest, everyone / shortest) for shortest, longest in ranges]
    )
    for (shortest, longest), peaks in zip(ranges, found, strict=True):
        numbers[f"peak_power_{shortest}_to_{longest}_days"] = peaks[_ADDED]
        numbers[f"mean_power_{shortest}_to_{longest}_days"] = peaks[_BACKGROUND] / 2
    # A red giant may pulsate in weeks and also swing over years.
    is_weeks = np.array(SPECTRUM_EDGES_DAYS[1:]) <= 100
    for name, peaks in (("weeks", found[is_weeks]), ("months", found[~is_weeks]), ("slow", found)):
        best = peaks[peaks[:, _ADDED].argmax(axis=0), :, np.arange(len(pooled))].T
        numbers[f"log_{name}_period"] = -np.log10(best[_ADDED_AT])
        numbers[f"log_{name}_amplitude"] = np.log10(np.sqrt(best[_ADDED]) * pooled.scatter)
    return numbers


def modulation_numbers(pooled: Pooled, fold: Fold) -> Numbers:
    """Search the residuals for a sine that adds to the cycle, scales it or shifts its phase."""
    cycle = fold.single
    noise = np.sqrt(pooled.total(fold.weight * cycle.residual**2))
    templates = [np.ones_like(cycle.model), cycle.model, fold.slope]
    search = _searcher(pooled, fold.weight, cycle.residual, templates)
    frequency = 1 / cycle.period
    fastest = np.minimum(_FASTEST_MODULATION_PER_DAY, frequency / 4)
    slowest = np.minimum(1.5 / pooled.span_days, fastest)
    low, high = _OVERTONE_RATIOS
    drift = search(np.zeros_like(slowest), slowest)
    slow = search(slowest, fastest)
    lower = search(frequency * low, frequency * high)
    upper = search(frequency / high, frequency / low)
    epochs = pooled.lengths
    return {
        "drift_of_level": drift[_ADDED],
        "drift_of_shape": drift[_MODULATED],
        "slow_level_power": slow[_ADDED],
        "modulation_power": slow[_MODULATED],
        "modulation_significance": slow[_MODULATED] * epochs,
        "modulation_depth": np.sqrt(slow[_MODULATED]) * noise,
        "modulation_contrast": slow[_MODULATED] / slow[_BACKGROUND],
        "modulation_of_amplitude": slow[_AMPLITUDE_PART],
        "log_modulation_period": -np.log10(slow[_MODULATED_AT]),
        "lower_mode_power": lower[_ADDED],
        "lower_mode_significance": lower[_ADDED] * epochs,
        "lower_mode_depth": np.sqrt(lower[_ADDED]) * noise,
        "lower_mode_with_coupling": lower[_COMBINED] * epochs,
        "lower_mode_contrast": lower[_COMBINED] / slow[_BACKGROUND],
        "lower_mode_ratio": lower[_ADDED_AT] / frequency,
        "upper_mode_significance": upper[_ADDED] * epochs,
        "upper_mode_contrast": upper[_COMBINED] / slow[_BACKGROUND],
        "upper_mode_with_coupling": upper[_COMBINED] * epochs,
    }


def _searcher(
    pooled: Pooled, weight: Floats, signal: Floats, templates: list[Floats]
) -> Callable[[Floats, Floats], Floats]:
    """A search between each object's two frequencies for a sine times each of three templates."""

    def normalised(values: Floats) -> Floats:
        return values / pooled.per_point(np.sqrt(pooled.total(weight * values**2)))

    weighted = weight * normalised(signal)
    projections = np.array([weighted * normalised(template) for template in templates], np.float32)

    def search(low: Floats, high: Floats) -> Floats:
        trials = np.clip((high - low) * pooled.span_days * _TRIALS_PER_PEAK, 1, _MOST_TRIALS)
        return _strongest_peaks(
            pooled.offsets, pooled.time, projections, low, high, trials.astype(np.int64)
        ).T

    return search


# What `_strongest_peaks` reports. Powers are shares of the residual variance.
_ADDED, _ADDED_AT, _MODULATED, _MODULATED_AT, _AMPLITUDE_PART, _COMBINED, _BACKGROUND = range(7)


@vector_kernel
def _strongest_peaks(
    offsets: Indices,
    time: Floats,
    projections: np.ndarray,
    low: Floats,
    high: Floats,
    trials: Indices,
) -> Floats:
    peaks = np.zeros((len(offsets) - 1, 7))
    for row in range(len(offsets) - 1):
        start, stop = offsets[row], offsets[row + 1]
        step = (high[row] - low[row]) / trials[row]
        real, imaginary = _phasors(time[start:stop], low[row] + step / 2)
        turn_real, turn_imaginary = _phasors(time[start:stop], step)
        level = projections[0, start:stop]
        amplitude = projections[1, start:stop]
        phase = projections[2, start:stop]
        peak = peaks[row]
        for trial in range(trials[row]):
            level_x = level_y = amplitude_x = amplitude_y = phase_x = phase_y = np.float32(0)
            for epoch in range(stop - start):
                x, y = real[epoch], imaginary[epoch]
                level_x += level[epoch] * x
                level_y += level[epoch] * y
                amplitude_x += amplitude[epoch] * x
                amplitude_y += amplitude[epoch] * y
                phase_x += phase[epoch] * x
                phase_y += phase[epoch] * y
                real[epoch] = x * turn_real[epoch] - y * turn_imaginary[epoch]
                imaginary[epoch] = x * turn_imaginary[epoch] + y * turn_real[epoch]
            frequency = low[row] + (trial + 0.5) * step
            added = 2 * (level_x**2 + level_y**2)
            scaled = 2 * (amplitude_x**2 + amplitude_y**2)
            modulated = scaled + 2 * (phase_x**2 + phase_y**2)
            if added > peak[_ADDED]:
                peak[_ADDED], peak[_ADDED_AT] = added, frequency
            if modulated > peak[_MODULATED]:
                peak[_MODULATED], peak[_MODULATED_AT] = modulated, frequency
                peak[_AMPLITUDE_PART] = scaled / modulated
            peak[_COMBINED] = max(peak[_COMBINED], added + modulated / 2)
            peak[_BACKGROUND] += modulated / trials[row]
    return peaks


@vector_kernel
def _phasors(time: Floats, frequency: float) -> tuple[np.ndarray, np.ndarray]:
    real, imaginary = np.empty(len(time), np.float32), np.empty(len(time), np.float32)
    for epoch in range(len(time)):
        cycles = time[epoch] * frequency
        angle = np.float32(2 * np.pi * (cycles - np.floor(cycles)))
        real[epoch], imaginary[epoch] = np.cos(angle), np.sin(angle)
    return real, imaginary
