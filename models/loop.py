"""The one training loop: seeded, clipped, stopped early, and resumable to the same weights."""

from __future__ import annotations

import hashlib
import logging
import math
import random
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from lightsift.models.backend import keras, training_policy
from lightsift.models.bundle import load_arrays, save_arrays
from lightsift.models.devices import Device, resolve_device
from lightsift.models.errors import ModelError
from lightsift.models.inputs import Array
from lightsift.models.layers import recurrent_layers

# Inputs, targets and weights (or None), each an array or a dict of arrays.
Examples = tuple[Any, Any, Any]

_WARM_UP_SHARE = 0.05
_BUILDING = threading.RLock()  # Keras's seed and precision are global
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Schedule:
    """AdamW, warmed up and then annealed to nothing over ``passes``.

    Training stops once the validation loss has not improved for ``patience`` passes, though not
    before half way: until then the steps are too long for the loss to say much. A loss
    within the share ``tolerance`` of the lowest counts as an improvement, since a small validation
    set would otherwise prefer a lucky pass to the annealed end.
    """

    passes: int
    batch_size: int = 128
    learning_rate: float = 3e-3
    weight_decay: float = 0.05
    clip_norm: float = 1.0
    patience: int = 10
    tolerance: float = 0.0


@dataclass(frozen=True)
class Trained:
    """A float32 model with the weights of its best pass, and the losses of every pass."""

    model: keras.Model
    history: dict[str, list[float]]


