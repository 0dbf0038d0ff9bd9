"""Steps that make input files: downloads and simulations."""

from pathlib import Path

from lightsift.tasks.fingerprints import file_stamp, fingerprint
from lightsift.tasks.job import Job
from lightsift.tasks.step import Receipt, Step


class Source(Step):
    @property
    def curve_files(self) -> list[Path]:
        return [self.job.folder.path / name for name in self.receipt.facts["_curves"]]

    @property
    def labels_file(self) -> Path | None:
        name = self.receipt.facts["_labels"]
        return self.job.folder.path / name if name else None


class Fetch(Source):
    def settings(self) -> object:
        return self.config.fetch

    def work(self, receipt: Receipt) -> None:
        from lightsift.archives.download import download

        root = self.job.folder.path
        fetched = download(self.config.fetch, root / "downloads", self.show_progress)
        files = [*fetched.curves, *filter(None, [fetched.labels])]
        receipt.is_provisional = True
        receipt.content = fingerprint([(str(file), file_stamp(file)) for file in files])
        receipt.facts = {
            "files": len(files),
            "_curves": [str(file.relative_to(root)) for file in fetched.curves],
            "_labels": fetched.labels and str(fetched.labels.relative_to(root)),
            "expired_replies_used": fetched.outdated,
            "no_data": list(fetched.empty),
            "problems": dict(fetched.failed),
        }


class Simulate(Source):
    def settings(self) -> object:
        return self.config.simulate, self.config.seed

    def work(self, receipt: Receipt) -> None:
        from lightsift.simulation.survey import write_survey

        with self.publishing(receipt) as staged:
            folder = staged if self.job.command == "simulate" else staged / "simulated"
            folder.mkdir(exist_ok=True)
            curves, labels = write_survey(folder, self.config.simulate, self.config.seed)
        receipt.facts = {
            "simulated_objects": self.config.simulate.objects,
            "_curves": [str(curves.relative_to(staged))],
            "_labels": str(labels.relative_to(staged)),
        }


def sources_of(job: Job) -> list[Source]:
    if job.fetches:
        return [Fetch(job)]
    return [Simulate(job)] if job.simulates else []
