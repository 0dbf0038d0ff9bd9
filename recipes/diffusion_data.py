"""Simulate labelled anomalous-diffusion trajectories for examples/diffusion.toml.

This is the one-dimensional model-classification task of the first AnDi challenge, with the
package's own settings. The package needs NumPy 1, so `make diffusion-data` runs this script in an
environment of its own, without lightsift.
"""

import argparse
import contextlib
import io
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import stochastic.random
from andi_datasets.datasets_challenge import challenge_theory_dataset

MODELS = ("ATTM", "CTRW", "FBM", "LW", "SBM")  # in the order of the package's labels
TRAJECTORIES_PER_FILE = 5000


def write_part(part: int, folder: Path, seed: int) -> pa.Table:
    """Write one file of trajectories, and return their labels."""
    # The package draws from NumPy's global generator, and its fractional noise from another.
    np.random.seed([seed, part])  # noqa: NPY002
    stochastic.random.seed([seed, part])
    with contextlib.redirect_stdout(io.StringIO()):
        tasks = challenge_theory_dataset(N=TRAJECTORIES_PER_FILE, tasks=2, dimensions=1)
    trajectories, models = tasks[2][0], tasks[3][0]

    ids = pa.array(f"simulated-{seed}-{part:03}-{n:04}" for n in range(len(trajectories)))
    lengths = [len(trajectory) for trajectory in trajectories]
    observations = {
        "object_id": ids.take(np.repeat(np.arange(len(ids)), lengths)),
        "time": np.concatenate([np.arange(length, dtype=np.int32) for length in lengths]),
        "value": np.concatenate(trajectories).astype(np.float32),
    }
    path = folder / "trajectories" / f"part-{part:03}.parquet"
    pq.write_table(pa.table(observations), path, use_dictionary=["object_id", "time"])
    return pa.table({"object_id": ids, "label": [MODELS[int(model)] for model in models]})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--files", type=int, default=12, help="of 5,000 trajectories each")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--workers", type=int, help="processes; by default one a core")
    arguments = parser.parse_args()

    (arguments.folder / "trajectories").mkdir(parents=True, exist_ok=True)
    write = partial(write_part, folder=arguments.folder, seed=arguments.seed)
    with ProcessPoolExecutor(arguments.workers) as pool:
        labels = pa.concat_tables(pool.map(write, range(arguments.files)))
    pq.write_table(labels, arguments.folder / "labels.parquet")
    print(f"Wrote {len(labels):,} simulated trajectories to {arguments.folder}")


if __name__ == "__main__":
    main()
