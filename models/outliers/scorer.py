"""Four scorers that fail on different things, combined by rank against a frozen reference."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from lightsift.models.bundle import load_arrays, reading, save_arrays
from lightsift.models.graph import Graph
from lightsift.models.inputs import Array
from lightsift.models.outliers import autoencoder
from lightsift.models.outliers.conformal import Conformal
from lightsift.models.outliers.evidence import SCORERS, Evidence, Findings
from lightsift.models.outliers.isolation import Forest
from lightsift.models.outliers.neighbours import Atlas
from lightsift.models.outliers.ranks import Rarity
from lightsift.models.outliers.settings import OutlierSettings
from lightsift.models.outliers.space import Space

_ARRAYS, _GRAPH = "outliers.npz", "autoencoder.onnx"
_ATLAS_SIZE = 4000
# The share of false alarms that each of SCORERS may raise.
_WEIGHTS = np.array([0.7, 0.1, 0.15, 0.05])


@dataclass(frozen=True)
class OutlierScorer:
    """All that an object is compared with. Threads may share one."""

    space: Space
    atlas: Atlas
    forest: Forest
    autoencoder: Graph | None
    rarities: tuple[Rarity, ...]
    conformal: Conformal

    @classmethod
    def fit(
        cls,
        reference: Evidence,
        labels: Array,
        calibration: Evidence,
        settings: OutlierSettings,
        *,
        seed: int = 0,
        device: str = "auto",
    ) -> OutlierScorer:
        """Learn from ``reference`` what is ordinary, and from ``calibration`` how it scores.

        ``labels`` names each reference object's class, or is empty text. The two sets may be the
        same if no classifier has learned from them.
        """
        generator = np.random.default_rng(seed)
        kept = _balanced_sample(labels, _ATLAS_SIZE, generator)
        reference, labels = reference.take(kept), labels[kept]
        space = Space.fit(reference, labels)
        scores = space.scores(reference.summary)
        atlas = Atlas.fit(reference.object_ids, labels, space.place(scores, reference.embedding)[0])
        graph = None
        if settings.autoencoder_epochs and len(reference) >= autoencoder.MIN_OBJECTS:
            epochs = settings.autoencoder_epochs
            graph = autoencoder.train_autoencoder(reference.shapes, epochs, seed, device)
        unranked = Conformal.fit(np.zeros(0), np.zeros((0, 2)))
        scorer = cls(space, atlas, Forest.fit(scores, seed), graph, (), unranked)

        calibration = calibration.take(
            generator.permutation(len(calibration))[: settings.reference_size]
        )
        raw = scorer._measure(calibration)[0]
        scorer = replace(scorer, rarities=tuple(Rarity.fit(column) for column in raw.T))
        combined = _combine(scorer._rank(raw))
        return replace(scorer, conformal=Conformal.fit(combined, calibration.conditions))

    def score(self, evidence: Evidence) -> Findings:
        raw, neighbours, contrast, vector = self._measure(evidence)
        rarities = self._rank(raw)
        score = self.conformal.adjust(_combine(rarities), evidence.conditions)
        leader = (rarities + np.log10(_WEIGHTS)).argmax(axis=1)
        p_value = self.conformal.p_value(score)
        return Findings(score, p_value, rarities, leader, neighbours, contrast, vector)

    def _measure(self, evidence: Evidence) -> tuple[Array, Array, Array, Array]:
        scores = self.space.scores(evidence.summary)
        along, off_axes = self.space.place(scores, evidence.embedding)
        neighbours, squared = self.atlas.nearest(along, evidence.object_ids)
        count = np.maximum((neighbours >= 0).sum(axis=1), 1)
        distance = np.sqrt(np.nansum(squared, axis=1) / count + off_axes)
        reconstruction = np.zeros(len(evidence))
        if self.autoencoder is not None:
            reconstruction = autoencoder.reconstruction_error(self.autoencoder, evidence.shapes)
        raw = [distance, reconstruction, self.forest.score(scores), np.abs(evidence.recent)]
        contrast = scores - self.space.scores_at(self.atlas.centre_of(neighbours))
        contrast[np.isnan(evidence.summary)] = 0
        return np.column_stack(raw), neighbours, contrast, along.astype(np.float32)

    def _rank(self, raw: Array) -> Array:
        return np.column_stack([rarity(x) for rarity, x in zip(self.rarities, raw.T, strict=True)])

    @cached_property
    def digest(self) -> str:
        digest = hashlib.sha256(self.autoencoder.content if self.autoencoder else b"")
        for values in self._arrays().values():
            digest.update(values.tobytes())
        return digest.hexdigest()

    def save(self, folder: Path) -> None:
        save_arrays(folder / _ARRAYS, **self._arrays())
        if self.autoencoder is not None:
            self.autoencoder.save(folder / _GRAPH)

    @classmethod
    def load(cls, folder: Path) -> OutlierScorer:
        arrays = load_arrays(folder / _ARRAYS)

        def part(kind: Any, name: str) -> Any:
            return kind(*(arrays[f"{name}.{field.name}"] for field in fields(kind)))

        with reading(folder / _ARRAYS):
            return cls(
                space=part(Space, "space"),
                atlas=part(Atlas, "atlas"),
                forest=part(Forest, "forest"),
                autoencoder=Graph.load(folder / _GRAPH) if arrays["has_autoencoder"] else None,
                rarities=tuple(part(Rarity, name) for name in SCORERS),
                conformal=part(Conformal, "conformal"),
            )

    def _arrays(self) -> dict[str, Array]:
        parts: dict[str, Any] = dict(zip(SCORERS, self.rarities, strict=True))
        parts |= {name: getattr(self, name) for name in ("space", "atlas", "forest", "conformal")}
        return {"has_autoencoder": np.array(self.autoencoder is not None)} | {
            f"{name}.{field.name}": getattr(part, field.name)
            for name, part in parts.items()
            for field in fields(part)
        }


def _combine(rarities: Array) -> Array:
    """The weighted harmonic mean of the tail shares: one scorer alone can raise the alarm."""
    return np.log10((_WEIGHTS * 10.0**rarities).sum(axis=1))


def _balanced_sample(labels: Array, size: int, generator: np.random.Generator) -> Array:
    """Rows in random order, at most ``size``, with the commonest classes thinned first."""
    order = generator.permutation(len(labels))
    place_in_class = np.zeros(len(labels), np.int64)
    for name in np.unique(labels):
        is_member = labels[order] == name
        place_in_class[is_member] = np.arange(is_member.sum())
    return order[np.sort(np.argsort(place_in_class, kind="stable")[:size])]
