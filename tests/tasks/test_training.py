import shutil
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import lightsift

pytestmark = [pytest.mark.network, pytest.mark.xdist_group("graph-training")]

JOB = """
inputs = "inputs"
labels = "labels.csv"
settle_seconds = 0
[network]
passes = 3
members = 1
units = 4
tree_rounds = 3
[train]
copies = 1
[outliers]
autoencoder_epochs = 0
"""


@pytest.fixture(scope="module")
def trained(survey, tmp_path_factory):
    """A folder with a job, its inputs and the results of an undisturbed run."""
    folder = tmp_path_factory.mktemp("training")
    (folder / "inputs").mkdir()
    survey[0].to_parquet(folder / "inputs" / "archive.parquet")
    survey[1].to_csv(folder / "labels.csv", index=False)
    (folder / "job.toml").write_text(JOB)
    lightsift.run(folder / "job.toml", out=folder / "out")
    return folder


def test_the_published_bundle_gives_the_catalog_again(trained):
    catalog = pd.read_parquet(trained / "out" / "catalog.parquet")
    again = lightsift.classify(trained / "inputs", trained / "out" / "model")
    assert "train" in set(catalog["split"])
    assert list(again["split"]) == list(catalog["split"])
    np.testing.assert_allclose(again.filter(like="prob_"), catalog.filter(like="prob_"), atol=1e-5)


def test_only_a_change_to_the_examples_trains_again(trained, job, survey, tonight, tmp_path):
    folder = shutil.copytree(trained, tmp_path / "copy")

    def run(**settings):
        return job("run", folder / "out", config=folder / "job.toml", **settings)

    model_id = run().manifest["stages"]["Calibrate"]["model_id"]
    tonight.assign(object_id="unlabelled").to_csv(folder / "inputs" / "new.csv", index=False)
    grown = run()
    assert "Calibrate" not in grown.ran()
    assert grown.computed("Score") == 1

    labels = survey[1].copy()
    labels.loc[labels["label"] == labels["label"][0], "label"] = "renamed"
    labels.to_csv(folder / "labels.csv", index=False)
    verdicts = labels[labels["label"] != "renamed"][:5].assign(
        verdict="interesting", label="vetted"
    )
    verdicts.to_csv(folder / "verdicts.csv", index=False)
    relabelled = run(outliers={"feedback": folder / "verdicts.csv"})
    assert relabelled.manifest["stages"]["Calibrate"]["model_id"] != model_id
    assert {"prob_renamed", "prob_vetted"} <= set(relabelled.table())
    assert [relabelled.computed(stage) for stage in ("Clean", "Periods", "Features")] == [0, 0, 0]


def test_killed_training_resumes_from_its_checkpoint(trained, tmp_path):
    out = tmp_path / "out"
    command = [sys.executable, "-m", "lightsift", "run", trained / "job.toml", "--out", out]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        while not any(out.glob(".lightsift/training/*/checkpoint/**/*.npz")):
            assert process.poll() is None
            time.sleep(0.005)
        process.kill()
    assert not (out / "model").exists()
    lightsift.run(trained / "job.toml", out=out)
    assert_frame_equal(*(pd.read_parquet(f / "catalog.parquet") for f in (out, trained / "out")))
