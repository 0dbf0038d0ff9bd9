"""The labelled objects in memory, and the degraded copies of them that a classifier learns from."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from lightsift.config import Config
from lightsift.curves import Curves, Indices
from lightsift.features.augment import degrade
from lightsift.features.describe import as_inputs, describe
from lightsift.features.glossary import EXTRA_PREFIX
from lightsift.features.spec import FeatureSpec
from lightsift.features.variants import vary_transients
from lightsift.models.inputs import SUMMARY, Inputs, Labelled, join_rows

_OBJECTS_PER_TASK = 1000
_MOST_COPIES, _MOST_COPIES_OF_TRANSIENT = 12, 30
_MOST_COPIED_EPOCHS, _MOST_COPIED_OBJECTS = 25_000_000, 100_000
_CHANCE_OF_MISSING_EXTRA = 0.2


@dataclass(frozen=True)
class Examples:
    """Tables aligned with a plan's examples: from `search_periods`, the user, and `describe`."""

    curves: Curves
    periods: pa.Table
    extras: pa.Table | None
    features: pa.Table

    def take(self, rows: Indices) -> Examples:
        extras = self.extras.take(rows) if self.extras and self.extras.num_columns else None
        return Examples(
            self.curves.take(rows), self.periods.take(rows), extras, self.features.take(rows)
        )


def with_copies(
    examples: Examples, labels: Indices, rows: Indices, spec: FeatureSpec, config: Config
) -> Labelled:
    """These examples and their copies, each of which knows its original's row.

    A copy keeps its original's period, since a new search would cost more than all the rest.
    """
    if config.train.copies is None:
        n_copies = _default_copies(examples.curves.lengths[rows], labels[rows], spec)
    else:
        n_copies = np.full(len(rows), config.train.copies)
    layers = [rows[n_copies >= copy] for copy in range(n_copies.max() + 1)]
    tasks = [
        (copy, chunk)
        for copy, layer in enumerate(layers)
        for chunk in np.split(layer, range(_OBJECTS_PER_TASK, len(layer), _OBJECTS_PER_TASK))
    ]

    def make(task: tuple[int, Indices]) -> Inputs:
        copy, chunk = task
        if copy == 0:
            inputs = as_inputs(examples.features.take(chunk), spec)
        else:
            generator = np.random.default_rng([config.seed, copy, chunk[0]])
            inputs = _degraded_inputs(examples.take(chunk), spec, generator)
        # Half precision halves what the copies hold, and a view has no finer detail.
        return {name: x if name == SUMMARY else x.astype(np.float16) for name, x in inputs.items()}

    with ThreadPoolExecutor(config.workers) as pool:
        inputs = join_rows(list(pool.map(make, tasks)))
    originals = np.concatenate(layers)
    return Labelled(inputs, labels[originals], originals)


def _default_copies(lengths: Indices, labels: Indices, spec: FeatureSpec) -> Indices:
    """For each object. Those of rare classes get more, since they are drawn more often."""
    if "increments" in spec.views:  # thinning would break the even steps
        return np.zeros(len(labels), np.int64)
    affordable = min(_MOST_COPIED_EPOCHS / lengths.mean(), _MOST_COPIED_OBJECTS)
    wanted = np.bincount(labels)[labels] ** -0.5
    most = _MOST_COPIES_OF_TRANSIENT if spec.is_for_transients else _MOST_COPIES
    return np.minimum(affordable * wanted / wanted.sum(), most).astype(np.int64)


def _degraded_inputs(
    examples: Examples, spec: FeatureSpec, generator: np.random.Generator
) -> Inputs:
    curves = (vary_transients if spec.is_for_transients else degrade)(examples.curves, generator)
    inputs = as_inputs(describe(curves, examples.periods, examples.extras, spec), spec)
    # An extra input may be missing later even if it never is in training.
    is_extra = np.array([name.startswith(EXTRA_PREFIX) for name in spec.summary_names])
    is_hidden = generator.random(inputs[SUMMARY].shape) < _CHANCE_OF_MISSING_EXTRA
    return inputs | {SUMMARY: np.where(is_extra & is_hidden, np.nan, inputs[SUMMARY])}
