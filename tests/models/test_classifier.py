import pickle
import subprocess
import sys

import numpy as np
import pytest

from lightsift.models.classifier import Classifier
from lightsift.models.devices import resolve_device
from lightsift.models.errors import ModelError
from lightsift.models.fitting import balancing_weights, draw_rows, fit_classifier
from lightsift.models.inputs import Labelled, take_rows
from lightsift.models.settings import NetworkSettings

pytestmark = [pytest.mark.network, pytest.mark.xdist_group("classifier")]

SETTINGS = NetworkSettings(
    units=8, embedding_size=8, members=1, passes=5, tree_rounds=5, learning_rate=0.02, balance=1
)


def toy(count, seed):
    """Class 0 dips. Classes 1 and 2 flare and look alike, but 1 is four times as common."""
    generator = np.random.default_rng(seed)
    labels = generator.choice(3, count, p=[0.5, 0.4, 0.1])
    fold = generator.normal(0, 0.1, (count, 16, 1)).astype(np.float32)
    fold[:, 2:5, 0] += np.where(labels == 0, -1, 1)[:, None]
    summary = np.where(generator.random((count, 2)) < 0.2, np.nan, 1.0).astype(np.float32)
    return Labelled({"fold": fold, "summary": summary}, labels)


@pytest.fixture(scope="module")
def classifier():
    """On enough objects for boosting: a forest is not balanced, so it has nothing to undo."""
    return fit_classifier(toy(2000, 0), toy(0, 1), 3, SETTINGS, cyclic=["fold"])


@pytest.mark.parametrize("shift", [0, 5, 13])
def test_a_fold_is_recognised_at_any_phase(classifier, shift):
    test = toy(200, 2)
    shifted = test.inputs | {"fold": np.roll(test.inputs["fold"], shift, axis=1)}
    dips = classifier.predict(shifted).network[:, 0]
    np.testing.assert_array_equal(dips > 0.5, test.labels == 0)


def test_balancing_is_undone(classifier):
    test = toy(400, 2)
    prediction = classifier.predict(test.inputs)
    assert prediction.network[test.labels > 0, 2].mean() == pytest.approx(0.2, abs=0.07)
    assert prediction.trees.mean(axis=0) == pytest.approx([0.5, 0.4, 0.1], abs=0.04)


def test_an_object_gets_the_same_answer_alone_and_after_pickling(classifier):
    inputs = toy(100, 2).inputs
    together = classifier.predict(inputs).probabilities
    alone = pickle.loads(pickle.dumps(classifier)).predict(take_rows(inputs, slice(70, 71)))
    np.testing.assert_allclose(alone.probabilities[0], together[70], atol=1e-5)
    assert classifier.predict(toy(0, 2).inputs).probabilities.shape == (0, 3)


def test_a_gpu_agrees_with_the_cpu(classifier):
    if resolve_device() == "cpu":
        pytest.skip("no GPU")
    inputs = toy(100, 2).inputs
    on_gpu, on_cpu = (classifier.predict(inputs, device).probabilities for device in ("gpu", "cpu"))
    np.testing.assert_allclose(on_gpu, on_cpu, atol=1e-3)


def test_a_fresh_process_predicts_the_same_without_keras(classifier, tmp_path):
    inputs = toy(5, 2).inputs
    classifier.save(tmp_path)
    np.savez(tmp_path / "inputs.npz", **inputs)
    script = """
import pathlib, sys, numpy
from lightsift.models.classifier import Classifier
prediction = Classifier.load(pathlib.Path()).predict(dict(numpy.load("inputs.npz")), "cpu")
numpy.save("answer.npy", prediction.probabilities)
assert not {"keras", "tensorflow", "jax", "sklearn"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    expected = classifier.predict(inputs, "cpu").probabilities
    np.testing.assert_array_equal(np.load(tmp_path / "answer.npy"), expected)
    assert Classifier.load(tmp_path).fingerprint == classifier.fingerprint


@pytest.mark.parametrize("name", ["classifier.json", "classifier.onnx", "scaler.npz", "trees.npz"])
def test_a_damaged_file_is_named(classifier, tmp_path, name):
    classifier.save(tmp_path)
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:50])
    with pytest.raises(ModelError, match=name):
        Classifier.load(tmp_path)


def test_training_can_start_from_another_model_with_other_classes(classifier):
    train = toy(100, 3)
    train = Labelled(train.inputs, train.labels.clip(max=1))
    frozen = SETTINGS.model_copy(update={"passes": 1, "learning_rate": 1e-9, "tree_rounds": 0})
    started = fit_classifier(train, toy(0, 1), 2, frozen, start_from=classifier)
    before, after = classifier.predict(train.inputs), started.predict(train.inputs)
    assert after.probabilities.shape == (100, 2) and after.trees is None
    np.testing.assert_allclose(after.embedding, before.embedding, atol=1e-3)


def test_other_inputs_are_refused(classifier):
    with pytest.raises(ModelError, match="the model takes"):
        classifier.predict({"summary": np.zeros((1, 2), np.float32)})


def test_one_class_is_refused():
    with pytest.raises(ModelError, match="two classes"):
        fit_classifier(Labelled(toy(9, 0).inputs, np.zeros(9, int)), toy(0, 1), 3, SETTINGS)


def test_a_pass_draws_one_copy_of_each_object():
    objects = np.tile(np.arange(2000) * 3, 2)[:-500]
    train = Labelled({}, np.zeros(len(objects), int), objects)
    rows = draw_rows(train, np.ones(1), np.random.default_rng(0))
    assert sorted(objects[rows]) == sorted(set(objects))
    assert 650 < np.count_nonzero(rows >= 2000) < 850


def test_full_balance_gives_each_class_the_same_weight():
    counts = np.array([90, 10])
    assert balancing_weights(counts, 1.0) * counts == pytest.approx([50, 50])
