"""Steps that compute the catalog's columns."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import pyarrow as pa

from lightsift.tasks.describing import Features, GivenModel, ModelPeriods, Split, specifier
from lightsift.tasks.job import Job
from lightsift.tasks.learning import Calibrate, FreezeReference
from lightsift.tasks.sharded import Clean, Sharded, Stage
from lightsift.tasks.step import Receipt, Step

if TYPE_CHECKING:
    from lightsift.tasks.shards import Shard, ShardedTable


def judge_step(job: Job) -> GivenModel | Calibrate | FreezeReference:
    """The step that provides what objects are scored with."""
    source = specifier(job)
    if isinstance(source, GivenModel):
        return source
    return Calibrate(job) if isinstance(source, Split) else FreezeReference(job)


class Score(Stage):
    kind = "scores"

    def requires(self) -> list[Step]:
        return [*super().requires(), judge_step(self.job)]

    def settings(self) -> object:
        return self.config.classify, self.config.device

    def sources(self) -> dict[str, Sharded]:
        return {"periods": ModelPeriods(self.job), "features": Features(self.job)}

    def function(self) -> tuple[Callable[..., pa.Table], object]:
        from lightsift.stages import score

        judge = judge_step(self.job).judge()
        return partial(score, judge=judge, config=self.config), (judge.model_id, self.settings())


class Measure(Stage):
    kind = "measures"

    def settings(self) -> object:
        return self.config.process

    def sources(self) -> dict[str, Sharded]:
        return {"periods": ModelPeriods(self.job)}

    def function(self) -> tuple[Callable[..., pa.Table], object]:
        from lightsift.assembly import bands_of
        from lightsift.stages import measure

        bands = bands_of(Clean(self.job).read_all(["bands", "n_obs"]))
        return partial(measure, bands=bands, config=self.config), (bands, self.settings())


class Jumps(Step):
    """Finds the epochs on which many objects jump together, which takes all of them."""

    _FILE = "jumps/tally.arrow"

    def requires(self) -> list[Step]:
        return [Clean(self.job), Measure(self.job)]

    def work(self, receipt: Receipt) -> None:
        from lightsift.screening.jumps import merge_tallies

        clean = Clean(self.job)
        tallies = self.map(partial(_tally, clean.table, Measure(self.job).table), clean.shards)
        self.job.store.write(self._FILE, merge_tallies(tallies))
        receipt.stored = ["jumps"]

    def tally(self) -> pa.Table:
        return self.job.store.read(self._FILE)


def _tally(curves: "ShardedTable", measures: "ShardedTable", shard: "Shard") -> pa.Table:
    from lightsift.assembly import artefacts_of
    from lightsift.curves import Curves
    from lightsift.screening.jumps import tally_jumps

    return tally_jumps(Curves.from_arrow(curves.read(shard)), artefacts_of(measures.read(shard)))
