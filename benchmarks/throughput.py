"""`lightsift classify` with the shipped model against the peer, and how soon things start."""

import time

import numpy as np
import pandas as pd

import lightsift
from benchmarks.commands import Cost, cost_from_scratch, cost_of, crts_file
from benchmarks.common import DATA, best_seconds, print_table
from benchmarks.peer import fit_peer, load_set, peer_features

STARS, FEW_STARS, PEER_STARS = 9000, 10, 500


def classify(n_stars: int, workers: int) -> Cost:
    options = ["--model=variables", f"--workers={workers}"]
    return cost_from_scratch("classify", crts_file(n_stars), *options)


def peer_curves_per_cpu_second() -> float:
    """Features and prediction alone: the peer is not charged for reading or writing."""
    curves = load_set("crts")
    curves = curves.take(np.random.default_rng(0).permutation(len(curves))[:PEER_STARS])
    features = peer_features(curves)
    labels = pd.read_parquet(DATA / "crts" / "labels.parquet").set_index("object_id")["label"]
    trees = fit_peer(features, labels[features.index].astype(str))
    return PEER_STARS / best_seconds(lambda: trees.predict(peer_features(curves)), repeats=1)


def one_curve_seconds() -> float:
    model, rows = lightsift.load_model("variables"), pd.read_parquet(crts_file(FEW_STARS))
    stars = [star for _, star in rows.groupby("object_id", observed=True)]
    calls = [lambda star=star: lightsift.classify(star, model) for star in stars]
    return float(np.median([best_seconds(call, clock=time.perf_counter) for call in calls]))


def main() -> None:
    classify(STARS // 30, 2)  # compiles, if nothing has yet
    start_up = min((classify(FEW_STARS, 2) for _ in range(3)), key=lambda cost: cost.seconds)
    one, two = classify(STARS, 1), classify(STARS, 2)
    ours = (STARS - FEW_STARS) / (two.cpu_seconds - start_up.cpu_seconds)
    peer = peer_curves_per_cpu_second()
    figures = {
        "curves per CPU second, start-up aside": ours,
        "the peer's curves per CPU second": peer,
        "ratio": ours / peer,
        "one worker, s": one.seconds,
        "two workers, s": two.seconds,
        "two workers over one, start-up aside": (one.seconds - start_up.seconds)
        / (two.seconds - start_up.seconds),
        "start-up (ten stars), s": start_up.seconds,
        "--help, s": min(cost_of("--help").seconds for _ in range(3)),
        "lightsift.classify on one curve, ms": 1000 * one_curve_seconds(),
    }
    rows = [{"figure": name, "value": value} for name, value in figures.items()]
    print_table(f"Classifying {STARS:,} crts stars", rows)
