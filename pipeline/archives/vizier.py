"""Labels from catalogs of variable stars, through VizieR's TAP service."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyarrow import csv

from lightsift.archives.client import Client
from lightsift.archives.errors import PassingError, ServiceError
from lightsift.archives.plan import Cone
from lightsift.archives.replies import check_csv
from lightsift.archives.transport import Request

_CONES_PER_QUERY = 50
_PAGE_KEY = "page_key"
_TYPES = {
    _PAGE_KEY: pa.int64(),
    "ra": pa.float64(),
    "dec": pa.float64(),
    "label": pa.string(),
    "catalog_id": pa.string(),
    "catalog_period": pa.float64(),
}


class _Catalog(NamedTuple):
    """A table, and its names for the columns of `_TYPES` that it has, in that order."""

    table: str
    columns: tuple[str, ...]


_CATALOGS = {
    "chen2020": _Catalog(
        "J/ApJS/249/18/table2", ("recno", "RAJ2000", "DEJ2000", "Type", "ID", "Per")
    ),
    "vsx": _Catalog("B/vsx/vsx", ("OID", "RAJ2000", "DEJ2000", "Type", "Name", "Period")),
    "gaia-dr3": _Catalog("I/358/vclassre", ("Source", "RA_ICRS", "DE_ICRS", "Class", "Source")),
}


def fetch_labels(client: Client, cones: Sequence[Cone]) -> Path:
    """A Parquet table of the stars in these cones, to be joined by position."""
    name = str(client.settings.labels)
    pages = [
        page
        for first in range(0, len(cones), _CONES_PER_QUERY)
        for page in _pages(client, _CATALOGS[name], cones[first : first + _CONES_PER_QUERY])
    ]
    stars = pa.concat_tables(pages).combine_chunks()
    stars = stars.take(pc.index_in(pc.unique(stars[_PAGE_KEY]), stars[_PAGE_KEY].combine_chunks()))
    stars = stars.filter(pc.field("ra").is_valid() & pc.field("dec").is_valid())
    stars = stars.sort_by(_PAGE_KEY).drop_columns(_PAGE_KEY)
    return client.store({"labels": name, "cones": cones}, lambda path: pq.write_table(stars, path))


def _pages(client: Client, catalog: _Catalog, cones: Sequence[Cone]) -> list[pa.Table]:
    """Only an empty page ends the list: a short one may be the server's own limit."""
    url = f"{client.settings.vizier_url.rstrip('/')}/sync"
    pages, last_key = [], -1
    while True:
        query = _adql(catalog, cones, last_key, client.settings.page_size)
        form = {"REQUEST": "doQuery", "LANG": "ADQL", "FORMAT": "csv", "QUERY": query}
        path = client.get(Request(url, form=form), lambda reply: _read_page(reply, catalog))
        pages.append(page := _read_page(path, catalog))
        if not len(page):
            return pages
        highest = pc.max(page[_PAGE_KEY]).as_py()
        if highest is None or highest <= last_key:
            raise ServiceError("VizieR gave the same page twice")
        last_key = highest


def _adql(catalog: _Catalog, cones: Sequence[Cone], last_key: int, rows: int) -> str:
    # Only this module's own names and formatted numbers go in, never anybody's text.
    key, ra, dec = (f'"{name}"' for name in catalog.columns[:3])
    selected = ", ".join(f'"{name}"' for name in dict.fromkeys(catalog.columns))
    inside = " OR ".join(
        f"1 = CONTAINS(POINT('ICRS', {ra}, {dec}), "
        f"CIRCLE('ICRS', {cone.ra:.7f}, {cone.dec:.7f}, {cone.radius:.7f}))"
        for cone in cones
    )
    return (
        f'SELECT TOP {rows:d} {selected} FROM "{catalog.table}" '
        f"WHERE ({inside}) AND {key} > {last_key:d} ORDER BY {key}"
    )


def _read_page(path: Path, catalog: _Catalog) -> pa.Table:
    check_csv(path, *catalog.columns)
    as_text = csv.ConvertOptions(column_types=dict.fromkeys(catalog.columns, pa.string()))
    columns = {}
    try:
        page = csv.read_csv(path, convert_options=as_text)
        for (ours, kind), theirs in zip(_TYPES.items(), catalog.columns, strict=False):
            text = pc.utf8_trim_whitespace(page[theirs])
            if kind != pa.string():
                text = pc.if_else(pc.equal(text, ""), None, text)
            columns[ours] = text.cast(kind)
    except pa.ArrowInvalid as error:
        raise PassingError(f"the table is damaged: {error}".splitlines()[0]) from None
    return pa.table(columns)
