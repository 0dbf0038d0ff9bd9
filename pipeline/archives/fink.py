"""Alert light curves from the Fink broker: ZTF by name or position, Rubin by id."""

from functools import partial
from pathlib import Path
from typing import Any

from lightsift.archives.alerts import alert_id, found_id, is_rubin
from lightsift.archives.client import Client
from lightsift.archives.errors import ServiceError
from lightsift.archives.plan import Cone, File, Job, Wanted, check_radii
from lightsift.archives.replies import json_rows
from lightsift.archives.transport import Request

_LARGEST_RADIUS_DEG = 5
_ROW_LIMIT = 10_000  # Fink has no paging, and does not say when it stops short


def plan(client: Client, wanted: Wanted) -> list[Job]:
    check_radii(wanted, _LARGEST_RADIUS_DEG, "use several smaller cones")
    by_id = [_object_job(client, alert_id(text)) for text in wanted.ids]
    return by_id + [Job(str(cone), partial(_search, client, cone)) for cone in wanted.cones]


def _object_job(client: Client, name: str) -> Job:
    return Job(name, partial(_fetch, client, name))


def _fetch(client: Client, name: str) -> list[File]:
    if is_rubin(name):
        path = _post(client, client.settings.fink_rubin_url, "sources", {"diaObjectId": name})
    else:
        body = {"objectId": name, "withupperlim": "True"}
        path = _post(client, client.settings.fink_url, "objects", body)
    return [File(f"{name}.json", path)] if json_rows(path) else []


def _search(client: Client, cone: Cone) -> list[Job]:
    where = {"ra": cone.ra, "dec": cone.dec, "radius": round(3600 * cone.radius, 6)}
    body = where | {"n": _ROW_LIMIT, "columns": "i:objectId"}
    path = _post(client, client.settings.fink_url, "conesearch", body, "i:objectId")
    names = {found_id(row["i:objectId"]) for row in json_rows(path)}
    return [_object_job(client, name) for name in sorted(names)]


def _post(client: Client, base_url: str, route: str, body: dict[str, Any], *fields: str) -> Path:
    def check(reply: Path) -> None:
        if len(json_rows(reply, None, *fields)) >= _ROW_LIMIT:
            raise ServiceError(f"Fink gave its limit of {_ROW_LIMIT:,} rows, so some are missing")

    url = f"{base_url.rstrip('/')}/api/v1/{route}"
    return client.get(Request(url, json=body | {"output-format": "json"}), check)
