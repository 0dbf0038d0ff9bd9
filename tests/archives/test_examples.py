"""The examples that download, run as a user would, against the loopback server."""

import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from tests.archives.sky import CHEN_TYPES

EXAMPLES = Path(__file__).parents[2] / "examples"
BRIEF_TRAINING = ("network.passes=3", "network.members=1", "network.tree_rounds=10")


@pytest.fixture
def lightsift(archives, tmp_path):
    def run(command, example, *settings):
        options = [f"--set={setting}" for setting in ("fetch.connections=1", *settings)]
        arguments = [command, EXAMPLES / example, "--out", tmp_path / "out", *options]
        command_line = [sys.executable, "-m", "lightsift", *arguments, *archives.set_options()]
        return subprocess.run(command_line, capture_output=True, text=True, check=False)

    return run


@pytest.mark.network
def test_a_ztf_field_from_download_to_catalog(archives, lightsift, tmp_path):
    archives.fail_every_other()
    done = lightsift("run", "ztf-field.toml", *BRIEF_TRAINING)
    assert done.returncode == 0, done.stderr
    catalog = pd.read_parquet(tmp_path / "out" / "catalog.parquet").sort_values("ra")
    stars = archives.stars.sort_values("ra")
    assert catalog["ra"].tolist() == pytest.approx(stars["ra"].tolist())
    assert set(catalog["predicted_class"]) <= set(CHEN_TYPES.values())
    assert "train" in set(catalog["split"])
    is_pulsator = stars["kind"].to_numpy() == "rr_lyrae_ab"
    ratios = catalog["period"].to_numpy()[is_pulsator] / stars["period"].to_numpy()[is_pulsator]
    assert (abs(ratios - 1) < 0.01).mean() > 0.8


def test_kepler_stars_from_download_to_catalog_and_again_without_a_server(
    archives, lightsift, tmp_path
):
    archives.fail_every_other()
    done = lightsift("run", "kepler-stars.toml")
    assert done.returncode == 0, done.stderr
    catalog = pd.read_parquet(tmp_path / "out" / "catalog.parquet")
    assert catalog["n_obs"].tolist() == [1200] * 7
    assert catalog["predicted_class"].mode()[0] == "rr_lyrae_ab"

    archives.stop()
    again = lightsift("run", "kepler-stars.toml", "fetch.max_age_hours=0")
    assert again.returncode == 0, again.stderr
    assert "expired replies" in again.stderr
    assert pd.read_parquet(tmp_path / "out" / "catalog.parquet").equals(catalog)


def test_exit_status_tells_some_failures_from_all(archives, lightsift, tmp_path):
    archives.fail(*["500"] * 7)
    nothing = lightsift("fetch", "kepler-stars.toml", "fetch.retries=0")
    assert nothing.returncode == 1
    assert "HTTP 500" in nothing.stderr
    assert "Traceback" not in nothing.stderr

    archives.fail("500")
    some = lightsift("fetch", "kepler-stars.toml", "fetch.retries=0")
    assert some.returncode == 3
    assert "KIC 7198959" in some.stderr
    assert "KIC 7198959" in (tmp_path / "out" / "manifest.json").read_text()
    assert len(list(tmp_path.glob("out/downloads/curves/*.fits"))) == 12
