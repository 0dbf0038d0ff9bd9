"""Replies on disk, keyed by their request. A reply is there whole or not at all."""

import filecmp
import hashlib
import json
import time
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path


class Entry:
    """One request's place in the cache.

    Attributes
    ----------
    body
        The last whole reply. Its modification time is when its content last changed.
    draft
        A reply on its way. It survives a crash, so that it can be resumed.
    """

    def __init__(self, folder: Path, request: Mapping[str, object]) -> None:
        self._request = request
        self.key = hashlib.sha256(json.dumps(request, sort_keys=True).encode()).hexdigest()[:24]
        self.body = folder / self.key[:2] / self.key
        self.draft = self.body.with_suffix(".part")
        self.draft_etag = self.body.with_suffix(".etag")
        self._record = self.body.with_suffix(".json")
        self.body.parent.mkdir(parents=True, exist_ok=True)

    def is_fresh(self, max_age_hours: float) -> bool:
        if not (self.body.exists() and self._record.exists()):
            return False
        return abs(time.time() - self._record.stat().st_mtime) < 3600 * max_age_hours

    def commit(self) -> None:
        """Make the draft the reply. An equal one keeps its time, so nothing downstream reruns."""
        if not (self.body.exists() and filecmp.cmp(self.draft, self.body, shallow=False)):
            self.draft.replace(self.body)
        self.discard_draft()
        received = datetime.now(UTC).isoformat(timespec="seconds")
        self._record.write_text(json.dumps({**self._request, "received": received}, indent=1))

    def discard_draft(self) -> None:
        self.draft_etag.unlink(missing_ok=True)
        self.draft.unlink(missing_ok=True)
