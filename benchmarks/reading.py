"""The `ingest` command as a whole, then reading and cleaning alone."""

import importlib.util
import shutil
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyarrow import csv

from benchmarks.commands import cost_of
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
N_QUARTERS = 1000
KEPLER = FORMATS / "kepler_llc/kplr011442793-2009350155506_llc.fits"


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


def write_copies(path: Path, writer: Callable[..., Any], n_copies: int) -> int:
    """All of `crts`, each time under other ids. Returns the number of rows."""
    source = pq.ParquetFile(DATA / "crts/observations.parquet")
    schema = source.schema_arrow.set(0, pa.field("object_id", pa.string()))
    with writer(path, schema) as file:
        for copy in range(n_copies):
            for rows in source.iter_batches(250_000):
                ids = pc.utf8_replace_slice(rows["object_id"].cast(pa.string()), 0, 0, str(copy))
                file.write_batch(rows.set_column(0, "object_id", ids))
    return n_copies * source.metadata.num_rows


def write_quarters(folder: Path) -> int:
    """One Kepler quarter, as if of many stars."""
    folder.mkdir()
    quarter = KEPLER.read_bytes()
    for number in range(N_QUARTERS):
        (folder / f"{number}.fits").write_bytes(quarter.replace(b"11442793", b"%08d" % number))
    return N_QUARTERS * int(next(read_file(KEPLER, SETTINGS)).lengths.sum())


def commands() -> None:
    inputs = {
        "Parquet": partial(write_copies, writer=pq.ParquetWriter, n_copies=1),
        "Parquet, 4 times as much": partial(write_copies, writer=pq.ParquetWriter, n_copies=4),
        "CSV": partial(write_copies, writer=csv.CSVWriter, n_copies=1),
        f"{N_QUARTERS:,} Kepler quarters": write_quarters,
    }
    rows = []
    for name, write in inputs.items():
        (folder := FOLDER / "command").mkdir()
        n_rows = write(folder / "input")
        cost = cost_of("ingest", folder / "input", "--out", folder / "out", "--workers=2")
        shutil.rmtree(folder)
        rows.append(
            {
                "Input": name,
                "Million rows": n_rows / 1e6,
                "Seconds": cost.seconds,
                "CPU seconds": cost.cpu_seconds,
                "Million rows per CPU second": n_rows / cost.cpu_seconds / 1e6,
                "Peak GB": cost.peak_gb,
            }
        )
    print_table("`lightsift ingest`, from start to end", rows)


def small_files() -> None:
    paths = {
        "Kepler quarter": KEPLER,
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
    commands()  # first, since a child's peak memory starts from its parent's
    long_tables()
    small_files()
    shutil.rmtree(FOLDER)


if __name__ == "__main__":
    main()
