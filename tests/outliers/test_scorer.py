from dataclasses import replace

import numpy as np
import pytest

from lightsift.models.errors import ModelError
from lightsift.models.outliers.evidence import SCORERS, Evidence
from lightsift.models.outliers.scorer import OutlierScorer
from lightsift.models.outliers.settings import OutlierSettings

SETTINGS = OutlierSettings(autoencoder_epochs=0)
CLASSES = np.array(["steady", "bursting"])


def observe(numbers, length=100):
    """Objects whose first number tells the class, measured the worse the shorter they are."""
    numbers = np.asarray(numbers)
    generator = np.random.default_rng(int(numbers.sum() + np.sum(length)))
    kind, length = numbers % 2, np.broadcast_to(length, len(numbers))
    summary = generator.normal(size=(len(kind), 8)) * 10 / np.sqrt(length)[:, None]
    summary[:, 0] += 20 * kind
    return Evidence(
        object_ids=numbers.astype(str),
        summary=summary.astype(np.float32),
        shapes=np.zeros((len(kind), 4, 3), np.float32),
        recent=generator.exponential(0.3 + 10 * kind),
        magnitude=generator.uniform(14, 19, len(kind)),
        length=length,
        embedding=generator.normal(size=(len(kind), 3)) + 5 * kind[:, None],
        probabilities=np.abs(np.eye(2)[1 - kind] - generator.uniform(0, 0.3, (len(kind), 1))),
    )


def shorten(object_ids, lengths):
    return observe(object_ids.astype(int), lengths).without_classifier()


def fit(n_known, n_held):
    known, held = np.arange(n_known), np.arange(n_held) + 10_000
    return OutlierScorer.fit(observe(known), CLASSES[known % 2], observe(held), shorten, SETTINGS)


@pytest.fixture(scope="module")
def scorer():
    return fit(600, 1000)


@pytest.fixture(scope="module")
def mixed():
    return observe(range(20_000, 20_060), np.resize([4, 150, 15, 100, 50], 60))


def assert_same(found, expected):
    for name, values in vars(expected).items():
        np.testing.assert_array_equal(getattr(found, name), values, name)


@pytest.mark.parametrize("lengths", [(3, 10), (10, 100), (100, 120)])
def test_a_short_curve_is_not_strange_for_being_short(scorer, lengths):
    lengths = np.exp(np.random.default_rng(0).uniform(*np.log(lengths), 3000)).astype(int)
    p_values = scorer.score(observe(range(20_000, 23_000), lengths)).p_value
    assert 0.02 < np.mean(p_values < 0.05) < 0.08


def test_an_object_between_the_classes_is_found_and_traced_to_its_number(scorer):
    evidence = observe([20_000])
    evidence.summary[0, 0] = 9
    found = scorer.score(evidence)
    assert found.p_value[0] < 0.002
    assert found.contrast[0].argmax() == 0
    assert found.neighbour_labels.tolist() == [["steady"] * 3]


def test_a_late_surprise_counts_only_in_a_class_that_has_none(scorer):
    found = scorer.score(replace(observe([20_000, 20_001]), recent=np.array([15.0, 15.0])))
    assert found.p_value[0] < 0.005
    assert found.rarities[1, SCORERS.index("recent")] < 1


def test_findings_do_not_depend_on_the_batch(scorer, mixed):
    together = scorer.score(mixed)
    for rows in ([0], [1], [7, 3, 2], []):
        rows = np.array(rows, int)
        expected = replace(together, **{name: x[rows] for name, x in vars(together).items()})
        assert_same(scorer.score(mixed.take(rows)), expected)


def test_a_saved_scorer_is_the_same_and_so_is_a_second_fit(scorer, mixed, tmp_path):
    scorer.save(tmp_path)
    loaded = OutlierScorer.load(tmp_path)
    assert_same(loaded.score(mixed), scorer.score(mixed))
    assert loaded.digest == scorer.digest == fit(600, 1000).digest


def test_a_damaged_scorer_is_named(tmp_path):
    np.savez(tmp_path / "outliers.npz", lengths=np.zeros(0))
    with pytest.raises(ModelError, match=r"outliers\.npz"):
        OutlierScorer.load(tmp_path)


def test_with_nothing_held_out_the_classifier_has_no_say():
    found = fit(300, 0).score(observe(range(20_000, 21_000)))
    assert np.isnan(found.rarities[:, SCORERS.index("embedding")]).all()
    assert np.isnan(found.rarities[:, SCORERS.index("doubt")]).all()
    assert 0.05 < np.mean(found.p_value < 0.1) < 0.15


@pytest.mark.parametrize("n_known", [0, 1, 3])
def test_a_tiny_reference_gives_scores_without_p_values(n_known, mixed):
    found = fit(n_known, 0).score(mixed)
    assert np.isfinite(found.score).all()
    assert np.isnan(found.p_value).all()
