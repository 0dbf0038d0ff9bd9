"""Boosted trees or a forest on the summary numbers, kept as plain arrays."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numba
import numpy as np

from lightsift.models.inputs import Array

_LEAF = -1
_NEVER = -30.0  # the logit of a class with no examples
_FOREST_SIZE = 400
# Shares of votes are too timid for probabilities, so they are squared; but none is taken for zero.
_SHARPNESS, _LEAST_SHARE = 2.0, 0.004


@dataclass(frozen=True)
class Trees:
    """All trees' nodes, end to end. A node's children come after it.

    Attributes
    ----------
    baseline
        Each class's score before any tree.
    is_forest
        Whether the scores are shares of votes rather than logits.
    roots, targets
        Each tree's first node, and for each leaf the class to whose score it adds.
    feature, value
        What a node tests and the largest value that goes left; or -1 and a leaf's value.
    children
        (nodes, 3): how many nodes further on a small, a large and a missing value go.
    """

    baseline: Array
    is_forest: Array
    roots: Array
    targets: Array
    feature: Array
    value: Array
    children: Array

    def logits(self, summary: Array) -> Array:
        scores = np.tile(self.baseline, (len(summary), 1))
        nodes = self.feature, self.value, self.children
        _add_trees(_as_tested(summary), self.roots, self.targets, *nodes, scores)
        return _SHARPNESS * np.log(scores) if self.is_forest else scores

    def check(self, n_features: int) -> None:
        """Raise unless every walk stays inside the arrays: the compiled loop does not look."""
        splits = np.flatnonzero(self.feature != _LEAF)
        steps = self.children[splits]
        bounds = [
            (self.roots, len(self.feature)),
            (self.targets, len(self.baseline)),
            (self.feature[splits], n_features),
            (splits[:, None] + steps, len(self.feature)),
        ]
        is_inside = all(((index >= 0) & (index < size)).all() for index, size in bounds)
        sizes = self.targets.shape, self.value.shape, self.children.shape
        is_whole = sizes == (self.feature.shape, self.feature.shape, (len(self.feature), 3))
        if not (is_inside and is_whole and (steps > 0).all()):
            raise ValueError("the trees' nodes do not fit together")


def fit_trees(
    summary: Array, labels: Array, n_classes: int, weights: Array, *, rounds: int, seed: int = 0
) -> Trees:
    """Fit scikit-learn's gradient boosting, on two classes or more, and copy out its nodes."""
    from sklearn.ensemble import HistGradientBoostingClassifier

    summary = _as_tested(summary)
    summary[:, np.isnan(summary).all(axis=0)] = 0
    booster = HistGradientBoostingClassifier(
        learning_rate=min(0.3, 12 / rounds),
        max_iter=rounds,
        max_leaf_nodes=16,
        min_samples_leaf=int(np.clip(len(labels) // 200, 2, 40)),
        l2_regularization=5.0,
        max_features=0.2,
        max_bins=255,
        early_stopping=False,
        random_state=seed % 2**32,
    ).fit(summary, labels, sample_weight=weights)
    return trees_of(booster, n_classes)


def trees_of(booster: Any, n_classes: int) -> Trees:
    """The nodes of a fitted ``HistGradientBoostingClassifier``."""
    trees = [tree.nodes for stage in booster._predictors for tree in stage]
    boosted = booster.classes_[-booster.n_trees_per_iteration_ :]  # of two classes, the second
    baseline = np.full(n_classes, _NEVER)
    baseline[booster.classes_] = 0
    baseline[boosted] = booster._baseline_prediction.ravel()

    nodes, sizes = np.concatenate(trees), [len(tree) for tree in trees]
    is_leaf = nodes["is_leaf"].astype(bool)
    return Trees(
        baseline=baseline,
        is_forest=np.array(False),
        targets=np.resize(boosted, len(trees)).repeat(sizes).astype(np.int16),
        feature=np.where(is_leaf, _LEAF, nodes["feature_idx"]).astype(np.int32),
        value=_round_down(np.where(is_leaf, nodes["value"], nodes["num_threshold"])),
        **_links(sizes, is_leaf, nodes["left"], nodes["right"], nodes["missing_go_to_left"]),
    )


def fit_forest(summary: Array, labels: Array, n_classes: int, *, seed: int = 0) -> Trees:
    """Fit extremely randomised trees, which beat boosting where a class has tens of members."""
    from sklearn.ensemble import ExtraTreesClassifier

    forest = ExtraTreesClassifier(_FOREST_SIZE, max_features=0.3, random_state=seed % 2**32)
    # scikit-learn's own handling of missing values leaves some nodes unsplit.
    summary = _as_tested(summary)
    lowest, highest = np.fmin.reduce(summary), np.fmax.reduce(summary)
    below_all = np.nan_to_num(lowest - 0.1 * (highest - lowest) - 1e-3)
    forest.fit(np.where(np.isnan(summary), below_all, summary), labels)
    return forest_of(forest, n_classes)


def forest_of(forest: Any, n_classes: int) -> Trees:
    """The nodes of a fitted ``ExtraTreesClassifier``. Missing values go left."""
    trees = [estimator.tree_ for estimator in forest.estimators_]

    def joined(name: str) -> Array:
        return np.concatenate([getattr(tree, name) for tree in trees])

    left, right = joined("children_left"), joined("children_right")
    is_leaf = left < 0
    return Trees(
        baseline=np.full(n_classes, _LEAST_SHARE),
        is_forest=np.array(True),
        targets=forest.classes_[joined("value")[:, 0].argmax(axis=1)].astype(np.int16),
        feature=np.where(is_leaf, _LEAF, joined("feature")).astype(np.int32),
        value=_round_down(np.where(is_leaf, 1 / len(trees), joined("threshold"))),
        **_links([tree.node_count for tree in trees], is_leaf, left, right, np.array(True)),
    )


def _links(
    sizes: list[int], is_leaf: Array, left: Array, right: Array, missing_go_left: Array
) -> dict[str, Array]:
    """``roots`` and ``children``, from positions that count from each tree's own root."""
    position = np.concatenate([np.arange(size) for size in sizes])
    children = np.column_stack([left, right, np.where(missing_go_left, left, right)])
    return {
        "roots": np.flatnonzero(position == 0).astype(np.int32),
        "children": np.where(is_leaf[:, None], 0, children - position[:, None]).astype(np.int16),
    }


def _round_down(values: Array) -> Array:
    """To float32, so that every float32 stays on its side of each threshold."""
    rounded = values.astype(np.float32)
    return np.where(rounded > values, np.nextafter(rounded, np.float32(-np.inf)), rounded)


def _as_tested(summary: Array) -> Array:
    return np.ascontiguousarray(np.where(np.isfinite(summary), summary, np.nan), np.float32)


@numba.njit(cache=True, nogil=True)
def _add_trees(
    summary: Array,
    roots: Array,
    targets: Array,
    feature: Array,
    value: Array,
    children: Array,
    scores: Array,
) -> None:
    for start in range(0, len(summary), 64):  # so that both the tree and the rows stay in cache
        for tree in range(len(roots)):
            for row in range(start, min(start + 64, len(summary))):
                node = roots[tree]
                while feature[node] != _LEAF:
                    tested = summary[row, feature[node]]
                    node += children[node, (tested > value[node]) + 2 * np.isnan(tested)]
                scores[row, targets[node]] += value[node]
