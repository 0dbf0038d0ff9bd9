"""Reading and cleaning, without start-up or writing: rows and files per CPU second."""

import importlib.util
import shutil
import tracemalloc
import warnings
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import csv

from benchmarks.common import DATA, SCRATCH, best_seconds, print_table
from lightsift.curves import Curves
from lightsift.preprocess.clean import clean
from lightsift.readers.registry import read_file
from lightsift.readers.settings import IngestSettings

FOLDER = SCRATCH / "reading"
FORMATS = DATA.parent / "formats"
SETTINGS = IngestSettings()
N_ROWS = 2_000_000
N_FILES = 40


def stream(path: Path) -> None:
    for raw in read_file(path, SETTINGS):
        clean(raw, raw.object_ids, SETTINGS)


def read_together(paths: Sequence[Path]) -> None:
    """As `ingest` does with small files, each standing for another star."""
    raw = Curves.concat([raw for path in paths for raw in read_file(path, SETTINGS)])
    clean(raw, pa.array([str(row) for row in range(len(raw))]), SETTINGS)


def long_tables() -> None:
    table = pq.read_table(DATA / "crts/observations.parquet")[:N_ROWS]
    positions = pq.read_table(DATA / "crts/labels.parquet", columns=["object_id", "ra", "dec"])
    placed = table.join(positions, "object_id", use_threads=False).rename_columns({"time": "mjd"})
    writers = {
        "Parquet": partial(pq.write_table, table),
        "Parquet in time order": partial(pq.write_table, table.sort_by("time")),
        "Parquet with positions, made barycentric": partial(pq.write_table, placed),
        "CSV": partial(csv.write_csv, table),
    }
    rows = []
    for name, write in writers.items():
        write(path := FOLDER / "table")
        seconds = best_seconds(partial(stream, path), repeats=2)
        rows.append({"Input": name, "Million rows per CPU second": N_ROWS / seconds / 1e6})
    print_table(f"{N_ROWS:,} rows of crts", rows)


def memory() -> None:
    table = pq.read_table(DATA / "crts/observations.parquet")
    rows = []
    for n_rows in (1_000_000, 6_000_000):
        pq.write_table(table[:n_rows], path := FOLDER / "table")
        arrow_before, arrow_peak = pa.total_allocated_bytes(), 0
        tracemalloc.start()
        for raw in read_file(path, SETTINGS):
            clean(raw, raw.object_ids, SETTINGS)
            arrow_peak = max(arrow_peak, pa.total_allocated_bytes() - arrow_before)
        peak = tracemalloc.get_traced_memory()[1] + arrow_peak
        tracemalloc.stop()
        rows.append({"Rows": f"{n_rows:,}", "Peak MB allocated": peak / 1e6})
    print_table("Memory while streaming Parquet", rows)


def small_files() -> None:
    paths = {
        "Kepler quarter": FORMATS / "kepler_llc/kplr011442793-2009350155506_llc.fits",
        "TESS sector": next((FORMATS / "tess_spoc").glob("*.fits")),
        "IRSA CSV, 897 rows": FORMATS / "ztf_irsa_csv/cone_gaia6770227729752288256.csv",
        "OGLE, 367 rows": FORMATS / "ogle/OGLE-LMC-CEP-0227.dat",
    }
    rows = []
    for name, path in paths.items():
        seconds = best_seconds(partial(read_together, [path] * N_FILES)) / N_FILES
        row = {"File": name, "ms a file": 1000 * seconds}
        if path.suffix == ".fits" and importlib.util.find_spec("lightkurve"):
            peer = lightkurve_seconds(path)
            row |= {"lightkurve.read, ms": 1000 * peer, "Ratio": peer / seconds}
        rows.append(row)
    print_table("One file per object", rows)


def lightkurve_seconds(path: Path) -> float:
    with warnings.catch_warnings(action="ignore"):
        import lightkurve

        return best_seconds(partial(lightkurve.read, path), repeats=10)


def main() -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    long_tables()
    memory()
    small_files()
    shutil.rmtree(FOLDER)


if __name__ == "__main__":
    main()
