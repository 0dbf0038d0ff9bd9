"""Training and prediction on each device at hand, with the default network on simulated inputs."""

import time

import numpy as np

from benchmarks.common import best_seconds, print_table
from lightsift.models.backend import keras
from lightsift.models.classifier import Classifier
from lightsift.models.devices import describe_device, resolve_device
from lightsift.models.fitting import fit_classifier
from lightsift.models.inputs import SUMMARY, Labelled
from lightsift.models.settings import NetworkSettings

OBJECTS, CLASSES, STEPS, CHANNELS, NUMBERS = 30_000, 5, 64, 4, 150
PASSES = 3


def simulate(count: int, seed: int) -> Labelled:
    """Noisy cycles whose class is the number of their bumps."""
    generator = np.random.default_rng(seed)
    labels = generator.integers(CLASSES, size=count)
    phase = np.linspace(0, 2 * np.pi, STEPS, endpoint=False)
    fold = generator.standard_normal((count, STEPS, CHANNELS), np.float32)
    fold[..., 0] += 0.6 * np.sin(np.outer(labels + 1, phase))
    summary = generator.standard_normal((count, NUMBERS), np.float32)
    return Labelled({"fold": fold, SUMMARY: summary}, labels)


def train(device: str, cell: str) -> tuple[Classifier, float]:
    """The network, and the examples a second in its last pass, when it is long compiled."""
    pass_ends = []
    classifier = fit_classifier(
        simulate(OBJECTS, 0),
        simulate(0, 1),
        CLASSES,
        NetworkSettings(cell=cell, members=1, passes=PASSES, tree_rounds=0),
        cyclic=["fold"],
        device=device,
        progress=lambda *_: pass_ends.append(time.perf_counter()),
    )
    return classifier, OBJECTS / (pass_ends[-1] - pass_ends[-2])


def measure(device: str, cell: str) -> dict[str, object]:
    classifier, training_rate = train(device, cell)
    test = simulate(OBJECTS, 2)
    here = classifier.predict(test.inputs, device).probabilities
    seconds = best_seconds(lambda: classifier.predict(test.inputs, device), 2, time.perf_counter)
    on_cpu = classifier.predict(test.inputs, "cpu").probabilities
    return {
        "device": describe_device(device),
        "cell": cell,
        "trained a second": training_rate,
        "predicted a second": OBJECTS / seconds,
        "accuracy": np.mean(here.argmax(axis=1) == test.labels),
        "largest difference from the CPU's probabilities": np.abs(here - on_cpu).max(),
    }


def main() -> None:
    devices = sorted({"cpu", resolve_device()})
    rows = [measure(device, cell) for device in devices for cell in ("gru", "lstm")]
    print_table(f"Devices under {keras.config.backend()}, by the wall clock", rows)


if __name__ == "__main__":
    main()
