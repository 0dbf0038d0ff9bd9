import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pandas.testing import assert_frame_equal

import lightsift
from lightsift import in_memory, lookups
from lightsift.configure import load_config
from lightsift.errors import InputError
from lightsift.planning import plan_training
from lightsift.readers.load import load_curves
from lightsift.readers.output import objects_table
from lightsift.splits import NO_FOLD

pytestmark = [pytest.mark.network, pytest.mark.xdist_group("training")]

QUICK = {
    "network": {"architecture": "linear", "passes": 3},
    "outliers": {"autoencoder_epochs": 0},
    "train": {"copies": 2},
    "features": {"extra": ["parallax"]},
}


def survey(count, seed):
    """Pulsators, and two classes of quiet stars that only a parallax tells apart."""
    generator = np.random.default_rng(seed)
    names = np.resize(["pulsator", "near", "far"], count)
    ids = [f"{seed}-{number:03d}" for number in range(count)]
    time = 58_000 + generator.uniform(0, 200, (count, 60))
    swing = 0.3 * np.sin(time * generator.uniform(9, 12, (count, 1)))
    mag = 16 + (names == "pulsator")[:, None] * swing + generator.normal(0, 0.02, time.shape)
    observations = pd.DataFrame(
        {
            "object_id": np.repeat(ids, 60),
            "time": time.ravel(),
            "band": np.resize(["g", "r"], time.size),
            "mag": mag.ravel(),
            "mag_err": 0.02,
        }
    )
    parallax = generator.normal(1 + 9 * (names == "near"), 0.2)
    return observations, pd.DataFrame({"object_id": ids, "label": names, "parallax": parallax})


SEEN, NEW = survey(120, 0), survey(30, 1)


@pytest.fixture(scope="module")
def model():
    return lightsift.train(*SEEN, config=QUICK)


def classify(observations, model, labels=NEW[1]):
    return lightsift.classify(observations, model, labels=labels)


def plan(observations, labels, **settings):
    config = load_config(None, settings)
    curves = load_curves(observations, config.ingest)
    periods = in_memory.periods_of(curves, config.periods, config)
    joined = lookups.labels_of(curves.objects, labels, config)[0]
    return plan_training(objects_table(curves), periods, joined, config)


def test_curves_and_extra_inputs_are_both_learned(model):
    catalog = classify(NEW[0], model)
    assert list(catalog["predicted_class"]) == list(NEW[1]["label"])
    assert set(catalog["split"]) == {""} and catalog["out_of_domain"].mean() < 0.2
    np.testing.assert_allclose(catalog.filter(like="prob_").sum(axis=1), 1)


def test_an_extra_input_may_be_missing(model):
    catalog = classify(NEW[0], model, NEW[1].assign(parallax=np.nan))
    assert list(catalog["predicted_class"] == "pulsator") == list(NEW[1]["label"] == "pulsator")


def test_the_same_seed_gives_the_same_model_and_the_test_split_has_no_say(model):
    split = classify(SEEN[0], model, SEEN[1]).set_index("object_id")["split"]
    is_test = SEEN[0]["object_id"].map(split) == "test"
    changed = SEEN[0].assign(mag=SEEN[0]["mag"] + is_test * np.sin(SEEN[0]["time"]))
    again = lightsift.train(
        changed.sample(frac=1, random_state=0), SEEN[1], config=QUICK, workers=1
    )
    assert is_test.any()
    assert_frame_equal(classify(NEW[0], again), classify(NEW[0], model), check_exact=True)


@pytest.mark.parametrize("names", [("zg", "zr"), ("ZTF_g", "ZTF_r"), ("G", "R"), (1, 2)], ids=str)
def test_bands_may_be_spelled_otherwise(model, names):
    renamed = NEW[0].assign(band=NEW[0]["band"].map(dict(zip("gr", names, strict=True))))
    found, expected = (classify(rows, model).filter(like="prob_") for rows in (renamed, NEW[0]))
    np.testing.assert_allclose(found, expected, atol=1e-5)


