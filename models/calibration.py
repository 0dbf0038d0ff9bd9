"""Probabilities that mean what they say, the class to report, and conformal sets."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from lightsift.models.bundle import load_arrays, reading, save_arrays
from lightsift.models.errors import ModelError
from lightsift.models.inputs import Array, Prediction, log_softmax, softmax
from lightsift.models.settings import ClassifySettings

_FLOOR = 1e-9  # so that no single voice can veto a class
# How far the fit may stray from leaving things as they are, as Gaussian priors.
_SLOPE_SPREAD = 0.25
_OFFSET_SPREAD = 0.15


@dataclass(frozen=True)
class Decision:
    """Calibrated ``probabilities`` and the conformal set ``in_set``, both (objects, classes)."""

    probabilities: Array
    predicted: Array
    in_set: Array


@dataclass(frozen=True, eq=False)
class Calibration:
    """Rescales and pools the network's and the trees' answers.

    Attributes
    ----------
    shares
        Each class's share of the training objects.
    slopes, offsets
        A class's logit is its log share, plus its offset, plus a slope times each voice's evidence.
    held_probabilities, held_labels
        The held-out objects, from which sets are derived for any coverage and prior.
    """

    shares: Array
    slopes: Array
    offsets: Array
    held_probabilities: Array
    held_labels: Array

    @classmethod
    def fit(cls, prediction: Prediction, labels: Array, class_counts: Array) -> Calibration:
        """Fit on objects that the classifier did not learn from. With none, nothing is rescaled."""
        counts = np.maximum(class_counts, 0.5)
        shares = counts / counts.sum()
        labels = np.asarray(labels, np.int32)
        evidence = _evidence(prediction, shares)
        slopes, offsets = _fit_scaling(evidence, labels, shares)
        held = softmax(_logits(evidence, slopes, offsets, shares))
        return cls(shares, slopes, offsets, held.astype(np.float32), labels)

    def apply(
        self, prediction: Prediction, settings: ClassifySettings, classes: Sequence[str]
    ) -> Decision:
        shift = self._prior_shift(settings.prior, classes)
        evidence = _evidence(prediction, self.shares)
        logits = _logits(evidence, self.slopes, self.offsets, self.shares)
        probabilities = _reweigh(softmax(logits), shift)
        rule, threshold = _decide_how(self, tuple(shift), settings.decision, settings.coverage)
        predicted = rule.choose(probabilities)
        in_set = _membership(probabilities, predicted) >= threshold
        return Decision(probabilities, predicted, in_set)

    def save(self, folder: Path) -> None:
        save_arrays(folder / "calibration.npz", **vars(self))

    @classmethod
    def load(cls, folder: Path) -> Calibration:
        with reading(folder / "calibration.npz"):
            return cls(**load_arrays(folder / "calibration.npz"))

    def _prior_shift(self, prior: Mapping[str, float], classes: Sequence[str]) -> Array:
        """How many times commoner each class is in the population than it was in training."""
        if not prior:
            return np.ones(len(classes))
        if set(prior) != set(classes):
            odd = ", ".join(sorted(set(prior) ^ set(classes)))
            raise ModelError(
                f"classify.prior must name exactly the model's classes ({', '.join(classes)}),"
                f" and differs in: {odd}"
            )
        population = np.array([prior[name] for name in classes])
        return population / population.sum() / self.shares


def _evidence(prediction: Prediction, shares: Array) -> Array:
    """Each voice's log likelihood ratios: (objects, classes, voices)."""
    voices = [voice for voice in (prediction.network, prediction.trees) if voice is not None]
    return np.log((np.stack(voices, axis=-1) + _FLOOR) / shares[:, None])


def _logits(evidence: Array, slopes: Array, offsets: Array, shares: Array) -> Array:
    return (evidence * slopes).sum(axis=-1) + offsets + np.log(shares)


