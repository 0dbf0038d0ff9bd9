import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from astropy.table import Table
from pandas.testing import assert_frame_equal

import lightsift

FIXED_COLUMNS = """object_id ra dec status n_obs period period_err period_fap period_alt epoch
predicted_class probability class_set out_of_domain outlier_score outlier_p outlier_reason
artefact_score split model_id time_system first_time last_time flags mean_g amplitude_g""".split()  # noqa: SIM905


def imported_by(*arguments):
    command = [sys.executable, "-X", "importtime", *map(str, arguments)]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    return {line.rpartition("|")[2].strip() for line in lines}


def test_heavy_libraries_load_only_when_needed(inputs, tmp_path):
    classify = [
        "-m",
        "lightsift",
        "classify",
        inputs,
        "--model=variables",
        "--out",
        tmp_path / "out",
    ]
    networks = {"keras", "tensorflow", "jax"}
    assert not imported_by("-c", "import lightsift; lightsift.read") & {"luigi", *networks}
    assert not imported_by("-m", "lightsift", "--help") & {"numpy", "pydantic", "luigi"}
    assert not imported_by(*classify, "--device=cpu") & {"sklearn", "matplotlib", *networks}
    assert not imported_by(*classify, "--device=cpu") & {"numba", "onnxruntime", "pandas"}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["ingest", "missing.csv", "--out=out"], "missing.csv"),
        (["ingest", "inputs"], "--out"),
        (["ingest", "inputs", "--out=inputs"], "its own input"),
        (["ingest", "inputs", "--out=inputs/archive.parquet"], "cannot be an output folder"),
        (["ingest", "notes.csv", "--out=out"], "notes.csv"),
        (["periods", "inputs", "--out=out", "--set=period.max_fap=0.1"], "periods.max_fap"),
        (["periods", "inputs", "--out=out", "--workers=0"], "workers"),
        (["periods", "inputs", "--out=out", "--set=store=nothing://here"], "store"),
        (["train", "inputs", "--out=out"], "--labels"),
        (["train", "inputs", "--out=out", "--labels=missing.csv"], "missing.csv"),
        (["classify", "inputs", "--out=out", "--model=nothing"], "variables"),
        (["run", "missing.toml"], "missing.toml"),
        (["run", "--out=out"], "no input files"),
        (["evaluate", "inputs", "--labels=notes.csv"], "catalog.parquet"),
    ],
)
def test_a_wrong_call_exits_2_with_the_cause(call, inputs, monkeypatch, arguments, cause):
    monkeypatch.chdir(inputs.parent)
    (inputs.parent / "notes.csv").write_text("who,what\nme,nothing\n")
    status, _, errors = call(*arguments)
    assert status == 2
    assert cause in errors.splitlines()[-1]


def test_a_task_that_raises_exits_1_with_the_cause(inputs, tmp_path):
    script = (
        "import lightsift.stages, lightsift.cli\n"
        "lightsift.stages.find_periods = lambda *a, **k: 1 / 0\n"
        "lightsift.cli.main()"
    )
    command = [sys.executable, "-c", script, "periods", inputs, "--out", tmp_path / "out"]
    failed = subprocess.run(command, capture_output=True, text=True)
    assert failed.returncode == 1
    assert "ZeroDivisionError" in failed.stderr
    assert not (tmp_path / "out" / "periods.parquet").exists()


def test_a_corrupt_file_among_a_thousand_is_listed(call, tmp_path):
    folder, out = tmp_path / "stars", tmp_path / "out"
    folder.mkdir()
    for star in range(999):
        (folder / f"{star}.csv").write_text("mjd,mag,magerr\n1,17,.1\n2,17.5,.1\n3,17.2,.1\n")
    (folder / "broken.parquet").write_bytes(b"PAR1 and then nothing")
    for _ in range(2):
        status, _, errors = call("ingest", folder, "--out", out)
        assert status == 3
        assert "broken.parquet" in errors
    assert len(pd.read_parquet(out / "objects.parquet")) == 999
    assert list(json.loads((out / "manifest.json").read_text())["problems"]) == [
        str(folder / "broken.parquet")
    ]


def test_every_object_has_one_row_whatever_is_wrong_with_it(call, survey, tmp_path):
    time = np.sort(np.random.default_rng(0).uniform(58000, 58900, 180))
    star = survey[0][survey[0]["object_id"] == survey[1]["object_id"][0]]
    ids = ["170587115523932323", "170587115523932324", "007", "NA", "<script>", "../up"]
    odd = {
        "constant": {"time": time, "mag": 17.0, "mag_err": 0.1},
        "one point": {"time": [58000.0], "mag": 17.0, "mag_err": 0.1},
        "empty": {"time": time[:5], "mag": np.nan, "mag_err": 0.1},
        "no errors": {"time": time, "mag": 17 + np.sin(time), "mag_err": 0.0},
        "one instant": {"time": [58000.0] * 9, "mag": 17 + np.arange(9) / 9, "mag_err": 0.1},
    }
    frames = [star.assign(object_id=name) for name in ids]
    frames += [pd.DataFrame({"object_id": name, "band": "g", **odd[name]}) for name in odd]
    pd.concat(frames).to_csv(tmp_path / "odd.csv", index=False)
    out = tmp_path / "out"
    assert call("classify", tmp_path / "odd.csv", "--model=variables", "--out", out)[0] == 0

    catalog = pd.read_parquet(out / "catalog.parquet")
    assert set(FIXED_COLUMNS) <= set(catalog.columns)
    assert list(catalog["object_id"]) == sorted([*ids, *odd])
    rows = catalog.set_index("object_id")
    assert rows["status"]["one point"] == rows["status"]["empty"] == "too_few_points"
    assert rows.loc[["one point", "empty"], "probability"].isna().all()
    assert np.isnan(rows["period"]["constant"])
    assert "constant" in rows["flags"]["constant"]
    alone = lightsift.classify(star, "variables").filter(like="prob_").to_numpy()
    np.testing.assert_allclose(rows.loc[ids].filter(like="prob_"), alone.repeat(6, 0), atol=1e-5)
    assert Table.read(out / "catalog.parquet", format="parquet.votable")["period"].unit == "d"


