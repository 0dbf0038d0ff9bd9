"""Light curves, other tables and earlier results in one folder."""

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import lightsift
from lightsift import InputError


def test_results_beside_the_curves_neither_join_nor_hide_them(job, inputs):
    before = lightsift.read(inputs)
    job("prepare", inputs, inputs=inputs)
    for source in (inputs, inputs / "*.parquet", inputs.parent):
        assert_frame_equal(lightsift.read(source), before)
    assert lightsift.read(inputs / "prepared.parquet")["object_id"].nunique() == 80


def test_a_command_never_reads_what_it_writes(job, inputs, survey):
    first = job("ingest", inputs, inputs=inputs / "*.parquet").table("objects")
    assert_frame_equal(job("ingest", inputs, inputs=inputs / "*.parquet").table("objects"), first)
    with pytest.raises(InputError, match="its own input"):
        job("prepare", inputs, inputs=inputs / "prepared.parquet")


def test_requests_among_the_curves_are_not_measurements(job, inputs, tonight, tmp_path):
    expected = lightsift.forecast(inputs, tonight)["value"]
    tonight.to_parquet(at := inputs / "held-out.parquet")
    written = job("forecast", tmp_path / "out", inputs=inputs, at=at).table("forecast")
    assert list(written["value"]) == pytest.approx(list(expected))
    assert list(lightsift.forecast(inputs, at)["value"]) == list(expected)


def test_a_lone_curve_need_not_be_named_in_the_requests(job, survey, tmp_path):
    star = survey[0][survey[0]["object_id"] == survey[1]["object_id"][0]].drop(columns="object_id")
    at = pd.DataFrame({"band": "r", "time": [star["time"].max() + 1]})
    assert lightsift.forecast(star, at)["value"].notna().all()
    star.to_csv(tmp_path / "star.csv", index=False)
    at.to_csv(tmp_path / "at.csv", index=False)
    done = job("forecast", tmp_path / "out", inputs=tmp_path / "star.csv", at=tmp_path / "at.csv")
    assert done.table("forecast").dropna()["object_id"].tolist() == ["star"]
    with pytest.raises(InputError, match="object_id"):
        lightsift.forecast(survey[0], at)
