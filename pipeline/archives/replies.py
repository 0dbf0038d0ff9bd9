"""Tell a whole reply of the expected kind from a cut-off one or an error page.

Each check raises `PassingError`, so the request is repeated and the reply is never cached.
"""

import html
import json
import os
import re
from pathlib import Path
from typing import Any

from lightsift.archives.errors import PassingError

_FITS_BLOCK_BYTES = 2880
_EXCERPT_BYTES = 4096
_MESSAGE_LENGTH = 200


def check_csv(path: Path, *columns: str) -> None:
    """A header with these columns, and a last line that is complete."""
    with path.open("rb") as file:
        header = file.readline(_EXCERPT_BYTES)
        if not set(columns) <= set(re.split(r'[\s,"]+', header.decode(errors="replace"))):
            raise _unexpected(path, "a table")
        file.seek(-1, os.SEEK_END)
        if file.read() != b"\n":
            raise PassingError("the table was cut off")


def check_fits(path: Path) -> None:
    with path.open("rb") as file:
        if file.read(6) != b"SIMPLE":
            raise _unexpected(path, "a FITS file")
    if path.stat().st_size % _FITS_BLOCK_BYTES:
        raise PassingError("the FITS file was cut off")


def json_rows(path: Path, key: str | None = None, *fields: str) -> list[dict[str, Any]]:
    """The list of records that is the reply, or lies under ``key``, each with these fields."""
    reply = load_json(path)
    rows = reply.get(key) if key and isinstance(reply, dict) else reply
    if isinstance(rows, list) and all(
        isinstance(row, dict) and row.keys() >= set(fields) for row in rows
    ):
        return rows
    raise _unexpected(path, "a list of records")


def load_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except ValueError:
        raise _unexpected(path, "whole JSON") from None


def gist(body: bytes) -> str:
    """The words of an error page or VOTable, on one short and printable line."""
    text = html.unescape(re.sub(r"<[^>]*>?", " ", body[:_EXCERPT_BYTES].decode(errors="replace")))
    return "".join(filter(str.isprintable, " ".join(text.split())))[:_MESSAGE_LENGTH]


def _unexpected(path: Path, wanted: str) -> PassingError:
    with path.open("rb") as file:
        start = gist(file.read(_EXCERPT_BYTES))
    return PassingError(f"the reply is not {wanted}: {start}" if start else "the reply is empty")
