"""Between curves and the outlier scorer: its evidence going in, catalog columns coming out."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lightsift.config import Config
from lightsift.curves import MICROJANSKY_ZERO_POINT, Curves, Floats, Indices, Mask
from lightsift.features import glossary
from lightsift.features.describe import as_inputs, describe
from lightsift.features.spec import FeatureSpec
from lightsift.models.inputs import SUMMARY, Array, join_rows
from lightsift.models.outliers.evidence import SCORERS, Evidence, no_columns
from lightsift.models.outliers.scorer import OutlierScorer
from lightsift.periods.search import search_periods
from lightsift.screening.departures import Departures, in_passes
from lightsift.screening.reasons import explain
from lightsift.screening.recent import recent_surprise
from lightsift.screening.shapes import binned_shapes
from lightsift.screening.shortening import cut_short

# With the period known, the number of cycles only tells for how long an object was watched.
_NOT_OF_SOURCE = {*glossary.OBSERVING, "log_cycles"}
# Kinds of variable star are defined by these first, whichever of them happen to be known.
_EMPHASIS = {"log_period": 2, "log_cycle_amplitude": 1}


@dataclass(frozen=True)
class Known:
    """What a classifier adds, one row per object.

    It learned from the objects marked ``is_reference``, and not from those ``is_calibration``.
    """

    labels: Sequence[str]
    embedding: Array
    probabilities: Array
    is_reference: Mask
    is_calibration: Mask


def fit_scorer(
    curves: Curves,
    periods: pa.Table,
    features: pa.Table,
    spec: FeatureSpec,
    config: Config,
    known: Known | None = None,
) -> OutlierScorer:
    """Freeze what is ordinary. Without ``known``, every object is compared with all the others."""
    if known is None:
        everyone, nothing = np.ones(len(curves), bool), no_columns(len(curves))
        known = Known([""] * len(curves), nothing, nothing, everyone, everyone)
    rows, evidence = gather(curves, periods, features, spec, known.embedding, known.probabilities)
    is_reference = known.is_reference[rows]
    generator = np.random.default_rng(config.seed)

    def shorten(object_ids: Array, lengths: Indices) -> Evidence:
        chosen = pc.index_in(pa.array(object_ids, pa.string()), curves.object_ids).to_numpy()
        return _measure_anew(cut_short(curves.take(chosen), lengths, generator), spec)

    return OutlierScorer.fit(
        evidence.take(is_reference),
        np.array(known.labels, str)[rows][is_reference],
        evidence.take(known.is_calibration[rows]),
        shorten,
        config.outliers,
        emphasis=np.array([_EMPHASIS.get(name, 0) for name in _of_source(spec)]),
        seed=config.seed,
        device=config.device,
    )


def score_outliers(
    scorer: OutlierScorer,
    curves: Curves,
    periods: pa.Table,
    features: pa.Table,
    spec: FeatureSpec,
    embedding: Array | None = None,
    probabilities: Array | None = None,
) -> pa.Table:
    """The catalog's outlier columns, and ``outlier_vector`` for the short list."""
    if embedding is None or probabilities is None:
        embedding = probabilities = no_columns(len(curves))
    rows, evidence = gather(curves, periods, features, spec, embedding, probabilities)
    findings = scorer.score(evidence)

    def numbers(values: Floats) -> pa.Array:
        column = np.full(len(curves), np.nan)
        column[rows] = values
        return pa.array(column, from_pandas=True)

    def texts(values: Sequence[str]) -> pa.Array:
        column = np.full(len(curves), "", object)
        column[rows] = values
        return pa.array(column, pa.string())

    placed = scorer.space.place(evidence.summary, evidence.probabilities)
    vectors = np.zeros((len(curves), placed.shape[1]), np.float32)
    vectors[rows] = placed
    return pa.table(
        {
            "outlier_score": numbers(findings.score),
            "outlier_p": numbers(findings.p_value),
            "outlier_reason": texts(explain(findings, evidence, _of_source(spec))),
            "neighbours": texts(_joined(findings.neighbours)),
            "neighbour_classes": texts(_joined(findings.neighbour_labels)),
            **{
                f"outlier_{name}": numbers(rarity)
                for name, rarity in zip(SCORERS, findings.rarities.T, strict=True)
            },
            "outlier_vector": pa.FixedSizeListArray.from_arrays(vectors.ravel(), vectors.shape[1]),
        }
    )


def gather(
    curves: Curves,
    periods: pa.Table,
    features: pa.Table,
    spec: FeatureSpec,
    embedding: Array,
    probabilities: Array,
) -> tuple[Indices, Evidence]:
    """The positions of the objects that can be scored, and what is known of them."""
    measured = join_rows(
        [
            {
                "rows": start + departures.rows,
                "shapes": binned_shapes(departures),
                "recent": recent_surprise(departures),
                "magnitude": _magnitude(departures),
                "length": departures.objects.lengths,
            }
            for start, departures in in_passes(curves, periods)
        ]
    )
    rows = measured.pop("rows")
    is_of_source = np.isin(spec.summary_names, _of_source(spec))
    return rows, Evidence(
        object_ids=curves.object_ids.to_numpy()[rows],
        summary=as_inputs(features, spec)[SUMMARY][rows][:, is_of_source],
        embedding=embedding[rows],
        probabilities=probabilities[rows],
        **measured,
    )


def _measure_anew(curves: Curves, spec: FeatureSpec) -> Evidence:
    periods, nothing = search_periods(curves, spec.periods), no_columns(len(curves))
    return gather(curves, periods, describe(curves, periods, None, spec), spec, nothing, nothing)[1]


def _of_source(spec: FeatureSpec) -> list[str]:
    return [name for name in spec.summary_names if name not in _NOT_OF_SOURCE]


def _joined(words: Array) -> list[str]:
    return [";".join(filter(None, row)) for row in words.tolist()]


def _magnitude(departures: Departures) -> Floats:
    """The mean of the bands' levels. A flux counts by its size, as it may be a difference."""
    owner = departures.series_object
    size = np.hypot(departures.level, departures.scale)
    in_magnitudes = MICROJANSKY_ZERO_POINT - 2.5 * np.log10(size)
    level = np.where(departures.curves.is_magnitude[owner], departures.level, in_magnitudes)
    return np.bincount(owner, level * departures.series.lengths) / departures.objects.lengths
