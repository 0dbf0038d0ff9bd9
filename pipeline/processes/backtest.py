"""Choose each object's model, and the width of its intervals, by forecasting its own past."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from lightsift.curves import Floats, Indices, Mask, offsets_of
from lightsift.processes.history import History, Predictor, Targets, predict_some

# Shares of an object's epochs: each test fits up to the first and predicts up to the second.
_TESTS = ((0.7, 0.9), (0.85, 1.0))
_FEWEST_FITTED = 3
_PRIOR_POINTS = 10.0  # how many independent tested points the model's own width is worth


@dataclass(frozen=True)
class Backtest:
    """Per tested point, ordered by object: its object, and each model's error and deviation."""

    owner: Indices
    miss: dict[str, Floats]
    deviation: dict[str, Floats]
    n_objects: int

    def mean_miss(self, name: str) -> Floats:
        """For each object; NaN if nothing could be tested."""
        count = np.bincount(self.owner, minlength=self.n_objects)
        total = np.bincount(self.owner, np.abs(self.miss[name]), self.n_objects)
        return np.divide(total, count, out=np.full(self.n_objects, np.nan), where=count > 0)

    def stretch(self, chosen: np.ndarray, coverage: float, normal_width: float) -> Floats:
        """For each object, the factor by which its chosen model's intervals should widen.

        Errors that run together, as those of one bad guess at a slope do, count as few.
        """
        score = np.zeros(len(self.owner))
        for name, miss in self.miss.items():
            points = (chosen == name)[self.owner]
            score[points] = miss[points] / np.maximum(self.deviation[name][points], 1e-300)
        score = np.clip(score, -1e6, 1e6)
        count = np.bincount(self.owner, minlength=self.n_objects)
        ordered = np.abs(score)[np.lexsort((np.abs(score), self.owner))]
        rank = np.minimum(np.ceil(coverage * (count + 1)), count).astype(np.int64) - 1
        width = np.append(ordered, 0.0)[offsets_of(count)[:-1] + rank]

        is_pair = self.owner[1:] == self.owner[:-1]
        agree = (np.sign(score[1:]) * np.sign(score[:-1]))[is_pair]
        alike = np.bincount(self.owner[1:][is_pair], agree, self.n_objects) / np.maximum(count, 1)
        independent = count * (1 - np.maximum(alike, 0)) / (1 + np.maximum(alike, 0))
        trust = independent / (independent + _PRIOR_POINTS)
        return (1 - trust) + trust * width / normal_width


def run_backtest(
    history: History,
    predictors: Mapping[str, Predictor],
    applies: Mapping[str, Mask],
    n_objects: int,
) -> Backtest:
    """Test each model on the series that it applies to. The first stands in for any gap."""
    series, share = history.series, _share_before(history)
    which = series.per_point(np.arange(len(series)))
    tested, forecasts = [], []
    for fitted_share, tested_share in _TESTS:
        past = history.keep(share < fitted_share)
        is_testable = past.series.lengths >= _FEWEST_FITTED
        points = np.flatnonzero(
            (share >= fitted_share) & (share < tested_share) & is_testable[which]
        )
        targets = Targets(which[points], series.time[points])
        tested.append(points)
        forecasts.append(
            [
                predict_some(predictor, past, targets, applies[name] & is_testable)
                for name, predictor in predictors.items()
            ]
        )
    points = np.concatenate(tested)
    order = np.argsort(which[points], kind="stable")
    points, found = points[order], np.concatenate(forecasts, axis=2)[:, :, order]
    found = np.where(np.isfinite(found).all(axis=1, keepdims=True), found, found[0])
    return Backtest(
        owner=series.owner[which[points]],
        miss=dict(zip(predictors, found[:, 0] - series.value[points], strict=True)),
        deviation=dict(zip(predictors, found[:, 1], strict=True)),
        n_objects=n_objects,
    )


def _share_before(history: History) -> Floats:
    """For each point, the share of its object's epochs, in any band, that precede it."""
    owner = history.series.per_point(history.series.owner)
    count = np.bincount(owner)
    rank = np.empty(len(owner))
    rank[np.lexsort((history.series.time, owner))] = np.arange(len(owner))
    return (rank - offsets_of(count)[owner]) / count[owner]
