"""Steps that publish the tables of `ingest`, `periods` and `prepare`, and early classes."""

from collections.abc import Callable, Iterator
from functools import partial

import pyarrow as pa

from lightsift.errors import InputError
from lightsift.tasks.scoring import judge_step
from lightsift.tasks.searching import Periods
from lightsift.tasks.sharded import Clean, Stage
from lightsift.tasks.step import Receipt, Step

_MOST_PLOTS = 200


class Observations(Step):
    publishes = ("observations.parquet", "objects.parquet")

    def requires(self) -> list[Step]:
        return [Clean(self.job)]

    def work(self, receipt: Receipt) -> None:
        from lightsift.catalogs.writer import write_table
        from lightsift.parallel import prefetched
        from lightsift.readers.output import coded_observations

        clean = Clean(self.job)
        units = clean.receipt.facts["units"]
        epochs = (coded_observations(clean.curves(shard), units) for shard in clean.shards)
        with self.publishing(receipt) as staged:
            rows = write_table(
                staged / "observations.parquet", prefetched(epochs), clean.metadata()
            )
            write_table(staged / "objects.parquet", map(clean.objects, clean.shards))
        receipt.facts = {"rows": rows}


class PeriodTable(Step):
    publishes = ("periods.parquet",)

    def requires(self) -> list[Step]:
        return [Periods(self.job)]

    def work(self, receipt: Receipt) -> None:
        from lightsift.assembly import period_rows
        from lightsift.catalogs.writer import write_table

        clean, periods = Clean(self.job), Periods(self.job).table
        rows = (period_rows(clean.objects(shard), periods.read(shard)) for shard in clean.shards)
        with self.publishing(receipt) as staged:
            write_table(staged / "periods.parquet", rows, clean.metadata())


class LongStage(Stage):
    """A stage with many rows to an object, which it stores as one list for each table."""

    def rows(self, name: str) -> Iterator[pa.Table]:
        from lightsift.stages import flatten

        return (flatten(self.table.read(shard, [name])[name]) for shard in self.shards)


class Preprocess(LongStage):
    kind = "prepared"

    def settings(self) -> object:
        return self.config.resample, self.config.detrend, self.config.stabilise

    def function(self) -> tuple[Callable[..., pa.Table], object]:
        from lightsift.stages import preprocess

        return partial(preprocess, config=self.config), self.settings()


class Prepare(Step):
    publishes = ("prepared.parquet", "diagnostics.parquet", "ensemble.parquet")

    def requires(self) -> list[Step]:
        return [Preprocess(self.job)]

    def settings(self) -> object:
        return self.config.plot

    def work(self, receipt: Receipt) -> None:
        from lightsift.catalogs.writer import write_table
        from lightsift.preprocess.ensemble import compare_averages

        config, clean, stage = self.config, Clean(self.job), Preprocess(self.job)
        metadata = clean.metadata()
        if config.stabilise.method != "none":
            metadata["unit"] = ""  # a root or a logarithm is not in the input's unit
        with self.publishing(receipt) as staged:
            for name in ("prepared", "diagnostics"):
                write_table(staged / f"{name}.parquet", stage.rows(name), metadata)
            averages = compare_averages(pa.concat_tables(stage.rows("diagnostics")))
            write_table(staged / "ensemble.parquet", [averages], metadata)
            if config.plot:
                from lightsift.preprocess.plots import plot_steps

                curves = clean.sample(_MOST_PLOTS)
                (staged / "plots").mkdir()
                plot_steps(
                    curves, config.resample, config.detrend, config.stabilise, staged / "plots"
                )


class ScoreEarly(LongStage):
    kind = "early"

    def requires(self) -> list[Step]:
        return [*super().requires(), judge_step(self.job)]

    def settings(self) -> object:
        return self.config.classify

    def function(self) -> tuple[Callable[..., pa.Table], object]:
        from lightsift.model import Model
        from lightsift.stages import score_early

        model = judge_step(self.job).judge()
        if not isinstance(model, Model):
            raise InputError("classify.early needs a model or labels")
        return partial(score_early, model=model, config=self.config), (
            model.model_id,
            self.settings(),
        )


class Early(Step):
    publishes = ("early.parquet",)

    def requires(self) -> list[Step]:
        return [ScoreEarly(self.job)]

    def work(self, receipt: Receipt) -> None:
        from lightsift.catalogs.writer import write_table

        with self.publishing(receipt) as staged:
            rows = ScoreEarly(self.job).rows("early")
            write_table(staged / "early.parquet", rows, Clean(self.job).metadata())
