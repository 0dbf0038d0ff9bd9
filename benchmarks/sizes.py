"""Every command and Python function, on few and many curves that are short and long."""

import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

import lightsift
from benchmarks.commands import cost_from_scratch, emptied, last_output
from benchmarks.common import best_seconds, print_table

SIZES = [(n, points) for points in (20, 400, 70_000) for n in (1, 100, 10_000)][:-1]
KEPLER_CADENCE_DAYS = 0.0204
# Training takes as many passes as it is told to, so two show how it scales.
BRIEF_TRAINING = {
    "network.passes": 2,
    "network.members": 1,
    "network.tree_rounds": 10,
    "train.copies": 0,
}
BRIEF_INJECTION = {"completeness.per_class": 4}
FEWEST_TO_LEARN_FROM = 100


@dataclass(frozen=True)
class Sample:
    n_curves: int
    points: int
    curves: Path
    labels: Path
    requests: Path
    catalog: Path


def make_sample(n_curves: int, points: int) -> Sample:
    """Noisy sine waves and saw teeth: evenly sampled if long, and at random nights otherwise."""
    rng, shape = np.random.default_rng(0), (n_curves, points)
    if points > 10_000:
        days = np.broadcast_to(np.arange(points) * KEPLER_CADENCE_DAYS, shape)
    else:
        days = np.sort(rng.integers(0, 1000, shape) + rng.uniform(0, 0.3, shape))
    phase = days / 10 ** rng.uniform(-0.5, 1, (n_curves, 1)) % 1
    is_sine = np.arange(n_curves) % 2 == 0
    signal = np.where(is_sine[:, None], np.sin(2 * np.pi * phase), 2 * phase - 1)
    ids = pd.Categorical([f"star{number}" for number in range(n_curves)])
    epochs = {"time": 58_000 + days, "mag": 16 + 0.3 * signal + rng.normal(0, 0.03, shape)}
    columns = {name: values.ravel() for name, values in epochs.items()}
    tables = {
        "curves": {"object_id": ids.repeat(points), "band": "r", **columns, "mag_err": 0.03},
        "labels": {"object_id": ids, "label": np.where(is_sine, "rr_lyrae_c", "rr_lyrae_ab")},
        "requests": {"object_id": ids, "band": "r", "time": 58_010 + days.max()},
    }
    folder = emptied("sizes")
    paths = [folder / f"{name}.parquet" for name in (*tables, "catalog")]
    for table, path in zip(tables.values(), paths, strict=False):
        pd.DataFrame(table).to_parquet(path)
    return Sample(n_curves, points, *paths)


def commands(sample: Sample) -> dict[str, list[object]]:
    def options(settings: dict[str, int]) -> list[str]:
        return [f"--set={key}={value}" for key, value in settings.items()]

    return {
        "simulate": [f"--objects={sample.n_curves}", f"--set=simulate.epochs={sample.points}"],
        "ingest": [sample.curves],
        "prepare": [sample.curves],
        "periods": [sample.curves],
        "forecast": [sample.curves, "--at", sample.requests],
        "classify": [sample.curves, "--model=variables"],
        "evaluate": [sample.catalog, "--labels", sample.labels],
        "export": [sample.catalog, "--format=fits"],
        "completeness": [sample.curves, "--model=variables", *options(BRIEF_INJECTION)],
        "outliers": [sample.curves],
        "train": [sample.curves, "--labels", sample.labels, *options(BRIEF_TRAINING)],
    }


def functions(sample: Sample) -> dict[str, Callable[[], object]]:
    curves, model = pd.read_parquet(sample.curves), lightsift.load_model("variables")
    survey = {"objects": sample.n_curves, "epochs": sample.points}
    return {
        "simulate": lambda: lightsift.simulate(simulate=survey),
        "read": lambda: lightsift.read(curves),
        "prepare": lambda: lightsift.prepare(curves),
        "find_periods": lambda: lightsift.find_periods(curves),
        "forecast": lambda: lightsift.forecast(curves, sample.requests),
        "classify": lambda: lightsift.classify(curves, model),
        "evaluate": lambda: lightsift.evaluate(sample.catalog, sample.labels),
        "completeness": lambda: lightsift.completeness(curves, model, config=BRIEF_INJECTION),
        "find_outliers": lambda: lightsift.find_outliers(curves),
        "train": lambda: lightsift.train(curves, sample.labels, config=BRIEF_TRAINING),
    }


def measure(sample: Sample) -> dict[str, float]:
    def applies(name: str) -> bool:
        learns = name in {"train", "outliers", "find_outliers"}
        return not learns or sample.n_curves >= FEWEST_TO_LEARN_FROM

    seconds = {}
    for name, arguments in commands(sample).items():
        if applies(name):
            seconds[f"`{name}`"] = cost_from_scratch(name, *arguments).cpu_seconds
        if name == "classify":
            (last_output() / "catalog.parquet").replace(sample.catalog)
    for name, call in functions(sample).items():
        if applies(name):
            repeats = 2 if sample.n_curves == 1 else 1  # the first call loads what it needs
            seconds[f"`{name}()`"] = best_seconds(call, repeats, time.process_time)
    return seconds


def main() -> None:
    columns = {}
    for n_curves, points in [SIZES[0], *SIZES]:  # the first round compiles, if nothing has yet
        size = f"{n_curves:,} x {points:,}"
        columns[size] = measure(make_sample(n_curves, points))
        print(
            size,
            {name: round(seconds, 3) for name, seconds in columns[size].items()},
            file=sys.stderr,
        )
    names = max(columns.values(), key=len)
    rows = [
        {"": name} | {size: seconds.get(name, "") for size, seconds in columns.items()}
        for name in names
    ]
    print_table("CPU seconds for curves x points (simulated), start-up included", rows)
