"""ZTF data releases, from IRSA's light-curve service: one id or one cone to a request."""

from functools import partial
from pathlib import Path

from lightsift.archives.client import Client
from lightsift.archives.plan import Cone, File, Job, Wanted, check_radii, parse_id
from lightsift.archives.replies import check_csv
from lightsift.archives.transport import Request

_LARGEST_RADIUS_DEG = 0.1667


def plan(client: Client, wanted: Wanted) -> list[Job]:
    check_radii(wanted, _LARGEST_RADIUS_DEG, 'use service = "hats", or only_labelled = true')
    oids = [parse_id(text, r"(\d{12,19})", "686103400067717") for text in wanted.ids]
    by_id = [Job(oid, partial(_fetch, client, oid, {"ID": oid})) for oid in oids]
    return by_id + [Job(str(cone), partial(_fetch_cone, client, cone)) for cone in wanted.cones]


def _fetch_cone(client: Client, cone: Cone) -> list[File]:
    params = {"POS": f"CIRCLE {cone.ra:.7f} {cone.dec:.7f} {cone.radius:.7f}"}
    if client.settings.min_epochs > 1:
        params["NOBS_MIN"] = str(client.settings.min_epochs)
    return _fetch(client, f"{cone.ra:.6f}{cone.dec:+.6f}", params)


def _fetch(client: Client, name: str, params: dict[str, str]) -> list[File]:
    # No quality mask is sent: the reader makes that cut, and counts what it drops.
    release = client.settings.irsa_collection
    params = params | {"FORMAT": "CSV"} | ({"COLLECTION": release} if release else {})
    path = client.get(
        Request(client.settings.irsa_url, params),
        lambda reply: check_csv(reply, "oid", "mjd", "mag"),
        version=release,
    )
    return [File(f"ztf_{name}.csv", path)] if _has_rows(path) else []


def _has_rows(path: Path) -> bool:
    with path.open("rb") as file:
        file.readline()
        return bool(file.readline().strip())
