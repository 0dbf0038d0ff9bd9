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
from lightsift.models.trees import Trees, fit_forest, fit_trees

if TYPE_CHECKING:
    from lightsift.models.backend import keras
    from lightsift.models.loop import Examples, Schedule

_SMALLEST_PASS = 1024  # fewer objects are drawn several times in a pass
_LARGEST_PASS = 32_768  # more are sampled, which bounds time and memory
_SCALER_OBJECTS = 10_000
_TREE_ROWS = 40_000
_FEWEST_FOR_BOOSTING = 2000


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
        # Equal numbers of each class, so that ranks stay fine where only a rare class lies.
        chances = balancing_weights(counts, 1)[train.labels[originals]]
        drawn = _draw_by_weight(chances, _SCALER_OBJECTS, np.random.default_rng(seed))
        sample = take_rows(train.inputs, originals[drawn])
        scaler = InputScaler.fit(sample)
        blueprint = _plan(scaler, sample, tuple(sorted(cyclic)), counts, settings)
    else:
        start_from.check_inputs(train.inputs)
        scaler = start_from.scaler
        sparsity = _sparsity(settings, counts, start_from.blueprint.members)
        changes = {"n_classes": n_classes, "sparsity": sparsity}
        blueprint = start_from.blueprint.model_copy(update=changes)

    feed = _Feed(scaler, blueprint, class_weights)
    trained = train_network(
        partial(_build_trainable, blueprint, start_from),
        partial(feed.draw, train),
        feed.weighted(validation) if len(validation) else None,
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


def draw_rows(train: Labelled, class_weights: Array, generator: np.random.Generator) -> Array:
    """The rows of one pass: a random copy of each object, as often as its class's weight says."""
    order, starts, n_copies = train.copies()
    weights = class_weights[train.labels[order[starts]]]
    objects = _draw_by_weight(weights, _pass_size(len(starts)), generator)
    return order[starts[objects] + generator.integers(n_copies[objects])]


def draw_objects(n_objects: int, generator: np.random.Generator) -> Array:
    """The objects of one pass."""
    return np.resize(generator.permutation(n_objects), _pass_size(n_objects))


def _pass_size(n_objects: int) -> int:
    return min(max(n_objects, _SMALLEST_PASS), _LARGEST_PASS)


def _draw_by_weight(weights: Array, size: int, generator: np.random.Generator) -> Array:
    """Positions, each drawn its expected number of times, rounded up or down."""
    ends = np.cumsum(weights)
    return np.searchsorted(ends, (np.arange(size) + generator.random()) * ends[-1] / size)


def _plan(
    scaler: InputScaler,
    sample: Inputs,
    cyclic: tuple[str, ...],
    counts: Array,
    settings: NetworkSettings,
) -> Blueprint:
    one_object = wrap_cycles(scaler.transform(take_rows(sample, slice(1))), cyclic)
    # A large set gains little from members, and a small one has its forest.
    members = settings.members or (3 if _FEWEST_FOR_BOOSTING <= counts.sum() < 10_000 else 1)
    return Blueprint(
        settings=settings,
        shapes=shapes_of(one_object),
        cyclic=cyclic,
        n_classes=len(counts),
        members=members,
        sparsity=_sparsity(settings, counts, members),
    )


def _sparsity(settings: NetworkSettings, counts: Array, members: int) -> float:
    """The loss is a mean over the members, whereas their penalties add up."""
    return settings.sparsity / math.sqrt(counts.sum()) / members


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
        tolerance=settings.tolerance,
    )


class _Feed:
    """Turns raw inputs and labels into what the training loop takes."""

    def __init__(self, scaler: InputScaler, blueprint: Blueprint, class_weights: Array) -> None:
        self._scaler = scaler
        self._blueprint = blueprint
        self._class_weights = class_weights

    def weighted(self, held: Labelled) -> Examples:
        return self._examples(held.inputs, np.diag(self._class_weights)[held.labels])

    def draw(self, train: Labelled, generator: np.random.Generator) -> Examples:
        rows = draw_rows(train, self._class_weights, generator)
        inputs = take_rows(train.inputs, rows)
        for name in self._blueprint.cyclic:
            inputs[name] = _roll(inputs[name], generator)
        return self._examples(inputs, np.eye(self._blueprint.n_classes)[train.labels[rows]])

    def _examples(self, inputs: Inputs, targets: Array) -> Examples:
        scaled = wrap_cycles(self._scaler.transform(inputs), self._blueprint.cyclic)
        repeated = targets[:, None].astype(np.float32).repeat(self._blueprint.members, axis=1)
        return scaled, {"logits": repeated}, None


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
    if len(starts) < _FEWEST_FOR_BOOSTING:
        rows = order[starts]
        return fit_forest(summary[rows], train.labels[rows], len(class_weights), seed=seed)
    # The rare classes have the most copies, and so keep the most.
    n_kept = np.ceil(n_copies * min(1, _TREE_ROWS / len(order))).astype(np.int64)
    copy_number = np.arange(len(order)) - starts.repeat(n_copies)
    rows = order[copy_number < n_kept.repeat(n_copies)]
    labels = train.labels[rows]
    weights = class_weights[labels] / n_kept.repeat(n_kept)
    return fit_trees(summary[rows], labels, len(class_weights), weights, rounds=rounds, seed=seed)
