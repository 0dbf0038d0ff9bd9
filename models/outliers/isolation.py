"""An isolation forest, grown by scikit-learn and kept as plain arrays."""

from dataclasses import dataclass
from typing import Self

import numpy as np

_TREES = 80
_DEPTH = 8
_SAMPLES = 2**_DEPTH


@dataclass(frozen=True)
class Forest:
    """The nodes of all trees, end to end. A leaf is its own child.

    Attributes
    ----------
    children
        (nodes, 2): where to go at or below the threshold, and above it.
    depth
        For a leaf: the expected number of cuts that isolate an object there, relative to the
        average in a random tree.
    """

    roots: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray
    children: np.ndarray
    depth: np.ndarray

    @classmethod
    def fit(cls, values: np.ndarray, seed: int) -> Self:
        """``values`` is (N, F), finite."""
        from sklearn.ensemble import IsolationForest

        if len(values) == 0:
            values = np.zeros((1, values.shape[1]))
        n_samples = min(_SAMPLES, len(values))
        forest = IsolationForest(n_estimators=_TREES, max_samples=n_samples, random_state=seed)
        trees = [estimator.tree_ for estimator in forest.fit(values).estimators_]
        sizes = [tree.node_count for tree in trees]
        roots = np.cumsum([0, *sizes[:-1]])

        def joined(name: str) -> np.ndarray:
            return np.concatenate([getattr(tree, name) for tree in trees])

        children = np.column_stack([joined("children_left"), joined("children_right")])
        own = np.arange(len(children))[:, None]
        children = np.where(children < 0, own, children + np.repeat(roots, sizes)[:, None])
        cuts = np.concatenate([tree.compute_node_depths() - 1 for tree in trees])
        depth = cuts + _average_cuts(joined("n_node_samples"))
        return cls(
            roots=roots,
            feature=joined("feature").clip(0).astype(np.uint16),
            threshold=joined("threshold").astype(np.float32),
            children=children.astype(np.uint16),
            depth=(depth / max(_average_cuts(np.array(n_samples)), 1)).astype(np.float16),
        )

    def score(self, values: np.ndarray) -> np.ndarray:
        """From 0 to 1; higher for objects that few cuts isolate."""
        flat = values.astype(np.float32).ravel()
        row_starts = np.arange(len(values))[:, None] * values.shape[1]
        nodes = np.tile(self.roots, (len(values), 1))
        for _ in range(_DEPTH):
            is_above = flat.take(row_starts + self.feature.take(nodes)) > self.threshold.take(nodes)
            nodes = self.children.take(2 * nodes.astype(np.int32) + is_above)
        return 2.0 ** -self.depth.take(nodes).mean(axis=1, dtype=np.float64)


def _average_cuts(n_objects: np.ndarray) -> np.ndarray:
    """The mean depth of a leaf in a random binary tree of this many objects."""
    n_objects = n_objects.astype(float)
    harmonic = np.log(np.maximum(n_objects - 1, 1)) + np.euler_gamma
    return np.where(n_objects > 2, 2 * harmonic - 2 * (n_objects - 1) / n_objects, n_objects - 1)
