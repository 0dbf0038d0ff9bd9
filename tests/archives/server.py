"""A loopback HTTP server that answers through handlers, and misbehaves on request."""

import contextlib
import hashlib
import itertools
import json
import re
import threading
import time
from dataclasses import dataclass, field, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit


@dataclass(frozen=True)
class Call:
    """A request. ``params`` has its query, form and JSON fields together."""

    path: str
    params: dict
    headers: dict
    at: float


@dataclass(frozen=True)
class Reply:
    """A header whose value is None is left out. ``sent_bytes`` cuts the body off."""

    body: bytes = b""
    status: int = 200
    headers: dict = field(default_factory=dict)
    sent_bytes: int | None = None
    delay_seconds: float = 0


def json_reply(value, status=200):
    return Reply(json.dumps(value).encode(), status, {"Content-Type": "application/json"})


def etag(body):
    return f'"{hashlib.sha256(body).hexdigest()[:32]}"'


def file_reply(call, body):
    """As a file server would, with byte ranges."""
    headers = {"ETag": etag(body)}
    if call.headers.get("If-Match", etag(body)) != etag(body):
        return Reply(status=412)
    wanted = re.fullmatch(r"bytes=(\d+)-(\d*)", call.headers.get("Range", ""))
    if not wanted or call.headers.get("If-Range", etag(body)) != etag(body):
        return Reply(body, 200, headers)
    first, last = int(wanted[1]), int(wanted[2] or len(body) - 1)
    headers["Content-Range"] = f"bytes {first}-{last}/{len(body)}"
    return Reply(body[first : last + 1], 206, headers) if first < len(body) else Reply(status=416)


def votable_error(message):
    info = f'<INFO name="QUERY_STATUS" value="ERROR">{message}</INFO>'
    return Reply(f"<VOTABLE><RESOURCE>{info}</RESOURCE></VOTABLE>".encode(), 400)


# Each turns the right reply into a wrong one, which another attempt cures.
FAULTS = {
    "429": lambda reply: Reply(b"Too many requests", 429, {"Retry-After": "0"}),
    "500": lambda reply: Reply(b"<html><h1>Server error</h1></html>", 500),
    "400": lambda reply: votable_error("UsageFault: Internal error (invalid TAP query)"),
    "empty": lambda reply: Reply(),
    "maintenance": lambda reply: Reply(b"<html>Down for maintenance</html>\n"),
    "cut": lambda reply: replace(reply, sent_bytes=len(reply.body) // 2),
    "cut without length": lambda reply: replace(
        reply, sent_bytes=len(reply.body) - 3, headers={**reply.headers, "Content-Length": None}
    ),
}


class Server:
    """``routes`` maps a pattern of paths to a function of the call and the pattern's groups.

    Each request takes the next of ``faults``, a name in `FAULTS`, such a function, or None.
    """

    def __init__(self, routes):
        self.routes = routes
        self.faults = iter(())
        self.calls = []
        self.bytes_sent = self.most_at_once = self._at_once = 0
        self._lock = threading.Lock()
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.respond = self._respond
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        threading.Thread(target=self._http.serve_forever, args=[0.01], daemon=True).start()

    def fail(self, *faults):
        self.faults = iter(faults)

    def fail_every_other(self):
        """With each fault in turn. Given one connection, one retry cures each."""
        self.faults = itertools.cycle([step for fault in FAULTS for step in (fault, None)])

    def stop(self):
        self._http.shutdown()
        self._http.server_close()

    def _respond(self, call):
        with self._lock:
            self.calls.append(call)
            fault = next(self.faults, None)
            self._at_once += 1
            self.most_at_once = max(self.most_at_once, self._at_once)
        reply = Reply(b"<html>Not found</html>", 404)
        for pattern, handler in self.routes.items():
            if match := re.fullmatch(pattern, call.path):
                reply = handler(call, *match.groups())
        if fault:
            reply = FAULTS.get(fault, fault)(reply)
        threading.Event().wait(reply.delay_seconds)
        with self._lock:
            self._at_once -= 1
            self.bytes_sent += len(reply.body[: reply.sent_bytes])
        return reply


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        is_json = self.headers.get("Content-Type") == "application/json"
        params = dict(parse_qsl(url.query)) | (
            json.loads(body) if is_json else dict(parse_qsl(body))
        )
        call = Call(unquote(url.path), params, dict(self.headers), time.monotonic())
        reply = self.server.respond(call)
        with contextlib.suppress(ConnectionError):  # the client may have timed out
            self.send_response(reply.status)
            for name, value in {"Content-Length": len(reply.body), **reply.headers}.items():
                if value is not None:
                    self.send_header(name, value)
            self.end_headers()
            self.wfile.write(reply.body[: reply.sent_bytes])

    do_POST = do_GET

    def log_message(self, *args):
        pass
