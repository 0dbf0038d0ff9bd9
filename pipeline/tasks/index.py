"""The index of a run's inputs: files, their members, the objects these form, and the shards."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lightsift.curves import OBJECT_SCHEMA, Indices
from lightsift.preprocess.clean import clean
from lightsift.readers.members import merge_members
from lightsift.readers.output import objects_table
from lightsift.readers.settings import IngestSettings
from lightsift.tasks.pieces import MEMBER_SCHEMA, gather
from lightsift.tasks.row_hashes import Hashes
from lightsift.tasks.shards import Shard, ShardedTable, cut_shards
from lightsift.tasks.store import Store

FOLDER = "index"
_FILE = f"{FOLDER}/members.arrow"


@dataclass(frozen=True)
class Index:
    """``members`` is `MEMBER_SCHEMA` plus ``object``, the id after merging, and sorted by that.

    ``stamps`` are those of the files whose content is in the store's folder ``pieces``.
    """

    members: pa.Table = field(
        default_factory=MEMBER_SCHEMA.append(pa.field("object", pa.string())).empty_table
    )
    pieces: str = ""
    stamps: dict[str, str] = field(default_factory=dict)
    shards: Sequence[Shard] = ()

    @classmethod
    def load(cls, store: Store) -> "Index":
        if not store.exists(_FILE):
            return cls()
        members = store.read(_FILE)
        notes = json.loads(members.schema.metadata[b"index"])
        shards = [Shard(**shard) for shard in notes.pop("shards")]
        return cls(members.replace_schema_metadata(), shards=shards, **notes)

    def save(self, store: Store) -> None:
        shards = [asdict(shard) for shard in self.shards]
        notes = {"pieces": self.pieces, "stamps": self.stamps, "shards": shards}
        store.write(_FILE, self.members.replace_schema_metadata({"index": json.dumps(notes)}))
        store.keep_only(FOLDER, ["members.arrow"])
        store.keep_only(self.pieces, pc.unique(self.members["piece"]).to_pylist())

    def members_of(self, files: Sequence[str]) -> pa.Table:
        return only_files(self.members, files).select(MEMBER_SCHEMA.names)

    def succeeded_by(
        self,
        members: pa.Table,
        pieces: str,
        stamps: dict[str, str],
        settings: IngestSettings,
        workers: int,
    ) -> "Index":
        """The index of ``members``, in which objects keep their ids and shards their cuts."""
        earlier = self.members.select(["object_id", "object"])
        previous = earlier.rename_columns(["member_id", "object_id"]) if len(earlier) else None
        merged = merge_members(members.select(OBJECT_SCHEMA.names), settings, previous)
        members = members.append_column("object", merged).sort_by("object").combine_chunks()
        object_ids, n_epochs, _ = summarise(members)
        return Index(
            members, pieces, stamps, cut_shards(object_ids, n_epochs, self.shards, workers)
        )

    def by_shard(self) -> list[tuple[Shard, pa.Table]]:
        edges = np.append(_object_starts(self.members), len(self.members))
        # `take` copies, where a slice would carry the whole table to every Dask worker.
        return [(s, self.members.take(np.arange(*edges[[s.start, s.stop]]))) for s in self.shards]


def only_files(members: pa.Table, files: Sequence[str]) -> pa.Table:
    return members.filter(pc.is_in(members["file"], pa.array(files, pa.string())))


def summarise(members: pa.Table) -> tuple[pa.Array, Indices, Hashes]:
    """Each object's id, number of epochs and input fingerprint."""
    starts = _object_starts(members)
    n_epochs, fingerprints = (
        np.add.reduceat(members[column].to_numpy(), starts)
        for column in ("n_epochs", "fingerprint")
    )
    return members["object"].take(starts).combine_chunks(), n_epochs, fingerprints


def clean_shard(
    pieces: str, settings: IngestSettings, target: ShardedTable, work: tuple[Shard, pa.Table]
) -> int:
    """Refresh a shard of clean curves, stored with the columns of `objects_table`."""
    shard, members = work
    object_ids, _, fingerprints = summarise(members)
    update = target.compare(shard, object_ids, fingerprints)
    if not update.is_current:
        stale = members.filter(pc.is_in(members["object"], object_ids.take(update.stale)))
        raw, gathered = gather(target.store, pieces, stale)
        curves = clean(raw, gathered["object"].combine_chunks(), settings)
        table, summary = curves.to_arrow(), objects_table(curves)
        for name in (name for name in summary.column_names if name not in OBJECT_SCHEMA.names):
            table = table.append_column(name, summary[name])
        target.apply(update, table)
    return len(update.stale)


def _object_starts(members: pa.Table) -> Indices:
    ids = members["object"]
    is_first = np.ones(len(ids), bool)
    is_first[1:] = pc.not_equal(ids[1:], ids[:-1]).to_numpy()
    return np.flatnonzero(is_first)
