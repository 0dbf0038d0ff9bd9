"""Spread a per-object stage over threads, in memory."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np

from lightsift.curves import Curves

Result = TypeVar("Result")

_OBJECTS_PER_BATCH = 1000
_BATCHES_PER_WORKER = 4


def map_batches(
    stage: Callable[[np.ndarray], Result], curves: Curves, workers: int
) -> list[Result]:
    """Call ``stage`` with runs of consecutive object positions, and return its results in order."""
    wanted = max(len(curves) // _OBJECTS_PER_BATCH, _BATCHES_PER_WORKER * (workers - 1))
    batches = np.array_split(np.arange(len(curves)), max(1, min(wanted, len(curves) // 4)))
    if len(batches) == 1:
        return [stage(batches[0])]
    with ThreadPoolExecutor(workers) as pool:
        return list(pool.map(stage, batches))
