"""Which steps each command asks for."""

from lightsift.errors import InputError
from lightsift.tasks.cataloguing import Report
from lightsift.tasks.forecasting import Forecast
from lightsift.tasks.injecting import Completeness
from lightsift.tasks.job import Job
from lightsift.tasks.learning import Calibrate
from lightsift.tasks.sources import Fetch, Simulate
from lightsift.tasks.step import Step
from lightsift.tasks.tabulating import Early, Observations, PeriodTable, Prepare

_GOALS: dict[str, type[Step]] = {
    "run": Report,
    "classify": Report,
    "outliers": Report,
    "ingest": Observations,
    "prepare": Prepare,
    "periods": PeriodTable,
    "train": Calibrate,
    "forecast": Forecast,
    "fetch": Fetch,
    "simulate": Simulate,
    "completeness": Completeness,
}
_NEEDS = {"train": "labels", "classify": "model", "completeness": "model", "forecast": "at"}


def goals_of(job: Job) -> list[Step]:
    needed = _NEEDS.get(job.command)
    if needed and getattr(job.config, needed) is None:
        raise InputError(f"{job.command} needs --{needed}, or `{needed}` in the configuration")
    goals = [_GOALS[job.command](job)]
    if job.command in {"run", "classify"} and job.config.classify.early:
        goals.append(Early(job))
    return goals
