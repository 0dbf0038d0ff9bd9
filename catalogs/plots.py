"""Figures of an evaluation, for a paper."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from lightsift.catalogs.metrics import Share
from lightsift.catalogs.scorecard import Evaluation

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def plot_evaluation(evaluation: Evaluation, folder: Path) -> list[Path]:
    """Write confusion.png, reliability.png and, if there are groups, breakdown.png."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    drawings = {"confusion": _confusion, "reliability": _reliability}
    if evaluation.groupings:
        drawings["breakdown"] = _breakdown
    kind = "simulated" if evaluation.simulated else "labelled"
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"{name}.png" for name in drawings]
    with rc_context({"text.parse_math": False}):  # a class name may hold "$"
        for path, draw in zip(paths, drawings.values(), strict=True):
            figure = Figure(layout="constrained")
            figure.suptitle(f"{evaluation.n_scored:,} {kind} objects, not used in training")
            draw(figure, evaluation)
            figure.savefig(path, dpi=150)
    return paths


def _confusion(figure: Figure, evaluation: Evaluation) -> None:
    names = [score.name for score in evaluation.classes]
    counts = np.array(evaluation.confusion)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    side = min(3.5 + 0.4 * len(names), 20)
    figure.set_size_inches(side + 1, side)
    axes = figure.subplots()
    image = axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    for row, column in np.argwhere(counts):
        colour = "white" if shares[row, column] > 0.5 else "black"
        axes.text(column, row, counts[row, column], ha="center", va="center", color=colour, size=8)
    axes.set_xticks(range(len(names)), names, rotation=45, ha="right")
    axes.set_yticks(range(len(names)), names)
    axes.set(xlabel="Predicted class", ylabel="Label")
    figure.colorbar(image, label="Share of the label", shrink=0.7)


def _reliability(figure: Figure, evaluation: Evaluation) -> None:
    figure.set_size_inches(5, 5)
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], color="0.7", linestyle="--")
    bins = evaluation.reliability
    _draw_shares(axes, [one.probability for one in bins], [one.accuracy for one in bins])
    axes.set(xlabel="Probability of the predicted class", ylabel="Share that is right")
    axes.set_title(f"Expected calibration error {evaluation.calibration_error:.3f}", size=10)


def _breakdown(figure: Figure, evaluation: Evaluation) -> None:
    groupings = evaluation.groupings
    figure.set_size_inches(5 * len(groupings), 4)
    panels = figure.subplots(1, len(groupings), sharey=True, squeeze=False)[0]
    for axes, (title, groups) in zip(panels, groupings.items(), strict=True):
        places = np.arange(len(groups))
        _draw_shares(axes, list(places - 0.06), [group.accuracy for group in groups])
        axes.plot(places + 0.06, [group.macro_f1 for group in groups], "C1s", label="macro-F1")
        low, high = np.transpose([group.macro_f1_interval for group in groups])
        axes.vlines(places + 0.06, low, high, colors="C1")
        axes.set_xticks(places, [f"{group.low:.4g} to\n{group.high:.4g}" for group in groups])
        axes.set_xlabel(title.capitalize())
    figure.legend(handles=panels[0].lines, loc="outside lower center", ncols=2)


def _draw_shares(axes: Axes, places: Sequence[float], shares: Sequence[Share]) -> None:
    axes.plot(places, np.array([share.value for share in shares]), "C0o", label="accuracy")
    low, high = np.array([share.interval for share in shares]).T
    axes.vlines(places, low, high, colors="C0")
