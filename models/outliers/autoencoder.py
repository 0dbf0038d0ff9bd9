"""A recurrent autoencoder of light-curve shapes, judged by its error-weighted residuals.

A shape is (steps, 3): the value in each bin, its error (infinite where the bin is empty), and
whether the bins are of phase rather than of time.
"""

from typing import Any

import numpy as np

from lightsift.models.graph import Graph

MIN_OBJECTS = 200

_MAX_OBJECTS = 4000
_UNITS = 24
_CODE_SIZE = 6
# No shape is expected to be reproduced better than this, however precise its measurements.
_ERROR_FLOOR = 0.2


def train_autoencoder(shapes: np.ndarray, epochs: int, seed: int, device: str) -> Graph:
    """Train on the first few thousand of ``shapes``."""
    from lightsift.models.export import export_graph
    from lightsift.models.loop import Schedule, train_network

    shapes = shapes[:_MAX_OBJECTS]
    targets = np.stack([shapes[..., 0], _weights(shapes)], axis=-1)
    trained = train_network(
        lambda: _build(shapes.shape[1]),
        lambda _: (_inputs(shapes), {"values": targets}, None),
        None,
        loss=_weighted_error,
        schedule=Schedule(passes=epochs, batch_size=64, learning_rate=1e-2),
        seed=seed,
        device=device,
    )
    return export_graph(trained.model)


def reconstruction_error(autoencoder: Graph | None, shapes: np.ndarray) -> np.ndarray:
    """The mean squared residual of each shape's filled bins, in units of their errors, or NaN."""
    if autoencoder is None:
        return np.full(len(shapes), np.nan)
    residuals = autoencoder.run(_inputs(shapes))["values"][..., 0] - shapes[..., 0]
    weights = _weights(shapes)
    total = (weights * residuals**2).sum(axis=1, dtype=np.float64)
    return total / np.maximum((weights > 0).sum(axis=1), 1) / _ERROR_FLOOR**2


def _weights(shapes: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.square(shapes[..., 1] / _ERROR_FLOOR))


def _inputs(shapes: np.ndarray) -> dict[str, np.ndarray]:
    return {"shape": np.stack([shapes[..., 0], _weights(shapes), shapes[..., 2]], axis=-1)}


def _build(steps: int) -> Any:
    from lightsift.models.backend import keras
    from lightsift.models.layers import recurrent

    shape = keras.Input((steps, 3), name="shape")
    states = recurrent("gru", _UNITS, return_sequences=True)(shape)
    code = keras.layers.Dense(_CODE_SIZE)(keras.layers.Flatten()(states))
    # Each step gets its own view of the code, which spares the decoder from counting steps.
    unrolled = keras.layers.Dense(steps * _CODE_SIZE, activation="tanh")(code)
    unrolled = keras.layers.Reshape((steps, _CODE_SIZE))(unrolled)
    states = recurrent("gru", _UNITS, return_sequences=True)(unrolled)
    return keras.Model({"shape": shape}, {"values": keras.layers.Dense(1, dtype="float32")(states)})


def _weighted_error(targets: Any, predicted: Any) -> Any:
    return targets[..., 1] * (targets[..., 0] - predicted[..., 0]) ** 2
