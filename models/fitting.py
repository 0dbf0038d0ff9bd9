"""Train a classifier."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from lightsift.models.blueprint import Blueprint, wrap_cycles
from lightsift.models.classifier import Classifier, shapes_of
from lightsift.models.devices import resolve_device
from lightsift.models.errors import ModelError
from lightsift.models.inputs import SUMMARY, Array, Inputs, Labelled, take_rows
from lightsift.models.scaling import InputScaler
from lightsift.models.settings import NetworkSettings
from lightsift.models.trees import Trees, fit_trees

if TYPE_CHECKING:
    from lightsift.models.backend import keras
    from lightsift.models.loop import Examples, Schedule

_SMALLEST_PASS = 1024  # fewer objects are drawn several times in a pass
_LARGEST_PASS = 32_768  # more are sampled, which bounds time and memory
_SCALER_OBJECTS = 20_000
_TREE_ROWS = 40_000


def fit_classifier(
    train: Labelled,
    validation: Labelled,
    n_classes: int,
    settings: NetworkSettings,
    *,
    cyclic: Collection[str] = (),
    seed: int = 0,
    device: str = "auto",
    checkpoint: Path | None = None,
    start_from: Classifier | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Classifier:
    """Train the networks and the trees. ``validation``, which may be empty, only stops training.

    ``cyclic`` names the views that are folds: they are rolled to a random phase in each pass.
    ``start_from`` lends its architecture, its scaling and every weight but the last layer's.
    """
    from lightsift.models.backend import keras
    from lightsift.models.export import export_graph
    from lightsift.models.loop import train_network

    originals = train.originals()
    counts = np.bincount(train.labels[originals], minlength=n_classes)
    if np.count_nonzero(counts) < 2:
        raise ModelError("training needs labelled objects of at least two classes")
    class_weights = balancing_weights(counts, settings.balance)

    if start_from is None:
        sample = take_rows(train.inputs, originals[:: math.ceil(len(originals) / _SCALER_OBJECTS)])
        scaler = InputScaler.fit(sample)
        blueprint = _plan(scaler, sample, tuple(sorted(cyclic)), counts, settings)
    else:
        start_from.check_inputs(train.inputs)
        scaler = start_from.scaler
        blueprint = start_from.blueprint.model_copy(update={"n_classes": n_classes})

    feed = _Feed(scaler, blueprint, class_weights)
    trained = train_network(
        partial(_build_trainable, blueprint, start_from),
        partial(feed.draw, train),
        feed.examples(validation.inputs, validation.labels) if len(validation) else None,
        loss={"logits": keras.losses.CategoricalCrossentropy(from_logits=True)},
        schedule=schedule_for(settings, len(originals), device),
        seed=seed,
        device=device,
        checkpoint=checkpoint,
        progress=progress,
    )
    return Classifier(
        blueprint=blueprint,
        input_shapes=shapes_of(train.inputs),
        scaler=scaler,
        graph=export_graph(trained.model),
        trees=_grow_trees(train, class_weights, settings.tree_rounds, seed),
        class_weights=class_weights,
        history=trained.history,
    )


def balancing_weights(counts: Array, balance: float) -> Array:
    """What an example of each class weighs. The mean over all examples is 1."""
    weights = np.maximum(counts, 1.0) ** -balance
    return weights * counts.sum() / (weights @ counts)


def draw_rows(train: Labelled, generator: np.random.Generator) -> Array:
    """The rows of one pass: a random copy of each object."""
    order, starts, n_copies = train.copies()
    objects = draw_objects(len(starts), generator)
    return order[starts[objects] + generator.integers(n_copies[objects])]


def draw_objects(n_objects: int, generator: np.random.Generator) -> Array:
    """The objects of one pass."""
    size = min(max(n_objects, _SMALLEST_PASS), _LARGEST_PASS)
    return np.resize(generator.permutation(n_objects), size)


def _plan(
    scaler: InputScaler,
    sample: Inputs,
    cyclic: tuple[str, ...],
    counts: Array,
    settings: NetworkSettings,
) -> Blueprint:
    one_object = wrap_cycles(scaler.transform(take_rows(sample, slice(1))), cyclic)
    # Members gain most where objects are few, and there the time for them is at hand.
    members = settings.members or (3 if counts.sum() < 10_000 else 1)
    return Blueprint(
        settings=settings,
        shapes=shapes_of(one_object),
        cyclic=cyclic,
        n_classes=len(counts),
        members=members,
    )


def schedule_for(settings: NetworkSettings, n_objects: int, device: str) -> Schedule:
    from lightsift.models.loop import Schedule

    # A GPU takes a large batch in the time of a small one, but a small set needs its many steps.
    largest = 512 if resolve_device(device) == "gpu" else 128
    batch_size = int(np.clip(2 ** round(math.log2(n_objects / 64)), 64, largest))
    return Schedule(
        passes=settings.passes,
        batch_size=settings.batch_size or batch_size,
        learning_rate=settings.learning_rate,
        weight_decay=settings.weight_decay,
        clip_norm=settings.clip_norm,
        patience=settings.patience,
    )


class _Feed:
    """Turns raw inputs and labels into what the training loop takes."""

    def __init__(self, scaler: InputScaler, blueprint: Blueprint, class_weights: Array) -> None:
        self._scaler = scaler
        self._blueprint = blueprint
        self._weighted_targets = np.diag(class_weights).astype(np.float32)

    def examples(self, inputs: Inputs, labels: Array) -> Examples:
        scaled = wrap_cycles(self._scaler.transform(inputs), self._blueprint.cyclic)
        targets = self._weighted_targets[labels, None].repeat(self._blueprint.members, axis=1)
        return scaled, {"logits": targets}, None

    def draw(self, train: Labelled, generator: np.random.Generator) -> Examples:
        rows = draw_rows(train, generator)
        inputs = take_rows(train.inputs, rows)
        for name in self._blueprint.cyclic:
            inputs[name] = _roll(inputs[name], generator)
        return self.examples(inputs, train.labels[rows])


def _roll(view: Array, generator: np.random.Generator) -> Array:
    n_objects, n_steps, _ = view.shape
    steps = (generator.integers(n_steps, size=(n_objects, 1)) + np.arange(n_steps)) % n_steps
    return view[np.arange(n_objects)[:, None], steps]


def _build_trainable(blueprint: Blueprint, source: Classifier | None) -> keras.Model:
    from lightsift.models.architectures import HEAD_PREFIX, build_classifier

    model = build_classifier(blueprint)
    if source is not None:
        donor = build_classifier(source.blueprint)
        donor.set_weights(source.graph.weights())
        for layer, trained in zip(model.layers, donor.layers, strict=True):
            if not layer.name.startswith(HEAD_PREFIX):
                layer.set_weights(trained.get_weights())
    return model


def _grow_trees(train: Labelled, class_weights: Array, rounds: int, seed: int) -> Trees | None:
    """Fit on every object, with as many of its copies as there is time for."""
    summary = train.inputs[SUMMARY]
    if rounds == 0 or summary.shape[1] == 0:
        return None
    order, starts, n_copies = train.copies()
    n_kept = np.minimum(n_copies, max(1, _TREE_ROWS // len(starts)))
    copy_number = np.arange(len(order)) - starts.repeat(n_copies)
    rows = order[copy_number < n_kept.repeat(n_copies)]
    labels = train.labels[rows]
    weights = class_weights[labels] / n_kept.repeat(n_kept)
    return fit_trees(summary[rows], labels, len(class_weights), weights, rounds=rounds, seed=seed)
