"""Which input files there are, and which of them are still being copied."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from lightsift.configure import side_tables
from lightsift.errors import InputError
from lightsift.readers.discover import OBSERVATIONS, companions, find_files
from lightsift.tasks.fingerprints import file_stamp
from lightsift.tasks.job import Job

_CURVES_WRITTEN_BY = {
    "ingest": [OBSERVATIONS],
    "prepare": ["prepared.parquet"],
    "forecast": ["forecast.parquet"],
}


@dataclass(frozen=True)
class InputFile:
    path: Path
    stamp: str
    size_bytes: int
    is_named: bool  # by the user, rather than found in a folder

    @classmethod
    def of(cls, path: Path, is_named: bool) -> "InputFile":
        return cls(path, _stamp(path), path.stat().st_size, is_named)

    def has_changed(self) -> bool:
        return not self.path.exists() or _stamp(self.path) != self.stamp


def take_inventory(job: Job, made: Iterable[Path]) -> list[InputFile]:
    """The user's inputs and the files ``made`` for this job, but never the job's own results."""
    out = job.folder.path
    inputs = {path.expanduser().resolve() for path in job.config.inputs}
    own = {out / name for name in _CURVES_WRITTEN_BY.get(job.command, ())}
    if own & inputs or (job.command == "ingest" and out in inputs):
        raise InputError(f"{out}: {job.command} cannot write into its own input")
    results = {out / name for name in job.folder.published()} - {out / OBSERVATIONS}
    reads_from_out = any(path.is_relative_to(out) for path in inputs)

    def is_input(path: Path) -> bool:
        if path in inputs or not path.is_relative_to(out):
            return True
        return reads_from_out and path not in own and not (out in inputs and path in results)

    found = find_files(job.config.inputs, side_tables(job.config))
    paths = sorted({*(path for path in found if is_input(path.resolve())), *made})
    if not paths:
        raise InputError(f"no input files: {', '.join(map(str, inputs)) or 'none were given'}")
    return [InputFile.of(path, path.resolve() in inputs) for path in paths]


def still_changing(files: Sequence[InputFile], settle_seconds: float) -> set[InputFile]:
    """Watch the files until each has had ``settle_seconds`` in which to change."""
    # ctime, since a copy may give the file its source's mtime.
    youngest = max((f.path.stat().st_ctime for f in files if f.path.exists()), default=0)
    time.sleep(min(max(youngest + settle_seconds - time.time(), 0), settle_seconds))
    return {file for file in files if file.has_changed()}


def _stamp(path: Path) -> str:
    return " ".join(file_stamp(file) for file in [path, *companions(path)])
