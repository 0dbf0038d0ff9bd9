"""Steps that publish the catalog, the short list, the changes and the report."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa

from lightsift.tasks.describing import ModelPeriods
from lightsift.tasks.joining import Labels, labels_step
from lightsift.tasks.scoring import Jumps, Measure, Score
from lightsift.tasks.sharded import Clean
from lightsift.tasks.step import Receipt, Step
from lightsift.tasks.summary import summarise

if TYPE_CHECKING:
    from lightsift.curves import Curves
    from lightsift.tasks.shards import Shard

CATALOG, SHORT_LIST, REPORT = "catalog.parquet", "outliers.parquet", "report.html"


class Catalog(Step):
    publishes = (CATALOG, SHORT_LIST)

    def requires(self) -> list[Step]:
        return [Score(self.job), Measure(self.job), Jumps(self.job), *labels_step(self.job)]

    def settings(self) -> object:
        return self.config.outliers, self.config.crossmatch

    def work(self, receipt: Receipt) -> None:
        from lightsift.assembly import short_list_rows, without_internals
        from lightsift.catalogs.writer import read_rows, write_table
        from lightsift.screening.shortlist import COLUMNS
        from lightsift.tasks.changes import list_changes, unused_name

        candidates = []

        def batches() -> Iterator[pa.Table]:
            for rows in self._rows():
                candidates.append(rows.select(COLUMNS))
                yield without_internals(rows)

        out = self.job.folder.path
        with self.publishing(receipt) as staged:
            n_rows = write_table(staged / CATALOG, batches())
            listed = short_list_rows(
                pa.concat_tables(candidates),
                lambda ids: read_rows(staged / CATALOG, ids),
                self.config,
            )
            write_table(staged / SHORT_LIST, [listed])
            changes = list_changes(out if (out / CATALOG).exists() else None, staged)
            dated = unused_name(out, self.config.ingest.as_of_mjd)
            (staged / dated).parent.mkdir()
            write_table(staged / dated, [changes])
        # Forgotten, so that the next run does not delete it as superseded.
        del receipt.files[dated]
        receipt.facts = {"rows": n_rows, "short_listed": len(listed), "changes": len(changes)}

    def _rows(self) -> Iterator[pa.Table]:
        from lightsift.assembly import catalog_rows, match_columns
        from lightsift.stages import side_by_side

        job, clean, jumps = self.job, Clean(self.job), Jumps(self.job).tally()

        def rows_of(shard: "Shard") -> pa.Table:
            labels = Labels(job).table.read(shard) if job.has_labels else None
            scores, measures = Score(job).table.read(shard), Measure(job).table.read(shard)
            return catalog_rows(clean.objects(shard), scores, measures, jumps, labels)

        if self.config.crossmatch.table is None:
            yield from map(rows_of, clean.shards)
            return
        matches = match_columns(map(rows_of, clean.shards), self.config)
        for shard in clean.shards:
            yield side_by_side([rows_of(shard), matches[shard.start : shard.stop]])


class Report(Step):
    publishes = (REPORT,)

    def requires(self) -> list[Step]:
        return [Catalog(self.job)]

    def settings(self) -> object:
        return self.config.report

    def work(self, receipt: Receipt) -> None:
        from lightsift.catalogs.report import pick_exhibits, write_report
        from lightsift.catalogs.writer import read_catalog
        from lightsift.exhibits import make_exhibits

        job, clean, settings = self.job, Clean(self.job), self.config.report
        catalog: Path = job.folder.path / CATALOG
        listed = read_catalog(job.folder.path / SHORT_LIST)
        ids = sorted(pick_exhibits(catalog, listed, settings))
        curves = clean.curves_at(clean.positions_of(pa.array(ids, pa.string())))
        exhibits = make_exhibits(curves, self._periodograms(curves, receipt))
        labels = Labels(job).read_all(["label"])["label"] if job.has_labels else None
        with self.publishing(receipt) as staged:
            summary = summarise(job, self.lineage())
            write_report(staged / REPORT, catalog, listed, exhibits, labels, summary, settings)

    def _periodograms(self, curves: "Curves", receipt: Receipt) -> pa.Table:
        """Kept between runs, since most of the objects shown stay the same."""
        from lightsift.exhibits import periodograms
        from lightsift.in_memory import apply
        from lightsift.tasks.row_hashes import hash_curves
        from lightsift.tasks.shards import Shard

        search = ModelPeriods(self.job).period_settings()
        table = self.open_table(receipt, "periodograms", search)
        shown = Shard("0", "", 0, len(curves))
        update = table.compare(shown, curves.object_ids.combine_chunks(), hash_curves(curves))
        stale = curves.take(update.stale)
        table.apply(update, apply(periodograms, stale, self.config.workers, settings=search))
        return table.read(shown)
