"""Scorers that fail on different things, combined by rank against a frozen reference."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, is_dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any, get_type_hints

import numpy as np

from lightsift.models.bundle import load_arrays, reading, save_arrays
from lightsift.models.graph import Graph
from lightsift.models.inputs import Array, join_rows
from lightsift.models.outliers import autoencoder
from lightsift.models.outliers.evidence import Evidence, Findings
from lightsift.models.outliers.neighbours import Atlas
from lightsift.models.outliers.panel import Panel
from lightsift.models.outliers.relevance import importance, repeatability
from lightsift.models.outliers.settings import OutlierSettings
from lightsift.models.outliers.space import Space

# Measures the known objects with these ids again, each cut to this many detections.
Shorten = Callable[[Array, Array], Evidence]

_ARRAYS, _GRAPH = "outliers.npz", "autoencoder.onnx"
_ATLAS_SIZE = 4000
_COPIES, _FEWEST_COPIES = 800, 30  # for each short panel
_SHORTEST, _LONGEST_COPY = 3, 2000
_SHORT_SHARE = 0.02
_LENGTH_RATIO, _MOST_SHORT_PANELS = 2.5, 4
_FEWEST_HELD = 40


@dataclass(frozen=True)
class OutlierScorer:
    """All that an object is compared with. Threads may share one.

    A curve shorter than nearly all known ones would be strange for that alone. So it goes to a
    panel of known curves that were cut to about its length.

    Attributes
    ----------
    panels, lengths
        From short to full length, and the number of detections at which each next one begins.
    """

    panels: tuple[Panel, ...]
    lengths: Array
    space: Space
    autoencoder: Graph | None

    @classmethod
    def fit(
        cls,
        reference: Evidence,
        labels: Array,
        calibration: Evidence,
        shorten: Shorten,
        settings: OutlierSettings,
        *,
        emphasis: Array | float = 0.0,
        seed: int = 0,
        device: str = "auto",
    ) -> OutlierScorer:
        """Learn from ``reference`` what is ordinary, and from ``calibration`` how it scores.

        ``labels`` names each reference object's class, or is empty text. The two sets may be the
        same if no classifier has learned from them. ``emphasis`` is the least weight of each
        summary number, as a multiple of the largest that is learned.
        """
        generator = np.random.default_rng(seed)
        edges = _short_edges(reference.length)
        copied = generator.permutation(len(reference))[:_COPIES]
        originals, their_labels = reference.take(copied), labels[copied]
        kept = _sample_by_class(labels, _ATLAS_SIZE, generator)
        reference, labels = reference.take(kept), labels[kept]
        graph = None
        if settings.autoencoder_epochs and len(reference) >= autoencoder.MIN_OBJECTS:
            epochs = settings.autoencoder_epochs
            graph = autoencoder.train_autoencoder(reference.shapes, epochs, seed, device)

        def cut_to(lengths: Array) -> tuple[Evidence, Array, Array]:
            """The copies, their labels, and the weights of the numbers that survive the cut."""
            copies = shorten(originals.object_ids, lengths.astype(np.int64))
            rows = np.isin(originals.object_ids.astype(str), copies.object_ids.astype(str))
            weights = repeatability(copies.summary, originals.summary[rows])
            return copies, their_labels[rows], weights

        def panel(
            known: Evidence, names: Array, classes: Array, weights: Array, held: Evidence
        ) -> Panel:
            atlas = Atlas.fit(known.object_ids, names, classes, known.summary, weights)
            errors = autoencoder.reconstruction_error(graph, held.shapes)
            return Panel.fit(known, atlas, held, errors, names, seed)

        panels = []
        for shortest, longest in pairwise(np.log(edges)):
            log_lengths = generator.uniform(shortest, longest, len(copied))
            copies, names, weights = cut_to(np.exp(log_lengths))
            # A few epochs cannot tell the classes apart, so all are one.
            panels.append(panel(copies, names, np.zeros(len(names)), weights, copies))

        if len(set(labels)) > 1:
            weights = importance(reference.summary, labels, seed)
        elif len(originals) >= _FEWEST_COPIES:
            weights = cut_to(np.minimum(1 + originals.length // 2, _LONGEST_COPY))[2]
        else:
            weights = np.ones(reference.summary.shape[1])
        weights = np.maximum(weights, emphasis * weights.max())
        if len(calibration) < _FEWEST_HELD:  # only the classifier knows its examples too well
            reference = calibration = reference.without_classifier()
        lengths = edges[1:]
        rows = generator.permutation(np.flatnonzero(calibration.length >= lengths.max(initial=0)))
        held = calibration.take(rows[: settings.reference_size])
        panels.append(panel(reference, labels, labels, weights, held))
        return cls(tuple(panels), lengths, Space.fit(reference.summary, weights), graph)

    def score(self, evidence: Evidence) -> Findings:
        errors = autoencoder.reconstruction_error(self.autoencoder, evidence.shapes)
        chosen = np.searchsorted(self.lengths, evidence.length, side="right")
        parts = []
        for number in np.union1d(chosen, len(self.lengths)):
            rows = chosen == number
            parts.append(vars(self.panels[number].score(evidence.take(rows), errors[rows])))
        back = np.argsort(np.argsort(chosen, kind="stable"))
        return Findings(**{name: values[back] for name, values in join_rows(parts).items()})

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
        with reading(folder / _ARRAYS):
            numbers = range(len(arrays["lengths"]) + 1)
            return cls(
                panels=tuple(_rebuild(Panel, f"panel{number}", arrays) for number in numbers),
                lengths=arrays["lengths"],
                space=_rebuild(Space, "space", arrays),
                autoencoder=Graph.load(folder / _GRAPH) if arrays["has_autoencoder"] else None,
            )

    def _arrays(self) -> dict[str, Array]:
        arrays = {
            "has_autoencoder": np.array(self.autoencoder is not None),
            "lengths": self.lengths,
        }
        for number, panel in enumerate(self.panels):
            arrays |= _flatten(panel, f"panel{number}")
        return arrays | _flatten(self.space, "space")


def _short_edges(lengths: Array) -> Array:
    """The bounds of the short panels: at least one number."""
    top = np.quantile(lengths, _SHORT_SHARE) if len(lengths) >= _FEWEST_COPIES else 0
    count = int(np.log(max(top / _SHORTEST, 1)) / np.log(_LENGTH_RATIO))
    edges = np.geomspace(_SHORTEST, max(top, _SHORTEST), min(count, _MOST_SHORT_PANELS) + 1)
    return edges.round().astype(np.int64)


def _sample_by_class(labels: Array, size: int, generator: np.random.Generator) -> Array:
    """Rows in random order, at most ``size``. A class gets places by the root of its size."""
    order = generator.permutation(len(labels))
    turn = np.zeros(len(labels))
    for name in np.unique(labels):
        is_member = labels[order] == name
        turn[is_member] = np.arange(is_member.sum()) / np.sqrt(is_member.sum())
    return order[np.sort(np.argsort(turn, kind="stable")[:size])]


def _flatten(part: Any, name: str) -> dict[str, Array]:
    """The arrays of nested data classes, by their dotted names."""
    if not is_dataclass(part):
        return {name: part}
    nested = (_flatten(getattr(part, item.name), f"{name}.{item.name}") for item in fields(part))
    return {key: values for arrays in nested for key, values in arrays.items()}


def _rebuild(kind: Any, name: str, arrays: Mapping[str, Array]) -> Any:
    if not any(key.startswith(f"{name}.") for key in arrays):
        return arrays[name]
    parts = get_type_hints(kind).items()
    return kind(*(_rebuild(part, f"{name}.{field}", arrays) for field, part in parts))
