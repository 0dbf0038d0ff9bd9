"""What the autoencoder sees: each curve in a few bins, folded if it is periodic."""

import numpy as np

from lightsift.screening.departures import Departures

STEPS = 32

_STRAY_SHARE = 0.03
_COMPRESSION_SIGMAS = 2.0


def binned_shapes(departures: Departures) -> np.ndarray:
    """(objects, STEPS, 3), as `lightsift.models.outliers.autoencoder` describes.

    Bands are scaled to their own scatter and merged. A fold starts at the object's ``epoch``.
    """
    objects, curves = departures.objects, departures.curves
    # A few detections years from the rest must not squeeze an outburst into one bin.
    start, end = objects.quantiles(curves.time, _STRAY_SHARE, 1 - _STRAY_SHARE)
    elapsed = (curves.time - start[objects.owner]) / np.maximum(end - start, 1e-9)[objects.owner]
    position = np.where(departures.is_periodic, departures.phase, elapsed)
    bins = objects.owner * STEPS + (position * STEPS).clip(0, STEPS - 1).astype(np.int64)

    weight = np.square(departures.scale[departures.series.owner] / curves.error)
    weights = np.bincount(bins, weight, len(objects) * STEPS)
    totals = np.bincount(bins, weight * departures.sigmas, len(objects) * STEPS)
    with np.errstate(divide="ignore"):
        error = weights**-0.5
    mean = totals / np.where(weights > 0, weights, 1)
    value = _COMPRESSION_SIGMAS * np.arcsinh(mean / _COMPRESSION_SIGMAS)
    is_folded = np.repeat(np.isfinite(departures.period), STEPS)
    return np.column_stack([value, error, is_folded]).reshape(-1, STEPS, 3).astype(np.float32)
