"""Curves and labels that say too little."""

import numpy as np
import pandas as pd
import pytest

import lightsift
from lightsift.curves import Curves
from lightsift.errors import InputError
from lightsift.features.alerts import as_alerts
from lightsift.features.early import _detected_sequences


def noise(epochs, days):
    generator = np.random.default_rng(0)
    size = 30 * epochs
    columns = {
        "object_id": np.arange(size) // epochs,
        "mjd": 58_300 + generator.uniform(0, days, size),
        "band": np.resize(["g", "r"], size),
    }
    return pd.DataFrame(columns), generator.standard_normal(size)


def test_a_star_seen_a_few_times_is_no_trusted_transient():
    frame, deviation = noise(6, 60)
    catalog = lightsift.classify(frame.assign(mag=17 + 0.3 * deviation, mag_err=0.03), "variables")
    assert catalog["out_of_domain"].tolist() == [True] * 30


def test_forced_photometry_of_empty_sky_is_no_trusted_supernova():
    frame, deviation = noise(60, 100)
    frame = frame.assign(flux=10 * deviation.clip(max=2.5), flux_err=10.0)
    assert lightsift.classify(frame, "ztf-supernovae")["out_of_domain"].tolist() == [True] * 30


def test_a_copy_with_no_detection_leaves_the_early_labels_in_step():
    flux = [50, 1, 1, 50, 60]
    curves = Curves.from_arrays(["a", "b", "c"], [1, 2, 2], range(5), flux, 1.0, unit="uJy")
    sequences, labels = _detected_sequences(as_alerts(curves), np.array([0, 1, 2]))
    assert (sequences.lengths.tolist(), labels.tolist()) == ([1, 2, 1], [0, 2, 0])


def test_folds_that_leave_one_class_are_refused_before_training():
    frame, deviation = noise(10, 100)
    labels = pd.DataFrame({"object_id": range(30), "label": ["rare"] + ["common"] * 29})
    with pytest.raises(InputError, match=r"train\.folds"):
        lightsift.train(frame.assign(mag=17 + 0.1 * deviation), labels, train={"folds": 3})
