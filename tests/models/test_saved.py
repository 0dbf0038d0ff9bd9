"""Bundles that users may hold. Never rewrite one: a change that breaks it needs a new format."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import lightsift
from lightsift.models.bundle import DESCRIPTION, FORMAT_VERSION, PRETRAINED
from lightsift.models.errors import ModelError

SAVED = Path(__file__).parent / "saved"
CURVES = SAVED / "curves.csv"  # simulated, as were the curves that the bundles learned from
SUPERNOVAE = "ztf-supernovae"


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_every_format_still_loads_and_answers_the_same(version):
    model = lightsift.load_model(SAVED / f"format-{version}")
    expected = pd.read_csv(SAVED / f"format-{version}.csv")
    catalog = lightsift.classify(CURVES, model)
    assert_frame_equal(catalog[expected.columns], expected, check_dtype=False, atol=1e-3)

    expected = pd.read_csv(SAVED / f"format-{version}-early.csv", index_col="row")
    early = lightsift.classify_early(CURVES, model)["prob_fading"]
    np.testing.assert_allclose(early[expected.index], expected["prob_fading"], atol=1e-3)


def test_a_newer_bundle_is_refused_before_anything_else_is_read(tmp_path):
    (tmp_path / DESCRIPTION).write_text(json.dumps({"format_version": FORMAT_VERSION + 1}))
    with pytest.raises(ModelError, match=f"format {FORMAT_VERSION + 1}.*upgrade lightsift"):
        lightsift.load_model(tmp_path)


def test_a_lost_early_classifier_is_named(tmp_path):
    bundle = shutil.copytree(SAVED / "format-1", tmp_path / "bundle")
    (bundle / "early" / "early.onnx").unlink()
    with pytest.raises(ModelError, match=r"early\.onnx is missing"):
        lightsift.load_model(bundle)


def test_the_supernova_model_is_small_and_its_card_is_its_own():
    folder = PRETRAINED / SUPERNOVAE
    assert sum(path.stat().st_size for path in folder.rglob("*.*")) < 5e6
    assert lightsift.load_model(SUPERNOVAE).model_id in (folder / "README.md").read_text("utf-8")


def test_the_supernova_model_tells_stars_from_supernovae(shared):
    stars, supernovae = (
        lightsift.classify(shared / "data" / name / "observations.parquet", SUPERNOVAE)
        for name in ("ztf-var", "ztf-sn")
    )
    assert stars["out_of_domain"].mean() >= 0.9
    assert supernovae.query("split == 'test'")["out_of_domain"].mean() < 0.03


@pytest.mark.parametrize("today", [60002, 60009, 60025])
def test_later_alerts_change_no_early_answer_from_file_to_table(today):
    alerts = pd.read_csv(CURVES)
    is_past = alerts["mjd"] <= today
    known = lightsift.classify_early(alerts[is_past], SUPERNOVAE)
    brighter_later = alerts.assign(mag=alerts["mag"].where(is_past, alerts["mag"] - 3))
    revised = lightsift.classify_early(brighter_later, SUPERNOVAE).query("time <= @today")
    assert len(known) == alerts["mag"][is_past].count() > 0
    assert_frame_equal(known, revised.reset_index(drop=True), atol=1e-5)
