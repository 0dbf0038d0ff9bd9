"""ZTF data releases in bulk, from IRSA's HATS catalog: only the rows that lie in the cones."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import csv

from lightsift.archives.bucket import RemoteFile, Stored, key_url, list_keys
from lightsift.archives.client import Client
from lightsift.archives.errors import PassingError, ServiceError
from lightsift.archives.plan import Cone, File, Job, Wanted
from lightsift.archives.replies import check_csv, gist
from lightsift.archives.transport import Request
from lightsift.catalogs.sky import nearest
from lightsift.curves import Indices, Mask
from lightsift.errors import InputError

_SEARCH_ORDER = 12  # of HEALPix, whose cells are then under an arcminute wide
_PIXELS_PER_DIRECTORY = 10_000
_ROWS_PER_BATCH = 2000
_READ_BYTES = 8 << 20
_SELECTION_COLUMNS = ["objra", "objdec", "nepochs"]


def plan(client: Client, wanted: Wanted) -> list[Job]:
    if wanted.ids:
        raise InputError('fetch.ids: "hats" is searched by position; use service = "irsa" for ids')
    cells = [_cells(cone) for cone in wanted.cones]
    return [Job(client.settings.hats_catalog, partial(_partitions, client, wanted.cones, cells))]


def _cells(cone: Cone) -> Indices:
    """The ranges of HEALPix cells that cover a cone: sorted starts, and ends."""
    from astropy import units
    from astropy.coordinates import Latitude, Longitude

    try:
        from cdshealpix.nested import cone_search
    except ImportError:
        raise InputError('fetch.service = "hats" needs: pip install "lightsift[hats]"') from None
    centre = Longitude(cone.ra * units.deg), Latitude(cone.dec * units.deg)
    pixels, orders, _ = cone_search(*centre, cone.radius * units.deg, _SEARCH_ORDER)
    return np.sort(_ranges(orders.astype(np.int64), pixels.astype(np.int64)))


def _ranges(orders: Indices, pixels: Indices) -> Indices:
    """Pixels of any order as (starts, ends) at the deepest order, 29."""
    return np.stack([pixels, pixels + 1]) << 2 * (29 - orders)


def _partitions(client: Client, cones: Sequence[Cone], cells: Sequence[Indices]) -> list[Job]:
    key = f"{client.settings.hats_catalog.strip('/')}/partition_info.csv"
    request = Request(key_url(client.settings.hats_url, key))
    orders, pixels = _read_partitions(client.get(request, _read_partitions))
    starts, ends = _ranges(orders, pixels)
    inside = defaultdict(list)
    for cone, (cell_starts, cell_ends) in zip(cones, cells, strict=True):
        overlaps = np.searchsorted(cell_starts, ends) > np.searchsorted(cell_ends, starts, "right")
        for row in np.flatnonzero(overlaps):
            inside[int(orders[row]), int(pixels[row])].append(cone)
    return [
        Job(f"Norder{order}-Npix{pixel}", partial(_partition_files, client, order, pixel, near))
        for (order, pixel), near in inside.items()
    ]


def _read_partitions(path: Path) -> tuple[Indices, Indices]:
    check_csv(path, "Norder", "Npix")
    try:
        table = csv.read_csv(path)
        orders, pixels = (table[name].cast(pa.int64()).to_numpy() for name in ("Norder", "Npix"))
    except pa.ArrowInvalid:
        raise PassingError("the list of partitions is damaged") from None
    return orders, pixels


def _partition_files(client: Client, order: int, pixel: int, cones: list[Cone]) -> list[File]:
    settings = client.settings
    directory = pixel // _PIXELS_PER_DIRECTORY * _PIXELS_PER_DIRECTORY
    prefix = (
        f"{settings.hats_catalog.strip('/')}/dataset/Norder={order}/Dir={directory}/Npix={pixel}"
    )
    # A partition is one file or a folder of them, and its name begins those of others.
    ours = re.compile(re.escape(prefix) + r"(/[^_.].*|\.\w+)?\.parquet")
    parts = [
        part for part in list_keys(client, settings.hats_url, prefix) if ours.fullmatch(part.key)
    ]
    if not parts:
        raise ServiceError(f"the bucket has no {prefix}")
    files = []
    for number, part in enumerate(parts):
        path = _cut_out(client, part, cones)
        if pq.read_metadata(path).num_rows:
            files.append(File(f"ztf_Norder{order}-Npix{pixel}-{number}.parquet", path))
    return files


def _cut_out(client: Client, part: Stored, cones: list[Cone]) -> Path:
    settings = client.settings
    url = key_url(settings.hats_url, part.key)

    def copy(path: Path) -> None:
        try:
            with RemoteFile(client, settings.hats_url, part) as remote:
                _copy_rows(remote, path, cones, settings.min_epochs)
        except (pa.ArrowException, KeyError, OSError) as error:
            # Arrow reports damaged Parquet as an OSError that has no number.
            if isinstance(error, ServiceError) or getattr(error, "errno", None):
                raise
            cause = gist(str(error).encode())
            raise ServiceError(f"{part.key} is not a ZTF partition: {cause}") from None

    key = {"url": url, "cones": cones, "min_epochs": settings.min_epochs}
    return client.cached(key, lambda entry: copy(entry.draft), version=part.etag)


def _copy_rows(remote: RemoteFile, path: Path, cones: list[Cone], min_epochs: int) -> None:
    """A partition can hold gigabytes, so read the positions first, then only what is needed."""
    source = pq.ParquetFile(remote, buffer_size=_READ_BYTES, pre_buffer=False)
    with pq.ParquetWriter(path, source.schema_arrow) as writer:
        for group in range(source.num_row_groups):
            places = source.read_row_group(group, _SELECTION_COLUMNS, use_threads=False)
            keep = _within(places, cones) & (places["nepochs"].to_numpy() >= min_epochs)
            batches = source.iter_batches(_ROWS_PER_BATCH, [group], use_threads=False)
            while keep.any():
                batch = next(batches)
                if keep[: len(batch)].any():
                    writer.write_batch(batch.filter(keep[: len(batch)]))
                keep = keep[len(batch) :]


def _within(places: pa.Table, cones: list[Cone]) -> Mask:
    ra, dec, radius = np.transpose(cones)
    inside = np.zeros(len(places), bool)
    for size in np.unique(radius):
        centres = ra[radius == size], dec[radius == size]
        inside |= nearest(places["objra"], places["objdec"], *centres, 3600 * size)[0] >= 0
    return inside
