"""A public S3 bucket over plain HTTPS: listing, and reading parts of a file."""

import io
import os
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote
from xml.etree import ElementTree

from lightsift.archives.client import Client
from lightsift.archives.errors import PassingError, ServiceError
from lightsift.archives.transport import Request


class Stored(NamedTuple):
    key: str
    size: int
    etag: str


def key_url(bucket_url: str, key: str) -> str:
    return f"{bucket_url.rstrip('/')}/{quote(key)}"


def list_keys(client: Client, bucket_url: str, prefix: str) -> list[Stored]:
    params = {"list-type": "2", "prefix": prefix}
    found = []
    while True:
        page, token = _read_listing(
            client.get(Request(key_url(bucket_url, ""), params), _read_listing)
        )
        found += page
        if not token:
            return found
        if token == params.get("continuation-token"):
            raise ServiceError("the bucket gave the same page twice")
        params = params | {"continuation-token": token}


class RemoteFile(io.RawIOBase):
    """Fetches only the bytes that are read."""

    def __init__(self, client: Client, bucket_url: str, stored: Stored) -> None:
        self._transport = client.transport
        self._request = Request(key_url(bucket_url, stored.key))
        self._stored = stored
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        origins = {os.SEEK_SET: 0, os.SEEK_CUR: self._position, os.SEEK_END: self._stored.size}
        self._position = origins[whence] + offset
        return self._position

    def readinto(self, buffer: Any) -> int:
        size = max(0, min(len(buffer), self._stored.size - self._position))
        if size:
            etag = self._stored.etag
            buffer[:size] = self._transport.read_range(self._request, etag, self._position, size)
            self._position += size
        return size


def _read_listing(path: Path) -> tuple[list[Stored], str]:
    """A page's files, and the token for the next page if there is one."""
    try:
        root = ElementTree.parse(path).getroot()
        files = [
            Stored(
                item.findtext("{*}Key", ""),
                int(item.findtext("{*}Size", "")),
                item.findtext("{*}ETag", ""),
            )
            for item in root.findall("{*}Contents")
        ]
    except (ElementTree.ParseError, ValueError):
        raise PassingError("the bucket's listing is damaged") from None
    if not root.tag.endswith("ListBucketResult"):
        raise PassingError("the reply is not a bucket's listing")
    return files, root.findtext("{*}NextContinuationToken", "")
