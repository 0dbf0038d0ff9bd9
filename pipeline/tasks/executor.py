"""Where shards are worked on: local threads, or a Dask cluster."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, Protocol

from lightsift.errors import InputError

_CONNECT_SECONDS = 30


class Executor(Protocol):
    def map(self, function: Callable[[Any], Any], items: Sequence[Any], /) -> Iterator[Any]:
        """Yield ``function`` of each item, in order."""


@contextmanager
def open_executor(workers: int, scheduler: str | None) -> Iterator[Executor]:
    if scheduler:
        with _connect(scheduler) as client:
            yield _Cluster(client)
        return
    # Threads, since kernels release the GIL, and forking after TensorFlow's import is unsafe.
    pool = ThreadPoolExecutor(workers)
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


class _Cluster:
    def __init__(self, client: Any) -> None:
        self._client = client

    def map(self, function: Callable[[Any], Any], items: Sequence[Any], /) -> Iterator[Any]:
        # The function may hold a model. As a task's result it travels once to each worker and,
        # unlike scattered data, survives the death of the worker that holds it.
        shared = self._client.submit(lambda: function, pure=False)
        futures = [self._client.submit(_call, shared, item, pure=False) for item in items]
        return (future.result() for future in futures)


def _call(function: Callable[[Any], Any], item: Any) -> Any:
    return function(item)


def _connect(scheduler: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError('--scheduler needs Dask: pip install ".[cluster]"') from None
    try:
        return Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"scheduler {scheduler}: {error}") from None
