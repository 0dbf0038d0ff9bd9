"""What a classifier is given and what it answers, as plain arrays."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

# Views of shape (objects, steps, channels), and under SUMMARY numbers of shape (objects, features).
Inputs = dict[str, Array]
SUMMARY = "summary"


def count_rows(inputs: Inputs) -> int:
    return len(next(iter(inputs.values())))


def take_rows(inputs: Inputs, rows: Array | slice) -> Inputs:
    return {name: values[rows] for name, values in inputs.items()}


def join_rows(parts: Sequence[Inputs]) -> Inputs:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def in_batches(inputs: Inputs, batch_size: int) -> list[Inputs]:
    """Consecutive slices; a single empty one if there are no rows."""
    starts = range(0, max(count_rows(inputs), 1), batch_size)
    return [take_rows(inputs, slice(start, start + batch_size)) for start in starts]


@dataclass(frozen=True)
class Labelled:
    """Examples, each with the number of its class.

    Rows that share a number in ``objects`` are augmented copies of one object, the original first.
    """

    inputs: Inputs
    labels: Array
    objects: Array | None = None

    def __len__(self) -> int:
        return len(self.labels)

    def copies(self) -> tuple[Array, Array, Array]:
        """Rows ordered by object, where each object starts among them, and how many it has."""
        objects = np.arange(len(self)) if self.objects is None else self.objects
        order = np.argsort(objects, kind="stable")
        _, starts, counts = np.unique(objects[order], return_index=True, return_counts=True)
        return order, starts, counts

    def originals(self) -> Array:
        """The first row of each object."""
        order, starts, _ = self.copies()
        return order[starts]


@dataclass(frozen=True)
class Prediction:
    """Uncalibrated probabilities, (objects, classes), for classes as common as in training.

    ``probabilities`` pools those of the ``network`` and of the ``trees``, if there are any.
    """

    probabilities: Array
    embedding: Array
    network: Array
    trees: Array | None = None

    @classmethod
    def concat(cls, parts: Sequence[Prediction]) -> Prediction:
        present = [{k: v for k, v in vars(part).items() if v is not None} for part in parts]
        return cls(**join_rows(present))

    def take(self, rows: Array | slice) -> Prediction:
        return Prediction(**{k: v[rows] for k, v in vars(self).items() if v is not None})


def log_softmax(logits: Array) -> Array:
    """Log probabilities along the last axis. SciPy's would cost its import at every start."""
    shifted = logits - logits.max(axis=-1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True))


def softmax(logits: Array) -> Array:
    return np.exp(log_softmax(logits))
