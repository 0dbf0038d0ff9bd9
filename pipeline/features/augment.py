"""Plausible other observations of the same objects, so that training does not learn the sample."""

from dataclasses import replace

import numpy as np

from lightsift.curves import Curves, Mask

_LEAST_SHARE_KEPT = 0.6
_FEWEST_DETECTIONS = 5
_MOST_ADDED_NOISE = 0.5  # error bars
_CHANCE_OF_LOST_BAND = 0.1
_CHANCE_OF_EARLY_END = 0.25


def degrade(curves: Curves, generator: np.random.Generator) -> Curves:
    """Drop epochs, at times a band or the last epochs, and add noise."""
    owner = curves.owner
    share = generator.uniform(_LEAST_SHARE_KEPT, 1, len(curves))
    kept = generator.random(len(owner)) < share[owner]
    kept &= ~_lost_band(curves, generator) & ~_after_early_end(curves, generator)
    too_few = curves.count(kept & ~curves.is_limit) < _FEWEST_DETECTIONS
    thinned = curves.keep(kept | too_few[owner])

    added = generator.uniform(0, _MOST_ADDED_NOISE, len(curves))[thinned.owner]
    noise = added * np.nan_to_num(thinned.error) * generator.standard_normal(len(added))
    return replace(thinned, value=thinned.value + noise, error=thinned.error * np.hypot(1, added))


def _lost_band(curves: Curves, generator: np.random.Generator) -> Mask:
    band = generator.integers(len(curves.bands), size=len(curves))
    is_lost = generator.random(len(curves)) < _CHANCE_OF_LOST_BAND
    lost = np.repeat(np.where(is_lost, band, -1), curves.lengths) == curves.band
    return lost & np.repeat(curves.count(lost) < curves.lengths, curves.lengths)


def _after_early_end(curves: Curves, generator: np.random.Generator) -> Mask:
    """Epochs after a detection drawn from the later half of the curve, for some of the objects."""
    detections = curves.detections()
    if not len(detections.time):
        return np.zeros(len(curves.time), bool)
    owner = detections.owner
    in_order = detections.time[np.lexsort((detections.time, owner))]
    position = detections.offsets[:-1] + detections.lengths * generator.uniform(0.5, 1, len(curves))
    end = in_order.take(position.astype(np.int64), mode="clip")
    end[generator.random(len(curves)) > _CHANCE_OF_EARLY_END] = np.inf
    return curves.time > np.repeat(end, curves.lengths)
