"""A catalog as HATS: Parquet files that each hold one HEALPix tile of the sky."""

import logging
import tempfile
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from lightsift.catalogs.errors import CatalogError
from lightsift.catalogs.metrics import Counts
from lightsift.catalogs.recoding import Recoded
from lightsift.catalogs.schema import describe
from lightsift.catalogs.values import numbers
from lightsift.catalogs.writer import StoredTable, footer

ROWS_PER_TILE = 500_000
_INDEX, _INDEX_ORDER = "_healpix_29", 29
_FINEST_ORDER = 7

logger = logging.getLogger(__name__)


def write_hats(catalog: StoredTable, folder: Path) -> None:
    """Objects with no position have no place in it; a warning counts them."""
    if not find_spec("hats"):
        raise CatalogError("the HATS export needs the hats package: install lightsift[hats]")
    if folder.exists():
        raise CatalogError(f"{folder} already exists: remove it or export elsewhere")
    from hats.catalog import PartitionInfo, TableProperties
    from hats.io import pixel_catalog_file, write_parquet_metadata
    from hats.io.skymap import write_skymap
    from hats.pixel_math import HealpixPixel, empty_histogram

    histogram = empty_histogram(_FINEST_ORDER)
    for batch in _indexed(catalog, ["ra", "dec"]):
        histogram += np.bincount(_finest_pixel(batch), minlength=len(histogram))
    n_rows = int(histogram.sum())
    if not n_rows:
        raise CatalogError(f"{catalog.path}: HATS needs ra and dec, and no object has them")
    if n_rows < catalog.n_rows:
        logger.warning("%d objects with no position are left out", catalog.n_rows - n_rows)

    tiles = [tile for pixel in range(12) for tile in _tiles(histogram, 0, pixel)]
    pixels = [HealpixPixel(order, pixel) for order, pixel in tiles]
    index = describe(pa.schema({_INDEX: pa.int64()}), {}, "")
    metadata = footer(index + Recoded(catalog).fields(), catalog.metadata)
    folder.mkdir()
    for pixel, rows in zip(pixels, _rows_by_tile(catalog, tiles, folder), strict=True):
        path = Path(pixel_catalog_file(folder, pixel))
        path.parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(rows.replace_schema_metadata(metadata), path)
    write_parquet_metadata(folder)
    write_skymap(histogram, folder)
    PartitionInfo.from_healpix(pixels).write_to_file(catalog_path=folder)
    TableProperties(
        catalog_name=folder.name,
        catalog_type="object",
        total_rows=n_rows,
        ra_column="ra",
        dec_column="dec",
        healpix_column=_INDEX,
        healpix_order=_INDEX_ORDER,
        skymap_order=_FINEST_ORDER,
    ).to_properties_file(folder)


def _indexed(catalog: StoredTable, columns: list[str] | None = None) -> Iterator[pa.Table]:
    """The rows that have a position, with the spatial index as their first column."""
    from hats.pixel_math import compute_spatial_index

    for batch in catalog.batches(columns):
        batch = batch.filter(np.isfinite(numbers(batch, "ra") + numbers(batch, "dec")))
        if len(batch):
            index = compute_spatial_index(numbers(batch, "ra"), numbers(batch, "dec"))
            yield batch.add_column(0, _INDEX, pa.array(index, pa.int64()))


def _finest_pixel(rows: pa.Table) -> Counts:
    return rows[_INDEX].to_numpy() >> 2 * (_INDEX_ORDER - _FINEST_ORDER)


def _tiles(histogram: Counts, order: int, pixel: int) -> list[tuple[int, int]]:
    """(Order, pixel) of the occupied parts of a pixel, split until few enough rows are in each."""
    n_rows = histogram.reshape(12 * 4**order, -1)[pixel].sum()
    if n_rows <= ROWS_PER_TILE or order == _FINEST_ORDER:
        return [(order, pixel)] if n_rows else []
    return [tile for part in range(4) for tile in _tiles(histogram, order + 1, 4 * pixel + part)]


def _rows_by_tile(
    catalog: StoredTable, tiles: list[tuple[int, int]], scratch: Path
) -> Iterator[pa.Table]:
    """Sort the catalog through the disk, so that one tile at a time is in memory."""
    starts = [pixel << 2 * (_FINEST_ORDER - order) for order, pixel in tiles]
    pieces: list[list[Path]] = [[] for _ in tiles]
    with tempfile.TemporaryDirectory(dir=scratch) as spill:
        for number, batch in enumerate(_indexed(catalog)):
            tile_of_row = np.searchsorted(starts, _finest_pixel(batch), side="right") - 1
            for tile in np.unique(tile_of_row):
                pieces[tile].append(Path(spill, f"{tile}-{number}"))
                pq.write_table(batch.filter(tile_of_row == tile), pieces[tile][-1])
        for paths in pieces:
            yield pa.concat_tables(map(pq.read_table, paths)).sort_by(_INDEX)
