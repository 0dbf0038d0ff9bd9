"""Tell which objects are unlike any that the classifier learned from."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from lightsift.models.bundle import load_arrays, reading, save_arrays
from lightsift.models.inputs import SUMMARY, Array, Inputs, in_batches
from lightsift.models.scaling import RankScaler

FALSE_ALARM_RATE = 0.015
_REFERENCE_OBJECTS = 3000
_COMPONENTS = 24
_NEIGHBOURS = 3
_LARGEST_EXCESS = 4.0


@dataclass(frozen=True)
class Domain:
    """The training objects as points, and how far from them a held-out object is ever found.

    A point joins the ranked summary numbers with the network's embedding. Distances are taken
    along the principal ``axes``, plus whatever of the point lies off them.
    """

    knots: Array
    can_be_missing: Array
    embedding_scale: Array
    centre: Array
    axes: Array
    reference: Array
    threshold: Array

    @classmethod
    def fit(
        cls,
        train_inputs: Inputs,
        train_embedding: Array,
        held_inputs: Inputs,
        held_embedding: Array,
    ) -> Domain:
        """Set the threshold so that `FALSE_ALARM_RATE` of the held-out objects lie beyond it."""
        summary = train_inputs[SUMMARY]
        scaler = RankScaler.fit(summary)
        # The embedding as a whole counts half as much as the summary.
        spread = train_embedding.var(axis=0, dtype=np.float64).sum() + 1e-12
        scale = np.sqrt(max(summary.shape[1], 1) / 2 / spread)

        rows = np.random.default_rng(0).permutation(len(summary))[:_REFERENCE_OBJECTS]
        points = _points(scaler, summary[rows], scale * train_embedding[rows])
        centre = points.mean(axis=0)
        axes = np.linalg.svd(points - centre, full_matrices=False).Vh[:_COMPONENTS].T
        reference = ((points - centre) @ axes).astype(np.float16)
        domain = cls(
            scaler.knots, scaler.can_be_missing, scale, centre, axes, reference, np.array(np.inf)
        )

        distances = domain.distances(held_inputs, held_embedding)
        if len(distances) * FALSE_ALARM_RATE < 1:  # too few: the training objects must help
            own = domain.distances({SUMMARY: summary[rows]}, train_embedding[rows], skip=1)
            distances = np.concatenate([distances, own])
        rank = min(math.ceil((len(distances) + 1) * (1 - FALSE_ALARM_RATE)), len(distances))
        return replace(domain, threshold=np.sort(distances)[rank - 1])

    def is_outside(self, inputs: Inputs, embedding: Array) -> Array:
        return self.distances(inputs, embedding) > self.threshold

    def distances(self, inputs: Inputs, embedding: Array, skip: int = 0) -> Array:
        """The mean squared distance to the nearest training objects, after the first ``skip``."""
        scaler = RankScaler(self.knots, self.can_be_missing)
        points = _points(scaler, inputs[SUMMARY], self.embedding_scale * embedding) - self.centre
        reference = self.reference.astype(np.float64)
        lengths = np.square(reference).sum(axis=1)
        last = min(skip + _NEIGHBOURS, len(reference))
        nearest = []
        for batch in in_batches({"along": points @ self.axes}, 64):
            gaps = lengths - batch["along"] @ (2 * reference.T)
            gaps.partition(last - 1, axis=1)
            nearest.append(np.sort(gaps[:, :last], axis=1)[:, skip:].mean(axis=1))
        return np.concatenate(nearest) + np.square(points).sum(axis=1)

    def save(self, folder: Path) -> None:
        save_arrays(folder / "domain.npz", **vars(self))

    @classmethod
    def load(cls, folder: Path) -> Domain:
        with reading(folder / "domain.npz"):
            return cls(**load_arrays(folder / "domain.npz"))


def _points(scaler: RankScaler, summary: Array, embedding: Array) -> Array:
    """Ranks stop at the edge of the training set, so what lies beyond it is added back."""
    lowest, highest = scaler.knots[:, 0], scaler.knots[:, -1]
    with np.errstate(invalid="ignore", divide="ignore"):
        excess = 6 * (summary - np.clip(summary, lowest, highest)) / (highest - lowest)
    excess = np.nan_to_num(np.where(np.isfinite(summary), excess, 0))
    points = scaler.transform(summary).astype(np.float64)
    points[:, : summary.shape[1]] += excess.clip(-_LARGEST_EXCESS, _LARGEST_EXCESS)
    return np.hstack([points, embedding])
