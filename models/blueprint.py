"""All that it takes to build a classifier's network again."""

import numpy as np
from pydantic import BaseModel

from lightsift.models.inputs import Inputs
from lightsift.models.settings import NetworkSettings

_WRAPPED_STEPS = 4


class Blueprint(BaseModel, frozen=True):
    """``shapes`` are those of one object's inputs, once scaled and wrapped.

    ``sparsity`` is what the loss adds for each summary number, and each output of a tower, in use.
    """

    settings: NetworkSettings
    shapes: dict[str, tuple[int, ...]]
    cyclic: tuple[str, ...]
    n_classes: int
    members: int
    sparsity: float = 0.0


def wrap_cycles(inputs: Inputs, cyclic: tuple[str, ...]) -> Inputs:
    """Continue each cyclic view past both its ends, so that no phase lies on an edge."""
    padding = [(0, 0), (_WRAPPED_STEPS, _WRAPPED_STEPS), (0, 0)]
    return inputs | {name: np.pad(inputs[name], padding, "wrap") for name in cyclic}
