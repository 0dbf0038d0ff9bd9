"""Train the recurrent forecaster on windows cut from a sample of curves, and forecast with it."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from lightsift.curves import Curves, Floats, Indices
from lightsift.errors import InputError
from lightsift.preprocess.series import Series, usable_series
from lightsift.processes.history import History, Targets

if TYPE_CHECKING:
    from lightsift.config import Config
    from lightsift.models.forecaster import Forecaster

_PAST_POINTS = 48
# How far ahead each step of the roll-out looks, in a series' typical spacings.
_LEADS = np.append(np.arange(1.0, 16), np.round(16 * 1.3 ** np.arange(17)))
_FEWEST_PAST = 3
_WINDOWS_PER_PASS = (1024, 16_384)
_VALIDATION_EVERY = 10


class _Windows(NamedTuple):
    """The network's input, and the level, scale and spacing that were taken out of each window."""

    past: np.ndarray
    level: Floats
    scale: Floats
    spacing_days: Floats


def train_forecaster(curves: Curves, config: Config) -> Forecaster:
    """Learn from all these curves. Every tenth object is kept to decide when to stop."""
    from lightsift.models.forecaster import fit_forecaster

    series = usable_series(curves)
    series = series.select((series.lengths > _FEWEST_PAST) & (series.baseline_days > 0))
    if not len(series):
        raise InputError(f"forecast.method=recurrent needs a curve of over {_FEWEST_PAST} points")
    is_held = np.unique(series.owner, return_inverse=True)[1] % _VALIDATION_EVERY == (
        _VALIDATION_EVERY - 1
    )
    training, held = series.select(~is_held), series.select(is_held)
    count = int(np.clip(len(training.time) // 8, *_WINDOWS_PER_PASS))
    generator = np.random.default_rng(config.seed)
    return fit_forecaster(
        lambda generator: _draw_examples(training, count, generator),
        _draw_examples(held, count // 4, generator) if len(held) else None,
        cell=config.network.cell,
        units=config.network.units,
        passes=config.forecast.passes,
        seed=config.seed,
        device=config.device,
    )


def predict_recurrent(history: History, targets: Targets, forecaster: Forecaster) -> np.ndarray:
    """For times after a series' last epoch, interpolated between the steps of the roll-out."""
    series, which = history.series, targets.which
    windows = _windows(series, series.offsets[:-1], series.offsets[1:], series.is_magnitude)
    rolled = np.array(forecaster.predict(windows.past), float)
    lead = (targets.time - history.last_time[which]) / windows.spacing_days[which]
    position = np.interp(lead, _LEADS, np.arange(len(_LEADS)))
    step = np.minimum(position.astype(np.int64), len(_LEADS) - 2)
    share = position - step
    mean, deviation = (1 - share) * rolled[:, which, step] + share * rolled[:, which, step + 1]
    scale = windows.scale[which]
    result = np.array([windows.level[which] + scale * mean, np.abs(scale) * deviation])
    return np.where((lead > 0) & (series.lengths[which] >= _FEWEST_PAST), result, np.nan)


def _windows(series: Series, first: Indices, stop: Indices, is_magnitude: np.ndarray) -> _Windows:
    """The last points before each ``stop``, none earlier than ``first``. Brighter is higher."""
    points = stop[:, None] + np.arange(-_PAST_POINTS, 0)
    is_real = points >= first[:, None]
    points = np.maximum(points, first[:, None])
    time, value, error = series.time[points], series.value[points], series.error[points]
    level = value.mean(axis=1, where=is_real)
    size = np.hypot(value.std(axis=1, where=is_real), error.mean(axis=1, where=is_real))
    scale = np.where(is_magnitude, -size, size)
    spacing_days = (time[:, -1] - time[:, 0]) / np.maximum(is_real.sum(axis=1) - 1, 1)
    spacing_days[spacing_days == 0] = 1.0
    channels = [
        (value - level[:, None]) / scale[:, None],
        np.minimum(error / size[:, None], 3),
        np.log1p(np.diff(time, prepend=time[:, :1]) / spacing_days[:, None]),
        np.ones(time.shape),
    ]
    past = np.stack(channels, axis=-1) * is_real[..., None]
    return _Windows(past.astype(np.float32), level, scale, spacing_days)


def _draw_examples(
    series: Series, count: int, generator: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Windows, and for each lead the measurement nearest to it, or NaN if none is near."""
    which = np.sort(generator.integers(len(series), size=count))
    first, end = series.offsets[which], series.offsets[which + 1]
    stop = generator.integers(first + _FEWEST_PAST, end)
    windows = _windows(series, first, stop, series.is_magnitude[which])
    spacing_days = windows.spacing_days[:, None]
    wanted = series.time[stop - 1, None] + spacing_days * _LEADS
    nearest = np.empty(wanted.shape, np.int64)
    for s, start, n in zip(*np.unique(which, return_index=True, return_counts=True), strict=True):
        points = np.arange(series.offsets[s], series.offsets[s + 1])
        found = np.interp(wanted[start : start + n], series.time[points], points)
        nearest[start : start + n] = np.round(found)
    is_near = np.abs(series.time[nearest] - wanted) <= spacing_days * np.gradient(_LEADS) / 2
    future = (series.value[nearest] - windows.level[:, None]) / windows.scale[:, None]
    future[~is_near | (nearest < stop[:, None])] = np.nan
    return windows.past, future.astype(np.float32)