def train_network(
    build: Callable[[], keras.Model],
    draw: Callable[[np.random.Generator], Examples],
    validation: Examples | None,
    *,
    loss: Any,
    schedule: Schedule,
    seed: int = 0,
    device: str = "auto",
    checkpoint: Path | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Trained:
    """Train the model that ``build`` makes, on examples that ``draw`` makes anew for each pass.

    The state is kept in the folder ``checkpoint`` after each pass. A later call with the same
    model, examples and schedule goes on from there; any other starts afresh.
    """
    place = resolve_device(device)
    policy = training_policy(place)
    with keras.device(f"{place}:0"):
        model = _build(build, seed, place, policy)
        first = draw(np.random.default_rng([seed, 0]))
        n_examples = len(keras.tree.flatten(first)[0])
        batch_size = min(schedule.batch_size, n_examples)
        _compile(model, loss, schedule, n_examples // batch_size)

        state = _State(model, schedule)
        if checkpoint is not None:
            name = _fingerprint(schedule, seed, place, model.get_weights(), first, validation)
            state.resume(checkpoint / f"training-{name}.npz")
        while not state.is_finished:
            generator = np.random.default_rng([seed, len(state.losses)])
            training_loss = _run_pass(model, draw(generator), batch_size, generator)
            state.record(training_loss, _validate(model, validation, batch_size))
            if progress is not None:
                progress(len(state.losses), schedule.passes)

        if policy != "float32":
            model = _build(build, seed, place, "float32")
        model.set_weights(state.best_weights)
    return Trained(model, state.history())


def restore_network(
    build: Callable[[], keras.Model], weights: list[Array], device: Device
) -> keras.Model:
    """The float32 model with these weights."""
    with keras.device(f"{device}:0"):
        model = _build(build, 0, device, "float32")
        model.set_weights(weights)
    return model


def _build(build: Callable[[], keras.Model], seed: int, device: Device, policy: str) -> keras.Model:
    with _BUILDING, _keras_globals(seed, policy):
        model = build()
    if device == "cpu":  # or TensorFlow would call cuDNN wherever it sees a GPU
        for layer in recurrent_layers(model):
            layer.use_cudnn = False
    return model


@contextmanager
def _keras_globals(seed: int, policy: str) -> Iterator[None]:
    """Set the seed and the precision, then give the caller's back."""
    python_state, numpy_state = random.getstate(), np.random.get_state()  # noqa: NPY002
    callers_policy = keras.config.dtype_policy()
    keras.utils.set_random_seed(seed % 2**32)
    keras.config.set_dtype_policy(policy)
    try:
        yield
    finally:
        keras.config.set_dtype_policy(callers_policy)
        random.setstate(python_state)
        np.random.set_state(numpy_state)  # noqa: NPY002


def _compile(model: keras.Model, loss: Any, schedule: Schedule, steps_per_pass: int) -> None:
    steps = schedule.passes * steps_per_pass
    warm_up = int(_WARM_UP_SHARE * steps)
    rate = keras.optimizers.schedules.CosineDecay(
        0.0, steps - warm_up, warmup_target=schedule.learning_rate, warmup_steps=warm_up
    )
    optimizer = keras.optimizers.AdamW(
        rate, weight_decay=schedule.weight_decay, global_clipnorm=schedule.clip_norm
    )
    optimizer.exclude_from_weight_decay(var_names=["bias", "gamma", "beta"])
    model.compile(optimizer, loss)
    model.optimizer.build(model.trainable_variables)


def _run_pass(
    model: keras.Model, examples: Examples, batch_size: int, generator: np.random.Generator
) -> float:
    count = len(keras.tree.flatten(examples)[0])
    rows = generator.permutation(count)[: count - count % batch_size]  # one shape to compile
    x, y, weights = keras.tree.map_structure(lambda a: None if a is None else a[rows], examples)
    fitted = model.fit(x, y, sample_weight=weights, batch_size=batch_size, shuffle=False, verbose=0)
    loss = fitted.history["loss"][0]
    if not math.isfinite(loss):
        raise ModelError("training diverged: lower the learning rate")
    return loss


def _validate(model: keras.Model, examples: Examples | None, batch_size: int) -> float | None:
    if examples is None:
        return None
    x, y, weights = examples
    return float(model.evaluate(x, y, sample_weight=weights, batch_size=4 * batch_size, verbose=0))


def _fingerprint(*parts: Any) -> str:
    digest = hashlib.sha256(keras.config.backend().encode())
    for part in keras.tree.flatten(parts):
        digest.update(part.tobytes() if isinstance(part, np.ndarray) else repr(part).encode())
    return digest.hexdigest()[:16]


@dataclass
class _State:
    """Everything that the next pass depends on."""

    model: keras.Model
    schedule: Schedule
    path: Path | None = None
    losses: list[float] = field(default_factory=list)
    validation_losses: list[float] = field(default_factory=list)
    best_weights: list[Array] = field(default_factory=list)

    @property
    def passes_since_best(self) -> int:
        if not self.validation_losses:
            return 0
        lowest = min(self.validation_losses)
        excess = np.array(self.validation_losses[::-1]) - lowest
        return int(np.argmax(excess <= self.schedule.tolerance * abs(lowest)))

    @property
    def is_finished(self) -> bool:
        done, schedule = len(self.losses), self.schedule
        is_stale = 2 * done >= schedule.passes and self.passes_since_best >= schedule.patience
        return done >= schedule.passes or is_stale

    def history(self) -> dict[str, list[float]]:
        return {"loss": self.losses, "validation_loss": self.validation_losses}

    def record(self, loss: float, validation_loss: float | None) -> None:
        self.losses.append(loss)
        if validation_loss is not None:
            self.validation_losses.append(validation_loss)
        _log.debug("pass %d: loss %.4f, validation %s", len(self.losses), loss, validation_loss)
        if self.passes_since_best == 0:
            self.best_weights = self.model.get_weights()
        if self.path is not None:
            self._save(self.path)

    def resume(self, path: Path) -> None:
        self.path = path
        if not path.exists():
            return
        try:
            saved = load_arrays(path)
        except ModelError as error:
            _log.warning("Training starts afresh: %s", error)
            return
        for number, variable in enumerate(self._variables()):
            variable.assign(saved[f"variable_{number}"])
        self.best_weights = [saved[f"best_{number}"] for number in range(len(self.model.weights))]
        self.losses = saved["loss"].tolist()
        self.validation_losses = saved["validation_loss"].tolist()
        _log.info("Training resumes after pass %d", len(self.losses))

    def _save(self, path: Path) -> None:
        current = {f"variable_{n}": v.numpy() for n, v in enumerate(self._variables())}
        best = {f"best_{n}": weight for n, weight in enumerate(self.best_weights)}
        partial = path.with_suffix(".partial")
        save_arrays(partial, **current, **best, **self.history())
        partial.replace(path)

    def _variables(self) -> list[keras.Variable]:
        """The weights, dropout's random state and the optimiser's moments."""
        model = self.model
        return [
            *model.trainable_variables,
            *model.non_trainable_variables,
            *model.optimizer.variables,
        ]
