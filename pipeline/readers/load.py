"""Read, merge and clean in one step, in memory."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pyarrow.compute as pc

from lightsift.curves import Curves
from lightsift.preprocess.clean import clean
from lightsift.readers.assemble import UNNAMED
from lightsift.readers.discover import absolute, find_files
from lightsift.readers.members import merge_members
from lightsift.readers.registry import read_file, read_source
from lightsift.readers.settings import IngestSettings


def load_curves(source: Any, settings: IngestSettings, besides: Iterable[object] = ()) -> Curves:
    """Clean curves from a file, folder, glob, DataFrame or Table, or from a list of those."""
    sources = source if isinstance(source, list | tuple) else [source]
    names = [item for item in sources if isinstance(item, str | Path)]
    named = {absolute(name) for name in names}
    batches = [
        raw
        for path in find_files(names, besides)
        for raw in read_file(path, settings, path in named)
    ]
    tables = [item for item in sources if not isinstance(item, str | Path)]
    for number, table in enumerate(tables):
        # Like files, tables without ids are one object each.
        name = f"{UNNAMED}_{number}" if len(tables) > 1 else UNNAMED
        for raw in read_source(table, settings):
            ids = pc.if_else(pc.equal(raw.object_ids, UNNAMED), name, raw.object_ids)
            batches.append(raw.with_objects(object_id=ids))
    raw = Curves.concat(batches)
    return clean(raw, merge_members(raw.objects, settings), settings)
