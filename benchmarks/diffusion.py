"""The diffusion example through `train` and `classify`, scored on a second simulated set."""

import subprocess

import numpy as np
import pandas as pd

from benchmarks.commands import cost_of, emptied
from benchmarks.common import ROOT, print_table

SIMULATED = ROOT / "results" / "diffusion-data"
LENGTHS = [9, 100, 300, 1000]


def main() -> None:
    subprocess.run(["make", "diffusion-data"], cwd=ROOT, check=True)
    train, test, out = SIMULATED / "train", SIMULATED / "test", emptied("diffusion")
    training = cost_of(
        *("train", train / "trajectories", "--labels", train / "labels.parquet"),
        *("--config", ROOT / "examples" / "diffusion.toml", "--out", out / "model"),
    )
    classifying = cost_of(
        "classify", test / "trajectories", "--model", out / "model", "--out", out / "test"
    )
    rows = pd.read_parquet(test / "labels.parquet").merge(
        pd.read_parquet(out / "test" / "catalog.parquet"), how="left", on="object_id"
    )
    # With one label for each trajectory, micro-F1 is the share that is right.
    is_right = rows["predicted_class"] == rows["label"]
    score = float(is_right.mean())
    overall = {
        "trajectories": len(rows),
        "micro-F1": score,
        "standard error": float(np.sqrt(score * (1 - score) / len(rows))),
        "CPU minutes to train": training.cpu_seconds / 60,
        "to classify": classifying.cpu_seconds / 60,
    }
    print_table("Anomalous diffusion, simulated", [overall])
    groups = (rows["label"], pd.cut(rows["n_obs"], LENGTHS))
    shares = pd.concat(is_right.groupby(group, observed=True).mean() for group in groups)
    print_table("Share right, by model and by length", [shares.rename(str).to_dict()])


if __name__ == "__main__":
    main()
