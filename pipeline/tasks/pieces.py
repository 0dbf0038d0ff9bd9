"""Input files turned into pieces: raw curves in the store, from which any shard can be gathered."""

import uuid
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lightsift.curves import OBJECT_SCHEMA, Curves
from lightsift.errors import InputError
from lightsift.parallel import prefetched
from lightsift.readers.registry import read_file
from lightsift.readers.settings import IngestSettings
from lightsift.tasks.inventory import InputFile
from lightsift.tasks.row_hashes import hash_curves
from lightsift.tasks.store import Store

_EPOCHS_PER_PIECE = 500_000
_EPOCHS_PER_BATCH = 30_000
_BYTES_PER_GROUP = 32_000_000
_FILES_PER_GROUP = 200

# One row for each stretch of a member's epochs: where it came from and where it lies.
MEMBER_SCHEMA = pa.schema(
    [
        *OBJECT_SCHEMA,
        ("file", pa.string()),
        ("piece", pa.string()),
        ("batch", pa.int32()),
        ("row", pa.int32()),
        ("n_epochs", pa.int64()),
        ("fingerprint", pa.uint64()),
    ]
)


@dataclass
class GroupResult:
    members: list[pa.Table] = field(default_factory=list)
    unreadable: dict[str, str] = field(default_factory=dict)


def group_files(files: Sequence[InputFile], workers: int) -> Iterator[list[InputFile]]:
    """Bundle small files, so that one file per object does not mean one piece per object."""
    most_files = min(_FILES_PER_GROUP, -(-len(files) // workers))
    group: list[InputFile] = []
    for file in files:
        group.append(file)
        if len(group) == most_files or sum(f.size_bytes for f in group) > _BYTES_PER_GROUP:
            yield group
            group = []
    if group:
        yield group


def read_group(
    store: Store, folder: str, settings: IngestSettings, files: Sequence[InputFile]
) -> GroupResult:
    """Read files into pieces. The caller drops the members of a file that failed half way."""
    result = GroupResult()
    pending: list[tuple[str, Curves]] = []
    for file in files:
        try:
            batches = read_file(file.path, settings, named=file.is_named)
            for raw in prefetched(batches) if file.size_bytes > _BYTES_PER_GROUP else batches:
                pending.append((str(file.path), raw))
                if sum(len(curves.time) for _, curves in pending) >= _EPOCHS_PER_PIECE:
                    result.members.append(_write_piece(store, folder, pending))
                    pending = []
        except InputError as error:
            result.unreadable[str(file.path)] = str(error)
    if pending:
        result.members.append(_write_piece(store, folder, pending))
    return result


def gather(store: Store, folder: str, members: pa.Table) -> tuple[Curves, pa.Table]:
    """The raw curves of these rows of `MEMBER_SCHEMA`, and the rows in the curves' order."""
    if not len(members):
        return Curves.concat([]), members
    members = members.sort_by([(key, "ascending") for key in ("piece", "batch", "row")])
    batches = members.group_by(["piece", "batch"], use_threads=False).aggregate([("row", "list")])
    parts = []
    for piece in pc.unique(members["piece"]).to_pylist():
        wanted = batches.filter(pc.equal(batches["piece"], piece)).sort_by("batch")
        stored = store.read_batches(f"{folder}/{piece}", wanted["batch"].to_pylist())
        for batch, rows in zip(stored, wanted["row_list"], strict=True):
            parts.append(batch if len(rows) == len(batch) else batch.take(rows.values))
    return Curves.from_arrow(pa.Table.from_batches(parts).combine_chunks()), members


def _write_piece(store: Store, folder: str, parts: Sequence[tuple[str, Curves]]) -> pa.Table:
    raw = Curves.concat([curves for _, curves in parts])
    files = pa.concat_arrays([pa.repeat(path, len(curves)) for path, curves in parts])
    # In id order, a shard's members lie in few batches.
    order = pc.sort_indices(raw.object_ids).to_numpy()
    if (order != np.arange(len(raw))).any():
        raw, files = raw.take(order), files.take(order)
    name = f"{uuid.uuid4().hex[:16]}.arrow"
    rows_per_batch = max(1, len(raw) * _EPOCHS_PER_BATCH // max(len(raw.time), 1))
    store.write(f"{folder}/{name}", raw.to_arrow(), rows_per_batch)
    batch, row = np.divmod(np.arange(len(raw)), rows_per_batch)
    places = [files, pa.repeat(name, len(raw)), batch, row, raw.lengths, hash_curves(raw)]
    return pa.table([*raw.objects.columns, *places], schema=MEMBER_SCHEMA)
