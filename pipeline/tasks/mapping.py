"""Map a stage over the stale rows of a sharded table."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

import pyarrow as pa

from lightsift.curves import Curves
from lightsift.tasks.row_hashes import combine
from lightsift.tasks.shards import Shard, ShardedTable, Update


@dataclass(frozen=True)
class StageMap:
    """``stage`` is passed each source's stale rows under that source's name.

    The source called ``curves`` arrives as `Curves`. A source called ``wanted`` is not passed on:
    objects that it does not mark arrive without epochs, and so cost nothing.
    """

    stage: Callable[..., pa.Table]
    sources: Mapping[str, ShardedTable]
    target: ShardedTable

    def stale_share(self, shard: Shard) -> float | None:
        """None if the shard is up to date."""
        update = self._compare(shard)
        return None if update.is_current else len(update.stale) / max(len(update.object_ids), 1)

    def refresh(self, shards: Sequence[Shard]) -> int:
        """Compute the stale rows of these shards in one batch, and return how many they were."""
        updates = [self._compare(shard) for shard in shards]
        tables = {
            name: pa.concat_tables(source.read_rows(u.shard, u.stale) for u in updates)
            for name, source in self.sources.items()
        }
        curves = Curves.from_arrow(tables.pop("curves"))
        if "wanted" in tables:
            curves = curves.keep(tables.pop("wanted")[0].to_numpy()[curves.owner])
        rows = self.stage(curves, **{name: t.combine_chunks() for name, t in tables.items()})
        for update in updates:
            self.target.apply(update, rows.slice(0, len(update.stale)))
            rows = rows.slice(len(update.stale))
        return len(curves)

    def _compare(self, shard: Shard) -> Update:
        object_ids, fingerprints = zip(*(s.keys(shard) for s in self.sources.values()), strict=True)
        return self.target.compare(shard, object_ids[0], combine(fingerprints))


def bundle_shards(
    shards: Sequence[Shard], stale_shares: Iterable[float | None], workers: int
) -> list[list[Shard]]:
    """Groups with at most a shard's worth of work: a night touches a few objects in every shard."""
    work = [(s, share) for s, share in zip(shards, stale_shares, strict=True) if share is not None]
    most = min(1, sum(share for _, share in work) / workers)
    groups: list[list[Shard]] = []
    load = float("inf")
    for shard, share in work:
        if load + share / 2 > most or load + share > 1:
            groups.append([])
            load = 0
        groups[-1].append(shard)
        load += share
    return groups
