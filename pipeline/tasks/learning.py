"""Steps that learn: the classifier, its calibration, and the label-free outlier reference."""

import shutil
from pathlib import Path
from typing import TYPE_CHECKING

from lightsift.tasks.describing import (
    REFERENCE,
    Extras,
    Features,
    ModelPeriods,
    SampleSpec,
    Split,
)
from lightsift.tasks.fingerprints import code_version, fingerprint, folder_content
from lightsift.tasks.folder import write_json
from lightsift.tasks.sharded import Clean
from lightsift.tasks.step import Receipt, Step, log

if TYPE_CHECKING:
    from lightsift.model import Model
    from lightsift.reference import Reference
    from lightsift.training import Examples


class Train(Step):
    def requires(self) -> list[Step]:
        return [Split(self.job), Features(self.job)]

    def settings(self) -> object:
        config = self.config
        # A setting that is left out may have another default for transients.
        network = config.network.model_dump(exclude_unset=True)
        return network, config.train, config.seed, Split(self.job).starting_model()

    def work(self, receipt: Receipt) -> None:
        from lightsift.training import fit_model

        split, features = Split(self.job), Features(self.job)
        plan = split.plan()
        # Changes to objects that are not examples leave this, and so the model, as it is.
        positions = Clean(self.job).positions_of(plan.examples["object_id"])
        examples = features.table.name, features.table.digest(features.shards, positions)
        content = fingerprint(code_version(), self.settings(), split.receipt.content, examples)
        folder = self._folder(content)
        receipt.content = content
        receipt.facts = {"examples": len(positions)}
        if not (folder / "model").exists():
            model = fit_model(
                plan, self.examples(), self.config, folder / "checkpoint", self.show_progress
            )
            with self.job.folder.staging() as staged:
                model.save(staged / "model")
                folder.mkdir(parents=True, exist_ok=True)
                (staged / "model").replace(folder / "model")
        for other in {*folder.parent.iterdir(), folder / "checkpoint"} - {folder}:
            shutil.rmtree(other, ignore_errors=True)

    def examples(self) -> "Examples":
        from lightsift.training import Examples

        def gather() -> Examples:
            clean = Clean(self.job)
            positions = clean.positions_of(Split(self.job).plan().examples["object_id"])
            tables = (step(self.job).take(positions) for step in (ModelPeriods, Extras, Features))
            return Examples(clean.curves_at(positions), *tables)

        return self.job.once("examples", gather)

    def model(self) -> "Model":
        from lightsift.model import load_model

        return load_model(self._folder(self.receipt.content) / "model")

    def _folder(self, content: str) -> Path:
        return self.job.folder.private / "training" / content


class Calibrate(Step):
    """Completes the model and publishes its bundle."""

    def requires(self) -> list[Step]:
        return [Train(self.job)]

    def settings(self) -> object:
        fit = self.config.outliers.model_dump(include={"reference_size", "autoencoder_epochs"})
        return fit, self._subfolder

    def work(self, receipt: Receipt) -> None:
        from lightsift.training import calibrate_model

        train = Train(self.job)
        model = calibrate_model(
            train.model(), Split(self.job).plan(), train.examples(), self.config
        )
        with self.publishing(receipt) as staged:
            model.save(staged / self._subfolder)
        receipt.content = model.model_id
        receipt.facts = {"model_id": model.model_id, "classes": list(model.classes)}

    def judge(self) -> "Model":
        from lightsift.model import load_model

        return self.job.once("model", lambda: load_model(self.job.folder.path / self._subfolder))

    @property
    def _subfolder(self) -> str:
        return "" if self.job.command == "train" else "model"


class FreezeReference(Step):
    """Fits the outlier reference at the first run, and again only for other settings or objects."""

    def requires(self) -> list[Step]:
        return [SampleSpec(self.job), Features(self.job)]

    def work(self, receipt: Receipt) -> None:
        from lightsift.reference import Reference
        from lightsift.sampling import sample_positions

        sample, clean = SampleSpec(self.job), Clean(self.job)
        if sample.is_frozen:
            log.info("Scoring against %s; delete it to fit a new one", sample.folder)
            self.keep_published(receipt)
        else:
            positions = sample_positions(clean.objects(), self.config.outliers.reference_size)
            tables = [step(self.job).take(positions) for step in (ModelPeriods, Features)]
            reference = Reference.fit(
                clean.curves_at(positions), tables[0], tables[1], sample.spec(), self.config
            )
            with self.publishing(receipt) as staged:
                reference.save(staged / REFERENCE)
                ids = clean.object_ids().take(positions).to_pylist()
                stamp = {"fingerprint": fingerprint(sample.settings()), "objects": ids}
                write_json(staged / REFERENCE / "settings.json", stamp)
        receipt.content = fingerprint(folder_content(sample.folder))
        receipt.facts = {"model_id": self.judge().model_id}

    def judge(self) -> "Reference":
        from lightsift.reference import Reference

        return Reference.load(SampleSpec(self.job).folder)
