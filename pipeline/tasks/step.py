"""The Luigi task that all others extend, and the receipt that says whether it is done."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import luigi

from lightsift.config import Config
from lightsift.tasks.fingerprints import code_version, file_stamp, fingerprint
from lightsift.tasks.folder import read_json, write_json
from lightsift.tasks.job import Job
from lightsift.tasks.progress import Progress, showing_progress

if TYPE_CHECKING:
    from lightsift.tasks.shards import ShardedTable

log = logging.getLogger("lightsift")


@dataclass
class Receipt:
    """What a step's last run was given and what it left.

    Attributes
    ----------
    key
        Fingerprint of the code, the settings and the generations of the steps before.
    content
        A digest of the result, where the step knows one.
    generation
        The run that last changed the result. Later steps stay done while it stays the same.
    is_provisional
        The next run must try again even if nothing has changed, as after a download.
    files
        The published files, with their stamps.
    stored
        The folders of the store that hold the result.
    facts
        Counts and the like, for later steps and for the manifest.
    """

    key: str = ""
    run: str = ""
    content: str = ""
    generation: str = ""
    is_provisional: bool = False
    seconds: float = 0.0
    files: dict[str, str] = field(default_factory=dict)
    stored: list[str] = field(default_factory=list)
    facts: dict[str, Any] = field(default_factory=dict)


class JobParameter(luigi.Parameter):
    """Passes the `Job` itself, which is possible because all tasks run in one process."""


class Step(luigi.Task):
    """A task that is done when it last ran on the same code, settings and upstream results.

    Subclasses define `requires`, `settings` and `work`. They import what they compute with inside
    `work`, so that a run with nothing to do loads none of it.
    """

    task_namespace = "lightsift"
    job: Job = JobParameter()
    publishes: ClassVar[Sequence[str]] = ()
    show_progress: Progress

    @property
    def config(self) -> Config:
        return self.job.config

    @property
    def name(self) -> str:
        return type(self).__name__

    def requires(self) -> list["Step"]:
        return []

    def settings(self) -> object:
        """Whatever decides the result, apart from the required steps."""
        return None

    def work(self, receipt: Receipt) -> None:
        """Do the step, and fill in what it left."""

    def output(self) -> luigi.Target:
        return _ValidReceipt(self)

    def complete(self) -> bool:
        if self.task_id not in self.job.finished:
            try:
                if all(step.complete() for step in self.requires()) and self.output().exists():
                    self.job.finished.add(self.task_id)
            except Exception:
                return False  # `run` meets the same error, and Luigi reports it from there
        return self.task_id in self.job.finished

    def run(self) -> None:
        if self.job.failure:
            raise self.job.failure
        # The steps before may have run and found that nothing had changed.
        if self.output().exists():
            return
        started = time.perf_counter()
        previous, receipt = self.receipt, Receipt(self._key(), self.job.token)
        self._save(replace(previous, key="", content=""))
        with showing_progress(self.name, self.set_progress_percentage) as self.show_progress:
            self.work(receipt)
        is_unchanged = receipt.content and receipt.content == previous.content
        receipt.generation = previous.generation if is_unchanged else self.job.token
        receipt.seconds = round(time.perf_counter() - started, 3)
        self._save(receipt)
        self.job.finished.add(self.task_id)
        counts = [f", {n:,} {name}" for name, n in receipt.facts.items() if type(n) is int]
        log.info("%s: %.1f s%s", self.name, receipt.seconds, "".join(counts).replace("_", " "))

    def on_failure(self, exception: BaseException) -> str:
        self.job.failure = self.job.failure or exception
        return str(super().on_failure(exception))

    @property
    def receipt(self) -> Receipt:
        return _load(self._receipt_path)

    def lineage(self) -> list["Step"]:
        """Every step that this one rests on, earliest first, and then itself."""

        def walk() -> list[Step]:
            earlier = (step for required in self.requires() for step in required.lineage())
            return [*dict.fromkeys(earlier), self]

        return self.job.once(f"lineage of {self.name}", walk)

    def map(self, function: Callable[[Any], Any], items: Sequence[Any]) -> Iterator[Any]:
        """Apply ``function`` on the job's workers, showing progress."""
        for done, result in enumerate(self.job.executor.map(function, items), 1):
            self.show_progress(done, len(items))
            yield result

    def open_table(self, receipt: Receipt, kind: str, *settings: object) -> "ShardedTable":
        """The table for these settings, with whatever earlier runs left in it."""
        from lightsift.tasks.shards import ShardedTable

        receipt.stored = [f"{kind}-{fingerprint(code_version(), settings)}"]
        return ShardedTable(self.job.store, receipt.stored[0])

    @contextmanager
    def publishing(self, receipt: Receipt) -> Iterator[Path]:
        """A folder whose files replace this step's earlier ones, if the block succeeds."""
        folder = self.job.folder
        with folder.staging() as staged:
            yield staged
            names = folder.publish(staged, superseded=self.receipt.files)
        receipt.files = {name: file_stamp(folder.path / name) for name in names}

    def keep_published(self, receipt: Receipt) -> None:
        """Carry this step's earlier files over as they are."""
        paths = {name: self.job.folder.path / name for name in self.receipt.files}
        receipt.files = {name: file_stamp(path) for name, path in paths.items() if path.exists()}

    def _key(self) -> str:
        generations = [(step.name, step.receipt.generation) for step in self.requires()]
        return fingerprint(code_version(), self.job.store.url, self.settings(), generations)

    def _save(self, receipt: Receipt) -> None:
        write_json(self._receipt_path, asdict(receipt))

    @property
    def _receipt_path(self) -> Path:
        return self.job.folder.private / "receipts" / f"{self.name}.json"


class _ValidReceipt(luigi.Target):
    def __init__(self, step: Step) -> None:
        self._step = step

    def exists(self) -> bool:
        job, receipt = self._step.job, self._step.receipt
        files = {job.folder.path / name: stamp for name, stamp in receipt.files.items()}
        return (
            receipt.key == self._step._key()
            and (receipt.run == job.token or not receipt.is_provisional)
            and all(path.exists() and file_stamp(path) == stamp for path, stamp in files.items())
            and all(map(job.store.exists, receipt.stored))
        )


def all_receipts(job: Job) -> list[Receipt]:
    """Those of every command that has used the folder."""
    return [_load(path) for path in (job.folder.private / "receipts").glob("*.json")]


def _load(path: Path) -> Receipt:
    known = Receipt.__dataclass_fields__
    return Receipt(**{name: value for name, value in read_json(path).items() if name in known})
