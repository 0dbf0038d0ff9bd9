"""Steps whose result is one row per object, kept in shards."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

import pyarrow as pa

from lightsift.tasks.ingesting import Ingest
from lightsift.tasks.step import Receipt, Step

if TYPE_CHECKING:
    from lightsift.curves import Curves, Indices
    from lightsift.tasks.shards import Shard, ShardedTable


class Sharded(Step):
    @property
    def shards(self) -> list["Shard"]:
        return Ingest(self.job).shards

    @property
    def table(self) -> "ShardedTable":
        from lightsift.tasks.shards import ShardedTable

        return ShardedTable(self.job.store, self.receipt.stored[0])

    def read_all(self, columns: Sequence[str] | None = None) -> pa.Table:
        return self.table.read_all(self.shards, columns)

    def take(self, positions: "Indices") -> pa.Table:
        return self.table.take(self.shards, positions)


class Clean(Sharded):
    def requires(self) -> list[Step]:
        return [Ingest(self.job)]

    def settings(self) -> object:
        # The date only selects epochs, which each object's fingerprint covers.
        return self.config.ingest.model_dump(exclude={"as_of"})

    def work(self, receipt: Receipt) -> None:
        import pyarrow.compute as pc

        from lightsift.curves import Curves
        from lightsift.readers.output import objects_table
        from lightsift.tasks.index import Index, clean_shard

        index = Index.load(self.job.store)
        table = self.open_table(receipt, "curves", self.settings())
        stage = partial(clean_shard, index.pieces, self.config.ingest, table)
        computed = sum(self.map(stage, index.by_shard()))
        table.tidy(self.shards)
        objects = table.read_all(self.shards, ["status", "n_obs", "n_limits", "n_dropped", "unit"])
        statuses = pc.value_counts(objects["status"]).to_pylist()
        receipt.facts = {
            "computed": computed,
            "_object_columns": objects_table(Curves.concat([])).column_names,
            "units": sorted(pc.unique(objects["unit"]).to_pylist()),
            "counts": {
                "epochs dropped": pc.sum(objects["n_dropped"], min_count=0).as_py(),
                "detections kept": pc.sum(objects["n_obs"], min_count=0).as_py(),
                "upper limits kept": pc.sum(objects["n_limits"], min_count=0).as_py(),
                "objects": len(objects),
                **{f"objects: {entry['values']}": entry["counts"] for entry in statuses},
            },
        }

    def curves(self, shard: "Shard") -> "Curves":
        from lightsift.curves import Curves

        return Curves.from_arrow(self.table.read(shard))

    def curves_at(self, positions: "Indices") -> "Curves":
        from lightsift.curves import Curves

        return Curves.from_arrow(self.take(positions))

    def objects(self, shard: "Shard | None" = None) -> pa.Table:
        """As `objects_table`, without reading an epoch."""
        columns = self.receipt.facts["_object_columns"]
        return self.table.read(shard, columns) if shard else self.read_all(columns)

    def positions_of(self, object_ids: pa.Array | pa.ChunkedArray) -> "Indices":
        import pyarrow.compute as pc

        return pc.index_in(object_ids, self.object_ids()).to_numpy()

    def object_ids(self) -> pa.ChunkedArray:
        return self.read_all(["object_id"])["object_id"]

    def sample(self, size: int) -> "Curves":
        from lightsift.sampling import sample_positions

        return self.curves_at(sample_positions(self.read_all(["object_id", "status"]), size))

    def metadata(self) -> dict[str, str]:
        """What a table must say of its curves where it has no column for it."""
        from lightsift.catalogs.writer import SIMULATED, is_simulated

        units = self.receipt.facts["units"]
        simulated = {SIMULATED: "true"} if is_simulated(self.read_all(["survey"])) else {}
        return simulated | ({"unit": units[0]} if len(units) == 1 else {})


class Stage(Sharded):
    """Maps a function of curves, and of other stages' rows, over the objects that changed."""

    kind: str

    def sources(self) -> Mapping[str, Sharded]:
        """The function's arguments besides the curves, by name."""
        return {}

    @abstractmethod
    def function(self) -> tuple[Callable[..., pa.Table], object]:
        """The function, and whatever decides its result apart from its arguments."""

    def requires(self) -> list[Step]:
        return [Clean(self.job), *self.sources().values()]

    def work(self, receipt: Receipt) -> None:
        from lightsift.tasks.mapping import StageMap, bundle_shards

        steps = {"curves": Clean(self.job), **self.sources()}
        sources = {name: step.table for name, step in steps.items()}
        function, decisive = self.function()
        table = self.open_table(receipt, self.kind, decisive, [s.name for s in sources.values()])
        stage = StageMap(function, sources, table)
        # Cheap enough to ask here, where on a cluster each question would carry the model along.
        shares = map(stage.stale_share, self.shards)
        computed = sum(
            self.map(stage.refresh, bundle_shards(self.shards, shares, self.config.workers))
        )
        table.tidy(self.shards)
        receipt.facts = {"computed": computed}


class Joined(Sharded):
    """Rows that come from the user's tables. Only objects whose row changed are affected."""

    priority = 1  # a faulty table is found before the long work starts

    @abstractmethod
    def rows(self, objects: pa.Table, receipt: Receipt) -> pa.Table:
        """One row for each of ``objects``."""

    def requires(self) -> list[Step]:
        return [Clean(self.job)]

    def work(self, receipt: Receipt) -> None:
        objects = Clean(self.job).objects()
        rows, table = self.rows(objects, receipt), self.open_table(receipt, self.name.lower())
        for shard in self.shards:
            here = slice(shard.start, shard.stop)
            table.write(shard, objects["object_id"][here], rows[here])
        table.tidy(self.shards)
