"""The typed configuration that every command and Python function shares."""

import os
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field

from lightsift.archives.settings import FetchSettings
from lightsift.catalogs.settings import CrossmatchSettings, EvaluateSettings, ReportSettings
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

    inputs: tuple[Path, ...] = Field(
        (), description="Files, folders, globs or output folders of `ingest`."
    )
    out: Path | None = Field(None, description="The output folder.")
    labels: Path | None = Field(None, description="A table of labels, by id or by position.")
    model: str | None = Field(
        None, description="A shipped model's name or a bundle's folder. `run` then trains nothing."
    )
    at: Path | None = Field(None, description="The points that `forecast` predicts.")
    plot: bool = Field(False, description="Whether `prepare` draws each step.")

    seed: int = Field(0, ge=0, lt=2**31, description="Seeds splits, training and simulations.")
    workers: int = Field(
        default_factory=_usable_cores, ge=1, description="Local threads; by default one per core."
    )
    device: Literal["auto", "cpu", "gpu"] = Field("auto", description="Where networks run.")
    scheduler: str | None = Field(None, description="The address of a Dask scheduler.")
    luigi_scheduler: str | None = Field(None, description="The URL of a running `luigid`.")
    store: str | None = Field(
        None, description="A folder or fsspec URL for intermediate files; by default inside `out`."
    )
    settle_seconds: float = Field(
        1.0, ge=0, description="How long an input must lie unchanged to count as fully copied."
    )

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
