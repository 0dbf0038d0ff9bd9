"""What `ingest` wrote, read back without converting anything a second time."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from lightsift.curves import OBJECT_SCHEMA, UNKNOWN_TIME, Curves
from lightsift.errors import InputError
from lightsift.readers.discover import companions
from lightsift.readers.files.source import Source
from lightsift.readers.formats.general import measured
from lightsift.readers.frame import Format, having
from lightsift.readers.settings import IngestSettings
from lightsift.readers.times import is_so_far
from lightsift.readers.words import one_chunk

_COLUMNS = ("object_id", "time", "band", "mag", "mag_err", "flux", "flux_err", "is_limit")
_OBJECT_COLUMNS = [name for name in OBJECT_SCHEMA.names if name != "position_rank"]

SAVED = Format(
    matches=having("object_id time band is_limit member time_system"),
    columns={name: name for name in _COLUMNS},
    uses="member time_system survey unit",
    time_system=UNKNOWN_TIME,  # the numbers stay as they are; each row names its own system
    photometry=measured,
)


def saved_settings(settings: IngestSettings) -> IngestSettings:
    """Without those that describe the original files."""
    return IngestSettings(as_of=settings.as_of, bands=settings.bands)


def with_saved_objects(
    batches: Iterator[Curves], source: Source, settings: IngestSettings
) -> Iterator[Curves]:
    """Restore positions, members, flags and counts from objects.parquet, if that is at hand."""
    paths = companions(source.path) if source.path else []
    if not paths:
        yield from (replace(raw, member=np.zeros_like(raw.member)) for raw in batches)
        return
    with pq.ParquetFile(paths[0]) as file:
        objects = file.read([*_OBJECT_COLUMNS, "first_time"])
    objects = objects.filter(is_so_far(np.asarray(objects["first_time"]), UNKNOWN_TIME, settings))
    saved = Curves.from_arrays(
        one_chunk(objects["object_id"]),
        np.zeros(len(objects), np.int64),
        *([], [], []),
        **{name: objects[name] for name in _OBJECT_COLUMNS[1:]},
    )
    # These rows carry the counts, and the objects that have no epochs.
    yield saved
    row_of = {name: row for row, name in enumerate(saved.object_ids.to_pylist())}
    for raw in batches:
        ids = raw.object_ids.to_pylist()
        if missing := [name for name in ids if name not in row_of]:
            raise InputError(f"has the object {missing[0]!r}, which {paths[0].name} lacks")
        rows = saved.objects.take(pa.array([row_of[name] for name in ids], pa.int64()))
        yield replace(raw, objects=rows).with_objects(n_dropped=raw.objects["n_dropped"])
