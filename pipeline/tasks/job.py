"""One invocation of the graph: what its tasks share."""

import uuid
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

from lightsift.config import Config
from lightsift.tasks.executor import Executor, open_executor
from lightsift.tasks.fingerprints import fingerprint
from lightsift.tasks.folder import OutputFolder
from lightsift.tasks.store import Store

Loaded = TypeVar("Loaded")


@dataclass(eq=False, repr=False)
class Job:
    command: str
    config: Config
    folder: OutputFolder
    resources: ExitStack
    token: str = field(default_factory=lambda: uuid.uuid4().hex[:12])
    finished: set[str] = field(default_factory=set)
    failure: BaseException | None = None
    _loaded: dict[str, Any] = field(default_factory=dict)

    def __repr__(self) -> str:
        """Short, since Luigi takes it each time that a step is named."""
        return f"{self.folder.path} ({self.token})"

    def once(self, name: str, load: Callable[[], Loaded]) -> Loaded:
        """Share something that is costly to load between steps."""
        if name not in self._loaded:
            self._loaded[name] = load()
        return self._loaded[name]

    @cached_property
    def device(self) -> str:
        from lightsift.models.devices import describe_device

        uses_networks = self.command in {"run", "train", "classify", "outliers", "completeness"}
        return describe_device(self.config.device if uses_networks else "cpu")

    @cached_property
    def executor(self) -> Executor:
        return self.resources.enter_context(
            open_executor(self.config.workers, self.config.scheduler)
        )

    @cached_property
    def store(self) -> Store:
        if self.config.store is None:
            return Store(str(self.folder.private / "store"))
        # A folder of its own, since whatever a run does not need there is deleted.
        own = f"lightsift-{fingerprint(str(self.folder.path))}"
        return Store(f"{self.config.store.rstrip('/')}/{own}")

    @property
    def simulates(self) -> bool:
        is_only_source = not self.config.inputs and not self.fetches
        return is_only_source and "simulate" in self.config.model_fields_set

    @property
    def fetches(self) -> bool:
        return self.command == "run" and self.config.fetch.is_requested

    @property
    def has_labels(self) -> bool:
        fetches_labels = self.fetches and self.config.fetch.labels is not None
        return self.config.labels is not None or self.simulates or fetches_labels
