"""HTTP with patience: time-outs, back-off, `Retry-After`, and resuming."""

import random
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from http import HTTPStatus
from typing import Any, TypeVar
from urllib.parse import urlsplit

import requests
from requests.adapters import HTTPAdapter
from urllib3.exceptions import InvalidHeader, MaxRetryError
from urllib3.util import Retry

from lightsift import __version__
from lightsift.archives.cache import Entry
from lightsift.archives.errors import PassingError, ServiceError, UnfinishedError
from lightsift.archives.replies import gist
from lightsift.archives.settings import FetchSettings

Result = TypeVar("Result")

_CONNECT_SECONDS = 15
_CHUNK_BYTES = 1 << 16
_PASSING_STATUSES = {408, 425, 429, *range(500, 600)}


@dataclass(frozen=True)
class Request:
    """A GET, or a POST if there is a ``form`` or a ``json`` body.

    ``if_unknown`` stands for the reply when the service says, in JSON, that it has no such object.
    """

    url: str
    params: Mapping[str, Any] = field(default_factory=dict)
    form: Mapping[str, str] | None = None
    json: Mapping[str, Any] | None = None
    if_unknown: str | None = None

    @property
    def host(self) -> str:
        return urlsplit(self.url).netloc.rpartition("@")[2]


class _UnreachableError(PassingError):
    pass


class Transport:
    """Shared by all threads, so that a pause that a host asks for holds for them all."""

    def __init__(self, settings: FetchSettings) -> None:
        self._settings = settings
        self._paused_until: dict[str, float] = {}
        self._given_up: dict[str, str] = {}
        self._session = requests.Session()
        self._session.headers["User-Agent"] = f"lightsift/{__version__}"
        for scheme in ("http://", "https://"):
            self._session.mount(scheme, HTTPAdapter(pool_maxsize=settings.connections))

    def close(self) -> None:
        self._session.close()

    def persist(self, host: str, attempt: Callable[[], Result]) -> Result:
        """Repeat ``attempt`` while its failures may pass."""
        if self._settings.offline:
            raise ServiceError("not in the cache, and fetch.offline is set")
        failures = 0
        deadline = time.monotonic() + self._settings.max_wait_seconds
        while host not in self._given_up:
            time.sleep(max(0, self._paused_until.get(host, 0) - time.monotonic()))
            try:
                return attempt()
            except PassingError as error:
                if isinstance(error, UnfinishedError) and time.monotonic() < deadline:
                    time.sleep(self._settings.backoff_seconds)
                    continue
                if failures == self._settings.retries:
                    # With no network, waiting as long again for each object would take hours.
                    if isinstance(error, _UnreachableError):
                        self._given_up[host] = str(error)
                    raise ServiceError(f"{host}: {error}") from None
            pause = self._settings.backoff_seconds * 2**failures * random.uniform(1, 1.3)
            time.sleep(min(pause, self._settings.max_wait_seconds))
            failures += 1
        raise ServiceError(f"{host}: {self._given_up[host]}")

    def save(self, request: Request, entry: Entry) -> None:
        """One attempt to bring the reply into the entry's draft, going on from where it stopped."""
        with self._send(request, _resuming_headers(entry)) as response:
            is_json = "json" in response.headers.get("Content-Type", "")
            if response.status_code == HTTPStatus.NOT_FOUND and is_json and request.if_unknown:
                entry.draft.write_text(request.if_unknown)
                return
            if response.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
                entry.discard_draft()
                raise PassingError("the download could not be resumed")
            self._check_status(request.host, response)
            if response.status_code != HTTPStatus.PARTIAL_CONTENT:
                entry.discard_draft()
                etag = response.headers.get("ETag", "")
                if etag.startswith('"') and "Content-Encoding" not in response.headers:
                    entry.draft_etag.write_text(etag)
            with entry.draft.open("ab") as draft:
                for chunk in response.iter_content(_CHUNK_BYTES):
                    draft.write(chunk)
                    if draft.tell() > 1e6 * self._settings.max_reply_mb:
                        entry.discard_draft()
                        raise ServiceError(f"{request.host}: the reply exceeds fetch.max_reply_mb")

    def read_range(self, request: Request, etag: str, start: int, size: int) -> bytes:
        """Part of the version of a file that ``etag`` names."""
        headers = {"Range": f"bytes={start}-{start + size - 1}", "If-Match": etag}

        def attempt() -> bytes:
            with self._send(request, headers | {"Accept-Encoding": "identity"}) as response:
                self._check_status(request.host, response)
                if response.status_code != HTTPStatus.PARTIAL_CONTENT:
                    raise PassingError("the reply is not the part of the file asked for")
                if len(response.content) != size:
                    raise PassingError("the reply was cut off")
                return response.content

        return self.persist(request.host, attempt)

    @contextmanager
    def _send(self, request: Request, headers: Mapping[str, str]) -> Iterator[requests.Response]:
        silence = self._settings.timeout_seconds
        try:
            with self._session.request(
                "POST" if request.form or request.json else "GET",
                request.url,
                params=request.params,
                data=request.form,
                json=request.json,
                headers=headers,
                timeout=(min(_CONNECT_SECONDS, silence), silence),
                stream=True,
            ) as response:
                yield response
        except requests.exceptions.SSLError as error:
            raise _UnreachableError(f"no secure connection: {error}") from None
        except requests.RequestException as error:
            if error.args and isinstance(error.args[0], MaxRetryError):
                raise _UnreachableError("cannot be reached") from None
            if isinstance(error, requests.Timeout):
                raise PassingError(f"no reply within {silence:g} s") from None
            raise PassingError(f"the reply was cut off ({type(error).__name__})") from None

    def _check_status(self, host: str, response: requests.Response) -> None:
        if response.ok:
            return
        body = next(response.iter_content(_CHUNK_BYTES), b"")
        message = f"HTTP {response.status_code} {gist(body)}".strip()
        wait_seconds = _retry_after_seconds(response)
        if wait_seconds > self._settings.max_wait_seconds:
            self._given_up[host] = f"asks for a pause of {wait_seconds:.0f} s ({message})"
            raise ServiceError(f"{host}: {self._given_up[host]}")
        resume_at = time.monotonic() + wait_seconds
        self._paused_until[host] = max(self._paused_until.get(host, 0), resume_at)
        # IRSA reports some faults of its own as bad requests.
        if response.status_code in _PASSING_STATUSES or b"internal error" in body.lower():
            raise PassingError(message)
        raise ServiceError(f"{host}: {message}")


def _resuming_headers(entry: Entry) -> dict[str, str]:
    if not (entry.draft.exists() and entry.draft_etag.exists()):
        return {}
    return {
        "Range": f"bytes={entry.draft.stat().st_size}-",
        "If-Range": entry.draft_etag.read_text(),
        "Accept-Encoding": "identity",
    }


def _retry_after_seconds(response: requests.Response) -> float:
    try:
        return Retry().parse_retry_after(response.headers.get("Retry-After", "0"))
    except InvalidHeader:
        return 0
