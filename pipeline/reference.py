"""What `outliers` measures strangeness against without a model: the sample itself, frozen."""

from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from lightsift.config import Config
from lightsift.curves import Curves
from lightsift.features.spec import FeatureSpec
from lightsift.models.bundle import read_description, write_description
from lightsift.models.outliers.scorer import OutlierScorer
from lightsift.periods.classes import publish_periods
from lightsift.screening.scoring import fit_scorer, score_outliers
from lightsift.stages import side_by_side


@dataclass(frozen=True)
class Reference:
    spec: FeatureSpec
    scorer: OutlierScorer

    @classmethod
    def fit(
        cls,
        curves: Curves,
        periods: pa.Table,
        features: pa.Table,
        spec: FeatureSpec,
        config: Config,
    ) -> "Reference":
        return cls(spec, fit_scorer(curves, periods, features, spec, config))

    @classmethod
    def load(cls, folder: Path) -> "Reference":
        spec = FeatureSpec.model_validate(read_description(folder)["spec"])
        return cls(spec, OutlierScorer.load(folder))

    def save(self, folder: Path) -> None:
        self.scorer.save(folder)
        write_description(folder, {"spec": self.spec.model_dump(mode="json")})

    @property
    def model_id(self) -> str:
        return f"reference-{self.scorer.digest[:12]}"

    def score(self, curves: Curves, periods: pa.Table, features: pa.Table) -> pa.Table:
        """The columns of `classify_batch`, with those about classes left empty."""
        blanks = {
            "predicted_class": "",
            "probability": pa.scalar(None, pa.float64()),
            "class_set": "",
            "out_of_domain": pa.scalar(None, pa.bool_()),
            "split": "",
            "model_id": self.model_id,
        }
        classes = pa.table({name: pa.repeat(value, len(curves)) for name, value in blanks.items()})
        outliers = score_outliers(self.scorer, curves, periods, features, self.spec)
        state = curves.objects.select(["status", "flags"])
        return side_by_side([state, publish_periods(periods), classes, outliers])
