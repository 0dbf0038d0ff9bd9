import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.ensemble import IsolationForest

from lightsift.models.outliers import autoencoder
from lightsift.models.outliers.clusters import Clusters, doubt
from lightsift.models.outliers.conformal import Conformal
from lightsift.models.outliers.evidence import SCORERS
from lightsift.models.outliers.isolation import Forest
from lightsift.models.outliers.neighbours import NEIGHBOURS, Atlas
from lightsift.models.outliers.panel import combine, leader
from lightsift.models.outliers.ranks import Ranks
from lightsift.models.outliers.relevance import importance, repeatability
from lightsift.models.outliers.scales import Scale


def normal(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape).astype(np.float32)


def atlas_of(summary, labels=None):
    labels = np.full(len(summary), "") if labels is None else labels
    ids = np.arange(len(summary)).astype(str)
    return Atlas.fit(ids, labels, labels, summary, np.ones(summary.shape[1]))


def test_the_forest_scores_as_scikit_learn_does():
    known, new = normal(500, 6), 2 * normal(100, 6, seed=1)
    forest = Forest.fit(known, seed=3)
    reference = IsolationForest(n_estimators=len(forest.roots), random_state=3).fit(known)
    np.testing.assert_allclose(forest.score(new), -reference.score_samples(new), atol=3e-4)


@given(st.integers(1, 30), st.integers(0, 100))
def test_neighbours_are_the_nearest_others(count, seed):
    summary = normal(count, 4, seed=seed)
    atlas = atlas_of(summary)
    found = atlas.nearest(summary, atlas.object_ids).positions
    gaps = cdist(atlas.points, atlas.points) + np.diag(np.full(count, np.inf))
    expected = np.argsort(gaps, kind="stable")[:, : min(NEIGHBOURS, count - 1)]
    assert found.tolist() == [[*row, *[-1] * (NEIGHBOURS - len(row))] for row in expected]


def test_each_class_is_measured_in_its_own_spread():
    labels = np.repeat(["tight", "wide"], 200)
    summary = normal(400, 2) * np.where(labels == "tight", 0.1, 3)[:, None]
    summary[labels == "wide", 0] += 30
    new = np.array([[0, 0.8], [30, 0.8]])
    found = atlas_of(summary, labels).nearest(new, np.array(["a", "b"]))
    assert found.group.tolist() == [0, 1]
    assert found.distance[0] > 1 > found.distance[1]
    assert np.abs(found.contrast[0]).argmax() == 1
    assert found.expected[0, 1] == pytest.approx(0.2, abs=0.15)


def test_the_predicted_class_is_searched_unless_the_object_is_its_only_member():
    labels = np.array(["a"] * 20 + ["b"] * 20 + ["c"])
    summary = normal(41, 2) + 10 * (labels == "b")[:, None]
    atlas = atlas_of(summary, labels)
    found = atlas.nearest(summary[[0, 40]], atlas.object_ids[[0, 40]], np.array([1, 2]))
    assert found.group.tolist() == [1, 0]


def test_one_number_just_out_of_range_stands_out_from_the_noise_of_the_others():
    summary = normal(1000, 40)
    summary[:, 7] = np.linspace(-1, 1, 1000)
    new = normal(101, 40, seed=1).clip(-2, 2)
    new[:, 7] = [*np.linspace(-0.9, 0.9, 100), -1.2]
    found = atlas_of(summary).nearest(new, np.full(101, "new"))
    assert found.extreme[-1] == 7
    assert found.extremity[-1] > 3 > found.extremity[:-1].max()
    assert found.distance[-1] < found.distance.max()


def test_missing_and_constant_numbers_are_no_offset():
    summary = np.column_stack([normal(50), np.full(50, np.nan), np.full(50, 7)])
    scale = Scale.fit(summary)
    assert not scale.offsets(np.array([[np.nan, np.nan, 7]])).any()
    np.testing.assert_allclose(scale.values(scale.offsets(summary))[:, 0], summary[:, 0], atol=1e-5)


def test_weights_go_to_what_tells_classes_apart_or_repeats():
    summary, again = normal(300, 5), normal(300, 5, seed=1)
    again[:, 2] = summary[:, 2] + 0.1 * again[:, 2]
    for weights in (importance(summary, summary[:, 2] > 0, 0), repeatability(summary, again)):
        assert weights[2] > 5 * np.delete(weights, 2).max() > 0


def test_the_embedding_distance_is_from_the_nearest_class():
    labels = np.repeat(["a", "b"], 2000)
    embedding = normal(4000, 2) * [1, 2] + 20 * (labels == "b")[:, None]
    found = Clusters.fit(embedding, labels).distance(np.array([[3.0, 0], [20, 24]]))
    np.testing.assert_allclose(found, [3, 2], rtol=0.05)


def test_doubt_is_the_entropy():
    np.testing.assert_allclose(doubt(np.array([[1, 0], [0.5, 0.5]])), [0, np.log(2)])


def test_tied_scores_are_not_rare_and_a_silent_scorer_stays_silent():
    scores = np.column_stack([np.r_[np.zeros(90), np.arange(1.0, 11)], np.full(100, np.nan)])
    found = Ranks.fit(scores).rarity(np.array([[0.0, 5], [1, 5], [10, 5]]))
    np.testing.assert_allclose(found, [[0, np.nan], [1, np.nan], [2, np.nan]])


def test_one_scorer_can_raise_the_alarm_but_doubt_cannot():
    rarities = np.where(np.eye(len(SCORERS)), 6.0, 0.3)
    is_alarm = combine(rarities) >= 2
    assert is_alarm.tolist() == [name != "doubt" for name in SCORERS]
    assert (leader(rarities) == np.arange(len(SCORERS)))[is_alarm].all()


def test_p_values_are_uniform_although_faint_objects_seem_rarer():
    generator = np.random.default_rng(0)
    conditions = generator.random((45_000, 2))
    rarity = generator.exponential(1 + conditions[:, 0] - conditions[:, 1] / 2)
    conformal = Conformal.fit(rarity[:5000], conditions[:5000])
    adjusted = conformal.adjust(rarity[5000:], conditions[5000:])
    p_values = conformal.p_value(adjusted)
    assert np.mean(p_values < 0.01) == pytest.approx(0.01, abs=0.004)
    for quartile in (conditions[5000:] * 4).astype(int).T:
        assert np.bincount(quartile, p_values < 0.01).max() < 0.02 * len(quartile) / 4
    assert (np.diff(p_values[np.argsort(conformal.score(adjusted))]) <= 0).all()


def test_too_few_objects_give_no_p_value():
    conformal = Conformal.fit(np.arange(5.0), np.ones((5, 2)))
    assert np.isnan(conformal.p_value(np.array([9.0]))).all()


@pytest.mark.network
def test_the_autoencoder_misses_a_new_shape_unless_its_errors_excuse_it():
    phase = np.linspace(0, 2 * np.pi, 16, endpoint=False)

    def shapes(values, error):
        return np.stack(np.broadcast_arrays(values, error, 1), axis=-1).astype(np.float32)

    known = shapes(np.sin(phase + normal(512, 1)), 0.05)
    graph = autoencoder.train_autoencoder(known, epochs=10, seed=0, device="cpu")
    new = shapes(np.sin([phase, 5 * phase, 5 * phase]), np.array([[0.05], [0.05], [3]]))
    familiar, strange, noisy = autoencoder.reconstruction_error(graph, new)
    assert strange > 5 * max(familiar, noisy)
