"""What a command costs, from the start of its process to its end."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.common import DATA, SCRATCH


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    peak_gb: float


def cost_of(*arguments: object) -> Cost:
    command = [sys.executable, "-m", "lightsift", *map(str, arguments)]
    with tempfile.TemporaryFile("w+") as output:
        started = time.perf_counter()
        process = subprocess.Popen(command, stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        if status:
            output.seek(0)
            raise RuntimeError(f"{' '.join(command)} failed:\n{output.read()}")
    return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1e6)


def cost_from_scratch(*arguments: object) -> Cost:
    """With an empty output folder, which stays at `last_output`."""
    return cost_of(*arguments, "--out", emptied("out"))


def last_output() -> Path:
    return SCRATCH / "out"


def emptied(name: str) -> Path:
    shutil.rmtree(SCRATCH / name, ignore_errors=True)
    (SCRATCH / name).mkdir(parents=True)
    return SCRATCH / name


def manifest_of(folder: Path) -> dict[str, Any]:
    return json.loads((folder / "manifest.json").read_text())


def crts_file(n_stars: int) -> Path:
    """A Parquet file of a seeded sample of the `crts` stars."""
    path = SCRATCH / f"crts-{n_stars}.parquet"
    if not path.exists():
        rows = pd.read_parquet(DATA / "crts" / "observations.parquet")
        stars = np.random.default_rng(0).permutation(rows["object_id"].astype(str).unique())
        path.parent.mkdir(parents=True, exist_ok=True)
        rows[rows["object_id"].isin(stars[:n_stars])].to_parquet(path, index=False)
    return path
