from dataclasses import replace

import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesClassifier, HistGradientBoostingClassifier

from lightsift.models.inputs import softmax
from lightsift.models.trees import fit_forest, fit_trees, forest_of, trees_of


def toy(classes):
    generator = np.random.default_rng(0)
    labels = generator.choice(classes, 300)
    summary = (generator.normal(size=(300, 4)) + labels[:, None]).astype(np.float32)
    summary[generator.random(300) < 0.1 * labels, 0] = np.nan
    summary[:, 1] = 1 + np.finfo(np.float32).eps * labels  # thresholds between adjacent floats
    return summary, labels


@pytest.mark.parametrize("classes", [[0, 1], [0, 1, 2, 3], [1, 3], [0, 2, 3]], ids=str)
def test_the_arrays_predict_as_scikit_learn_does(classes):
    summary, labels = toy(classes)
    booster = HistGradientBoostingClassifier(max_iter=8, max_features=0.5, random_state=0)
    trees = trees_of(booster.fit(summary, labels), 4)
    trees.check(4)
    probabilities = softmax(trees.logits(summary))
    np.testing.assert_allclose(probabilities[:, classes], booster.predict_proba(summary), atol=1e-6)


def test_a_feature_may_be_infinite_or_never_known():
    summary, labels = toy([0, 1, 2])
    summary[:, 2], summary[0, 3] = np.nan, np.inf
    trees = fit_trees(summary, labels, 3, np.ones(300), rounds=10)
    assert (trees.logits(summary).argmax(axis=1) == labels).mean() > 0.9


@pytest.mark.parametrize("field", ["roots", "targets", "feature", "children"])
def test_nodes_that_point_outside_are_refused(field):
    trees = fit_trees(*toy([0, 1]), 2, np.ones(300), rounds=2)
    with pytest.raises(ValueError, match="do not fit"):
        replace(trees, **{field: getattr(trees, field) + 1000}).check(4)


def test_a_forest_votes_as_scikit_learn_does():
    summary, labels = toy([0, 2, 3])
    summary = np.nan_to_num(summary[:, [0, 2, 3]])
    forest = ExtraTreesClassifier(20, random_state=0).fit(summary[:200], labels[:200])
    trees = forest_of(forest, 4)
    trees.check(3)
    votes = np.exp(trees.logits(summary) / 2) - trees.baseline
    np.testing.assert_allclose(votes[:, [0, 2, 3]], forest.predict_proba(summary), atol=1e-6)


def test_a_forest_learns_from_what_is_missing():
    labels = np.arange(40) % 2
    summary = np.column_stack([np.where(labels, np.nan, 1), np.full(40, np.nan)])
    assert list(fit_forest(summary, labels, 2).logits(summary).argmax(axis=1)) == list(labels)
