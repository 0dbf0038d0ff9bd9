"""A trained network as an ONNX graph, which runs on the CPU without Keras."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from lightsift.models.bundle import reading
from lightsift.models.inputs import Array, Inputs, count_rows, in_batches, join_rows

WEIGHT_PREFIX = "weight_"
_BATCH_SIZE = 64  # the activations stay in cache


@dataclass(frozen=True)
class Graph:
    """Made by `lightsift.models.export.export_graph`. Threads may share one."""

    content: bytes

    def run(self, inputs: Inputs) -> dict[str, Array]:
        """The outputs by name, computed on the calling thread."""
        if count_rows(inputs) == 0:  # the recurrent kernels need a row to work on
            blank = {name: np.zeros((1, *values.shape[1:])) for name, values in inputs.items()}
            return {name: values[:0] for name, values in self.run(blank).items()}
        return join_rows([self._run_batch(batch) for batch in in_batches(inputs, _BATCH_SIZE)])

    def weights(self) -> list[Array]:
        """The weights as Keras's ``set_weights`` takes them, so a bundle holds them only once."""
        import onnx

        tensors = onnx.load_from_string(self.content).graph.initializer
        return [
            onnx.numpy_helper.to_array(tensor)
            for tensor in tensors
            if tensor.name.startswith(WEIGHT_PREFIX)
        ]

    def save(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(self.content)

    @classmethod
    def load(cls, path: Path) -> Graph:
        with reading(path):
            graph = cls(path.read_bytes())
            graph._session.get_inputs()  # a damaged file fails here, under its name
        return graph

    def __reduce__(self) -> tuple[type[Graph], tuple[bytes]]:
        return Graph, (self.content,)  # without the session

    def _run_batch(self, batch: Inputs) -> dict[str, Array]:
        feed = {
            node.name: np.ascontiguousarray(batch[node.name], np.float32)
            for node in self._session.get_inputs()
        }
        names = [node.name for node in self._session.get_outputs()]
        return dict(zip(names, self._session.run(names, feed), strict=True))

    @cached_property
    def _session(self) -> Any:
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4
        return onnxruntime.InferenceSession(self.content, options, ["CPUExecutionProvider"])
