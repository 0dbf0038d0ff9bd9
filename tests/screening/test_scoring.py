import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lightsift
from lightsift.curves import Curves
from lightsift.screening.reasons import ALONE, ORDINARY
from lightsift.screening.shortening import cut_short

QUICK = {"outliers": {"autoencoder_epochs": 0}, "workers": 1}


def pulsator(name, seed, period=0.55, late_change=0.0):
    generator = np.random.default_rng(seed)
    time = np.sort(generator.uniform(59000, 59200, 80))
    cycles = time / (period * generator.uniform(0.95, 1.05))
    mag = generator.uniform(15, 17) + generator.uniform(0.25, 0.35) * np.sin(2 * np.pi * cycles)
    mag[-5:] += late_change
    mag += generator.normal(0, 0.02, len(time))
    return pd.DataFrame({"object_id": name, "mjd": time, "mag": mag, "mag_err": 0.02})


@pytest.fixture(scope="module")
def catalog():
    stars = [pulsator(f"star{seed}", seed) for seed in range(150)]
    odd = [pulsator("slow", 200, period=5), pulsator("rising", 201, late_change=-0.4)]
    short = [pulsator("short", 202)[::8], pulsator("lone", 203)[:1]]
    return lightsift.find_outliers(pd.concat(stars + odd + short), **QUICK).set_index("object_id")


def test_the_odd_ones_lead_with_their_reasons(catalog):
    assert set(catalog.nlargest(2, "outlier_score").index) == {"slow", "rising"}
    assert re.search(r"period \d+(\.\d)? times higher", catalog.loc["slow", "outlier_reason"])
    assert "brighter in the newest epochs" in catalog.loc["rising", "outlier_reason"]
    assert (catalog["outlier_reason"] == ORDINARY).mean() > 0.7


def test_a_short_curve_of_an_ordinary_star_is_ordinary(catalog):
    assert catalog.loc["short", "outlier_p"] > 0.05


def test_neighbours_are_other_objects(catalog):
    for name, neighbours in catalog["neighbours"].drop("lone").str.split(";").items():
        assert len(set(neighbours) & set(catalog.index) - {name}) == 3


def test_what_cannot_be_scored_is_left_empty(catalog):
    assert catalog.loc["lone", ["outlier_score", "outlier_p"]].isna().all()
    assert catalog.loc["lone", "outlier_reason"] == ""


def test_one_object_has_nothing_to_be_compared_with():
    (row,) = lightsift.find_outliers(pulsator("a", 0), **QUICK).to_dict("records")
    assert row["outlier_reason"] == ALONE
    assert np.isnan(row["outlier_p"])


@given(st.lists(st.integers(1, 40), min_size=3, max_size=3), st.integers(0, 100))
def test_curves_are_cut_to_a_number_of_detections(wanted, seed):
    time = np.tile(np.arange(30.0) // 2, 3)
    curves = Curves.from_arrays(list("abc"), [30] * 3, time, 15, 0.1, is_limit=time % 3 == 0)
    cut = cut_short(curves, np.array(wanted), np.random.default_rng(seed))
    assert cut.detections().lengths.tolist() == np.minimum(wanted, 20).tolist()
