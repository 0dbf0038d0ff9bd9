"""From labelled examples to a model: fit the classifier, then what its answers are judged by."""

from __future__ import annotations

import logging
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from lightsift.config import Config
from lightsift.curves import Mask
from lightsift.examples import Examples, with_copies
from lightsift.features.describe import USABLE, as_inputs
from lightsift.features.early import fit_early_head
from lightsift.model import Model, References, load_model
from lightsift.models.calibration import Calibration
from lightsift.models.classifier import Classifier
from lightsift.models.domain import Domain
from lightsift.models.fitting import fit_classifier
from lightsift.models.inputs import Labelled, Prediction, in_batches, take_rows
from lightsift.periods.classes import learn_habits
from lightsift.planning import Plan, plan_training
from lightsift.roster import Roster
from lightsift.screening.scoring import Known, fit_scorer
from lightsift.splits import CALIBRATION, NO_FOLD, TRAIN, VALIDATION

__all__ = ["Examples", "Plan", "calibrate_model", "fit_model", "plan_training"]

_PREDICTED_AT_ONCE = 2000

_log = logging.getLogger(__name__)


def fit_model(
    plan: Plan,
    examples: Examples,
    config: Config,
    checkpoint: Path | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Model:
    """Fit the classifier on the train split. The validation split only says when to stop."""
    rows = np.flatnonzero(_usable_in(plan, examples, TRAIN))
    train = with_copies(examples, plan.labels, rows, plan.spec, config)
    validation = np.flatnonzero(_usable_in(plan, examples, VALIDATION))
    classifier = _fit(plan, examples, train, validation, config, checkpoint, progress)
    held = np.flatnonzero(_usable_in(plan, examples, VALIDATION, CALIBRATION))
    early = fit_early_head(
        examples.curves, plan.labels, rows, held, len(plan.classes), plan.spec, config, checkpoint
    )
    roster = Roster.of(plan.examples, examples.curves)
    return Model(plan.spec, plan.classes, classifier, roster, early=early)


def calibrate_model(model: Model, plan: Plan, examples: Examples, config: Config) -> Model:
    """Fit the probabilities, the domain and the outlier scores on objects held out from the fit."""
    inputs, labels = as_inputs(examples.features, plan.spec), plan.labels
    prediction = _predict(model.classifier, examples, plan, config)
    is_train = _usable_in(plan, examples, TRAIN)
    is_held = _usable_in(plan, examples, VALIDATION, CALIBRATION)
    is_seen = is_train | is_held
    counts = np.bincount(labels[is_seen], minlength=len(plan.classes))

    roster = model.roster
    if config.train.folds:
        out_of_fold = _cross_validate(plan, examples, is_seen, prediction, config)
        roster = Roster.of(plan.examples, examples.curves, out_of_fold)
        is_left_out = is_seen & (plan.examples["fold"].to_numpy() != NO_FOLD)
        calibration = Calibration.fit(out_of_fold.take(is_left_out), labels[is_left_out], counts)
    else:
        calibration = Calibration.fit(prediction.take(is_held), labels[is_held], counts)

    embedding = prediction.embedding
    names = np.where(is_seen, plan.examples["label"].to_numpy(), "").tolist()
    known = Known(names, embedding, prediction.probabilities, is_train, is_held)
    references = References(
        calibration=calibration,
        domain=Domain.fit(
            take_rows(inputs, is_train),
            embedding[is_train],
            take_rows(inputs, is_held),
            embedding[is_held],
        ),
        scorer=fit_scorer(
            examples.curves, examples.periods, examples.features, plan.spec, config, known
        ),
        habits=learn_habits(examples.periods, names),
    )
    return replace(model, roster=roster, references=references)


def _usable_in(plan: Plan, examples: Examples, *splits: str) -> Mask:
    return plan.in_splits(*splits) & examples.features[USABLE].to_numpy()


def _fit(
    plan: Plan,
    examples: Examples,
    train: Labelled,
    validation: np.ndarray,
    config: Config,
    checkpoint: Path | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Classifier:
    source = config.train.start_from
    return fit_classifier(
        train,
        Labelled(as_inputs(examples.features.take(validation), plan.spec), plan.labels[validation]),
        len(plan.classes),
        config.network.for_transients() if plan.spec.is_for_transients else config.network,
        cyclic={"fold"} & set(plan.spec.views),
        seed=config.seed,
        device=config.device,
        checkpoint=checkpoint,
        start_from=load_model(source).classifier if source else None,
        progress=progress,
    )


def _predict(classifier: Classifier, examples: Examples, plan: Plan, config: Config) -> Prediction:
    batches = in_batches(as_inputs(examples.features, plan.spec), _PREDICTED_AT_ONCE)
    return Prediction.concat([classifier.predict(batch, config.device) for batch in batches])


def _cross_validate(
    plan: Plan, examples: Examples, is_seen: Mask, final: Prediction, config: Config
) -> Prediction:
    """Predict each fold from the others. The rest keep the ``final`` model's prediction."""
    fold = plan.examples["fold"].to_numpy()
    copies = with_copies(examples, plan.labels, np.flatnonzero(is_seen), plan.spec, config)
    assert copies.objects is not None
    is_left_out = is_seen & (fold != NO_FOLD)
    parts, rows = [final.take(~is_left_out)], [np.flatnonzero(~is_left_out)]
    for number in np.unique(fold[is_left_out]):
        _log.info("Cross-validating: fold %d of %d", number + 1, config.train.folds)
        others = fold[copies.objects] != number
        train = Labelled(
            take_rows(copies.inputs, others), copies.labels[others], copies.objects[others]
        )
        classifier = _fit(plan, examples, train, np.empty(0, np.int64), config)
        rows.append(np.flatnonzero(is_seen & (fold == number)))
        parts.append(_predict(classifier, examples.take(rows[-1]), plan, config))
    return Prediction.concat(parts).take(np.argsort(np.concatenate(rows)))
