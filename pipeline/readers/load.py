"""Read, merge and clean in one step, in memory."""

from pathlib import Path
from typing import Any

from lightsift.curves import Curves
from lightsift.preprocess.clean import clean
from lightsift.readers.discover import absolute, find_files
from lightsift.readers.members import merge_members
from lightsift.readers.registry import read_file, read_source
from lightsift.readers.settings import IngestSettings


def load_curves(source: Any, settings: IngestSettings) -> Curves:
    """Clean curves from a file, folder, glob, DataFrame or Table, or from a list of those."""
    sources = source if isinstance(source, list | tuple) else [source]
    names = [item for item in sources if isinstance(item, str | Path)]
    named = {absolute(name) for name in names}
    batches = [
        raw for path in find_files(names) for raw in read_file(path, settings, path in named)
    ]
    for table in sources:
        if not isinstance(table, str | Path):
            batches += read_source(table, settings)
    raw = Curves.concat(batches)
    return clean(raw, merge_members(raw.objects, settings), settings)
