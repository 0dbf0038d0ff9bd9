"""Bring raw inputs to the scale that a network learns best from."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from lightsift.models.inputs import SUMMARY, Array, Inputs

_SCORES = np.linspace(-3.0, 3.0, 49)
_QUANTILES = [NormalDist().cdf(score) for score in _SCORES]
_VIEW_LIMIT = 10.0  # standard deviations


@dataclass(frozen=True)
class RankScaler:
    """Maps each summary number to the normal score of its rank in the training set.

    Attributes
    ----------
    knots
        (features, scores): the value at each score, or NaN for a feature that was never known.
    can_be_missing
        Which features were missing for some of the training set.
    """

    knots: Array
    can_be_missing: Array

    @classmethod
    def fit(cls, summary: Array) -> RankScaler:
        is_known = np.isfinite(summary)
        knots = np.full((summary.shape[1], len(_SCORES)), np.nan)
        for feature in np.flatnonzero(is_known.any(axis=0)):
            known = summary[is_known[:, feature], feature].astype(np.float64)
            knots[feature] = np.quantile(known, _QUANTILES)
        return cls(knots, np.asarray(~is_known.all(axis=0)))

    def scores(self, summary: Array) -> Array:
        """Within ±3, and 0 where missing. Tied values share the score in their middle."""
        scores = np.zeros(summary.shape, np.float32)
        rises = np.diff(self.knots, prepend=-np.inf, append=np.inf) > 0
        first = np.maximum.accumulate(np.where(rises[:, :-1], _SCORES, -np.inf), axis=1)
        last = np.minimum.accumulate(np.where(rises[:, 1:], _SCORES, np.inf)[:, ::-1], axis=1)
        for feature in np.flatnonzero(np.isfinite(self.knots[:, 0])):
            middles = (first[feature] + last[feature, ::-1]) / 2
            scores[:, feature] = np.interp(summary[:, feature], self.knots[feature], middles)
        return np.where(np.isfinite(summary), scores, np.float32(0))

    def transform(self, summary: Array) -> Array:
        """The scores, followed by a flag for each feature that can be missing."""
        is_missing = ~np.isfinite(summary[:, self.can_be_missing])
        return np.hstack([self.scores(summary), is_missing], dtype=np.float32)


@dataclass(frozen=True)
class InputScaler:
    """Ranks the summary, and standardises each channel of each view.

    ``moments`` holds for each view the channels' means and then their standard deviations.
    """

    summary: RankScaler
    moments: Mapping[str, Array]

    @classmethod
    def fit(cls, inputs: Inputs) -> InputScaler:
        moments = {}
        for name in sorted(inputs.keys() - {SUMMARY}):
            channels = np.nan_to_num(inputs[name].astype(np.float32), posinf=0, neginf=0)
            mean = channels.mean(axis=(0, 1), dtype=np.float64)
            deviation = channels.std(axis=(0, 1), dtype=np.float64)
            moments[name] = np.array([mean, np.where(deviation > 1e-6, deviation, 1)], np.float32)
        return cls(RankScaler.fit(inputs[SUMMARY]), moments)

    def transform(self, inputs: Inputs) -> Inputs:
        scaled = {SUMMARY: self.summary.transform(inputs[SUMMARY])}
        for name, (mean, deviation) in self.moments.items():
            view = np.subtract(inputs[name], mean, dtype=np.float32)
            view /= deviation
            view[np.isnan(view)] = 0
            scaled[name] = view.clip(-_VIEW_LIMIT, _VIEW_LIMIT, out=view)
        return scaled

    def to_arrays(self) -> dict[str, Array]:
        return vars(self.summary) | {f"view_{name}": m for name, m in self.moments.items()}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> InputScaler:
        moments = {k.removeprefix("view_"): v for k, v in arrays.items() if k.startswith("view_")}
        return cls(RankScaler(arrays["knots"], arrays["can_be_missing"]), moments)
