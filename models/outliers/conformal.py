"""Scores that do not favour faint or short curves, and their conformal p-values."""

from dataclasses import dataclass
from typing import Self

import numpy as np

MIN_OBJECTS_FOR_P = 20

_MIN_OBJECTS_FOR_TREND = 200
_TAIL_SHARE = 0.05
_QUANTILES = np.linspace(0, 1, 21)


@dataclass(frozen=True)
class Conformal:
    """Takes the trend with magnitude and length out of a rarity, and ranks what is left.

    A logistic regression says how many times more often than average an ordinary object of this
    magnitude and length reaches the top 5%. Its rarity is lowered by that factor.

    Attributes
    ----------
    knots
        (2, 21) quantiles of magnitude and of length.
    coefficients
        Of the regression; the first is its intercept.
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
        coefficients[0] = np.log(_TAIL_SHARE / (1 - _TAIL_SHARE))
        if len(rarity) >= _MIN_OBJECTS_FOR_TREND:
            in_tail = rarity > np.quantile(rarity, 1 - _TAIL_SHARE)
            if in_tail.any():
                coefficients = _regress(terms, in_tail)
        adjusted = cls(knots, coefficients, np.zeros(0)).adjust(rarity, conditions)
        return cls(knots, coefficients, np.sort(adjusted))

    def adjust(self, rarity: np.ndarray, conditions: np.ndarray) -> np.ndarray:
        terms = _terms(conditions, self.knots)
        log_odds = self.coefficients[0] + (terms * self.coefficients[1:]).sum(axis=1)
        return rarity + np.log10(_TAIL_SHARE * (1 + np.exp(-log_odds)))

    def p_value(self, adjusted: np.ndarray) -> np.ndarray:
        """The chance that an ordinary object scores as high; NaN if too few are known."""
        if len(self.scores) < MIN_OBJECTS_FOR_P:
            return np.full(len(adjusted), np.nan)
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


def _regress(terms: np.ndarray, in_tail: np.ndarray) -> np.ndarray:
    from sklearn.linear_model import LogisticRegression

    fitted = LogisticRegression(solver="newton-cholesky").fit(terms, in_tail)
    return np.concatenate([fitted.intercept_, fitted.coef_[0]])
