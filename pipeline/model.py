"""A trained model: all that it takes to go from a light curve to a catalog row."""

from __future__ import annotations

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from lightsift.features.spec import FeatureSpec
from lightsift.models.bundle import find_bundle, read_description, reading, write_description
from lightsift.models.calibration import Calibration
from lightsift.models.classifier import Classifier
from lightsift.models.domain import Domain
from lightsift.models.early import EarlyClassifier
from lightsift.models.outliers.scorer import OutlierScorer
from lightsift.roster import Roster

_OUTLIERS, _EARLY = "outliers", "early"


@dataclass(frozen=True)
class References:
    """What a new object is judged against, all fitted after the classifier.

    ``habits`` says of each class whether its period is the dominant cycle, twice that, or none.
    """

    calibration: Calibration
    domain: Domain
    scorer: OutlierScorer
    habits: dict[str, str]


@dataclass(frozen=True, repr=False)
class Model:
    """Made by `lightsift.train` or `load_model`. Threads may share one.

    ``references`` is missing only between `fit_model` and `calibrate_model`.
    ``early`` is there if the model was trained on transients.
    """

    spec: FeatureSpec
    classes: tuple[str, ...]
    classifier: Classifier
    roster: Roster
    references: References | None = None
    early: EarlyClassifier | None = None

    def __repr__(self) -> str:
        return f"<Model {self.model_id}: {', '.join(self.classes)}>"

    @cached_property
    def model_id(self) -> str:
        """A digest of everything that decides a catalog row."""
        digest = hashlib.sha256(json.dumps(self._description()).encode())
        digest.update(self.classifier.fingerprint.encode())
        if self.early is not None:
            digest.update(self.early.fingerprint.encode())
        parts: list[object] = [self.roster]
        if self.references is not None:
            digest.update(self.references.scorer.digest.encode())
            parts += [self.references.calibration, self.references.domain]
        for part in parts:
            for values in vars(part).values():
                digest.update(values.tobytes())
        return digest.hexdigest()[:12]

    def save(self, folder: str | Path) -> None:
        """Write the bundle: JSON, plain arrays and the network's graph."""
        folder = Path(folder)
        self.classifier.save(folder)
        self.roster.save(folder)
        if self.references is not None:
            self.references.calibration.save(folder)
            self.references.domain.save(folder)
            self.references.scorer.save(folder / _OUTLIERS)
        if self.early is not None:
            self.early.save(folder / _EARLY)
        write_description(folder, {"model_id": self.model_id, **self._description()})

    def _description(self) -> dict[str, Any]:
        return {
            "classes": self.classes,
            "period_habits": self.references and self.references.habits,
            "has_early": self.early is not None,
            "features": self.spec.model_dump(mode="json"),
        }


def load_model(name_or_folder: str | Path) -> Model:
    """Read a bundle from a folder, or the shipped model of this name."""
    folder = find_bundle(name_or_folder)
    description = read_description(folder)
    with reading(folder):
        spec = FeatureSpec.model_validate(description["features"])
        classes, habits = tuple(description["classes"]), description["period_habits"]
        early = EarlyClassifier.load(folder / _EARLY) if description["has_early"] else None
    references = None
    if habits is not None:
        scorer = OutlierScorer.load(folder / _OUTLIERS)
        references = References(Calibration.load(folder), Domain.load(folder), scorer, habits)
    return Model(spec, classes, Classifier.load(folder), Roster.load(folder), references, early)
