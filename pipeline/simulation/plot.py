"""The figure of a completeness measurement."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_PANELS = {
    "period": ("Period (days)", "log"),
    "amplitude": ("Amplitude (mag, peak to peak)", "log"),
    "magnitude": ("Magnitude", "linear"),
    "n_epochs": ("Epochs", "linear"),
}


def plot_completeness(recovery: pa.Table, path: Path) -> None:
    """Bars by class, whose colours are the key to the four binned panels beside them."""
    from matplotlib import colormaps
    from matplotlib.figure import Figure

    totals = recovery.filter(pc.field("binned_by") == "")
    palette = [colormaps["tab20"](index) for index in [*range(0, 20, 2), *range(1, 20, 2)]]
    colours = dict(zip(totals["kind"].to_pylist(), palette, strict=False))
    figure = Figure(figsize=(14, 7.5), layout="constrained")
    figure.suptitle(f"Recovery of {pc.sum(totals['n_injected']).as_py():,} simulated sources")
    panels = figure.subplot_mosaic(
        [["class", "period", "amplitude"], ["class", "magnitude", "n_epochs"]]
    )
    _draw_totals(panels["class"], totals, list(colours.values()))
    for quantity, (label, scale) in _PANELS.items():
        axes = panels[quantity]
        bins = recovery.filter(pc.field("binned_by") == quantity)
        if scale == "log":
            bins = bins.filter(pc.field("bin_median") > 0)
        for kind, colour in colours.items():
            _draw_bins(axes, bins.filter(pc.field("kind") == kind), colour)
        axes.set(xlabel=label, ylabel="Share recovered", ylim=(-0.03, 1.03))
        if len(bins):
            axes.set_xscale(scale)
        else:
            axes.text(0.5, 0.5, "Does not apply", ha="center", transform=axes.transAxes)
            axes.set_xticks([])
    for axes in panels.values():
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=130)


def _draw_totals(axes: Axes, totals: pa.Table, colours: list[tuple[float, ...]]) -> None:
    places = np.arange(len(totals))
    axes.barh(places, _numbers(totals, "completeness"), color=colours)
    low, high = _numbers(totals, "completeness_low"), _numbers(totals, "completeness_high")
    axes.hlines(places, low, high, "0.2", label="95% interval")
    periods = _numbers(totals, "period_completeness")
    axes.plot(periods, places + 0.2, "kd", fillstyle="none", clip_on=False, label="right period")
    axes.set_yticks(places, totals["kind"].to_pylist())
    axes.set(xlabel="Share recovered", xlim=(0, 1), ylim=(len(totals) - 0.5, -0.5))
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, frameon=False)


def _draw_bins(axes: Axes, bins: pa.Table, colour: tuple[float, ...]) -> None:
    centres = _numbers(bins, "bin_median")
    axes.plot(centres, _numbers(bins, "completeness"), "o-", color=colour, markersize=3)
    low, high = _numbers(bins, "completeness_low"), _numbers(bins, "completeness_high")
    axes.vlines(centres, low, high, color=colour, alpha=0.35, linewidth=1)


def _numbers(table: pa.Table, column: str) -> np.ndarray:
    return table[column].to_numpy()
