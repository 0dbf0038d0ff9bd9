"""A recurrent forecaster: it reads the past into one state, and rolls the future out from that."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from lightsift.models.graph import Graph
from lightsift.models.inputs import Array

# The past (examples, steps, channels), and the future (examples, leads) with NaN where unknown.
Sequences = tuple[Array, Array]

_LEAST_DEVIATION = 0.01
_FARTHEST = 30.0  # an outburst in a quiet window must not swamp the loss


@dataclass(frozen=True)
class Forecaster:
    """Predicts on the CPU without Keras."""

    graph: Graph

    def predict(self, past: Array) -> tuple[Array, Array]:
        """The mean and the standard deviation at each lead."""
        future = self.graph.run({"past": past})["future"]
        return future[..., 0], future[..., 1] + _LEAST_DEVIATION

    def save(self, path: Path) -> None:
        self.graph.save(path)

    @classmethod
    def load(cls, path: Path) -> Forecaster:
        return cls(Graph.load(path))


def fit_forecaster(
    draw: Callable[[np.random.Generator], Sequences],
    validation: Sequences | None,
    *,
    cell: str,
    units: int,
    passes: int,
    seed: int = 0,
    device: str = "auto",
) -> Forecaster:
    """Maximise the normal likelihood of the futures that ``draw`` gives anew for each pass."""
    from lightsift.models.export import export_graph
    from lightsift.models.loop import Schedule, train_network

    past, future = draw(np.random.default_rng(seed))
    trained = train_network(
        partial(_build, past.shape[1:], future.shape[1], cell, units),
        lambda generator: _examples(draw(generator)),
        None if validation is None else _examples(validation),
        loss={"future": _surprise},
        schedule=Schedule(passes, batch_size=64, learning_rate=1e-2),
        seed=seed,
        device=device,
    )
    return Forecaster(export_graph(trained.model))


def _examples(sequences: Sequences) -> tuple[dict[str, Array], dict[str, Array], None]:
    past, future = sequences
    target = np.stack([np.nan_to_num(future).clip(-_FARTHEST, _FARTHEST), np.isfinite(future)], -1)
    return {"past": past}, {"future": target.astype(np.float32)}, None


def _build(shape: tuple[int, ...], n_leads: int, cell: str, units: int) -> Any:
    from lightsift.models.backend import keras
    from lightsift.models.layers import recurrent

    layers = keras.layers
    past = keras.Input(shape, name="past")
    state = recurrent(cell, units)(past)
    steps = recurrent(cell, units, return_sequences=True)(layers.RepeatVector(n_leads)(state))
    mean, deviation = layers.Dense(1)(steps), layers.Dense(1, activation="softplus")(steps)
    return keras.Model({"past": past}, {"future": layers.Concatenate()([mean, deviation])})


def _surprise(target: Any, predicted: Any) -> Any:
    from lightsift.models.backend import keras

    predicted = keras.ops.cast(predicted, "float32")
    deviation = predicted[..., 1] + _LEAST_DEVIATION
    miss = (target[..., 0] - predicted[..., 0]) / deviation
    return target[..., 1] * (keras.ops.log(deviation) + miss**2 / 2)
