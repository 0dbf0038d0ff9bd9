"""Kepler, K2 and TESS light curves from MAST: find observations, list products, download."""

import itertools
import json
import re
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from lightsift.archives.client import Client
from lightsift.archives.errors import ServiceError, UnfinishedError
from lightsift.archives.plan import Cone, File, Job, Wanted, parse_id
from lightsift.archives.replies import check_fits, gist, json_rows, load_json
from lightsift.archives.settings import FetchSettings
from lightsift.archives.transport import Request
from lightsift.catalogs.sky import nearest

Row = dict[str, Any]


class _Mission(NamedTuple):
    project: str
    id_pattern: str
    example: str
    target_name: str


_MISSIONS = {
    "kepler": _Mission("Kepler", r"(?:KIC|kplr)?[ _-]?(\d{1,9})", "KIC 11442793", "kplr{:09d}"),
    "k2": _Mission("K2", r"(?:EPIC|ktwo)?[ _-]?(\d{9})", "EPIC 206103150", "ktwo{:09d}"),
    "tess": _Mission("TESS", r"(?:TIC)?[ _-]?(\d{1,16})", "TIC 261136679", "{:d}"),
}
_TESS_FILES = {
    "SPOC": r"tess\d+-s(?P<sector>\d{4})-(?P<star>\d{16})-\d+-s_lc\.fits",
    "TESS-SPOC": r"hlsp_tess-spoc_tess_phot_(?P<star>\d{16})-s(?P<sector>\d{4})_\w+_lc\.fits",
    "QLP": r"hlsp_qlp_tess_ffi_s(?P<sector>\d{4})-(?P<star>\d{16})_\w+_llc\.fits",
}
_OBSERVATIONS_PER_LISTING = 500


def plan(client: Client, wanted: Wanted) -> list[Job]:
    mission = _MISSIONS[str(client.settings.service)]
    jobs = []
    for text in wanted.ids:
        number = int(parse_id(text, mission.id_pattern, mission.example))
        jobs.append(
            Job(text, partial(_by_name, client, mission, mission.target_name.format(number)))
        )
    return jobs + [
        Job(str(cone), partial(_by_cone, client, mission, cone)) for cone in wanted.cones
    ]


def _by_name(client: Client, mission: _Mission, target_name: str) -> list[Job]:
    search = _search(client.settings, mission, target_name=[target_name])
    return _downloads(client, _query(client, "Mast.Caom.Filtered", search, "obsid"))


def _by_cone(client: Client, mission: _Mission, cone: Cone) -> list[Job]:
    search = _search(client.settings, mission)
    search["position"] = f"{cone.ra:.7f}, {cone.dec:.7f}, {cone.radius:.7f}"
    rows = _query(client, "Mast.Caom.Filtered.Position", search, "obsid", "s_ra", "s_dec")
    # MAST matches footprints, which would let in a neighbour.
    ra, dec = ([row[name] for row in rows] for name in ("s_ra", "s_dec"))
    match, _ = nearest(ra, dec, [cone.ra], [cone.dec], 3600 * cone.radius)
    return _downloads(client, list(itertools.compress(rows, match >= 0)))


def _search(settings: FetchSettings, mission: _Mission, **more: list[str]) -> Row:
    pipelines = settings.tess_pipelines if mission.project == "TESS" else [mission.project]
    filters = {"project": [mission.project], "provenance_name": list(pipelines), **more}
    return {
        "columns": "*",
        "filters": [{"paramName": name, "values": values} for name, values in filters.items()],
    }


def _downloads(client: Client, observations: list[Row]) -> list[Job]:
    obsids = sorted({str(row["obsid"]) for row in observations})
    products: dict[str, Row] = {}
    for first in range(0, len(obsids), _OBSERVATIONS_PER_LISTING):
        listing = {"obsid": ",".join(obsids[first : first + _OBSERVATIONS_PER_LISTING])}
        rows = _query(client, "Mast.Caom.Products", listing, "productFilename", "dataURI")
        products |= {str(row["productFilename"]): row for row in rows}
    choose = _tess_files if client.settings.service == "tess" else _kepler_files
    names = choose(sorted(products), client.settings)
    return [Job(name, partial(_download, client, name, products[name])) for name in names]


def _kepler_files(names: list[str], settings: FetchSettings) -> list[str]:
    ending = "llc" if settings.kepler_cadence == "long" else "slc"
    return [name for name in names if re.fullmatch(rf"(kplr|ktwo)\d+-\w+_{ending}\.fits", name)]


def _tess_files(names: list[str], settings: FetchSettings) -> list[str]:
    """One file for each star and sector: the preferred pipeline's latest version."""
    chosen = {}
    for pipeline, name in itertools.product(reversed(settings.tess_pipelines), names):
        if match := re.fullmatch(_TESS_FILES[pipeline], name):
            chosen[match["star"], int(match["sector"])] = name
    sectors = settings.tess_sectors
    return [name for (_, sector), name in chosen.items() if not sectors or sector in sectors]


def _download(client: Client, name: str, product: Row) -> list[File]:
    url = f"{client.settings.mast_url.rstrip('/')}/api/v0.1/Download/file"
    request = Request(url, {"uri": product["dataURI"]})
    return [File(name, client.get(request, check_fits, version=str(product.get("size"))))]


def _query(client: Client, service: str, params: Row, *fields: str) -> list[Row]:
    rows: list[Row] = []
    for page in itertools.count(1):
        call: Row = {"service": service, "params": params, "format": "json"}
        call |= {"pagesize": client.settings.page_size, "page": page}
        reply = _finished_reply(client, call, fields)
        rows += reply["data"]
        if not reply["data"] or page >= (reply.get("paging") or {}).get("pagesFiltered", 1):
            break
    return rows


def _finished_reply(client: Client, call: Row, fields: tuple[str, ...]) -> Row:
    def check(path: Path) -> None:
        reply = load_json(path)
        status = reply.get("status") if isinstance(reply, dict) else None
        if status == "EXECUTING":
            raise UnfinishedError("the query is still running")
        if status != "COMPLETE":
            raise ServiceError(f"MAST's query failed: {gist(path.read_bytes())}")
        json_rows(path, "data", *fields)

    url = f"{client.settings.mast_url.rstrip('/')}/api/v0/invoke"
    return load_json(client.get(Request(url, form={"request": json.dumps(call)}), check))
