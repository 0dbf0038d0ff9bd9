"""A figure for each object that shows every step of its preparation."""

from __future__ import annotations

import hashlib
import re
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from lightsift.curves import Curves, Floats
from lightsift.preprocess.correlation import lag_curves
from lightsift.preprocess.series import Series
from lightsift.preprocess.settings import DetrendSettings, ResampleSettings, StabiliseSettings
from lightsift.preprocess.steps import Steps, run_steps

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_NAME_CHARACTERS = 60
_MOST_ERROR_BARS = 1000
_GAP_STEPS = 10


def plot_steps(
    curves: Curves,
    resample: ResampleSettings,
    detrend: DetrendSettings,
    stabilise: StabiliseSettings,
    folder: Path,
) -> list[Path]:
    """Write a PNG file for each object that has something to show."""
    folder.mkdir(parents=True, exist_ok=True)
    paths = []
    for position, object_id in enumerate(curves.object_ids.to_pylist()):
        curve = curves.take([position])
        steps = run_steps(curve, resample, detrend, stabilise)
        if len(steps.original):
            paths.append(folder / plot_name(object_id))
            _draw(curve, steps, resample.method).savefig(paths[-1], dpi=100)
    return paths


def plot_name(object_id: str) -> str:
    """Safe on any file system. The digest parts ids that differ only in case or in odd letters.

    >>> plot_name("../SN 2020a")[:-13]
    'SN_2020a'
    """
    readable = re.sub(r"[^A-Za-z0-9+-]+", "_", object_id).strip("_+-")[:_NAME_CHARACTERS]
    return f"{readable or 'object'}-{hashlib.sha256(object_id.encode()).hexdigest()[:8]}.png"


def _draw(curve: Curves, steps: Steps, resample_method: str) -> Figure:
    from matplotlib.figure import Figure

    panels = [("Input", steps.original)]
    if steps.grid is not None:
        panels.append((f"Resampled: {resample_method}", steps.resampled))
    if set(steps.transform.method) != {"none"}:
        panels.append((f"Stabilised: {', '.join(steps.transform.method)}", steps.stabilised))
    with_trend = len(panels) - 1
    if set(steps.detrended.method) != {"none"}:
        panels.append((f"Detrended: {', '.join(steps.detrended.method)}", steps.detrended.series))

    figure = Figure(figsize=(10, 2 * len(panels) + 2.8), layout="constrained")
    figure.suptitle(curve.object_ids[0].as_py()[:100], parse_math=False)
    layout = figure.add_gridspec(len(panels) + 1, 2)
    bands = [curve.bands[code] for code in steps.original.band]
    for row, (title, series) in enumerate(panels):
        axes = figure.add_subplot(layout[row, :], sharex=figure.axes[0] if row else None)
        axes.set_title(title, loc="left", fontsize="medium")
        _draw_points(axes, series, bands)
        if row == with_trend:
            _draw_trend(axes, series, steps.detrended.trend)
    axes.set_xlabel("time")
    figure.axes[0].set_ylabel(curve.objects["unit"][0].as_py(), parse_math=False)
    if any(bands):
        for text in figure.axes[0].legend(loc="upper right", markerscale=2).get_texts():
            text.set_parse_math(False)
    _draw_lags(figure.add_subplot(layout[-1, 0]), figure.add_subplot(layout[-1, 1]), steps)
    return figure


def _parts(offsets: np.ndarray) -> list[slice]:
    return [slice(offsets[s], offsets[s + 1]) for s in range(len(offsets) - 1)]


def _draw_points(axes: Axes, series: Series, bands: list[str]) -> None:
    is_sparse = len(series.time) <= _MOST_ERROR_BARS
    for band, part in zip(bands, _parts(series.offsets), strict=True):
        axes.errorbar(
            series.time[part],
            series.value[part],
            series.error[part] if is_sparse else None,
            fmt=".",
            markersize=4 if is_sparse else 1.5,
            elinewidth=0.4,
            label=band,
        )
    if series.is_magnitude[0]:
        axes.invert_yaxis()


def _draw_trend(axes: Axes, series: Series, trend: Floats) -> None:
    spans = series.typical_span_days(_GAP_STEPS)
    for part, gap_days in zip(_parts(series.offsets), spans, strict=True):
        gaps = np.flatnonzero(np.diff(series.time[part]) > gap_days) + 1
        line = (np.insert(values[part], gaps, np.nan) for values in (series.time, trend))
        axes.plot(*line, color="black", linewidth=1, zorder=3)


def _draw_lags(correlation: Axes, structure: Axes, steps: Steps) -> None:
    stages = (("before", steps.original, ":"), ("after", steps.detrended.series.measured(), "-"))
    for stage, series, style in stages:
        lags = lag_curves(series)
        variance = np.repeat(series.variance(series.value), np.diff(lags.offsets))
        relative = lags.structure / np.where(variance > 0, variance, 1)
        for number, part in enumerate(_parts(lags.offsets)):
            shown = (lags.lag_days[part] > 0) & (lags.structure[part] > 0)
            for axes, values in ((correlation, lags.autocorrelation), (structure, relative)):
                axes.plot(
                    lags.lag_days[part][shown],
                    values[part][shown],
                    linestyle=style,
                    color=f"C{number}",
                    label=None if number else stage,
                )
    correlation.set(title="Autocorrelation", xlabel="lag", ylim=(-1.05, 1.05))
    structure.set(title="Structure function / variance", xlabel="lag")
    correlation.legend()
    if any(np.size(line.get_xydata()) for line in structure.lines):
        correlation.set(xscale="log")
        structure.set(xscale="log", yscale="log")
