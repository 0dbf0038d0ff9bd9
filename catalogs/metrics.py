"""Scores of a classifier and their intervals, from plain arrays."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Counts = NDArray[np.int64]
Mask = NDArray[np.bool_]
Interval = tuple[float, float]

RELIABILITY_BINS = 15


@dataclass(frozen=True)
class Share:
    """A fraction of ``n`` objects with its Wilson interval; both are None when ``n`` is 0."""

    n: int
    value: float | None
    interval: Interval | None


@dataclass(frozen=True)
class Bootstrap:
    """Resamples objects by drawing the counts of groups, at a cost that ignores their number."""

    resamples: int
    confidence: float
    seed: int

    def draw(self, counts: Counts) -> Counts:
        """Shape (1 + resamples, groups): the counts themselves, then each resample's."""
        generator = np.random.default_rng(self.seed)
        draws = generator.multinomial(counts.sum(), counts / counts.sum(), self.resamples)
        return np.vstack([counts, draws])

    def estimate(self, scores: Floats) -> tuple[float, Interval]:
        """The value and the percentile interval of a score computed on each row of `draw`."""
        tail = (1 - self.confidence) / 2
        low, high = np.quantile(scores[1:], [tail, 1 - tail])
        return float(scores[0]), (float(low), float(high))


def share(hits: int, n: int, confidence: float) -> Share:
    """Unlike a bootstrap, Wilson's interval does not collapse when a rare class scores 0 or 1.

    >>> [round(end, 2) for end in share(3, 3, 0.95).interval]
    [0.44, 1.0]
    """
    hits, n = int(hits), int(n)
    if not n:
        return Share(0, None, None)
    z = NormalDist().inv_cdf((1 + confidence) / 2)
    centre = (hits + z**2 / 2) / (n + z**2)
    half = z * (hits * (n - hits) / n + z**2 / 4) ** 0.5 / (n + z**2)
    value = hits / n
    return Share(
        n, value, (max(0.0, min(value, centre - half)), min(1.0, max(value, centre + half)))
    )


def confusion_matrix(truth: Counts, predicted: Counts, n_classes: int) -> Counts:
    """Counts with the true class down the rows."""
    cells = np.bincount(truth * n_classes + predicted, minlength=n_classes**2)
    return cells.reshape(n_classes, n_classes)


def macro_f1(confusion: Counts, bootstrap: Bootstrap) -> tuple[float, Interval]:
    """The mean F1 over the classes that occur as a label or as a prediction."""
    truth, predicted = np.nonzero(confusion)
    counts = bootstrap.draw(confusion[truth, predicted]).astype(np.float64)
    identity = np.eye(len(confusion))
    hits = counts @ (identity[truth] * identity[predicted])
    totals = counts @ (identity[truth] + identity[predicted])
    f1 = 2 * hits / np.maximum(totals, 1)
    return bootstrap.estimate(f1.sum(axis=1) / (totals > 0).sum(axis=1))


def accuracy(is_right: Mask, bootstrap: Bootstrap) -> tuple[float, Interval]:
    counts = bootstrap.draw(np.bincount(is_right, minlength=2))
    return bootstrap.estimate(counts[:, 1] / len(is_right))


def reliability_bin(probability: Floats) -> Counts:
    return np.minimum((probability * RELIABILITY_BINS).astype(np.int64), RELIABILITY_BINS - 1)


def calibration_error(
    probability: Floats, is_right: Mask, bootstrap: Bootstrap
) -> tuple[float, Interval]:
    """The expected calibration error of the predicted class, in bins of equal width."""
    group = 2 * reliability_bin(probability) + is_right
    counts = np.bincount(group, minlength=2 * RELIABILITY_BINS)
    gap = np.bincount(group, is_right - probability, len(counts)) / np.maximum(counts, 1)
    gaps = (bootstrap.draw(counts) * gap).reshape(-1, RELIABILITY_BINS, 2).sum(axis=2)
    return bootstrap.estimate(np.abs(gaps).sum(axis=1) / len(probability))


def purity_threshold(probability: Floats, is_right: Mask, purity: float) -> float | None:
    """The lowest probability from which at least this share is right, if there is one.

    >>> purity_threshold(np.array([0.9, 0.8, 0.6]), np.array([True, True, False]), 0.9)
    0.8
    """
    thresholds, level = np.unique(probability, return_inverse=True)
    selected = np.bincount(level)[::-1].cumsum()[::-1]
    right = np.bincount(level, is_right)[::-1].cumsum()[::-1]
    passing = thresholds[right / selected >= purity]
    return float(passing[0]) if len(passing) else None
