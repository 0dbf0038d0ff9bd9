"""The typed configuration that every command and Python function shares."""

import difflib
import os
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field, ValidationError

from lightsift.archives.settings import FetchSettings
from lightsift.catalogs.settings import CrossmatchSettings, EvaluateSettings, ReportSettings
from lightsift.errors import InputError
from lightsift.features.settings import FeatureSettings
from lightsift.models.outliers.settings import OutlierSettings
from lightsift.models.settings import ClassifySettings, NetworkSettings, TrainSettings
from lightsift.periods.settings import PeriodSettings
from lightsift.preprocess.settings import DetrendSettings, ResampleSettings, StabiliseSettings
from lightsift.processes.settings import ForecastSettings, ProcessSettings
from lightsift.readers.settings import IngestSettings, LabelSettings
from lightsift.simulation.settings import CompletenessSettings, SimulationSettings


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Config(BaseModel, frozen=True, extra="forbid"):
    """All settings. Each section is declared beside the code that it steers."""

    seed: int = Field(0, ge=0, description="Seeds splits, training and simulations.")
    workers: int = Field(default_factory=_usable_cores, ge=1, description="Threads; all cores.")
    device: Literal["auto", "cpu", "gpu"] = Field("auto", description="Where networks run.")

    fetch: FetchSettings = FetchSettings()
    simulate: SimulationSettings = SimulationSettings()
    ingest: IngestSettings = IngestSettings()
    labelling: LabelSettings = LabelSettings()
    resample: ResampleSettings = ResampleSettings()
    detrend: DetrendSettings = DetrendSettings()
    stabilise: StabiliseSettings = StabiliseSettings()
    process: ProcessSettings = ProcessSettings()
    forecast: ForecastSettings = ForecastSettings()
    periods: PeriodSettings = PeriodSettings()
    features: FeatureSettings = FeatureSettings()
    network: NetworkSettings = NetworkSettings()
    train: TrainSettings = TrainSettings()
    classify: ClassifySettings = ClassifySettings()
    outliers: OutlierSettings = OutlierSettings()
    crossmatch: CrossmatchSettings = CrossmatchSettings()
    report: ReportSettings = ReportSettings()
    evaluate: EvaluateSettings = EvaluateSettings()
    completeness: CompletenessSettings = CompletenessSettings()
