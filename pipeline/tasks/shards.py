"""Per-object tables cut into shards, and the one rule by which they are kept up to date.

A shard is a range of sorted object ids. Each stored row carries a fingerprint of the input that it
was computed from, and is computed again only when that differs. Resuming, incremental runs and
freedom from stale results all follow.
"""

import bisect
import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lightsift.curves import Indices, offsets_of
from lightsift.tasks.row_hashes import Hashes, hash_rows
from lightsift.tasks.store import Store

SHARD_EPOCHS = 250_000
_EPOCHS_PER_OBJECT = 50  # what an object costs beyond its epochs
_FEWEST_OBJECTS_TO_SHARE = 16
_MOST_RUNS = 100
_KEYS = ["_id", "_fingerprint"]


@dataclass(frozen=True)
class Shard:
    name: str  # "7" splits into "7-0", "7-1", ...
    first_id: str
    start: int
    stop: int

    @property
    def lineage(self) -> list[str]:
        """This shard's name, then those of the shards that it was split from."""
        parts = self.name.split("-")
        return ["-".join(parts[:length]) for length in range(len(parts), 0, -1)]


def cut_shards(
    object_ids: pa.Array, n_epochs: Indices, previous: Sequence[Shard], workers: int
) -> list[Shard]:
    """Cut sorted ids into shards of like cost, keeping the previous cuts."""
    cost = offsets_of(n_epochs + _EPOCHS_PER_OBJECT)
    parents = previous or [Shard("0", "", 0, 0)]
    starts = [bisect.bisect_left(object_ids, s.first_id, key=str) for s in parents]
    shards = []
    for parent, start, stop in zip(parents, starts, [*starts[1:], len(object_ids)], strict=True):
        parts = int(cost[stop] - cost[start]) // SHARD_EPOCHS
        if not previous:
            parts = min(workers * (parts // workers + 1), stop // _FEWEST_OBJECTS_TO_SHARE + parts)
        even_costs = np.linspace(cost[start], cost[stop], max(parts, 1) + 1)
        edges = np.unique(np.searchsorted(cost, even_costs)).tolist()
        if len(edges) <= 2:
            shards.append(Shard(parent.name, parent.first_id, start, stop))
            continue
        for part, (low, high) in enumerate(pairwise(edges)):
            first_id = object_ids[low].as_py() if part else parent.first_id
            shards.append(Shard(f"{parent.name}-{part}", first_id, low, high))
    return shards


@dataclass(frozen=True)
class Update:
    """What a shard is to hold. ``kept_at`` is each row's place in ``source``, or -1 if stale."""

    shard: Shard
    object_ids: pa.Array
    fingerprints: Hashes
    source: str | None
    kept_at: Indices
    is_current: bool = False

    @property
    def stale(self) -> Indices:
        return np.flatnonzero(self.kept_at < 0)


@dataclass(frozen=True)
class ShardedTable:
    """One row per object, in id order, in the store's folder ``name``."""

    store: Store
    name: str

    def read(self, shard: Shard, columns: Sequence[str] | None = None) -> pa.Table:
        table = self.store.read(self._file(shard.name), columns)
        return table.drop_columns(_KEYS) if columns is None else table

    def read_all(self, shards: Sequence[Shard], columns: Sequence[str] | None = None) -> pa.Table:
        return pa.concat_tables(self.read(shard, columns) for shard in shards)

    def read_rows(self, shard: Shard, rows: Indices) -> pa.Table:
        """The rows at these ascending positions within the shard."""
        if len(rows) == shard.stop - shard.start:
            return self.read(shard)
        return self.store.read_rows(self._file(shard.name), rows).drop_columns(_KEYS)

    def take(self, shards: Sequence[Shard], positions: Indices) -> pa.Table:
        """The rows at these ascending positions, holding one whole shard at a time."""
        parts = [self.read_rows(shard, rows) for shard, rows in _by_shard(shards, positions)]
        return pa.concat_tables(parts) if parts else self.read(shards[0]).slice(0, 0)

    def keys(self, shard: Shard) -> tuple[pa.ChunkedArray, Hashes]:
        object_ids, fingerprints = self.read(shard, _KEYS).columns
        return object_ids, fingerprints.to_numpy()

    def digest(self, shards: Sequence[Shard], positions: Indices) -> str:
        """Changes when the input of any of the rows at these ascending positions does."""
        fingerprints = np.concatenate([self.keys(shard)[1] for shard in shards])
        return hashlib.sha256(fingerprints[positions].tobytes()).hexdigest()

    def write(self, shard: Shard, object_ids: pa.Array, rows: pa.Table) -> None:
        """Store rows that were not computed from curves; their content is their fingerprint."""
        self.store.write(self._file(shard.name), _keyed(rows, object_ids, hash_rows(rows)))

    def compare(self, shard: Shard, object_ids: pa.Array, fingerprints: Hashes) -> Update:
        """Which stored rows, of this shard or one that it was split from, can be kept."""
        source = next(filter(self.store.exists, map(self._file, shard.lineage)), None)
        if source is None:
            return Update(shard, object_ids, fingerprints, None, np.full(len(object_ids), -1))
        old_ids, old_fingerprints = self.store.read(source, _KEYS).columns
        found = pc.index_in(object_ids, old_ids)
        is_fresh = pc.equal(old_fingerprints.take(found), pa.array(fingerprints))
        kept_at = pc.if_else(is_fresh, found, -1).fill_null(-1).to_numpy().astype(np.int64)
        is_whole = source == self._file(shard.name) and len(old_ids) == len(object_ids)
        is_current = is_whole and bool((kept_at >= 0).all())
        return Update(shard, object_ids, fingerprints, source, kept_at, is_current)

    def apply(self, update: Update, stale_rows: pa.Table) -> None:
        stale = update.stale
        table = _keyed(stale_rows, update.object_ids.take(stale), update.fingerprints[stale])
        if update.source and len(stale) < len(update.object_ids):
            old, kept_at = self.store.read(update.source), update.kept_at.copy()
            kept_at[stale] = len(old) + np.arange(len(stale))
            table = _take(pa.concat_tables([old, table]), kept_at)
        self.store.write(self._file(update.shard.name), table)

    def tidy(self, shards: Sequence[Shard]) -> None:
        """Delete shards that have been split, and what killed runs left half written."""
        self.store.keep_only(self.name, [f"{shard.name}.arrow" for shard in shards])

    def _file(self, shard_name: str) -> str:
        return f"{self.name}/{shard_name}.arrow"


def _by_shard(shards: Sequence[Shard], positions: Indices) -> Iterator[tuple[Shard, Indices]]:
    for shard in shards:
        low, high = np.searchsorted(positions, [shard.start, shard.stop])
        if high > low:
            yield shard, positions[low:high] - shard.start


def _take(table: pa.Table, rows: Indices) -> pa.Table:
    """As ``take``, which copies a list item by item where a long run could be copied whole."""
    runs = np.split(rows, np.flatnonzero(np.diff(rows) != 1) + 1)
    if len(runs) > _MOST_RUNS:
        return table.take(rows)
    return pa.concat_tables(table.slice(run[0], len(run)) for run in runs)


def _keyed(rows: pa.Table, object_ids: pa.Array, fingerprints: Hashes) -> pa.Table:
    keys = dict(zip(_KEYS, [object_ids, fingerprints], strict=True))
    return pa.table(keys | dict(zip(rows.column_names, rows.columns, strict=True)))
