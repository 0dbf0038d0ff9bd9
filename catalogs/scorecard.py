"""The result of an evaluation, as data and as text."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from lightsift.catalogs.metrics import Interval, Share


@dataclass(frozen=True)
class ClassScore:
    """``purity`` and ``completeness`` are of its predictions from ``threshold`` upwards."""

    name: str
    f1: float
    precision: Share
    recall: Share
    threshold: float | None
    purity: Share
    completeness: Share


@dataclass(frozen=True)
class Reliability:
    """How often predictions of about this probability were right."""

    probability: float
    accuracy: Share


@dataclass(frozen=True)
class Group:
    """The scores of the objects within a range of magnitude or of length."""

    low: float
    high: float
    accuracy: Share
    macro_f1: float
    macro_f1_interval: Interval


@dataclass(frozen=True)
class Evaluation:
    """``confusion`` has the true class down its rows, in the order of ``classes``."""

    macro_f1: float
    macro_f1_interval: Interval
    accuracy: float
    accuracy_interval: Interval
    calibration_error: float
    calibration_error_interval: Interval
    set_coverage: Share
    mean_set_size: float | None
    n_scored: int
    n_left_out: int
    n_unclassified: int
    n_unlabelled: int
    simulated: bool
    confidence: float
    purity: float
    classes: list[ClassScore]
    confusion: list[list[int]]
    reliability: list[Reliability]
    magnitude_unit: str
    by_magnitude: list[Group]
    by_epochs: list[Group]

    @property
    def groupings(self) -> dict[str, list[Group]]:
        """The breakdowns that could be made, by title."""
        unit = self.magnitude_unit
        brightness = "magnitude" if unit == "mag" else f"mean ({unit})" if unit else "mean"
        both = {brightness: self.by_magnitude, "epochs": self.by_epochs}
        return {title: groups for title, groups in both.items() if groups}

    def to_dict(self) -> dict[str, Any]:
        """Plain values that `json.dumps` takes."""
        coverage = self.set_coverage
        return asdict(self) | {
            "set_coverage": coverage.value,
            "set_coverage_interval": coverage.interval,
        }

    def to_text(self) -> str:
        """Aligned tables for a terminal."""
        kind = "simulated objects" if self.simulated else "objects"
        heading = (
            f"Scored {self.n_scored:,} {kind} that the model never learned from.\n"
            f"Left out {self.n_left_out:,} that it learned from, {self.n_unclassified:,} that it "
            f"could not classify and {self.n_unlabelled:,} with no label.\n"
            f"Brackets hold {self.confidence:.0%} intervals."
        )
        groups = [_group_table(title, groups) for title, groups in self.groupings.items()]
        return "\n\n".join([heading, self._overall(), self._per_class(), *groups, self._cuts()])

    def _overall(self) -> str:
        error = _estimate(self.calibration_error, self.calibration_error_interval)
        rows = [
            ["macro-F1", _estimate(self.macro_f1, self.macro_f1_interval)],
            ["accuracy", _estimate(self.accuracy, self.accuracy_interval)],
            ["calibration error", error],
        ]
        if self.mean_set_size is not None:
            size = f", {self.mean_set_size:.2f} classes a set"
            rows.append(["class_set coverage", _share(self.set_coverage) + size])
        return _aligned(rows)

    def _per_class(self) -> str:
        rows = [
            [
                one.name,
                f"{one.recall.n}",
                _share(one.precision),
                _share(one.recall),
                f"{one.f1:.3f}",
            ]
            for one in self.classes
        ]
        return _aligned([["class", "n", "precision", "recall", "F1"], *rows])

    def _cuts(self) -> str:
        rows = [
            [one.name, _threshold(one.threshold), _share(one.purity), _share(one.completeness)]
            for one in self.classes
        ]
        header = [f"for {self.purity * 100:g}% purity", "probability >=", "purity", "completeness"]
        return _aligned([header, *rows])


def _group_table(title: str, groups: Sequence[Group]) -> str:
    rows = [
        [
            f"{group.low:.5g} to {group.high:.5g}",
            f"{group.accuracy.n}",
            _share(group.accuracy),
            _estimate(group.macro_f1, group.macro_f1_interval),
        ]
        for group in groups
    ]
    return _aligned([[title, "n", "accuracy", "macro-F1"], *rows])


def _threshold(value: float | None) -> str:
    # Rounding up would drop the very object that set the threshold.
    return "not reached" if value is None else f"{math.floor(value * 1e6) / 1e6:.6f}"


def _share(share: Share) -> str:
    return _estimate(share.value, share.interval)


def _estimate(value: float | None, interval: Interval | None) -> str:
    return f"{value:.3f} [{interval[0]:.3f}, {interval[1]:.3f}]" if interval else "-"


def _aligned(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
