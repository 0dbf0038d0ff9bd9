"""The curve on an even grid in time, after any stabilising and detrending."""

from dataclasses import replace

import numpy as np

from lightsift.curves import Curves, Floats
from lightsift.features.pooled import Pooled, pool_bands, to_brightness
from lightsift.features.spec import FeatureSpec
from lightsift.preprocess.detrend import detrend
from lightsift.preprocess.resample import resample_onto
from lightsift.preprocess.series import Series
from lightsift.preprocess.stabilise import stabilise

GRID_CHANNELS = 4


def prepare_for_grid(series: Series, spec: FeatureSpec) -> Pooled:
    """Stabilise and detrend each band, and pool what is left."""
    stabilised, _ = stabilise(series, spec.stabilise)
    left = detrend(stabilised, spec.detrend).series
    # A first difference has no value at the start of a segment.
    is_known = np.isfinite(left.value) & (left.error > 0)
    left = replace(
        left,
        value=np.where(is_known, left.value, 0),
        error=np.where(is_known, left.error, stabilised.error),
    )
    return pool_bands(to_brightness(left, linear=True))


def grid_view(curves: Curves, pooled: Pooled, spec: FeatureSpec) -> Floats:
    """Brightness, scatter, weight and upper limits per cell, from the first detection on.

    The cells span the detections, unless ``resample.step_days`` fixes their width.
    """
    steps = spec.grid_steps
    step_days = np.maximum(pooled.span_days, 1e-9) * (1 + 1e-9) / steps
    if spec.resample.step_days:
        step_days[:] = spec.resample.step_days
    start = np.zeros(len(pooled))
    mean, error = resample_onto(pooled, spec.resample, start, step_days, steps)
    squares = replace(pooled, value=pooled.value**2)
    mean_square, _ = resample_onto(squares, spec.resample, start, step_days, steps)
    weight = np.nan_to_num(1 / error)
    weight /= np.maximum(weight.max(axis=1, keepdims=True), 1e-300)
    scatter = np.sqrt(np.maximum(mean_square - mean**2, 0))
    channels = [mean, scatter, weight, _has_limit(curves, step_days, steps)]
    return np.nan_to_num(np.stack(channels, axis=-1))


def _has_limit(curves: Curves, step_days: Floats, steps: int) -> Floats:
    has_limit = np.zeros((len(curves), steps))
    if curves.is_limit.any():
        detected = np.where(curves.is_limit, np.inf, curves.time)
        start = np.minimum.reduceat(detected, curves.offsets[:-1])
        owner = curves.owner[curves.is_limit]
        cell = (curves.time[curves.is_limit] - start[owner]) / step_days[owner]
        inside = (cell >= 0) & (cell < steps)
        has_limit[owner[inside], cell[inside].astype(np.int64)] = 1
    return has_limit
