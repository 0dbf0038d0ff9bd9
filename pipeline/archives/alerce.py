"""Alert light curves from the ALeRCE broker: ZTF by name or position, Rubin by id."""

import itertools
from functools import partial

from lightsift.archives.alerts import alert_id, found_id, is_rubin
from lightsift.archives.client import Client
from lightsift.archives.plan import Cone, File, Job, Wanted
from lightsift.archives.replies import json_rows
from lightsift.archives.transport import Request

_LARGEST_PAGE = 500


def plan(client: Client, wanted: Wanted) -> list[Job]:
    by_id = [_object_job(client, alert_id(text)) for text in wanted.ids]
    return by_id + [Job(str(cone), partial(_search, client, cone)) for cone in wanted.cones]


def _object_job(client: Client, name: str) -> Job:
    return Job(name, partial(_fetch, client, name))


def _fetch(client: Client, name: str) -> list[File]:
    if is_rubin(name):
        url = f"{client.settings.alerce_rubin_url.rstrip('/')}/lightcurve_api/detections"
        request = Request(url, {"survey_id": "lsst", "oid": name}, if_unknown="[]")
    else:
        url = f"{client.settings.alerce_url.rstrip('/')}/objects/{name}/lightcurve"
        request = Request(url, if_unknown="[]")
    path = client.get(request, lambda reply: json_rows(reply, "detections", "mjd"))
    # ZTF detections do not repeat the object's name, so the reader takes it from the file's.
    return [File(f"{name}.json", path)] if json_rows(path, "detections") else []


def _search(client: Client, cone: Cone) -> list[Job]:
    url = f"{client.settings.alerce_url.rstrip('/')}/objects"
    where = {"ra": cone.ra, "dec": cone.dec, "radius": round(3600 * cone.radius, 6)}
    order = {"order_by": "oid", "order_mode": "ASC", "count": "false"}
    size = min(client.settings.page_size, _LARGEST_PAGE)
    names: set[str] = set()
    previous = None
    for page in itertools.count(1):
        params = {**where, **order, "page_size": size, "page": page}
        request = Request(url, params, if_unknown="[]" if page > 1 else None)
        path = client.get(request, lambda reply: json_rows(reply, "items", "oid"))
        rows = json_rows(path, "items")
        # A short page may only be the server's own limit, so go on until nothing new comes.
        if not rows or rows == previous:
            break
        names |= {found_id(row["oid"]) for row in rows}
        previous = rows
    return [_object_job(client, name) for name in sorted(names)]
