"""The output folder: one run at a time, files that appear whole, and only our own replaced."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from lightsift.errors import InputError
from lightsift.tasks.fingerprints import file_digest

FORMAT_VERSION = 1
MANIFEST = "manifest.json"


class OutputFolder:
    """What users read lies in ``path``; our own state in the hidden folder ``private``."""

    def __init__(self, path: Path) -> None:
        self.path = path.expanduser().resolve()
        self.private = self.path / ".lightsift"
        self._staging = self.private / "staging"
        self._ledger = self.private / "ledger.json"

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Hold the folder. The system frees the lock when its holder dies, however it dies."""
        self._refuse_newer_format()
        try:
            self.private.mkdir(parents=True, exist_ok=True)
            lock = FileLock(self.private / "lock").acquire(blocking=False)
        except Timeout:
            raise InputError(f"{self.path}: another lightsift run is using this folder") from None
        except (FileExistsError, NotADirectoryError, PermissionError) as error:
            raise InputError(f"{self.path}: cannot be an output folder: {error.strerror}") from None
        with lock:
            shutil.rmtree(self._staging, ignore_errors=True)
            yield

    def published(self) -> dict[str, list[str]]:
        """The digests that each of our files may have: two, if a run died while replacing it."""
        # The manifest repeats the ledger, so that deleting the hidden folder loses nothing.
        listed = self._manifest().get("files", {})
        return {name: [digest] for name, digest in listed.items()} | read_json(self._ledger)

    def refuse_foreign(self, names: Iterable[str]) -> None:
        published = self.published()
        for name in names:
            if os.path.lexists(self.path / name) and not self._is_ours(name, published):
                raise InputError(
                    f"{self.path / name} was not written by lightsift, or was changed since: "
                    "move it away or choose another output folder"
                )

    @contextmanager
    def staging(self) -> Iterator[Path]:
        """An empty folder on the same file system, for files that `publish` may then move."""
        self._staging.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self._staging) as folder:
            yield Path(folder)

    @contextmanager
    def adding(self) -> Iterator[Path]:
        """Outside a job: a folder whose files are published if the block succeeds."""
        with self.locked(), self.staging() as staged:
            yield staged
            self.publish(staged)

    def publish(self, staged: Path, superseded: Iterable[str] = ()) -> list[str]:
        """Move every file in ``staged`` into place, and delete what is left of ``superseded``."""
        # Deepest first: an index file, or a catalog, then never precedes the files that go with it.
        files = sorted(filter(Path.is_file, staged.rglob("*")), key=lambda f: (-len(f.parts), f))
        digests = {file.relative_to(staged).as_posix(): file_digest(file) for file in files}
        self.refuse_foreign(digests)
        ledger = self.published()
        write_json(self._ledger, ledger | {n: [*ledger.get(n, []), d] for n, d in digests.items()})
        for file in files:
            _flush(file)
        for name in digests:
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (staged / name).replace(self.path / name)
        for name in set(superseded) - set(digests):
            if self._is_ours(name, ledger):
                (self.path / name).unlink()
            ledger.pop(name, None)
        write_json(self._ledger, ledger | {name: [digest] for name, digest in digests.items()})
        return list(digests)

    def _is_ours(self, name: str, published: dict[str, list[str]]) -> bool:
        if name == MANIFEST:
            return bool(self._manifest())
        file = self.path / name
        return file.is_file() and file_digest(file) in published.get(name, [])

    def _manifest(self) -> dict[str, Any]:
        manifest = read_json(self.path / MANIFEST)
        return manifest if manifest.get("product") == "lightsift" else {}

    def _refuse_newer_format(self) -> None:
        found = self._manifest().get("format_version", FORMAT_VERSION)
        if found > FORMAT_VERSION:
            raise InputError(
                f"{self.path} has format version {found} and this lightsift reads up to "
                f"{FORMAT_VERSION}: upgrade lightsift or choose another output folder"
            )


def read_json(path: Path) -> dict[str, Any]:
    """The JSON object in ``path``; empty if there is none."""
    try:
        content = json.loads(path.read_bytes())
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return {}
    return content if isinstance(content, dict) else {}


def write_json(path: Path, content: object) -> None:
    """Replace ``path`` in one step."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(".partial")
    partial.write_text(json.dumps(content, indent=2, default=str) + "\n")
    partial.replace(path)


def _flush(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())
