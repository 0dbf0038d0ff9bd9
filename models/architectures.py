"""The classifier's networks: one tower for each view, joined with the summary numbers."""

from typing import TypeAlias

from lightsift.models.backend import keras
from lightsift.models.blueprint import Blueprint
from lightsift.models.inputs import SUMMARY
from lightsift.models.layers import hidden, recurrent
from lightsift.models.settings import NetworkSettings

layers = keras.layers
Tensor: TypeAlias = keras.KerasTensor

HEAD_PREFIX = "head_"
_RECURRENT_STEPS = 20  # strided convolutions shorten a view to at most this


def build_classifier(blueprint: Blueprint) -> keras.Model:
    """Independent members side by side, trained at once.

    The outputs are ``logits`` (objects, members, classes) and the first member's ``embedding``.
    """
    inputs = {name: keras.Input(shape, name=name) for name, shape in blueprint.shapes.items()}
    embeddings = [_embed(inputs, blueprint) for _ in range(blueprint.members)]
    heads = [
        layers.Dense(blueprint.n_classes, name=f"{HEAD_PREFIX}{member}")(embedding)
        for member, embedding in enumerate(embeddings)
    ]
    logits = layers.Reshape((blueprint.members, blueprint.n_classes))(_join(heads))
    return keras.Model(inputs, {"logits": logits, "embedding": embeddings[0]})


def _embed(inputs: dict[str, Tensor], blueprint: Blueprint) -> Tensor:
    settings = blueprint.settings
    views = [view for name, view in inputs.items() if name != SUMMARY]
    summary = [inputs[SUMMARY]] if inputs[SUMMARY].shape[-1] else []
    if settings.architecture == "linear":
        flat = _join([layers.Flatten()(view) for view in views] + summary)
        return layers.Dense(settings.embedding_size)(flat)

    towers = [_TOWERS[settings.architecture](view, settings) for view in views]
    towers = [layers.Dropout(settings.dropout)(tower) for tower in towers]
    joined = hidden(_join(towers + summary), 2 * settings.units, blueprint.sparsity)
    joined = layers.Dropout(settings.dropout)(joined)
    joined = layers.Dropout(settings.dropout)(hidden(joined, 3 * settings.units))
    return hidden(joined, settings.embedding_size)


def _feed_forward(view: Tensor, settings: NetworkSettings) -> Tensor:
    return hidden(layers.Flatten()(view), 2 * settings.units)


def _time_distributed(view: Tensor, settings: NetworkSettings) -> Tensor:
    steps = layers.Dense(settings.units, activation="relu")(view)
    return _pool(layers.Dense(2 * settings.units, activation="relu")(steps))


def _convolutional(view: Tensor, settings: NetworkSettings) -> Tensor:
    steps = _shorten(view, settings.units)
    for _ in range(2):
        steps = layers.Conv1D(settings.units, 5, padding="same", activation="relu")(steps)
    return _pool(steps)


def _recurrent(view: Tensor, settings: NetworkSettings) -> Tensor:
    layer = recurrent(settings.cell, settings.units, bidirectional=True, return_sequences=True)
    return _pool(layer(_shorten(view, settings.units)))


def _shorten(view: Tensor, width: int) -> Tensor:
    steps = layers.Conv1D(width, 5, strides=2, padding="same", activation="relu")(view)
    while steps.shape[1] > _RECURRENT_STEPS:
        steps = layers.Conv1D(width, 3, strides=2, padding="same", activation="relu")(steps)
    return layers.LayerNormalization()(steps)


def _pool(steps: Tensor) -> Tensor:
    """Forget where along the view things happened, which a shift in phase would change."""
    pooled = [layers.GlobalAveragePooling1D()(steps), layers.GlobalMaxPooling1D()(steps)]
    return _join(pooled)


def _join(parts: list[Tensor]) -> Tensor:
    return layers.Concatenate()(parts) if len(parts) > 1 else parts[0]


_TOWERS = {
    "feed_forward": _feed_forward,
    "time_distributed": _time_distributed,
    "convolutional": _convolutional,
    "recurrent": _recurrent,
}
