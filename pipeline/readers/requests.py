"""The points at which a forecast is wanted, and their times on each curve's own clock."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lightsift.curves import JD_OF_MJD_ZERO, JULIAN_DATES, UNKNOWN_TIME, Floats
from lightsift.errors import InputError
from lightsift.preprocess.barycentre import BARYCENTRIC, CORRECTABLE, to_barycentre
from lightsift.readers.files.nested import unnest
from lightsift.readers.files.opening import opened
from lightsift.readers.files.source import Source
from lightsift.readers.formats.general import GENERAL
from lightsift.readers.frame import Columns, Frame
from lightsift.readers.names import USUAL, first_of, key
from lightsift.readers.settings import IngestSettings
from lightsift.readers.tables import HEADER_KEYS
from lightsift.readers.times import read_dates, read_times
from lightsift.readers.words import Column, is_among, one_chunk

_SCHEMA = pa.schema(
    {
        "object_id": pa.string(),
        "band": pa.string(),
        "time": pa.float64(),
        "days": pa.float64(),
        "time_system": pa.string(),
    }
)


def read_requests(
    source: Any, settings: IngestSettings, object_ids: Column | None = None
) -> pa.Table:
    """``object_id``, ``band`` and ``time`` as requested, with dates as MJD.

    ``days`` and ``time_system`` are those times as the column of a light curve would be read.
    Where ``object_ids`` holds a single object, the requests need not name it.
    """
    chosen = {role: key(name) for role, name in settings.columns if name}
    parts = [_SCHEMA.empty_table()]
    with opened(source, settings, HEADER_KEYS | set(chosen.values())) as table:
        columns = _columns(table, chosen)
        only_id = ""
        if not columns.object_id:
            if object_ids is None or len(object_ids) != 1:
                raise InputError("has no column 'object_id'")
            only_id = object_ids[0].as_py()
        for rows in table.tables([name for name in table.names if key(name) in columns and name]):
            if len(rows):
                parts.append(
                    _points(Frame(unnest(rows, columns.time), table, columns, settings), only_id)
                )
    return pa.concat_tables(parts).combine_chunks()


def on_curve_clock(requests: pa.Table, objects: pa.Table, settings: IngestSettings) -> Floats:
    """Each request's time, converted as its object's times were.

    A column that names no time system is taken to be in the curve's own.
    """
    objects = objects.take(pc.index_in(requests["object_id"], one_chunk(objects["object_id"])))
    time = requests["days"].to_numpy().copy()
    is_dated = ~is_among(objects["time_system"], UNKNOWN_TIME)
    time[is_dated & (time > JULIAN_DATES[0])] -= JD_OF_MJD_ZERO
    ra, dec = objects["ra"].to_numpy(), objects["dec"].to_numpy()
    was_corrected = is_among(objects["time_system"], BARYCENTRIC) & np.isfinite(ra)
    for system in CORRECTABLE if settings.barycentric else ():
        rows = np.flatnonzero(was_corrected & is_among(requests["time_system"], system))
        if len(rows):
            time[rows] = to_barycentre(time[rows], system, ra, dec, rows)
    return time


def _columns(source: Source, chosen: dict[str, str]) -> Columns:
    found = {
        role: first_of([chosen.get(role, role), *USUAL[role]], source.keys) or ""
        for role in ("object_id", "time", "band")
    }
    if not found["time"]:
        raise InputError("has no column 'time'")
    return Columns(**found)


def _points(frame: Frame, only_id: str) -> pa.Table:
    columns = frame.columns
    days, system = read_times(frame, GENERAL)
    dates = read_dates(frame)
    ids, bands = frame.text(columns.object_id, only_id), frame.text(columns.band)
    is_blank = np.isnan(days) & ids.among("", only_id)
    if len(undated := np.flatnonzero(~np.isfinite(days) & ~is_blank)):
        raise InputError(f"a request for {ids.at(undated)[0].as_py()!r} has no usable time")
    rows = np.flatnonzero(~is_blank)
    time = frame.numbers(columns.time) if dates is None else dates
    values = [ids.at(rows), bands.at(rows), time[rows], days[rows], pa.repeat(system, len(rows))]
    return pa.table(values, schema=_SCHEMA)
