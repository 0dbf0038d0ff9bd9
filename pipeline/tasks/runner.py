"""Run a command's part of the Luigi graph."""

import logging
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import luigi.rpc
import luigi.scheduler
import luigi.worker

from lightsift.config import Config
from lightsift.errors import InputError
from lightsift.tasks.folder import MANIFEST, OutputFolder, read_json
from lightsift.tasks.job import Job
from lightsift.tasks.manifest import Manifest

log = logging.getLogger("lightsift")
# Its account of a failure repeats the exception that `run_job` raises.
logging.getLogger("luigi-interface").addHandler(logging.NullHandler())


@dataclass(frozen=True)
class Outcome:
    """``problems`` says why each file that could not be read or downloaded was left out."""

    folder: Path
    problems: dict[str, str]


def run_job(command: str, config: Config) -> Outcome:
    """Bring ``config.out`` up to date. Raises whatever made the first failing task fail."""
    if config.out is None:
        raise InputError("no output folder: give --out, or `out` in the configuration")
    folder = OutputFolder(config.out)
    with folder.locked(), ExitStack() as resources:
        job = Job(command, config, folder, resources)
        goal = Manifest(job)
        folder.refuse_foreign(name for step in goal.lineage() for name in step.publishes)
        if goal.complete():
            log.info("Nothing has changed")
        else:
            log.info("Device: %s", job.device)
            _build(goal, config.luigi_scheduler)
        return Outcome(folder.path, read_json(folder.path / MANIFEST)["problems"])


def _build(goal: Manifest, scheduler_url: str | None) -> None:
    if scheduler_url:
        scheduler = luigi.rpc.RemoteScheduler(scheduler_url)
    else:
        scheduler = luigi.scheduler.Scheduler(prune_on_get_work=True, record_task_history=False)
    try:
        with luigi.worker.Worker(scheduler, no_install_shutdown_handler=True) as worker:
            worker.add(goal)
            worker.run()
    except luigi.rpc.RPCError as error:
        raise InputError(f"luigi_scheduler: {error}") from None
    if goal.job.failure:
        raise goal.job.failure
    if goal.task_id not in goal.job.finished:
        raise RuntimeError("Luigi stopped before the job was done")
