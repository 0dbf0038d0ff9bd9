"""Boosted trees on the summary numbers, kept as plain arrays."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numba
import numpy as np

from lightsift.models.inputs import Array

_LEAF = -1
_NEVER = -30.0  # the logit of a class with no examples


@dataclass(frozen=True)
class Trees:
    """All trees' nodes, end to end. A node's children come after it.

    Attributes
    ----------
    baseline
        Each class's logit before any tree.
    roots, targets
        Each tree's first node, and the class to whose logit it adds.
    feature, value
        What a node tests and the largest value that goes left; or -1 and a leaf's value.
    children
        (nodes, 3): how many nodes further on a small, a large and a missing value go.
    """

    baseline: Array
    roots: Array
    targets: Array
    feature: Array
    value: Array
    children: Array

    def logits(self, summary: Array) -> Array:
        logits = np.tile(self.baseline, (len(summary), 1))
        nodes = self.feature, self.value, self.children
        _add_trees(_as_tested(summary), self.roots, self.targets, *nodes, logits)
        return logits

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
        sizes = len(self.targets), self.value.shape, self.children.shape
        is_whole = sizes == (len(self.roots), self.feature.shape, (len(self.feature), 3))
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
        max_bins=127,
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

    nodes = np.concatenate(trees)
    position = np.concatenate([np.arange(len(tree)) for tree in trees])
    missing = np.where(nodes["missing_go_to_left"], nodes["left"], nodes["right"])
    children = np.column_stack([nodes["left"], nodes["right"], missing]) - position[:, None]
    is_leaf = nodes["is_leaf"].astype(bool)
    return Trees(
        baseline=baseline,
        roots=np.flatnonzero(position == 0).astype(np.int32),
        targets=np.resize(boosted, len(trees)).astype(np.int32),
        feature=np.where(is_leaf, _LEAF, nodes["feature_idx"]).astype(np.int32),
        value=_round_down(np.where(is_leaf, nodes["value"], nodes["num_threshold"])),
        children=np.where(is_leaf[:, None], 0, children).astype(np.int16),
    )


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
    logits: Array,
) -> None:
    for start in range(0, len(summary), 64):  # so that both the tree and the rows stay in cache
        for tree in range(len(roots)):
            for row in range(start, min(start + 64, len(summary))):
                node = roots[tree]
                while feature[node] != _LEAF:
                    tested = summary[row, feature[node]]
                    node += children[node, (tested > value[node]) + 2 * np.isnan(tested)]
                logits[row, targets[tree]] += value[node]
