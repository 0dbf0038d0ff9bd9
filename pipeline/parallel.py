"""Put threads to work on data in memory."""

from collections.abc import Callable, Iterable, Iterator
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


def prefetched(items: Iterable[Result]) -> Iterator[Result]:
    """Make the next item on another thread while the caller uses this one. None ends the items."""
    source = iter(items)
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, source, None)
        while (item := coming.result()) is not None:
            coming = pool.submit(next, source, None)
            yield item
