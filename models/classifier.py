"""The trained classifier: recurrent networks, pooled with trees."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from lightsift.models.blueprint import Blueprint, wrap_cycles
from lightsift.models.bundle import load_arrays, read_json, reading, save_arrays, write_json
from lightsift.models.devices import resolve_device
from lightsift.models.errors import ModelError
from lightsift.models.graph import Graph
from lightsift.models.inputs import SUMMARY, Array, Inputs, Prediction, log_softmax, softmax
from lightsift.models.scaling import InputScaler
from lightsift.models.trees import Trees


@dataclass(frozen=True)
class Classifier:
    """Made by `fit_classifier`. Threads may share one.

    Attributes
    ----------
    input_shapes
        The shape of each of one object's raw inputs.
    class_weights
        What an example of each class weighed in training, which `predict` undoes.
    history
        The training and validation losses of each pass.
    """

    blueprint: Blueprint
    input_shapes: dict[str, tuple[int, ...]]
    scaler: InputScaler
    graph: Graph
    trees: Trees | None
    class_weights: Array
    history: dict[str, list[float]]

    def predict(self, inputs: Inputs, device: str = "auto") -> Prediction:
        self.check_inputs(inputs)
        scaled = wrap_cycles(self.scaler.transform(inputs), self.blueprint.cyclic)
        runner = self._on_gpu if resolve_device(device) == "gpu" else self.graph
        outputs = runner.run(scaled)
        balancing = np.log(self.class_weights)
        network = log_softmax(outputs["logits"].astype(np.float64)).mean(axis=1) - balancing
        if self.trees is None:
            return Prediction(softmax(network), outputs["embedding"], softmax(network))
        trees = self.trees.logits(inputs[SUMMARY]) - (0 if self.trees.is_forest else balancing)
        pooled = softmax((network + trees) / 2)
        return Prediction(pooled, outputs["embedding"], softmax(network), softmax(trees))

    def check_inputs(self, inputs: Inputs) -> None:
        if shapes_of(inputs) != self.input_shapes:
            raise ModelError(f"the model takes {self.input_shapes}, not {shapes_of(inputs)}")

    @cached_property
    def fingerprint(self) -> str:
        """A digest of everything that decides the predictions."""
        digest = hashlib.sha256(self.graph.content)
        trees = vars(self.trees).values() if self.trees else ()
        for array in (self.class_weights, *self.scaler.to_arrays().values(), *trees):
            digest.update(array.tobytes())
        return digest.hexdigest()

    def save(self, folder: Path) -> None:
        description = {
            "blueprint": self.blueprint.model_dump(mode="json"),
            "input_shapes": self.input_shapes,
            "has_trees": self.trees is not None,
            "class_weights": self.class_weights.tolist(),
            "history": self.history,
        }
        write_json(folder / "classifier.json", description)
        self.graph.save(folder / "classifier.onnx")
        save_arrays(folder / "scaler.npz", **self.scaler.to_arrays())
        if self.trees is not None:
            save_arrays(folder / "trees.npz", **vars(self.trees))

    @classmethod
    def load(cls, folder: Path) -> Classifier:
        with reading(folder / "classifier.json"):
            description = read_json(folder / "classifier.json")
            shapes = {name: tuple(shape) for name, shape in description["input_shapes"].items()}
            has_trees = description["has_trees"]
            return cls(
                blueprint=Blueprint.model_validate(description["blueprint"]),
                input_shapes=shapes,
                scaler=InputScaler.from_arrays(load_arrays(folder / "scaler.npz")),
                graph=Graph.load(folder / "classifier.onnx"),
                trees=_load_trees(folder / "trees.npz", shapes[SUMMARY][0]) if has_trees else None,
                class_weights=np.array(description["class_weights"]),
                history=description["history"],
            )

    def __getstate__(self) -> dict[str, Any]:
        return vars(replace(self))  # without what is cached

    @cached_property
    def _on_gpu(self) -> Any:
        from lightsift.models.architectures import build_classifier
        from lightsift.models.runner import KerasRunner

        return KerasRunner(partial(build_classifier, self.blueprint), self.graph.weights(), "gpu")


def shapes_of(inputs: Inputs) -> dict[str, tuple[int, ...]]:
    return {name: inputs[name].shape[1:] for name in sorted(inputs)}


def _load_trees(path: Path, n_features: int) -> Trees:
    with reading(path):
        trees = Trees(**load_arrays(path))
        trees.check(n_features)
    return trees
