"""Positions from `ingest.metadata`, for curves whose files have none."""

from functools import lru_cache
from pathlib import Path

import numpy as np

from lightsift.curves import Curves, Floats
from lightsift.errors import InputError
from lightsift.readers.settings import IngestSettings, TextSettings
from lightsift.readers.tables import read_any_table


def with_metadata(raw: Curves, settings: IngestSettings) -> Curves:
    if settings.metadata is None:
        return raw
    row_of, positions = read_metadata(settings.metadata, settings)
    given = positions[:, [row_of.get(name, -1) for name in raw.object_ids.to_pylist()]]
    own = np.array([np.asarray(raw.objects["ra"]), np.asarray(raw.objects["dec"])])
    ra, dec = np.where(np.isfinite(own).all(axis=0), own, given)
    return raw.with_objects(ra=ra, dec=dec)


def read_metadata(path: Path, settings: TextSettings) -> tuple[dict[str, int], Floats]:
    """Each id's row, and the positions as (2, N + 1), ending in a NaN for unknown ids."""
    path = path.expanduser()
    if not path.is_file():
        raise InputError(f"{path} (`ingest.metadata`): no such file")
    return _read(path, path.stat().st_mtime_ns, settings.encoding, settings.decimal)


@lru_cache(maxsize=1)
def _read(path: Path, _modified: int, encoding: str, decimal: str) -> tuple[dict[str, int], Floats]:
    table = read_any_table(path, TextSettings(encoding=encoding, decimal=decimal))
    for name in ("object_id", "ra", "dec"):
        if name not in table.column_names:
            raise InputError(f"{path} (`ingest.metadata`) has no column {name!r}")
    positions = np.array([np.append(table[name].to_numpy(), np.nan) for name in ("ra", "dec")])
    placed = np.flatnonzero(np.isfinite(positions).all(axis=0))
    return dict(zip(table["object_id"].take(placed).to_pylist(), placed, strict=True)), positions
