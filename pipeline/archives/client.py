"""What a service's module calls: a request in, the path of a checked and cached reply out."""

import math
import threading
from collections.abc import Callable, Mapping
from dataclasses import asdict
from pathlib import Path

from lightsift.archives.cache import Entry
from lightsift.archives.errors import ServiceError
from lightsift.archives.settings import FetchSettings
from lightsift.archives.transport import Request, Transport


class Client:
    """``outdated`` gathers the causes for which an expired reply had to be used."""

    def __init__(self, settings: FetchSettings, cache_folder: Path) -> None:
        self.settings = settings
        self.transport = Transport(settings)
        self.outdated: list[str] = []
        self._cache_folder = cache_folder
        self._locks: dict[str, threading.Lock] = {}

    def get(
        self, request: Request, check: Callable[[Path], object], *, version: str | None = None
    ) -> Path:
        """The reply, once ``check`` accepts it. One that has a ``version`` never expires."""

        def attempt(entry: Entry) -> None:
            self.transport.save(request, entry)
            try:
                check(entry.draft)
            except ServiceError:
                entry.discard_draft()
                raise

        def make(entry: Entry) -> None:
            self.transport.persist(request.host, lambda: attempt(entry))

        return self.cached(asdict(request), make, version=version)

    def store(self, key: Mapping[str, object], write: Callable[[Path], None]) -> Path:
        """Keep a file that is put together from replies, anew each time."""
        entry = Entry(self._cache_folder, key)
        write(entry.draft)
        entry.commit()
        return entry.body

    def cached(
        self, key: Mapping[str, object], make: Callable[[Entry], None], *, version: str | None
    ) -> Path:
        """The file cached under ``key``. If it is absent or expired, ``make`` writes its draft."""
        entry = Entry(self._cache_folder, {**key, "version": version})
        is_lasting = version is not None or self.settings.offline
        with self._locks.setdefault(entry.key, threading.Lock()):
            if not entry.is_fresh(math.inf if is_lasting else self.settings.max_age_hours):
                try:
                    make(entry)
                    entry.commit()
                except ServiceError as error:
                    if not entry.body.exists():
                        raise
                    self.outdated.append(str(error))
        return entry.body
