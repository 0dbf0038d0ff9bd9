import json

import pandas as pd
import pytest

import lightsift
from lightsift.configure import load_config
from lightsift.tasks.runner import run_job


class Run:
    """A finished job's folder."""

    def __init__(self, command, out, config=None, **settings):
        config = load_config(config, {"out": out, "settle_seconds": 0, "workers": 2}, settings)
        self.problems = run_job(command, config).problems
        self.out = out
        self.manifest = json.loads((out / "manifest.json").read_text())

    def table(self, name="catalog"):
        return pd.read_parquet(self.out / f"{name}.parquet")

    def ran(self):
        return {name for name, stage in self.manifest["stages"].items() if stage["ran"]}

    def computed(self, name):
        stage = self.manifest["stages"][name]
        return stage["computed"] if stage["ran"] else 0


@pytest.fixture(scope="session")
def job():
    return Run


@pytest.fixture(scope="session")
def survey():
    """The observations and labels of a small simulated survey."""
    observations, labels = lightsift.simulate(simulate={"objects": 80, "epochs": 80})
    columns = ["object_id", "time", "band", "mag", "mag_err", "is_limit"]
    return observations[columns], labels[["object_id", "label"]]


@pytest.fixture
def inputs(survey, tmp_path):
    folder = tmp_path / "inputs"
    folder.mkdir()
    survey[0].to_parquet(folder / "archive.parquet")
    return folder


@pytest.fixture
def tonight(survey):
    """New epochs for three objects that lie in different shards."""
    last = survey[0].groupby("object_id").tail(1).iloc[[0, 40, 79]]
    return last.assign(time=last["time"] + 1, mag=17.0, mag_err=0.05, is_limit=False)
