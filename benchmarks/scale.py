"""Speed and memory at 10,000 simulated curves, and at a million.

The million are the 10,000 under a hundred sets of ids, so that the work per curve is the same.
Nothing in the pipeline recognises a curve under another id.
"""

import shutil
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from benchmarks.commands import cost_from_scratch, cost_of, emptied, last_output, manifest_of
from benchmarks.common import print_table

OBJECTS, COPIES, WORKERS = 10_000, 100, 2


def write_copies(source: Path, folder: Path) -> None:
    rows = pq.read_table(source).unify_dictionaries().combine_chunks()
    ids = rows["object_id"].chunk(0)
    for copy in range(COPIES):
        names = pc.binary_join_element_wise(f"{copy:03d}", ids.dictionary, "-")
        renamed = pa.DictionaryArray.from_arrays(ids.indices, names)
        pq.write_table(rows.set_column(0, "object_id", renamed), folder / f"{copy}.parquet")


def measure(inputs: Path) -> dict[str, object]:
    cost = cost_from_scratch("classify", inputs, "--model=variables", f"--workers={WORKERS}")
    curves = manifest_of(last_output())["stages"]["Catalog"]["rows"]
    files = [path for path in last_output().rglob("*") if path.is_file()]
    return {
        "curves": f"{curves:,}",
        "s": cost.seconds,
        "CPU s": cost.cpu_seconds,
        "curves per CPU second": curves / cost.cpu_seconds,
        f"peak GB, {WORKERS} workers together": cost.peak_gb,
        "disk GB": sum(path.stat().st_size for path in files) / 1e9,
    }


def main() -> None:
    survey, copies = emptied("survey"), emptied("copies")
    cost_of("simulate", f"--objects={OBJECTS}", "--out", survey)
    write_copies(survey / "observations.parquet", copies)
    measure(survey / "observations.parquet")  # compiles, if nothing has yet
    rows = [measure(survey / "observations.parquet"), measure(copies)]
    print_table("Classifying simulated curves of about 200 points", rows)
    for folder in (copies, last_output()):
        shutil.rmtree(folder)
