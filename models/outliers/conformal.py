"""Scores that do not favour faint or short curves, and their conformal p-values."""

from dataclasses import dataclass
from typing import Self

import numpy as np

MIN_OBJECTS_FOR_P = 20

_MIN_OBJECTS_FOR_TREND = 100
_TAIL_POWER = 2  # the higher, the more the trend is that of the strangest objects
_PRIOR_OBJECTS = 100
_QUANTILES = np.linspace(0, 1, 21)


@dataclass(frozen=True)
class Conformal:
    """Takes the trend with magnitude and length out of a rarity, and ranks what is left.

    A regression says by what factor ordinary objects of this magnitude and length seem rarer than
    the average one, and the rarity is divided by it.

    Attributes
    ----------
    knots
        (2, 21) quantiles of magnitude and of length.
    coefficients
        Of the factor's logarithm.
    scores
        The adjusted scores of the calibration objects, sorted.
    """

    knots: np.ndarray
    coefficients: np.ndarray
    scores: np.ndarray

    @classmethod
    def fit(cls, rarity: np.ndarray, conditions: np.ndarray) -> Self:
        """``conditions`` is (N, 2): magnitude and length."""
        knots = np.zeros((2, len(_QUANTILES)))
        if len(rarity):
            knots = np.quantile(conditions, _QUANTILES, axis=0).T
        terms = _terms(conditions, knots)
        coefficients = np.zeros(1 + terms.shape[1])
        if len(rarity) >= _MIN_OBJECTS_FOR_TREND and rarity.any():
            coefficients = _regress(terms, rarity)
        adjusted = cls(knots, coefficients, np.zeros(0)).adjust(rarity, conditions)
        return cls(knots, coefficients, np.sort(adjusted))

    def adjust(self, rarity: np.ndarray, conditions: np.ndarray) -> np.ndarray:
        terms = _terms(conditions, self.knots)
        return rarity / np.exp(self.coefficients[0] + (terms * self.coefficients[1:]).sum(axis=1))

    def p_value(self, adjusted: np.ndarray) -> np.ndarray:
        """The chance that an ordinary object scores as high; NaN if too few are known."""
        if len(self.scores) < MIN_OBJECTS_FOR_P:
            return np.full(len(adjusted), np.nan)
        return self._tail(adjusted)

    def score(self, adjusted: np.ndarray) -> np.ndarray:
        """-log10 of the p-value, without its steps, and still rising beyond all known objects."""
        if len(self.scores) == 0:
            return adjusted
        within = np.interp(adjusted, self.scores, -np.log10(self._tail(self.scores)))
        return within + (adjusted - self.scores[-1]).clip(0)

    def _tail(self, adjusted: np.ndarray) -> np.ndarray:
        # The margin keeps a calibration object's own score from missing itself by rounding.
        n_reaching = len(self.scores) - np.searchsorted(self.scores, adjusted - 1e-6)
        return (1 + n_reaching) / (1 + len(self.scores))


def _terms(conditions: np.ndarray, knots: np.ndarray) -> np.ndarray:
    """A quadratic in the two ranks, with more freedom at their ends. Ranks never extrapolate."""
    magnitude, length = (
        2 * np.interp(values, quantiles, _QUANTILES) - 1
        for values, quantiles in zip(conditions.T, knots, strict=True)
    )
    ends = [(side * rank - 0.7).clip(0) * 3 for rank in (magnitude, length) for side in (-1, 1)]
    return np.column_stack([magnitude, length, magnitude**2, length**2, magnitude * length, *ends])


def _regress(terms: np.ndarray, rarity: np.ndarray) -> np.ndarray:
    """The intercept and the slopes."""
    from sklearn.linear_model import PoissonRegressor

    target = rarity**_TAIL_POWER
    regression = PoissonRegressor(alpha=_PRIOR_OBJECTS / len(rarity), solver="newton-cholesky")
    regression.fit(terms, target / target.mean())
    return np.r_[regression.intercept_, regression.coef_] / _TAIL_POWER
