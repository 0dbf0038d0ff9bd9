import json

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn.metrics import accuracy_score, f1_score, precision_recall_fscore_support

from lightsift.catalogs import metrics
from lightsift.catalogs.errors import CatalogError
from lightsift.catalogs.evaluation import evaluate
from lightsift.catalogs.plots import plot_evaluation
from lightsift.catalogs.settings import EvaluateSettings

SETTINGS = EvaluateSettings()


def catalog_of(predicted, probability=0.9, **columns):
    probability = np.broadcast_to(probability, len(predicted))
    return pa.table({"predicted_class": predicted, "probability": probability, **columns})


def calibrated(n_objects, seed=0):
    """A catalog whose probabilities are true by construction, and its labels."""
    generator = np.random.default_rng(seed)
    chances = generator.dirichlet([1, 0.5, 0.2], n_objects)
    truth = (generator.random((n_objects, 1)) > chances.cumsum(axis=1)).sum(axis=1)
    names = np.array(["SN Ia", "$b_", "c"])
    catalog = catalog_of(
        names[chances.argmax(axis=1)],
        chances.max(axis=1),
        mean_g=20 - 5 * chances.max(axis=1),
        unit=["mag"] * n_objects,
        n_obs=generator.integers(10, 200, n_objects),
    )
    return catalog, names[truth]


@given(st.lists(st.tuples(st.sampled_from("abcd"), st.sampled_from("abce")), min_size=1))
def test_scores_agree_with_scikit_learn(pairs):
    truth, predicted = map(list, zip(*pairs, strict=True))
    result = evaluate(catalog_of(predicted), truth, SETTINGS)
    assert result.macro_f1 == pytest.approx(f1_score(truth, predicted, average="macro"))
    assert result.accuracy == pytest.approx(accuracy_score(truth, predicted))
    expected = precision_recall_fscore_support(truth, predicted, zero_division=np.nan)
    ours = [[one.precision.value, one.recall.value, one.f1, one.recall.n] for one in result.classes]
    np.testing.assert_allclose(np.array(ours, float).T, expected)
    json.dumps(result.to_dict(), allow_nan=False)


def test_only_objects_never_learned_from_are_scored():
    splits = ["train", "validation", "calibration", "test", "", "train", "", "test"]
    catalog = catalog_of(
        ["b", "b", "b", "a", "a", "a", "", "b"], split=splits, out_of_fold=np.arange(8) == 5
    )
    result = evaluate(catalog, ["a"] * 7 + [""], SETTINGS)
    facts = result.to_dict()
    names = ["n_scored", "n_left_out", "n_unclassified", "n_unlabelled", "accuracy", "macro_f1"]
    assert [facts[name] for name in names] == [3, 3, 1, 1, 1, 1]
    assert "Left out 3 that it learned from" in result.to_text()


def test_the_interval_is_that_of_resampling_objects():
    catalog, truth = calibrated(300)
    predicted = catalog["predicted_class"].to_numpy().astype(str)
    draws = np.random.default_rng(1).integers(300, size=(1000, 300))
    is_true, is_called = (side[draws][..., None] == np.unique(truth) for side in (truth, predicted))
    f1 = 2 * (is_true & is_called).sum(axis=1) / (is_true.sum(axis=1) + is_called.sum(axis=1))
    expected = np.quantile(f1.mean(axis=1), [0.025, 0.975])
    assert evaluate(catalog, truth, SETTINGS).macro_f1_interval == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize(("hits", "n"), [(0, 4), (3, 3), (17, 40)])
def test_shares_have_wilson_intervals(hits, n):
    expected = binomtest(hits, n).proportion_ci(0.9, "wilson")
    assert metrics.share(hits, n, 0.9).interval == pytest.approx(tuple(expected))


def test_calibration_error_tells_true_probabilities_from_false():
    assert evaluate(*calibrated(20_000), SETTINGS).calibration_error < 0.015
    # Half are called at 1.0 and are right 3 times in 4; half at 0.5 and are always right.
    catalog = catalog_of(["a"] * 8, [1.0] * 4 + [0.5] * 4)
    assert evaluate(catalog, list("baaaaaaa"), SETTINGS).calibration_error == (0.25 + 0.5) / 2


def test_a_set_covers_only_its_whole_names():
    catalog = catalog_of(["RRab"] * 4, class_set=["RRab;RRc", "RRab", "", "RRc"])
    result = evaluate(catalog, ["RRc", "RR", "RRab", "RRc"], SETTINGS)
    assert (result.to_dict()["set_coverage"], result.mean_set_size) == (0.5, 1)


def test_the_purity_threshold_never_splits_ties():
    catalog = catalog_of(list("aaaaab"), [0.9, 0.8, 0.7, 0.7, 0.6, 0.9])
    a, b = evaluate(catalog, list("aaabba"), SETTINGS).classes
    assert (a.threshold, a.purity.value, a.completeness.value) == (0.8, 1, 0.5)
    assert (b.threshold, b.purity.value, b.completeness.value) == (None, None, 0)


def test_quartiles_partition_the_objects_and_show_a_trend():
    result = evaluate(*calibrated(4000), SETTINGS)
    assert [group.accuracy.n for group in result.by_magnitude] == [1000] * 4
    assert sum(group.accuracy.n for group in result.by_epochs) == 4000
    assert np.all(np.diff([group.accuracy.value for group in result.by_magnitude]) < 0)


def test_fluxes_are_not_ranked_among_magnitudes():
    catalog = catalog_of(["a"] * 3, mean_g=[15.0, 16.0, 9000.0], unit=["mag", "mag", "uJy"])
    assert evaluate(catalog, ["a"] * 3, SETTINGS).by_magnitude[-1].high == 16


def test_simulated_data_is_called_so():
    result = evaluate(catalog_of(["a"], survey=["simulated ZTF"]), ["a"], SETTINGS)
    assert "1 simulated objects" in result.to_text()


@pytest.mark.parametrize(
    ("catalog", "labels", "message"),
    [
        (pa.table({"object_id": ["x"]}), ["a"], "no column predicted_class"),
        (catalog_of(["a"], split=["train"]), ["a"], "the model learned from 1"),
        (catalog_of(["a"]), [""], "of 0 labelled"),
        (catalog_of(["a"]), ["a", "b"], "2 labels"),
        (catalog_of(["a"], prob_a=[0.9]), ["RRab"], r"no label \(RRab\) is a class"),
    ],
)
def test_what_cannot_be_scored_says_why(catalog, labels, message):
    with pytest.raises(CatalogError, match=message):
        evaluate(catalog, labels, SETTINGS)


def test_plots_are_written(tmp_path):
    paths = plot_evaluation(evaluate(*calibrated(200), SETTINGS), tmp_path)
    assert [path.stem for path in paths] == ["confusion", "reliability", "breakdown"]
    assert all(path.read_bytes().startswith(b"\x89PNG") for path in paths)
