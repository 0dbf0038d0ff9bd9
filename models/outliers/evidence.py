"""What the scorers are given and what they answer, as plain arrays."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from lightsift.models.inputs import Array

SCORERS = ("distance", "range", "embedding", "doubt", "reconstruction", "isolation", "recent")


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
    magnitude, length
        These must not decide who is an outlier. The length counts detections.
    embedding, probabilities
        A classifier's, with the classes sorted by name. They have no columns where there is none.
    """

    object_ids: Array
    summary: Array
    shapes: Array
    recent: Array
    magnitude: Array
    length: Array
    embedding: Array
    probabilities: Array

    def __len__(self) -> int:
        return len(self.object_ids)

    def take(self, rows: Array | slice) -> Evidence:
        return Evidence(**{name: values[rows] for name, values in vars(self).items()})

    def without_classifier(self) -> Evidence:
        return replace(self, embedding=no_columns(len(self)), probabilities=no_columns(len(self)))

    @property
    def conditions(self) -> Array:
        return np.column_stack([self.magnitude, self.length])


@dataclass(frozen=True)
class Findings:
    """One row per object.

    Attributes
    ----------
    score, p_value
        Higher is stranger; the p-value is NaN if too few ordinary objects are known.
    rarities
        (N, scorers): -log10 of the share of ordinary objects that each of `SCORERS` finds
        stranger, or NaN where that scorer has no say.
    neighbours, neighbour_labels
        (N, 3) ids and classes of the nearest known objects; empty where there are too few.
    expected, contrast
        (N, F): the neighbours' summary numbers, and how much each excess over them counts.
    extreme
        The position of the summary number that lies furthest out of its class's range.
    """

    score: Array
    p_value: Array
    rarities: Array
    neighbours: Array
    neighbour_labels: Array
    expected: Array
    contrast: Array
    extreme: Array


def no_columns(n_objects: int) -> Array:
    return np.zeros((n_objects, 0), np.float32)
