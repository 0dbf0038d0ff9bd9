"""Transients that might as well have been seen, so that a rare class is not learned by heart."""

from dataclasses import replace

import numpy as np

from lightsift.curves import Curves, Floats, Mask
from lightsift.features.augment import degrade

# Standard deviations. The first two are of logarithms, the others in magnitudes.
_STRETCH, _CONTRAST = 0.07, 0.05
_BRIGHTNESS, _BAND_BRIGHTNESS = 0.2, 0.035
_CHANCE_OF_LATE_START, _LATEST_START = 0.1, 0.4
_CHANCE_OF_GAP, _GAP_DAYS = 0.2, (4.0, 24.0)
_FEWEST_DETECTIONS = 5


def vary_transients(curves: Curves, generator: np.random.Generator) -> Curves:
    """A little slower or faster, brighter or fainter, bluer or redder; and less well observed."""
    kept = _is_observed(curves, generator)
    too_few = curves.count(kept & ~curves.is_limit) < _FEWEST_DETECTIONS
    curves = degrade(curves.keep(kept | too_few[curves.owner]), generator)
    owner = curves.owner

    def per_object(deviation: float) -> Floats:
        return generator.normal(0, deviation, len(curves))[owner]

    middle = _detection_time(curves, np.full(len(curves), 0.5))
    time = middle + (curves.time - middle) * np.exp(per_object(_STRETCH))

    by_band = generator.normal(0, _BAND_BRIGHTNESS, (len(curves), len(curves.bands)))
    dimming = per_object(_BRIGHTNESS) + by_band[owner, curves.band]
    peak = np.full(len(curves), np.inf)
    np.minimum.at(peak, owner[~curves.is_limit], curves.value[~curves.is_limit])
    depth = np.nan_to_num(curves.value - peak[owner], neginf=0)
    magnitude = curves.value + dimming + depth * np.expm1(per_object(_CONTRAST))

    is_magnitude, gain = curves.is_magnitude[owner], 10 ** (-0.4 * dimming)
    return replace(
        curves,
        time=time,
        value=np.where(is_magnitude, magnitude, gain * curves.value),
        error=np.where(is_magnitude, curves.error, gain * curves.error),
    )


def _is_observed(curves: Curves, generator: np.random.Generator) -> Mask:
    """For some objects the season starts late, and some meet a spell of bad weather."""
    count, owner = len(curves), curves.owner
    start = _detection_time(curves, generator.uniform(0, _LATEST_START, count))
    is_late = generator.random(count) < _CHANCE_OF_LATE_START
    centre = _detection_time(curves, generator.random(count))
    gap_days = generator.uniform(*_GAP_DAYS, count) * (generator.random(count) < _CHANCE_OF_GAP)
    is_clouded = 2 * np.abs(curves.time - centre) < gap_days[owner]
    return ~(is_clouded | (is_late[owner] & (curves.time < start)))


def _detection_time(curves: Curves, progress: Floats) -> Floats:
    """For each epoch, the time by which this share of its object's detections had been made."""
    detections = curves.detections()
    in_order = np.r_[detections.time[np.lexsort((detections.time, detections.owner))], 0.0]
    position = detections.offsets[:-1] + (detections.lengths * progress).astype(np.int64)
    return np.repeat(in_order[position], curves.lengths)
