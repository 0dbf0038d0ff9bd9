"""A causal, many-to-many network: class probabilities after every step of a sequence."""

from __future__ import annotations

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from lightsift.models.bundle import load_arrays, reading, save_arrays
from lightsift.models.calibration import Calibration
from lightsift.models.fitting import balancing_weights, schedule_for
from lightsift.models.graph import Graph
from lightsift.models.inputs import Array, Prediction, softmax
from lightsift.models.settings import NetworkSettings

if TYPE_CHECKING:
    from lightsift.models.backend import keras
    from lightsift.models.loop import Examples

TRAINED_STEPS = 48
_HELD_STEPS = 3  # of each held-out sequence, for calibration


@dataclass(frozen=True)
class Sequences:
    """Sequence ``i`` is ``steps[offsets[i]:offsets[i + 1]]``, of shape (steps, channels)."""

    steps: Array
    offsets: Array

    @property
    def lengths(self) -> Array:
        return np.diff(self.offsets)

    def padded(self, chosen: Array, length: int) -> tuple[Array, Array, Array]:
        """The first steps of these sequences with zeros after; which are real; and their rows."""
        is_real = np.arange(length) < self.lengths[chosen, None]
        rows = (self.offsets[chosen, None] + np.arange(length))[is_real]
        steps = np.zeros((len(chosen), length, self.steps.shape[1]), np.float32)
        steps[is_real] = self.steps[rows]
        return steps, is_real, rows


@dataclass(frozen=True)
class EarlyClassifier:
    """Made by `fit_early`. It always runs on the CPU: alerts come a few at a time."""

    graph: Graph
    class_weights: Array
    calibration: Calibration

    def predict(self, sequences: Sequences) -> Prediction:
        """One row for each step, which depends on no later one."""
        logits = np.empty((len(sequences.steps), len(self.class_weights)))
        padded_lengths = 2 ** np.ceil(np.log2(sequences.lengths)).astype(np.int64)
        for length in np.unique(padded_lengths):
            steps, is_real, rows = sequences.padded(
                np.flatnonzero(padded_lengths == length), length
            )
            logits[rows] = self.graph.run({"steps": steps})["logits"][is_real]
        probabilities = softmax(logits - np.log(self.class_weights))
        return Prediction(probabilities, np.empty((len(logits), 0)), probabilities)

    @property
    def fingerprint(self) -> str:
        calibration = b"".join(values.tobytes() for values in vars(self.calibration).values())
        return hashlib.sha256(self.graph.content + calibration).hexdigest()

    def save(self, folder: Path) -> None:
        self.graph.save(folder / "early.onnx")
        save_arrays(folder / "early.npz", class_weights=self.class_weights)
        self.calibration.save(folder)

    @classmethod
    def load(cls, folder: Path) -> EarlyClassifier:
        with reading(folder / "early.npz"):
            class_weights = load_arrays(folder / "early.npz")["class_weights"]
        return cls(Graph.load(folder / "early.onnx"), class_weights, Calibration.load(folder))


def fit_early(
    draw: Callable[[np.random.Generator], tuple[Sequences, Array]],
    held_out: tuple[Sequences, Array],
    class_counts: Array,
    settings: NetworkSettings,
    *,
    seed: int = 0,
    device: str = "auto",
    checkpoint: Path | None = None,
) -> EarlyClassifier:
    """Train on the sequences and labels that ``draw`` makes for each pass, then calibrate."""
    from lightsift.models.backend import keras
    from lightsift.models.export import export_graph
    from lightsift.models.loop import train_network

    class_weights = balancing_weights(class_counts, settings.balance)
    held, held_labels = held_out
    graph = export_graph(
        train_network(
            partial(build_early, held.steps.shape[1], len(class_counts), settings),
            lambda generator: _examples(*draw(generator), class_weights),
            None,
            loss={"logits": keras.losses.CategoricalCrossentropy(from_logits=True)},
            schedule=schedule_for(settings, class_counts.sum(), device),
            seed=seed,
            device=device,
            checkpoint=checkpoint,
        ).model
    )
    nothing = np.empty((0, len(class_counts)))
    unscaled = Calibration.fit(Prediction(nothing, nothing, nothing), held_labels[:0], class_counts)
    early = EarlyClassifier(graph, class_weights, unscaled)

    # Squaring favours the first steps, which are the ones asked about.
    progress = np.random.default_rng(seed).random((_HELD_STEPS, len(held_labels))) ** 2
    rows = (held.offsets[:-1] + (progress * held.lengths).astype(np.int64)).ravel()
    prediction, labels = early.predict(held).take(rows), np.tile(held_labels, _HELD_STEPS)
    return replace(early, calibration=Calibration.fit(prediction, labels, class_counts))


def build_early(n_channels: int, n_classes: int, settings: NetworkSettings) -> keras.Model:
    """Padding needs no mask: it comes after the steps that count."""
    from lightsift.models.backend import keras
    from lightsift.models.layers import hidden, recurrent

    steps = keras.Input((None, n_channels), name="steps")
    encoded = hidden(steps, settings.units)
    memory = recurrent(settings.cell, settings.units, return_sequences=True)(encoded)
    joined = keras.layers.Concatenate()([encoded, memory])
    logits = keras.layers.Dense(n_classes)(hidden(joined, settings.units))
    return keras.Model({"steps": steps}, {"logits": logits})


def _examples(sequences: Sequences, labels: Array, class_weights: Array) -> Examples:
    steps, is_real, _ = sequences.padded(np.arange(len(labels)), TRAINED_STEPS)
    # Every object counts alike, however many steps it has.
    step_weights = TRAINED_STEPS * is_real / is_real.sum(axis=1, keepdims=True)
    weights = step_weights * class_weights[labels, None]
    # Not folded into the targets: TensorFlow's gradient takes each of those to sum to one.
    targets = np.eye(len(class_weights), dtype=np.float32)[labels, None].repeat(TRAINED_STEPS, 1)
    return {"steps": steps}, {"logits": targets}, {"logits": weights.astype(np.float32)}