def _fit_scaling(evidence: Array, labels: Array, shares: Array) -> tuple[Array, Array]:
    from scipy.optimize import minimize

    _, n_classes, n_voices = evidence.shape
    start = np.r_[np.full(n_voices, 1 / n_voices), np.zeros(n_classes)]
    spread = np.r_[np.full(n_voices, _SLOPE_SPREAD), np.full(n_classes, _OFFSET_SPREAD)]
    truth = np.eye(n_classes)[labels]

    def cost_and_gradient(parameters: Array) -> tuple[float, Array]:
        slopes, offsets = np.split(parameters, [n_voices])
        log_probabilities = log_softmax(_logits(evidence, slopes, offsets, shares))
        excess = np.exp(log_probabilities) - truth
        strayed = (parameters - start) / spread
        gradient = np.r_[np.einsum("nk,nkv->v", excess, evidence), excess.sum(axis=0)]
        cost = strayed @ strayed / 2 - (truth * log_probabilities).sum()
        return cost, gradient + strayed / spread

    bounds = [(0, None)] * n_voices + [(None, None)] * n_classes
    best = minimize(cost_and_gradient, start, jac=True, method="L-BFGS-B", bounds=bounds).x
    return best[:n_voices], best[n_voices:]


def _reweigh(probabilities: Array, shift: Array) -> Array:
    weighed = probabilities * shift
    return weighed / weighed.sum(axis=1, keepdims=True)


@dataclass(frozen=True)
class _Rule:
    """Chooses the class with the largest ``gain * (probability - hurdle)``."""

    gain: Array
    hurdle: Array

    def choose(self, probabilities: Array) -> Array:
        return (self.gain * (probabilities - self.hurdle)).argmax(axis=1)

    @classmethod
    def most_probable(cls, n_classes: int) -> _Rule:
        return cls(np.ones(n_classes), np.zeros(n_classes))

    @classmethod
    def best_macro_f1(cls, probabilities: Array, weights: Array) -> _Rule:
        """The rule with the highest expected macro-F1, if the probabilities are right.

        Calling one more object class k changes that class's F1 by (2 p - F1) / (members + calls).
        """
        n_classes = probabilities.shape[1]
        rule = cls.most_probable(n_classes)
        expected = probabilities * weights[:, None]
        is_called = np.zeros_like(expected)
        for step in range(30):
            # A running mean, since a rare class's calls would swing between none and far too many.
            is_called += (
                (np.eye(n_classes)[rule.choose(probabilities)] - is_called) * 2 / (step + 2)
            )
            # One imagined object a class, called rightly half the time, steadies the rare ones.
            size = expected.sum(axis=0) + weights @ is_called + 2
            rule = cls(gain=1 / size, hurdle=((expected * is_called).sum(axis=0) + 0.5) / size)
        return rule


@lru_cache(maxsize=8)
def _decide_how(
    calibration: Calibration, shift: tuple[float, ...], decision: str, coverage: float
) -> tuple[_Rule, float]:
    """The rule and the sets' threshold, from the held-out objects. Every batch needs the same."""
    labels = calibration.held_labels
    held, weights = (
        _reweigh(calibration.held_probabilities, np.array(shift)),
        np.take(shift, labels),
    )
    rule = _Rule.most_probable(len(shift))
    if decision == "balanced":
        rule = _Rule.best_macro_f1(held, weights)
    scores = _membership(held, rule.choose(held))[np.arange(len(held)), labels]
    return rule, _conformal_threshold(scores, weights, coverage)


def _membership(probabilities: Array, predicted: Array) -> Array:
    """How firmly each class belongs in the set. The predicted class always does."""
    scores = probabilities.copy()
    scores[np.arange(len(scores)), predicted] = np.inf
    return scores


def _conformal_threshold(scores: Array, weights: Array, coverage: float) -> float:
    """The largest threshold that a new object's true class reaches with this probability."""
    order = np.argsort(-scores, kind="stable")
    covered = np.cumsum(weights[order])
    new_object = weights @ weights / weights.sum() if len(weights) else 1.0
    position = np.searchsorted(covered, coverage * (weights.sum() + new_object))
    return scores[order[position]] if position < len(order) else 0.0
