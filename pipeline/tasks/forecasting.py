"""The step that publishes forecasts."""

from functools import partial
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.compute as pc

from lightsift.config import Config
from lightsift.tasks.joining import Requests
from lightsift.tasks.searching import Periods
from lightsift.tasks.sharded import Clean
from lightsift.tasks.step import Receipt, Step

if TYPE_CHECKING:
    from lightsift.tasks.shards import Shard, ShardedTable


class Forecast(Step):
    publishes = ("forecast.parquet",)

    def requires(self) -> list[Step]:
        periods = [Periods(self.job)] if self.config.forecast.needs_periods else []
        return [Clean(self.job), Requests(self.job), *periods]

    def settings(self) -> object:
        config = self.config
        network = config.network if config.forecast.method == "recurrent" else None
        return config.forecast, config.process, network, config.seed

    def work(self, receipt: Receipt) -> None:
        import numpy as np

        from lightsift.catalogs.writer import write_table
        from lightsift.stages import forecaster_for

        config, clean, requests = self.config, Clean(self.job), Requests(self.job).points()
        # An id that is not in the input goes to the first shard, which reports it as unknown.
        position = pc.index_in(requests["object_id"], clean.object_ids()).fill_null(0).to_numpy()
        owner = np.searchsorted([shard.stop for shard in clean.shards], position, side="right")
        order = np.argsort(owner, kind="stable")
        groups = np.split(order, np.searchsorted(owner[order], range(1, len(clean.shards))))
        work = [
            (shard, requests.take(rows)) for shard, rows in zip(clean.shards, groups, strict=True)
        ]

        periods = Periods(self.job).table if config.forecast.needs_periods else None
        forecaster = forecaster_for(clean.sample, config)
        forecast = partial(_forecast_shard, clean.table, periods, forecaster, config)
        rows = pa.concat_tables(self.map(forecast, work)).take(np.argsort(order))
        with self.publishing(receipt) as staged:
            write_table(staged / "forecast.parquet", [rows], clean.metadata())
        receipt.facts = {"points": len(rows), "without_a_value": rows["value"].null_count}


def _forecast_shard(
    curves: "ShardedTable",
    periods: "ShardedTable | None",
    forecaster: Any,
    config: Config,
    work: tuple["Shard", pa.Table],
) -> pa.Table:
    from lightsift.curves import Curves
    from lightsift.processes.forecasting import forecast_curves

    shard, requests = work
    batch, found = Curves.from_arrow(curves.read(shard)), periods.read(shard) if periods else None
    return forecast_curves(batch, found, requests, config, forecaster=forecaster)
