"""What the scorers are given and what they answer, as plain arrays."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from lightsift.models.inputs import Array

SCORERS = ("distance", "reconstruction", "isolation", "recent")


@dataclass(frozen=True)
class Evidence:
    """One row per object.

    Attributes
    ----------
    summary
        (N, F) numbers that describe the source, NaN where missing.
    shapes
        What `lightsift.models.outliers.autoencoder` reconstructs.
    recent
        The surprise in the newest epochs; its sign is ignored.
    conditions
        (N, 2): magnitude and length, which must not decide who is an outlier.
    embedding, probabilities
        A classifier's; they have no columns where there is none.
    """

    object_ids: Array
    summary: Array
    shapes: Array
    recent: Array
    conditions: Array
    embedding: Array
    probabilities: Array

    def __len__(self) -> int:
        return len(self.object_ids)

    def take(self, rows: Array | slice) -> Evidence:
        return Evidence(**{name: values[rows] for name, values in vars(self).items()})


@dataclass(frozen=True)
class Findings:
    """One row per object.

    Attributes
    ----------
    score, p_value
        Higher is stranger; the p-value is NaN if too few ordinary objects are known.
    rarities
        (N, scorers): -log10 of the share of ordinary objects that each of `SCORERS` finds stranger.
    leader
        The scorer that adds most to ``score``.
    neighbours
        (N, 3) positions among the reference objects, nearest first; -1 where there are too few.
    contrast
        (N, F): by how many standard deviations each summary number exceeds the neighbours'.
    vector
        A few coordinates in which objects that are strange in the same way lie close.
    """

    score: Array
    p_value: Array
    rarities: Array
    leader: Array
    neighbours: Array
    contrast: Array
    vector: Array


def no_columns(n_objects: int) -> Array:
    return np.zeros((n_objects, 0), np.float32)
