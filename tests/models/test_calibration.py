import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import f1_score

from lightsift.models.calibration import Calibration
from lightsift.models.errors import ModelError
from lightsift.models.inputs import Prediction, softmax
from lightsift.models.settings import ClassifySettings

CLASSES = ("common", "scarce", "rare")
SHARES = np.array([0.8, 0.15, 0.05])


def sample(count, seed, population=SHARES):
    """An overconfident network and useless trees, with the labels and the true posterior."""
    generator = np.random.default_rng(seed)
    labels = generator.choice(3, count, p=population)
    evidence = np.eye(3)[labels] + generator.normal(size=(count, 3))
    network = softmax(2 * evidence + np.log(SHARES))
    trees = softmax(generator.normal(size=(count, 3)) + np.log(SHARES))
    prediction = Prediction(network, np.empty((count, 0)), network, trees)
    return prediction, labels, softmax(evidence + np.log(population))


def calibrated(count=4000):
    return Calibration.fit(*sample(count, 0)[:2], 1000 * SHARES)


def decide(calibration, prediction, **settings):
    return calibration.apply(prediction, ClassifySettings(**settings), CLASSES)


def test_the_true_posterior_is_recovered(tmp_path):
    calibrated().save(tmp_path)
    prediction, _, truth = sample(2000, 1)
    probabilities = decide(Calibration.load(tmp_path), prediction).probabilities
    assert np.abs(probabilities - truth).mean() < 0.01


@pytest.mark.parametrize("decision", ["most_probable", "balanced"])
@pytest.mark.parametrize("coverage", [0.9, 0.97])
def test_sets_cover_as_asked_and_hold_the_predicted_class(coverage, decision):
    prediction, labels, _ = sample(10_000, 1)
    decided = decide(calibrated(), prediction, coverage=coverage, decision=decision)
    rows = np.arange(len(labels))
    assert decided.in_set[rows, labels].mean() == pytest.approx(coverage, abs=0.015)
    assert decided.in_set[rows, decided.predicted].all()


def test_a_prior_gives_the_posterior_and_the_coverage_of_its_population():
    prediction, labels, truth = sample(10_000, 1, np.array([0.2, 0.3, 0.5]))
    decided = decide(calibrated(), prediction, prior={"rare": 5, "common": 2, "scarce": 3})
    assert np.abs(decided.probabilities - truth).mean() < 0.02
    assert decided.in_set[np.arange(len(labels)), labels].mean() == pytest.approx(0.9, abs=0.025)


def test_a_prior_must_name_the_models_classes():
    with pytest.raises(ModelError, match="differs in: Rare, rare"):
        decide(calibrated(), sample(1, 1)[0], prior={"common": 1, "scarce": 1, "Rare": 1})


def test_the_balanced_decision_raises_macro_f1_and_leaves_the_probabilities():
    prediction, labels, _ = sample(10_000, 1)
    plain = decide(calibrated(), prediction, decision="most_probable")
    balanced = decide(calibrated(), prediction, decision="balanced")
    np.testing.assert_array_equal(plain.predicted, plain.probabilities.argmax(axis=1))
    np.testing.assert_array_equal(plain.probabilities, balanced.probabilities)
    plain_f1, balanced_f1 = (
        f1_score(labels, d.predicted, average="macro") for d in (plain, balanced)
    )
    assert balanced_f1 > plain_f1 + 0.03


@given(st.integers(0, 8), st.integers(0, 3), st.sampled_from(["most_probable", "balanced"]))
def test_too_few_held_out_objects_rule_no_class_out(n_held, n_new, decision):
    decided = decide(calibrated(n_held), sample(n_new, 1)[0], decision=decision)
    assert decided.in_set.all()
    np.testing.assert_allclose(decided.probabilities.sum(axis=1), np.ones(n_new))
