"""The step that measures completeness."""

from lightsift.tasks.describing import GivenModel
from lightsift.tasks.sharded import Clean
from lightsift.tasks.step import Receipt, Step, log


class Completeness(Step):
    def requires(self) -> list[Step]:
        return [Clean(self.job), GivenModel(self.job)]

    def settings(self) -> object:
        config = self.config
        periods = config.periods.model_dump(exclude_unset=True)  # the others are the model's
        return config.completeness, config.classify, periods, config.seed

    def work(self, receipt: Receipt) -> None:
        from lightsift.in_memory import MOST_HOSTS, recover

        recovery = recover(
            Clean(self.job).sample(MOST_HOSTS), GivenModel(self.job).judge(), self.config
        )
        with self.publishing(receipt) as staged:
            recovery.write(staged)
        log.info("%s", recovery)
