import json

import numpy as np
import pandas as pd
import pytest
from astropy.table import Table

from tests.readers.helpers import assert_same, column, load

IRSA = "formats/ztf_irsa_csv/cone_gaia6770227729752288256.csv"


def test_every_archive_file_gives_the_expected_epochs(shared):
    files = json.loads((shared / "formats/expected.json").read_text())["files"]
    files = {name: expected for name, expected in files.items() if "n_good" in expected}
    assert len(files) > 20
    for name, expected in files.items():
        curves = load(shared / "formats" / name, barycentric=False, merge="none").detections()
        assert len(curves.time) == expected["n_good"], name
        n_moving = expected["extra"].get("n_alerts_with_diaObjectId_zero", 0)
        assert len(curves) == expected["n_objects"] + n_moving, name
        if not len(curves):
            continue
        assert curves.time.min() == pytest.approx(expected["first_valid_mjd"], abs=1e-6), name
        assert sorted(np.bincount(curves.band)) == sorted(expected["n_good_by_band"].values()), name
        ids = set(expected["object_ids"] or [expected["first_object_id"]]) - {"(position only)"}
        assert ids <= set(column(curves, "object_id")), name


def test_a_folder_of_mixed_formats_reads_with_no_setting(shared):
    folders = [path for path in (shared / "formats").iterdir() if path.is_dir()]
    curves = load([folder for folder in folders if folder.name != "http_replies"])
    assert set(column(curves, "status")) == {"ok", "too_few_points"}


def test_oids_merge_by_position_and_not_by_reply(shared):
    assert column(load(shared / IRSA), "member_ids") == [
        "1277214200078248;284105200038358;284205200080002"
    ]
    assert len(load(shared / "formats/ztf_irsa_ipac")) == 2


def test_mjd_and_hjd_lead_to_the_same_barycentric_time(shared):
    from_hjd = load(pd.read_csv(shared / IRSA).drop(columns="mjd"))
    assert np.abs(load(shared / IRSA).time - from_hjd.time).max() * 86400 < 2


def test_quarters_are_stitched(shared):
    curves = load(shared / "formats/kepler_llc")
    assert column(curves, "object_id") == ["KIC 11442793"]
    assert np.median(curves.value[:4134]) == np.median(curves.value[4134:]) == pytest.approx(1)


def test_astropy_table_of_a_kepler_file_reads_like_the_file(shared):
    path = shared / "formats/k2_llc/ktwo206103150-c03_llc.fits"
    curves = load(Table.read(path, hdu=1, unit_parse_strict="silent"))
    # Rows in which astropy masks both time and flux are blank, and so not counted as dropped.
    assert_same(curves.with_objects(n_dropped=0), load(path).with_objects(n_dropped=0))


def test_a_variable_star_gets_its_reference_and_a_supernova_does_not(shared):
    star = load(shared / "formats/alerce/ZTF18abcgqmz_detections.json")
    np.testing.assert_allclose(star.value, [15.501175, 15.52994])
    np.testing.assert_allclose(star.error, [0.009777568, 0.008600273], rtol=1e-3)
    supernova = load(shared / "formats/alerce/ZTF20aaelulu_lightcurve.json").detections()
    assert supernova.value.max() == 18.60753


@pytest.mark.parametrize("name", ["kepler", "ztf-sn", "asas"])
def test_a_data_set_reads_as_a_folder_and_as_a_file(shared, name):
    curves = load(shared / "data" / name)
    assert_same(curves, load(shared / "data" / name / "observations.parquet"))
    assert set(column(curves, "time_system")) == {"unknown"}
    assert curves.is_limit.any() == (name == "ztf-sn")
