import threading
import time
from contextlib import ExitStack

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import lightsift
from lightsift import InputError
from lightsift.configure import load_config
from lightsift.periods.settings import PeriodSettings
from lightsift.tasks.fingerprints import fingerprint
from lightsift.tasks.folder import OutputFolder
from lightsift.tasks.forecasting import Forecast
from lightsift.tasks.injecting import Completeness
from lightsift.tasks.job import Job


@pytest.fixture
def classify(job, inputs, tmp_path):
    def run(out="out", **settings):
        return job(
            "classify", tmp_path / out, **{"inputs": inputs, "model": "variables"} | settings
        )

    return run


def files_of(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*") if path.is_file()}


def test_a_second_run_touches_nothing(classify):
    out = classify().out
    before = files_of(out)
    after = files_of(classify().out)
    assert {path.name for path in after if after[path] != before.get(path)} <= {"lock"}


def test_new_epochs_recompute_only_their_objects(classify, inputs, tonight):
    classify()
    tonight.to_csv(inputs / "tonight.csv", index=False)
    updated = classify()
    assert updated.manifest["stages"]["Ingest"]["files_read"] == 1
    stages = ["Clean", "ModelPeriods", "Features", "Score", "Measure"]
    assert [updated.computed(stage) for stage in stages] == [3] * 5
    assert_frame_equal(updated.table(), classify("scratch").table())


def test_a_rewritten_file_recomputes_only_what_differs(classify, inputs, survey, tonight):
    classify()
    shuffled = pd.concat([survey[0], tonight]).sample(frac=1, random_state=0)
    shuffled.to_parquet(inputs / "archive.parquet")
    assert classify().computed("Score") == 3


def test_removing_a_file_restores_the_earlier_catalog(classify, inputs, tonight):
    first = classify().table()
    tonight.assign(object_id=["new", "newer", "newest"]).to_csv(inputs / "a.csv", index=False)
    assert len(classify().table()) == len(first) + 3
    (inputs / "a.csv").unlink()
    assert_frame_equal(classify().table(), first)


def test_rows_spread_over_files_give_the_same_catalog(classify, survey, tmp_path):
    spread = tmp_path / "spread"
    spread.mkdir()
    shuffled = survey[0].sample(frac=1, random_state=1)
    for part in range(3):
        shuffled[part::3].to_parquet(spread / f"{part}.parquet")
    assert_frame_equal(classify("other", inputs=spread, workers=1).table(), classify().table())


def test_the_graph_and_the_python_function_agree(classify, survey):
    in_memory = lightsift.classify(survey[0], "variables")
    in_memory["out_of_domain"] = in_memory["out_of_domain"].fillna(False).astype(bool)
    assert_frame_equal(classify().table(), in_memory, check_dtype=False)


def test_a_setting_reruns_only_the_steps_that_use_it(classify):
    classify()
    assert classify(report={"title": "Other"}).ran() == {"Report"}
    assert classify(classify={"coverage": 0.5}).ran() == {"Score", "Catalog", "Report"}


def test_a_known_period_recomputes_only_its_object(job, inputs, survey, tmp_path):
    known, star = tmp_path / "known.csv", survey[1]["object_id"][5]
    for period in (0.5, 0.75):
        known.write_text(f"object_id,period\n{star},{period}\n")
        run = job("periods", tmp_path / "out", inputs=inputs, periods={"known": known})
        assert run.table("periods").set_index("object_id")["period"][star] == period
    assert run.computed("Periods") == 1


def test_a_deleted_result_is_written_again(classify):
    first = classify()
    catalog = first.table()
    (first.out / "catalog.parquet").unlink()
    again = classify()
    assert again.ran() == {"Catalog", "Report"}
    assert_frame_equal(again.table(), catalog)


def test_another_command_on_other_data_leaves_no_stale_rows(classify, job, inputs, tonight):
    first = classify()
    catalog = first.table()
    tonight.to_csv(inputs / "tonight.csv", index=False)
    job("periods", first.out, inputs=inputs)
    (inputs / "tonight.csv").unlink()
    assert_frame_equal(classify().table(), catalog)


def test_superseded_intermediate_files_are_deleted(job, inputs, tmp_path):
    for shortest in (0.1, 0.2, 0.3):
        run = job("periods", tmp_path / "out", inputs=inputs, periods={"min_period_days": shortest})
    assert len(list((run.out / ".lightsift" / "store").glob("periods-*"))) == 1


def test_changes_are_listed_in_files_that_stay(classify, inputs, survey):
    observations = survey[0]
    before = classify().table().set_index("object_id")["predicted_class"]
    changed, removed = before.index[before != before.iloc[0]][:2]
    twin = observations[observations["object_id"] == before.index[0]]
    kept = observations[~observations["object_id"].isin([changed, removed])]
    edited = [kept, twin.assign(object_id=changed), twin.assign(object_id="fresh")]
    pd.concat(edited).to_parquet(inputs / "archive.parquet")

    first, second = map(pd.read_parquet, sorted((classify().out / "changes").iterdir()))
    assert (first["change"] == "new").sum() == len(before)
    assert (first["change"] == "outlier").any()
    listed = second[second["change"] != "outlier"].set_index("object_id")
    assert listed["change"].to_dict() == {"fresh": "new", changed: "class", removed: "removed"}
    assert listed["previous_class"][changed] == before[changed]


def test_as_of_replays_a_night(classify, survey, tmp_path):
    night = float(survey[0]["time"].median())
    survey[0][survey[0]["time"] <= night].to_parquet(tmp_path / "then.parquet")
    classify()
    replayed = classify(ingest={"as_of": night})
    assert_frame_equal(replayed.table(), classify("then", inputs=tmp_path / "then.parquet").table())


def test_a_file_that_is_being_copied_waits(job, inputs, tonight, tmp_path):
    lines = tonight.assign(object_id="late").to_csv(index=False).splitlines(keepends=True)
    file, is_done = inputs / "late.csv", threading.Event()
    file.write_text("".join(lines))

    def copy():
        while not is_done.is_set():
            with file.open("a") as stream:
                stream.write(lines[-1])
            time.sleep(0.01)

    copier = threading.Thread(target=copy)
    copier.start()
    try:
        during = job("ingest", tmp_path / "out", inputs=inputs, settle_seconds=1)
    finally:
        is_done.set()
        copier.join()
    assert during.manifest["stages"]["Ingest"]["waiting"] == [str(file)]
    assert "late" not in set(during.table("objects")["object_id"])
    assert "late" in set(job("ingest", during.out, inputs=inputs).table("objects")["object_id"])


@pytest.mark.parametrize("leftover", [None, "labels.csv"])
def test_an_emptied_input_folder_is_an_error(classify, inputs, survey, leftover):
    first = classify()
    catalog = first.table()
    (inputs / "archive.parquet").unlink()
    if leftover:
        survey[1].to_csv(inputs / leftover, index=False)
    with pytest.raises(InputError, match="inputs"):
        classify()
    assert_frame_equal(first.table(), catalog)


def test_results_inside_the_input_folder_are_not_read_back(job, inputs):
    for _ in range(2):
        run = job("prepare", inputs, inputs=inputs)
        assert list(run.manifest["inputs"]) == [str(inputs / "archive.parquet")]


def test_the_outlier_reference_is_frozen_at_the_first_run(job, inputs, tonight, tmp_path):
    first = job("outliers", tmp_path / "out", inputs=inputs).table()
    tonight.to_csv(inputs / "tonight.csv", index=False)
    second = job("outliers", tmp_path / "out", inputs=inputs)
    assert second.computed("Score") == 3
    untouched = ~first["object_id"].isin(tonight["object_id"])
    columns = ["outlier_score", "model_id"]
    assert_frame_equal(second.table()[untouched][columns], first[untouched][columns])


@pytest.mark.parametrize("trial", ["a few of them", "other objects"])
def test_a_reference_that_does_not_stand_for_the_input_is_replaced(
    job, inputs, survey, tmp_path, trial
):
    ids = survey[0]["object_id"]
    few, others = survey[0][ids.isin(ids.unique()[:5])], survey[0].assign(object_id="x" + ids)
    (few if trial == "a few of them" else others).to_parquet(tmp_path / "trial.parquet")
    quick = {"outliers": {"autoencoder_epochs": 0}}
    job("outliers", tmp_path / "out", inputs=tmp_path / "trial.parquet", **quick)
    reused, fresh = (
        job("outliers", tmp_path / out, inputs=inputs, **quick) for out in ("out", "fresh")
    )
    assert_frame_equal(reused.table(), fresh.table())


@pytest.mark.parametrize(
    ("step", "given", "changed"),
    [
        (Forecast, {"forecast.method": "recurrent"}, {"network.cell": "lstm"}),
        (Completeness, {}, {"periods.search": PeriodSettings().search}),
    ],
)
def test_a_setting_of_another_section_counts_where_it_acts(step, given, changed, tmp_path):
    jobs = (
        Job("run", load_config(None, given, more), OutputFolder(tmp_path), ExitStack())
        for more in ({}, changed)
    )
    assert len({fingerprint(step(job).settings()) for job in jobs}) == 2
