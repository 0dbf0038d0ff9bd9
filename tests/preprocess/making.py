"""Small curves and series for the toolkit's tests."""

import numpy as np

from lightsift.curves import Curves
from lightsift.preprocess.series import Series


def curve_of(time, value, error=0.1, name="star", unit="uJy", **columns):
    return Curves.from_arrays([name], [len(time)], time, value, error, unit=unit, **columns)


def series_of(time, value, error=0.1, **columns):
    return Series.of(curve_of(time, value, error, **columns))


def uneven_times(rng, count=300, days=30.0):
    return np.sort(rng.uniform(0, days, count))


def damped_walk(rng, time, tau_days, sigma=1.0):
    decay = np.exp(-np.diff(time, prepend=-np.inf) / tau_days)
    value = sigma * np.sqrt(1 - decay**2) * rng.normal(size=len(time))
    for i in range(1, len(time)):
        value[i] += decay[i] * value[i - 1]
    return value


def awkward_curves():
    """Curves that must not raise: empty, one point, one time, constant, limits only, rejected."""
    time = np.arange(40.0)
    return Curves.concat(
        [
            curve_of([], [], name="empty", status="too_few_points"),
            curve_of([3.0], [1.0], name="single", status="too_few_points"),
            curve_of(np.ones(30), np.sin(time[:30]), name="instant"),
            curve_of(np.arange(80.0), 7.3, name="constant"),
            curve_of(time, 0.0, name="zero"),
            curve_of(time, 20.0, np.nan, name="limits", is_limit=True, unit="mag"),
            curve_of(time, np.sin(time), name="mixed", status="mixed_units"),
            curve_of(np.append(time, 1e9), np.cos(np.arange(41)), name="wild time"),
        ]
    )
