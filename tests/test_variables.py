"""The shipped model `variables`."""

import numpy as np
import pandas as pd
import pytest

import lightsift
from lightsift.models.bundle import PRETRAINED
from lightsift.simulation.sources import CLASSES


def test_it_is_small_and_has_its_classes_and_a_card():
    folder = PRETRAINED / "variables"
    assert sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) < 5e6
    model = lightsift.load_model("variables")
    assert set(model.classes) == set(CLASSES)
    assert model.model_id in (folder / "README.md").read_text(encoding="utf-8")


def test_it_classifies_a_simulated_survey_whatever_its_bands_are_called():
    observations, truth = lightsift.simulate(simulate={"objects": 200, "oddity_fraction": 0})
    renamed = observations.assign(band=observations["band"].map({"g": "blue", "r": "red"}))
    catalog = lightsift.classify(renamed, "variables")
    assert (catalog["predicted_class"] == truth["label"]).mean() > 0.85


@pytest.mark.parametrize(("epochs", "error"), [(30, 0.1), (300, 0.01)])
def test_noise_is_constant(epochs, error):
    generator = np.random.default_rng(0)
    size = 100 * epochs
    time = 57_000 + generator.integers(1000, size=size) + generator.normal(0, 0.05, size)
    noise = pd.DataFrame({"object_id": np.arange(size) // epochs, "time": time, "mag_err": error})
    catalog = lightsift.classify(noise.assign(mag=generator.normal(17, error, size)), "variables")
    assert (catalog["predicted_class"] == "constant").mean() >= 0.98


def test_a_short_curve_does_not_pass_for_a_transient():
    generator = np.random.default_rng(0)
    time = 59_000 + generator.integers(90, size=1400) + generator.normal(0, 0.05, 1400)
    noise = pd.DataFrame({"object_id": np.arange(1400) // 14, "time": time, "mag_err": 0.15})
    catalog = lightsift.classify(noise.assign(mag=generator.normal(19.5, 0.15, 1400)), "variables")
    assert (catalog["predicted_class"] == "transient").mean() <= 0.05


def test_it_knows_rr_lyrae_stars_in_five_sparse_bands(shared):
    catalog = lightsift.classify(shared / "data/sdss-rrlyrae/observations.parquet", "variables")
    assert catalog["predicted_class"].str.startswith("rr_lyrae").mean() >= 0.9
