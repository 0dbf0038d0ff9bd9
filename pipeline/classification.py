"""A model's verdict on a batch of curves, as catalog columns."""

import logging
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lightsift.config import Config
from lightsift.curves import Curves, Mask
from lightsift.features.describe import USABLE, accepted_bands, as_inputs
from lightsift.features.spec import FeatureSpec
from lightsift.model import Model
from lightsift.models.domain import Domain
from lightsift.models.errors import ModelError
from lightsift.models.inputs import SUMMARY, Array
from lightsift.periods.classes import publish_periods
from lightsift.periods.series import MIN_POINTS
from lightsift.readers.bands import match_bands, unknown_bands
from lightsift.readers.words import (
    add_flag,
    is_among,
    join_words,
    mentions,
    split_words,
)
from lightsift.screening.scoring import score_outliers
from lightsift.stages import side_by_side

UNKNOWN_BAND = "unknown_band"
NO_DETECTIONS = "no_detections"

_log = logging.getLogger(__name__)


def classify_batch(
    model: Model, curves: Curves, periods: pa.Table, features: pa.Table, config: Config
) -> pa.Table:
    """One row per object. One that cannot be scored has a status, and nulls or empty texts."""
    references = model.references
    if references is None:
        raise ModelError("this model's training was not finished: train it again")
    usable = features[USABLE].to_numpy()
    curves = _with_reasons(curves, usable, model.spec)
    inputs = as_inputs(features, model.spec)
    prediction = model.classifier.predict(inputs, config.device)
    recalled, is_out_of_fold = model.roster.recall(curves, prediction)
    decision = references.calibration.apply(recalled, config.classify, model.classes)

    def where_usable(values: np.ndarray) -> pa.Array:
        return pa.array(values, mask=~usable)

    names = pa.array([*model.classes, ""])
    predicted = names.take(np.where(usable, decision.predicted, len(model.classes)))
    owner, member = np.nonzero(decision.in_set & usable[:, None])
    published = publish_periods(periods, references.habits, predicted.to_pylist())
    outliers = score_outliers(
        references.scorer,
        curves,
        periods,
        features,
        model.spec,
        prediction.embedding,
        prediction.probabilities,
    )
    probabilities = decision.probabilities
    is_outside = references.domain.is_outside(inputs, prediction.embedding)
    is_outside |= _is_too_short(inputs[SUMMARY], model.spec, references.domain)
    verdict = pa.table(
        {
            "predicted_class": predicted,
            "probability": where_usable(probabilities[np.arange(len(curves)), decision.predicted]),
            **{
                f"prob_{name}": where_usable(values)
                for name, values in zip(model.classes, probabilities.T, strict=True)
            },
            "class_set": join_words(names.take(member), owner, len(curves))[0],
            "out_of_domain": where_usable(is_outside),
            "split": model.roster.splits(curves.object_ids),
            "out_of_fold": is_out_of_fold & usable,
            "model_id": pa.repeat(model.model_id, len(curves)),
        }
    )
    state = curves.objects.select(["status", "flags"])
    return side_by_side([state, published, verdict, outliers])


def _is_too_short(summary: Array, spec: FeatureSpec, domain: Domain) -> Mask:
    """Only a handful of detections, and fewer than nearly every training curve had.

    A distance misses these: most of their numbers are undefined, and so look like the average.
    """
    is_short = np.zeros(len(summary), bool)
    for column, name in enumerate(spec.summary_names):
        if name in ("log_epochs", "outburst_detections") and not domain.can_be_missing[column]:
            counts = np.append(summary[:, column], domain.knots[column, 0])
            counts = np.nan_to_num(10**counts if name == "log_epochs" else counts).round()
            is_short |= counts[:-1] < min(counts[-1], MIN_POINTS)
    return is_short


def _with_reasons(curves: Curves, usable: Mask, spec: FeatureSpec) -> Curves:
    """Flag each band that the model ignores, and say why an object cannot be scored."""
    flags, has_unknown = curves.objects["flags"], np.zeros(len(curves), bool)
    if spec.bands and not set(curves.bands) <= set(spec.bands):
        unknown = unknown_bands(match_bands(curves, spec.bands), accepted_bands(spec))
        has_unknown = ~is_among(unknown, "")
        for name in sorted(set(split_words(unknown)[0].to_pylist()) - {""}):
            flags = add_flag(flags, f"{UNKNOWN_BAND}:{name}", mentions(unknown, name))
            _warn_once(name, spec.bands)
    reason = pc.if_else(has_unknown, UNKNOWN_BAND, NO_DETECTIONS)
    status = pc.if_else(curves.is_ok & ~usable, reason, curves.objects["status"])
    return curves.with_objects(status=status, flags=flags)


@cache
def _warn_once(band: str, known: tuple[str, ...]) -> None:
    _log.warning(
        "The model knows the bands %s, so it ignores epochs in band %r."
        " If that is one of them, rename it with ingest.bands.",
        ", ".join(known),
        band,
    )