def test_a_missing_band_works_and_an_unknown_one_is_named_and_ignored(model):
    without = classify(NEW[0][NEW[0]["band"] == "r"], model)
    assert (without["predicted_class"] == NEW[1]["label"]).mean() > 0.8
    unknown = classify(NEW[0].replace({"band": {"g": "K"}}), model)
    assert unknown["flags"].str.contains("unknown_band:K").all()
    assert (unknown["predicted_class"] == NEW[1]["label"]).mean() > 0.8
    nothing_known = classify(NEW[0].assign(band="K"), model)
    assert set(nothing_known["status"]) == {"unknown_band"}
    assert nothing_known["probability"].isna().all()


def test_a_curve_gets_the_same_answer_alone_and_an_empty_one_a_status(model):
    first = NEW[0][:60]
    empty = first.assign(object_id="empty", mag=np.nan)
    longer = pd.concat([first, first.assign(time=first["time"] + 300)]).assign(object_id="long")
    together = classify(pd.concat([empty, longer, NEW[0]]), model).set_index("object_id")
    alone = classify(first, model).filter(like="prob_")
    np.testing.assert_allclose(alone.iloc[0], together.filter(like="prob_").iloc[0], atol=1e-5)
    assert together.loc["empty", "status"] != "ok" and together.loc["empty", "class_set"] == ""


def test_a_curve_unlike_any_in_training_is_out_of_domain(model):
    outburst = 5 * np.exp(-(((NEW[0]["time"] - 58_100) / 20) ** 2))
    assert classify(NEW[0].assign(mag=NEW[0]["mag"] - outburst), model)["out_of_domain"].all()


def test_out_of_fold_predictions_cannot_know_their_labels(tmp_path):
    shuffled = SEEN[1].assign(label=np.random.default_rng(0).permutation(SEEN[1]["label"]))
    lightsift.train(SEEN[0], shuffled, config=QUICK, train={"folds": 2}).save(tmp_path)
    catalog = classify(SEEN[0], tmp_path, shuffled)
    assert catalog["out_of_fold"].all()
    assert (catalog["predicted_class"] == shuffled["label"]).mean() < 0.5
    changed = classify(SEEN[0].assign(mag=SEEN[0]["mag"] + 1e-4), tmp_path, shuffled)
    assert not changed["out_of_fold"].any()


def test_what_the_starting_model_learned_is_never_held_out(model, tmp_path):
    model.save(tmp_path)
    planned = plan(*SEEN, seed=5, train={"start_from": str(tmp_path), "folds": 2})
    examples = planned.examples.to_pandas()
    was_learned = np.array(model.roster.splits(pa.array(examples["object_id"]))) == "train"
    assert planned.spec == model.spec
    assert set(examples["split"][was_learned]) == {"train"}
    assert list(examples["fold"] == NO_FOLD) == list(was_learned)


def test_periods_are_used_only_if_a_class_has_them():
    assert plan(*SEEN).spec.views == ("fold", "grid")
    quiet = plan(SEEN[0], SEEN[1][SEEN[1]["label"] != "pulsator"]).spec
    assert "fold" not in quiet.views and not quiet.periods.search


@pytest.mark.parametrize(
    ("labels", "settings", "message"),
    [
        (SEEN[1].assign(label="one"), {}, "at least two classes"),
        (SEEN[1].replace("near", "a;b"), {}, "semicolon"),
        (SEEN[1], {"train": {"folds": 1}}, "2 or more"),
        (SEEN[1], {"features": {"extra": ["redshift"]}}, "redshift"),
        (SEEN[1].assign(parallax="large"), {"features": {"extra": ["parallax"]}}, "numbers"),
        (SEEN[1], {"features": {"omit": ["colour"]}}, "not a summary number"),
    ],
)
def test_an_impossible_plan_is_explained(labels, settings, message):
    with pytest.raises(InputError, match=message):
        plan(SEEN[0], labels, **settings)
