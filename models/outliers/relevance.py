"""How much each summary number counts in a distance. Most say little, and would drown the rest."""

import numpy as np

from lightsift.models.inputs import Array
from lightsift.models.outliers.scales import Scale

_TREES = 60
_LEAST_IMPORTANCE = 0.05  # of the mean: a new kind of object may differ in a new way
_LEAST_CORRELATION, _CORRELATION_POWER = 0.1, 4


def importance(summary: Array, labels: Array, seed: int) -> Array:
    """How much each number helps a random forest to tell the known classes apart."""
    from sklearn.ensemble import RandomForestClassifier

    forest = RandomForestClassifier(
        _TREES, max_features=0.2, min_samples_leaf=3, class_weight="balanced", random_state=seed
    )
    forest.fit(Scale.fit(summary).offsets(summary), labels)
    return forest.feature_importances_ * summary.shape[1] + _LEAST_IMPORTANCE


def repeatability(summary: Array, again: Array) -> Array:
    """How well each number agrees between two measurements of the same objects."""
    from scipy.stats import rankdata

    first, second = (
        rankdata(Scale.fit(values).offsets(values), axis=0) - (len(values) + 1) / 2
        for values in (summary, again)
    )
    lengths = np.linalg.norm(first, axis=0) * np.linalg.norm(second, axis=0)
    correlation = (first * second).sum(axis=0) / np.maximum(lengths, 1)
    return correlation.clip(_LEAST_CORRELATION) ** _CORRELATION_POWER
