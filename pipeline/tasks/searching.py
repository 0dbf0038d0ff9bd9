"""The period search as a step."""

from collections.abc import Callable
from functools import partial

import pyarrow as pa

from lightsift.periods.settings import PeriodSettings
from lightsift.tasks.job import Job
from lightsift.tasks.joining import IsLabelled, KnownPeriods, Requests
from lightsift.tasks.sharded import Sharded, Stage


class Periods(Stage):
    kind = "periods"

    def period_settings(self) -> PeriodSettings:
        return self.config.periods

    def settings(self) -> object:
        return self.config.periods

    def sources(self) -> dict[str, Sharded]:
        known = {"known": KnownPeriods(self.job)} if self.config.periods.known else {}
        return {**known, **only_wanted(self.job)}

    def function(self) -> tuple[Callable[..., pa.Table], object]:
        from lightsift.stages import find_periods

        # The known periods count row by row, as a source.
        settings = self.period_settings().model_copy(update={"known": None})
        return partial(find_periods, settings=settings), settings


def only_wanted(job: Job) -> dict[str, Sharded]:
    """`train` has no use for objects without a label, nor `forecast` for those not asked about."""
    marker = {"train": IsLabelled, "forecast": Requests}.get(job.command)
    return {"wanted": marker(job)} if marker else {}
