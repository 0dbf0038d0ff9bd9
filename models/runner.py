"""Prediction through Keras, which is how a GPU is used."""

import threading
from collections.abc import Callable

import numpy as np

from lightsift.models.backend import keras
from lightsift.models.devices import Device
from lightsift.models.inputs import Array, Inputs, count_rows, in_batches, join_rows
from lightsift.models.loop import restore_network

_BATCH_SIZE = 1024


class KerasRunner:
    """Runs a network in float32, as `Graph` does on the CPU. Threads may share one."""

    def __init__(
        self, build: Callable[[], keras.Model], weights: list[Array], device: Device
    ) -> None:
        self._model = restore_network(build, weights, device)
        self._device = device
        self._turn = threading.Lock()

    def run(self, inputs: Inputs) -> dict[str, Array]:
        return join_rows([self._run_batch(batch) for batch in in_batches(inputs, _BATCH_SIZE)])

    def _run_batch(self, batch: Inputs) -> dict[str, Array]:
        # One shape means one compilation, and the same kernels for an object in any batch.
        count = count_rows(batch)
        padded = {
            name: np.pad(values, [(0, _BATCH_SIZE - count)] + [(0, 0)] * (values.ndim - 1))
            for name, values in batch.items()
        }
        with self._turn, keras.device(f"{self._device}:0"):
            outputs = self._model.predict_on_batch(padded)
        return {name: values[:count] for name, values in outputs.items()}
