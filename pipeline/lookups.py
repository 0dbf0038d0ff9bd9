"""What the user's own tables say about each object, aligned with a table of objects."""

from collections.abc import Sequence

import pyarrow as pa

from lightsift.config import Config
from lightsift.errors import InputError
from lightsift.readers.labels import join_labels, join_table, read_labels
from lightsift.readers.tables import read_any_table


def labels_of(objects: pa.Table, source: object, config: Config) -> tuple[pa.Table, dict[str, int]]:
    """``label``, ``ra``, ``dec`` and the table's other columns, and how the join went."""
    return join_labels(objects, read_labels(source, config.labelling), config.labelling)


def known_periods_of(objects: pa.Table, config: Config) -> pa.Table:
    """The column ``period``, null where it is to be searched for."""
    source = config.periods.known
    known = read_any_table(source, config.labelling)
    joined, _ = join_table(objects, known, config.labelling.radius_arcsec)
    return pa.table(_numbers([joined], ["period"], str(source)))


def extras_of(
    objects: pa.Table, names: Sequence[str], labels: pa.Table | None, config: Config
) -> pa.Table:
    """The extra model inputs, from the labels table or else from ``ingest.metadata``."""
    tables = [] if labels is None else [labels]
    if names and config.ingest.metadata:
        metadata = read_any_table(config.ingest.metadata, config.ingest)
        tables.append(join_table(objects, metadata, config.labelling.radius_arcsec)[0])
    columns = _numbers(tables, names, "the labels table or ingest.metadata")
    # With the ids, the table has its length even when there are no extra inputs.
    return pa.table({"object_id": objects["object_id"], **columns})


def _numbers(
    tables: Sequence[pa.Table], names: Sequence[str], source: str
) -> dict[str, pa.ChunkedArray]:
    available = {name.lower(): table[name] for table in tables[::-1] for name in table.column_names}
    columns = {}
    for name in names:
        if name.lower() not in available:
            raise InputError(f"the column {name} is needed in {source}")
        try:
            columns[name] = available[name.lower()].cast(pa.float64())
        except pa.ArrowException as error:
            raise InputError(f"the column {name} in {source} is not numeric: {error}") from None
    return columns
