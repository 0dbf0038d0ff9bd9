"""Steps that decide what the network is fed, and compute it."""

from abc import abstractmethod
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa

from lightsift.periods.settings import PeriodSettings
from lightsift.tasks.fingerprints import fingerprint, folder_content
from lightsift.tasks.job import Job
from lightsift.tasks.joining import Labels, labels_step
from lightsift.tasks.searching import Periods, only_wanted
from lightsift.tasks.sharded import Clean, Joined, Sharded, Stage
from lightsift.tasks.step import Receipt, Step

if TYPE_CHECKING:
    from lightsift.features.spec import FeatureSpec
    from lightsift.model import Model
    from lightsift.training import Plan

REFERENCE = "reference"
_LEAST_SHARE_FROZEN = 0.25


class Specifies(Step):
    """A step that knows which features are wanted."""

    @abstractmethod
    def spec(self) -> "FeatureSpec": ...

    def feature_settings(self) -> object:
        config = self.config
        sections = (config.features, config.resample, config.detrend, config.stabilise)
        return sections, config.process, config.periods.model_dump(exclude={"known"})


class Split(Specifies):
    """Chooses the training examples, their splits and the features that suit them."""

    def requires(self) -> list[Step]:
        return [Clean(self.job), Periods(self.job), Labels(self.job)]

    def settings(self) -> object:
        return self.feature_settings(), self.config.train, self.config.seed, self.starting_model()

    def starting_model(self) -> object:
        from lightsift.models.bundle import find_bundle

        name = self.config.train.start_from
        return folder_content(find_bundle(name)) if name else None

    def work(self, receipt: Receipt) -> None:
        import numpy as np

        from lightsift.training import plan_training

        labels = Labels(self.job).read_all()
        labelled = np.flatnonzero(labels["label"].to_numpy() != "")
        objects, periods = (
            Clean(self.job).objects().take(labelled),
            Periods(self.job).take(labelled),
        )
        plan = plan_training(objects, periods, labels.take(labelled), self.config)
        self._folder.mkdir(exist_ok=True)
        plan.save(self._folder)
        splits = plan.examples["split"].value_counts().to_pylist()
        receipt.facts = {entry["values"]: entry["counts"] for entry in splits}
        receipt.content = fingerprint(folder_content(self._folder))

    def plan(self) -> "Plan":
        from lightsift.training import Plan

        return Plan.load(self._folder)

    def spec(self) -> "FeatureSpec":
        return self.plan().spec

    @property
    def _folder(self) -> Path:
        return self.job.folder.private / "plan"


class GivenModel(Specifies):
    priority = 2  # a wrong name is found before anything is read

    def settings(self) -> object:
        from lightsift.models.bundle import find_bundle

        return folder_content(find_bundle(str(self.config.model)))

    def work(self, receipt: Receipt) -> None:
        from lightsift.stages import warn_of_fixed_settings

        warn_of_fixed_settings(self.spec(), self.config)
        receipt.facts = {"model_id": self.judge().model_id}

    def judge(self) -> "Model":
        from lightsift.model import load_model

        return self.job.once("model", lambda: load_model(str(self.config.model)))

    def spec(self) -> "FeatureSpec":
        return self.judge().spec


class SampleSpec(Specifies):
    """Without labels or a model: the frozen reference's features, or those that suit the sample."""

    def requires(self) -> list[Step]:
        return [Clean(self.job)]

    def settings(self) -> object:
        fit = self.config.outliers.model_dump(include={"reference_size", "autoencoder_epochs"})
        return self.feature_settings(), fit, self.config.seed

    @property
    def folder(self) -> Path:
        return self.job.folder.path / REFERENCE

    @property
    def is_frozen(self) -> bool:
        """Whether the reference in the folder has these settings and still stands for the input."""
        import pyarrow.compute as pc

        from lightsift.tasks.folder import read_json

        stamp = read_json(self.folder / "settings.json")
        if stamp.get("fingerprint") != fingerprint(self.settings()):
            return False
        clean, frozen = Clean(self.job), stamp.get("objects", [])
        n_left = pc.is_in(pa.array(frozen, pa.string()), clean.object_ids()).true_count
        n_usable = clean.receipt.facts["counts"].get("objects: ok", 0)
        n_wanted = min(n_usable, self.config.outliers.reference_size)
        return bool(n_left >= _LEAST_SHARE_FROZEN * max(len(frozen), n_wanted))

    def work(self, receipt: Receipt) -> None:
        from lightsift.features.spec import default_spec
        from lightsift.reference import Reference

        if self.is_frozen:
            spec = Reference.load(self.folder).spec
        else:
            spec = default_spec(Clean(self.job).objects(), self.config)
        receipt.facts = {"_spec": spec.model_dump(mode="json")}

    def spec(self) -> "FeatureSpec":
        from lightsift.features.spec import FeatureSpec

        return FeatureSpec.model_validate(self.receipt.facts["_spec"])


def specifier(job: Job) -> Specifies:
    if job.command != "train" and job.command != "outliers" and job.config.model:
        return GivenModel(job)
    return Split(job) if job.command != "outliers" and job.has_labels else SampleSpec(job)


class ModelPeriods(Periods):
    """The search that the model was trained with. Where that is `Periods`, they share a table."""

    def requires(self) -> list[Step]:
        return [*super().requires(), specifier(self.job)]

    def settings(self) -> object:
        return self.config.periods, sorted(self.config.periods.model_fields_set)

    def period_settings(self) -> PeriodSettings:
        from lightsift.stages import period_settings_for

        return period_settings_for(specifier(self.job).spec(), self.config)


class Extras(Joined):
    def requires(self) -> list[Step]:
        return [*super().requires(), specifier(self.job), *labels_step(self.job)]

    def settings(self) -> object:
        return self.config.ingest.metadata, self.config.labelling

    def rows(self, objects: pa.Table, receipt: Receipt) -> pa.Table:
        from lightsift.lookups import extras_of

        labels = Labels(self.job).read_all() if self.job.has_labels else None
        return extras_of(objects, specifier(self.job).spec().extra, labels, self.config)


class Features(Stage):
    kind = "features"

    def requires(self) -> list[Step]:
        return [*super().requires(), specifier(self.job)]

    def sources(self) -> dict[str, Sharded]:
        sources = {"periods": ModelPeriods(self.job), "extras": Extras(self.job)}
        return {**sources, **only_wanted(self.job)}

    def function(self) -> tuple[Callable[..., pa.Table], object]:
        from lightsift.stages import find_features

        spec = specifier(self.job).spec()
        return partial(find_features, spec=spec), spec
