"""What a network is told of a transient: the view around its peak, and summary numbers."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from lightsift.curves import Curves, Floats
from lightsift.features.alerts import as_alerts
from lightsift.features.tracing import GRID_DAYS, Traces, trace_outbursts

STEPS = len(GRID_DAYS)
_STEP_DAYS = np.gradient(GRID_DAYS)[:, None]
_PEAK_STEP = int(np.searchsorted(GRID_DAYS, 0))
_SAMPLED_DAYS = (-20, -10, -5, 0, 5, 10, 15, 20, 30, 45, 70)
_DROPS = (0.25, 0.5, 1.0)  # magnitudes


def view_shape(n_bands: int) -> tuple[int, int]:
    return STEPS, 6 * n_bands + 1


def summary_names(bands: Sequence[str]) -> list[str]:
    nothing = Curves.from_arrays([], [], [], [], [], band=[], bands=[""])
    traces = trace_outbursts(replace(nothing, bands=tuple(bands)))
    return list(_summarise(traces, bands))


def describe_transients(curves: Curves) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """The view, (objects, *`view_shape`), and the summary, with NaN for what was not observed.

    ``curves.bands`` must be the model's bands, from blue to red.
    """
    traces = trace_outbursts(as_alerts(curves))
    summary = np.column_stack(list(_summarise(traces, curves.bands).values()))
    return _view(traces).astype(np.float32), summary.astype(np.float32)


def _view(traces: Traces) -> Floats:
    """By band: light, slope, coverage, weight and limit; colours; the time; what was observed."""
    coverage = np.exp(-traces.gap_days / (4 + _STEP_DAYS))
    is_during = _is_during(traces)[..., None]
    is_traced = is_during & np.isfinite(traces.gap_days)
    channels = [
        is_traced * np.exp(-traces.depth / 2),
        is_traced * np.tanh(10 * _slope(traces)),
        coverage,
        np.log1p(traces.signal / 25),
        1 - np.exp(-traces.limit_depth / 2),
        (is_traced[..., 1:] & is_traced[..., :-1]) * -np.diff(traces.depth, axis=2),
        is_during,
        np.broadcast_to(np.linspace(-1, 1, STEPS)[:, None], is_during.shape),
    ]
    return np.nan_to_num(np.concatenate(channels, axis=2))


def _summarise(traces: Traces, bands: Sequence[str]) -> dict[str, Floats]:
    numbers = dict(traces.measures)
    numbers["outburst_days"] = numbers["days_before_peak"] + numbers["days_after_peak"]
    is_known = _is_during(traces)[..., None] & (traces.gap_days < 8 + 2 * _STEP_DAYS)
    depth = np.where(is_known, traces.depth, np.nan)
    slope = np.where(is_known, _slope(traces), np.nan)

    for slot, band in enumerate(bands):
        numbers |= _sampled(f"depth_{band}", depth[..., slot], _SAMPLED_DAYS)
        numbers |= _sampled(f"slope_{band}", slope[..., slot], _SAMPLED_DAYS[1::2])
        numbers |= _shape(band, depth[..., slot], slope[..., slot])
    for slot, (blue, red) in enumerate(pairwise(bands)):
        colour = depth[..., slot] - depth[..., slot + 1]
        numbers |= _sampled(f"colour_{blue}_{red}", colour, _SAMPLED_DAYS)
        numbers |= _colour_history(f"{blue}_{red}", colour)
    return numbers


def _sampled(name: str, values: Floats, days: Sequence[int]) -> dict[str, Floats]:
    steps = np.abs(np.subtract.outer(days, GRID_DAYS)).argmin(axis=1)
    return {f"{name}_at_{day}_days": values[:, step] for day, step in zip(days, steps, strict=True)}


def _shape(band: str, depth: Floats, slope: Floats) -> dict[str, Floats]:
    below_own_peak = depth - np.fmin.reduce(depth, axis=1, keepdims=True)
    sides = {"rise": slice(_PEAK_STEP, None, -1), "fade": slice(_PEAK_STEP, None)}
    numbers = {
        f"days_to_{side}_{drop}_{band}": _days_to(below_own_peak[:, steps], GRID_DAYS[steps], drop)
        for side, steps in sides.items()
        for drop in _DROPS
    }
    # A second maximum, as type Ia supernovae have in the red, shows as a pause in the fading.
    fading = slope[:, _PEAK_STEP : _PEAK_STEP + 12]
    pause = np.fmax.accumulate(fading, axis=1) - fading
    return numbers | {
        f"peak_day_{band}": _at_first(below_own_peak == 0, GRID_DAYS),
        f"fastest_rise_{band}": -np.fmin.reduce(slope, axis=1),
        f"fastest_fade_{band}": np.fmax.reduce(slope, axis=1),
        f"pause_in_fading_{band}": np.fmax.reduce(pause, axis=1),
    }


def _colour_history(pair: str, colour: Floats) -> dict[str, Floats]:
    is_known = np.isfinite(colour)
    first = _at_first(is_known, colour)
    last = _at_first(is_known[:, ::-1], colour[:, ::-1])
    days = _at_first(is_known[:, ::-1], GRID_DAYS[::-1]) - _at_first(is_known, GRID_DAYS)
    return {
        f"first_colour_{pair}": first,
        f"last_colour_{pair}": last,
        f"bluest_{pair}": np.fmin.reduce(colour, axis=1),
        f"reddest_{pair}": np.fmax.reduce(colour, axis=1),
        f"reddening_rate_{pair}": (last - first) / (days + 5),
    }


def _days_to(depth: Floats, days: Floats, drop: float) -> Floats:
    """How long from the peak until the curve first lies this far below it."""
    nearer, further = depth[:, :-1], depth[:, 1:]
    with np.errstate(invalid="ignore", divide="ignore"):
        crossing = days[:-1] + np.diff(days) * (drop - nearer) / (further - nearer)
    return np.abs(_at_first((nearer < drop) & (further >= drop), crossing))


def _at_first(is_wanted: NDArray[np.bool_], values: Floats) -> Floats:
    """Each row's value at its first wanted step, or NaN."""
    rows = np.arange(len(is_wanted))
    picked = np.broadcast_to(values, is_wanted.shape)[rows, is_wanted.argmax(axis=1)]
    return np.where(is_wanted.any(axis=1), picked, np.nan)


def _slope(traces: Traces) -> Floats:
    """Magnitudes a day."""
    return np.gradient(traces.depth, axis=1) / _STEP_DAYS


def _is_during(traces: Traces) -> NDArray[np.bool_]:
    """Which steps, (objects, steps), overlap the outburst."""
    first = -traces.measures["days_before_peak"][:, None]
    last = traces.measures["days_after_peak"][:, None]
    reach = _STEP_DAYS[:, 0] / 2
    return (GRID_DAYS + reach >= first) & (GRID_DAYS - reach <= last)
