"""Steps that join the user's tables to the objects."""

from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from lightsift.errors import InputError
from lightsift.tasks.job import Job
from lightsift.tasks.sharded import Clean, Joined
from lightsift.tasks.sources import sources_of
from lightsift.tasks.step import Receipt, Step


class Labels(Joined):
    def settings(self) -> object:
        return self.file, self.config.labelling, self.verdicts

    @property
    def verdicts(self) -> Path | None:
        """They correct the labels only of a job that trains."""
        trains = self.job.command == "train" or self.config.model is None
        return self.config.outliers.feedback if trains else None

    @property
    def file(self) -> Path:
        made = (source.labels_file for source in sources_of(self.job))
        file = self.config.labels or next(made, None)
        if file is None:
            raise InputError("no labels were given, and the download found none")
        return file

    def rows(self, objects: pa.Table, receipt: Receipt) -> pa.Table:
        from lightsift.lookups import labels_of
        from lightsift.screening.relabelling import relabel

        labels, receipt.facts = labels_of(objects, self.file, self.config)
        return relabel(objects, labels, self.verdicts)


class IsLabelled(Joined):
    def requires(self) -> list[Step]:
        return [*super().requires(), Labels(self.job)]

    def rows(self, objects: pa.Table, receipt: Receipt) -> pa.Table:
        labels = Labels(self.job).read_all(["label"])["label"]
        return pa.table({"is_labelled": pc.not_equal(labels, "")})


class KnownPeriods(Joined):
    def settings(self) -> object:
        return self.config.periods.known, self.config.labelling

    def rows(self, objects: pa.Table, receipt: Receipt) -> pa.Table:
        from lightsift.lookups import known_periods_of

        periods = known_periods_of(objects, self.config)
        receipt.facts = {"matched": len(periods) - periods["period"].null_count}
        return periods


def labels_step(job: Job) -> list[Labels]:
    return [Labels(job)] if job.has_labels else []


class Requests(Joined):
    """Marks the objects that a forecast is asked for."""

    def settings(self) -> object:
        return self.config.at, self.config.ingest

    def points(self) -> pa.Table:
        from lightsift.readers.requests import read_requests

        config, ids = self.config, Clean(self.job).object_ids()
        return self.job.once("requests", lambda: read_requests(config.at, config.ingest, ids))

    def rows(self, objects: pa.Table, receipt: Receipt) -> pa.Table:
        return pa.table({"is_asked": pc.is_in(objects["object_id"], self.points()["object_id"])})
