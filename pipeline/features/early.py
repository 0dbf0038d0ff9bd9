"""Early classification: a transient's class probabilities after each of its detections."""

from __future__ import annotations

import logging
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lightsift.config import Config
from lightsift.curves import OK, Curves, Indices, offsets_of
from lightsift.errors import InputError
from lightsift.features.alerts import as_alerts
from lightsift.features.causal import causal_sequences
from lightsift.features.describe import in_known_bands, in_one_band
from lightsift.features.spec import FeatureSpec
from lightsift.features.variants import vary_transients
from lightsift.models.early import EarlyClassifier, Sequences, fit_early
from lightsift.models.fitting import draw_objects
from lightsift.models.settings import ClassifySettings

if TYPE_CHECKING:
    from lightsift.model import Model

_log = logging.getLogger(__name__)


def early_probabilities(
    model: Model, curves: Curves, settings: ClassifySettings | None = None
) -> pa.Table:
    """One row per detection, by object and then by time. No row depends on a later epoch."""
    if model.early is None:
        raise InputError("this model cannot classify early: train one with network.early=true")
    # One detection is too few for the catalog, but it is what an early answer is for.
    status = curves.objects["status"]
    curves = curves.with_objects(status=pc.if_else(pc.equal(status, "too_few_points"), OK, status))
    alerts = _alerts_for(curves, model.spec)
    sequences, _ = causal_sequences(alerts)
    decision = model.early.calibration.apply(
        model.early.predict(sequences), settings or ClassifySettings(), model.classes
    )
    detections, probabilities = alerts.detections(), decision.probabilities
    started = np.repeat(detections.time[sequences.offsets[:-1]], sequences.lengths)
    return pa.table(
        {
            "object_id": curves.object_ids.take(detections.owner),
            "time": detections.time,
            "band": pa.array(alerts.bands, pa.string()).take(detections.band),
            "days_since_detection": detections.time - started,
            "predicted_class": pa.array(model.classes).take(decision.predicted),
            "probability": probabilities[np.arange(len(probabilities)), decision.predicted],
            **{f"prob_{name}": p for name, p in zip(model.classes, probabilities.T, strict=True)},
        }
    )


def fit_early_head(
    curves: Curves,
    labels: Indices,
    train: Indices,
    held_out: Indices,
    n_classes: int,
    spec: FeatureSpec,
    config: Config,
    checkpoint: Path | None = None,
) -> EarlyClassifier | None:
    """Train on the objects in rows ``train``, if they are transients or the settings ask for it."""
    is_wanted = config.network.early
    if not (spec.is_for_transients if is_wanted is None else is_wanted):
        return None
    alerts = _alerts_for(curves, spec)
    is_detected = alerts.count(~alerts.is_limit) > 0
    train, held_out = train[is_detected[train]], held_out[is_detected[held_out]]
    if len(train) == 0:
        return None
    _log.info("Training the early classifier on %d objects", len(train))

    def draw(generator: np.random.Generator) -> tuple[Sequences, Indices]:
        rows = train[draw_objects(len(train), generator)]
        varied = _alerts_for(vary_transients(curves.take(rows), generator), spec)
        return _detected_sequences(varied, labels[rows])

    return fit_early(
        draw,
        (_longest_sequences(alerts.take(held_out)), labels[held_out]),
        np.bincount(labels[train], minlength=n_classes),
        config.network.for_transients(),
        seed=config.seed,
        device=config.device,
        checkpoint=checkpoint,
    )


def _alerts_for(curves: Curves, spec: FeatureSpec) -> Curves:
    return as_alerts(in_known_bands(curves, spec) if spec.bands else in_one_band(curves, ""))


def _detected_sequences(alerts: Curves, labels: Indices) -> tuple[Sequences, Indices]:
    """Added noise can leave a faint copy with no detection. Others repeat to keep the number."""
    rows = np.resize(np.flatnonzero(alerts.count(~alerts.is_limit)), len(alerts))
    return _longest_sequences(alerts.take(rows)), labels[rows]


def _longest_sequences(alerts: Curves) -> Sequences:
    """One sequence for each object: the one that its label is most likely to be about."""
    sequences, owner = causal_sequences(alerts)
    order = np.lexsort((-sequences.lengths, owner))
    longest = order[np.unique(owner[order], return_index=True)[1]]
    is_kept = np.repeat(np.isin(np.arange(len(owner)), longest), sequences.lengths)
    return Sequences(sequences.steps[is_kept], offsets_of(sequences.lengths[longest]))