def test_the_output_of_ingest_is_an_input(job, inputs, tmp_path):
    ingested = job("ingest", tmp_path / "ingested", inputs=inputs).out
    direct, through = (
        job("periods", tmp_path / f"from-{source.name}", inputs=source).table("periods")
        for source in (inputs, ingested)
    )
    assert_frame_equal(through, direct)
    assert_frame_equal(lightsift.find_periods(inputs), direct, check_dtype=False)


def test_prepare_writes_what_the_functions_return(call, inputs, survey, tmp_path):
    few = survey[0][survey[0]["object_id"].isin(survey[1]["object_id"][:2])]
    few.to_parquet(inputs / "archive.parquet")
    out = tmp_path / "out"
    assert call("prepare", inputs, "--out", out, "--plot", "--set=detrend.method=biweight")[0] == 0
    for name, function in [("prepared", lightsift.prepare), ("diagnostics", lightsift.diagnose)]:
        expected = function(few, detrend={"method": "biweight"}).select_dtypes("number")
        written = pd.read_parquet(out / f"{name}.parquet")[expected.columns]
        assert_frame_equal(written, expected, check_dtype=False)
    assert len(list((out / "plots").iterdir())) == 2


def test_forecasts_keep_the_order_of_the_request(call, inputs, survey, tmp_path):
    ids = [*survey[1]["object_id"][[70, 3, 40, 3]], "unknown"]
    at = pd.DataFrame(
        {"object_id": ids, "band": "r", "time": survey[0]["time"].max() + np.arange(5)}
    )
    at.to_csv(tmp_path / "at.csv", index=False)
    assert call("forecast", inputs, "--at", tmp_path / "at.csv", "--out", tmp_path / "out")[0] == 0
    written = pd.read_parquet(tmp_path / "out" / "forecast.parquet")
    assert_frame_equal(written[at.columns], at)
    assert written["value"].notna().tolist() == [True] * 4 + [False]
    np.testing.assert_allclose(written["value"], lightsift.forecast(inputs, at)["value"])


def test_a_catalog_is_evaluated_cross_matched_re_ranked_and_exported(
    call, inputs, survey, tmp_path
):
    labels = survey[1].assign(ra=np.linspace(10, 20, len(survey[1])), dec=5.0)
    labels.to_csv(tmp_path / "labels.csv", index=False)
    out, table = tmp_path / "out", tmp_path / "labels.csv"
    classify = ["classify", inputs, "--model=variables", "--labels", table, "--out", out]
    assert call(*classify, f"--set=crossmatch.table={table}")[0] == 0
    assert (pd.read_parquet(out / "catalog.parquet")["match_separation"] < 1e-3).all()

    top = pd.read_parquet(out / "outliers.parquet")["object_id"][0]
    (tmp_path / "verdicts.csv").write_text(f"object_id,verdict\n{top},ordinary\n")
    assert call(*classify, "--feedback", tmp_path / "verdicts.csv")[0] == 0
    assert top not in set(pd.read_parquet(out / "outliers.parquet")["object_id"])

    status, printed, _ = call("evaluate", out, "--labels", table, "--json")
    assert status == 0
    assert json.loads(printed)["accuracy"] > 0.6
    for name in ("fits", "csv"):
        assert call("export", out, "--format", name, "--out", out)[0] == 0
    assert len(Table.read(out / "catalog.fits")) == len(pd.read_csv(out / "catalog.csv")) == 80


def test_completeness_counts_the_injected_sources(call, inputs, tmp_path):
    options = ["--model=variables", "--set=completeness.per_class=4", "--out", tmp_path / "out"]
    assert call("completeness", inputs, *options)[0] == 0
    assert len(pd.read_parquet(tmp_path / "out" / "injections.parquet")) == 4 * 12


def test_a_catalog_in_memory_is_evaluated_like_its_file(job, inputs, survey, tmp_path):
    out = job("classify", tmp_path / "out", inputs=inputs, model="variables").out
    expected = lightsift.evaluate(out, survey[1]).to_text()
    table = Table.read(out / "catalog.parquet", format="parquet.votable")
    for catalog in (lightsift.classify(inputs, "variables"), table):
        assert lightsift.evaluate(catalog, survey[1]).to_text() == expected


def test_a_tilde_is_the_home_folder(call, inputs, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(inputs)
    (tmp_path / "known.csv").write_text("object_id,period\nx,1\n")
    options = ["--out=~/out", "--set=store=~/store", "--set=periods.known=~/known.csv"]
    assert call("periods", "~/inputs", *options)[0] == 0
    assert (tmp_path / "out" / "periods.parquet").exists()
    assert not (inputs / "~").exists()
