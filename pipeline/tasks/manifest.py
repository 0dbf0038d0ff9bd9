"""The last step of every job: record what was done, and delete what is no longer needed."""

from datetime import UTC, datetime

from lightsift.tasks.folder import FORMAT_VERSION, MANIFEST, write_json
from lightsift.tasks.goals import goals_of
from lightsift.tasks.ingesting import Ingest
from lightsift.tasks.step import Receipt, Step, all_receipts
from lightsift.tasks.summary import summarise


class Manifest(Step):
    publishes = (MANIFEST,)

    def requires(self) -> list[Step]:
        return goals_of(self.job)

    def settings(self) -> object:
        runs = [step.receipt.run for step in self.lineage()[:-1]]
        return self.job.command, self.config.model_dump(mode="json"), runs

    def work(self, receipt: Receipt) -> None:
        job, steps = self.job, self.lineage()[:-1]
        inputs = Ingest(job).files if Ingest(job) in steps else []
        published = job.folder.published()
        manifest = {
            "product": "lightsift",
            "format_version": FORMAT_VERSION,
            "command": job.command,
            "finished": datetime.now(UTC).isoformat(timespec="seconds"),
            "device": job.device,
            **summarise(job, steps),
            "configuration": self.config.model_dump(mode="json"),
            "inputs": {str(file.path): file.stamp for file in inputs},
            "files": {name: digests[-1] for name, digests in published.items() if name != MANIFEST},
        }
        job.store.keep_only("", [name for other in all_receipts(job) for name in other.stored])
        with self.publishing(receipt) as staged:
            write_json(staged / MANIFEST, manifest)
