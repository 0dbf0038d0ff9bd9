"""What it costs to write, report, evaluate and export a catalog of made-up rows."""

import tempfile
from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pyarrow as pa

from benchmarks.common import best_seconds, print_table
from lightsift.catalogs.evaluation import evaluate
from lightsift.catalogs.export import export
from lightsift.catalogs.report import pick_exhibits, write_report
from lightsift.catalogs.settings import EXPORT_FORMATS, EvaluateSettings, ReportSettings
from lightsift.catalogs.writer import write_table
from lightsift.exhibits import make_exhibits, periodograms
from lightsift.periods.settings import PeriodSettings
from lightsift.simulation.settings import SimulationSettings
from lightsift.simulation.survey import simulate_survey

CLASSES = np.array([f"class_{number}" for number in range(12)])
NUMBERS = ("ra", "dec", "period", "period_err", "period_fap", "outlier_score", "outlier_p")
SHARD_ROWS = 10_000


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        rows = [_time_report(Path(folder), n_rows) for n_rows in (SHARD_ROWS, 1_000_000)]
        print_table("Catalog, report and evaluation (CPU seconds)", rows)
        print_table("Exports of 50,000 rows (CPU seconds)", _time_exports(Path(folder), 50_000))


def _shards(n_rows: int) -> Iterator[pa.Table]:
    generator = np.random.default_rng(0)
    for start in range(0, n_rows, SHARD_ROWS):
        chances = generator.dirichlet(np.full(len(CLASSES), 0.1), SHARD_ROWS)
        yield pa.table(
            {
                "object_id": np.arange(start, start + SHARD_ROWS).astype(str),
                "status": pa.repeat("ok", SHARD_ROWS),
                "n_obs": generator.integers(10, 400, SHARD_ROWS),
                "predicted_class": CLASSES[chances.argmax(axis=1)],
                "probability": chances.max(axis=1),
                **{f"prob_{name}": chances[:, code] for code, name in enumerate(CLASSES)},
                **{
                    name: generator.uniform(0, 90, SHARD_ROWS)
                    for name in (*NUMBERS, "mean_g", "amplitude_g")
                },
            }
        )


def _time_report(folder: Path, n_rows: int) -> dict[str, object]:
    path, page, settings = folder / "catalog.parquet", folder / "report.html", ReportSettings()
    shards = list(_shards(n_rows))
    catalog = pa.concat_tables(shards)
    write_seconds = best_seconds(lambda: write_table(path, shards), repeats=1)
    shortlist = catalog[: settings.outliers]
    ids = pick_exhibits(path, shortlist, settings)
    curves, _ = simulate_survey(SimulationSettings(objects=len(ids)), 0)
    curves = curves.with_objects(object_id=ids)

    def report() -> None:
        pick_exhibits(path, shortlist, settings)
        exhibits = make_exhibits(curves, periodograms(curves, settings=PeriodSettings()))
        write_report(page, path, shortlist, exhibits, None, {}, settings)

    labels = catalog["predicted_class"]
    return {
        "rows": f"{n_rows:,}",
        "write": write_seconds,
        "report": best_seconds(report, repeats=2),
        "report (MB)": page.stat().st_size / 1e6,
        "evaluate": best_seconds(lambda: evaluate(catalog, labels, EvaluateSettings()), repeats=1),
    }


def _time_exports(folder: Path, n_rows: int) -> Iterator[dict[str, object]]:
    """Beside astropy's writer of the same format, given the table already in memory."""
    from astropy.table import Table

    path = folder / "catalog.parquet"
    write_table(path, _shards(n_rows))
    table = Table.read(path, format="parquet.votable")
    peers = {"fits": "fits", "votable": "votable", "ecsv": "ascii.ecsv", "csv": "ascii.csv"}

    def export_afresh(format: str) -> None:
        export(path, format, Path(tempfile.mkdtemp(dir=folder)))

    for format in EXPORT_FORMATS:
        if format == "hats" and not find_spec("hats"):
            continue
        ours = best_seconds(partial(export_afresh, format), repeats=2)
        row: dict[str, object] = {"format": format, "lightsift": ours}
        if format in peers:
            write = partial(table.write, folder / "peer", format=peers[format], overwrite=True)
            theirs = best_seconds(write, repeats=1)
            row |= {"astropy": theirs, "astropy / lightsift": theirs / ours}
        yield row
