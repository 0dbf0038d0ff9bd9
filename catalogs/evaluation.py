"""Score a catalog against labels, on the objects that the model never learned from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lightsift.catalogs import metrics
from lightsift.catalogs.errors import CatalogError
from lightsift.catalogs.metrics import Bootstrap, Counts, Floats, Mask, Share, share
from lightsift.catalogs.schema import band_columns, classes_of
from lightsift.catalogs.scorecard import ClassScore, Evaluation, Group, Reliability
from lightsift.catalogs.settings import EvaluateSettings
from lightsift.catalogs.values import across_bands, is_any_of, numbers, texts
from lightsift.catalogs.writer import is_simulated

_GROUPS = 4
_NAMES_IN_MESSAGE = 5


@dataclass(frozen=True)
class _Answers:
    """The scored objects. Classes are positions in ``classes``."""

    classes: list[str]
    truth: Counts
    predicted: Counts
    probability: Floats

    @property
    def is_right(self) -> Mask:
        return self.truth == self.predicted

    def confusion(self, chosen: Mask | slice = slice(None)) -> Counts:
        return metrics.confusion_matrix(
            self.truth[chosen], self.predicted[chosen], len(self.classes)
        )


def evaluation_columns(names: list[str]) -> list[str]:
    """Those of a catalog's columns whose values `evaluate` uses."""
    fixed = {"predicted_class", "probability", "class_set", "split", "out_of_fold"}
    fixed |= {"n_obs", "unit", "survey"}
    return [name for name in names if name in fixed] + band_columns("mean", names)


def evaluate(
    catalog: pa.Table, labels: Sequence[str] | pa.Array, settings: EvaluateSettings, seed: int = 0
) -> Evaluation:
    """Compare predictions with ``labels``, one for each row and empty where there is none.

    A row is scored if its ``split`` is empty or ``test``, or it was predicted out of fold.
    A label that the model does not know counts as an error.
    """
    for name in ("predicted_class", "probability"):
        if name not in catalog.column_names:
            raise CatalogError(f"the catalog has no column {name}: evaluate one from `classify`")
    catalog = catalog.append_column("_label", as_labels(labels, len(catalog)))
    labelled = catalog.filter(~is_any_of(texts(catalog, "_label"), ""))
    is_unseen = is_any_of(texts(labelled, "split"), "", "test")
    unseen = labelled.filter(is_unseen | (numbers(labelled, "out_of_fold") == 1))
    has_class = ~is_any_of(texts(unseen, "predicted_class"), "")
    scored = unseen.filter(has_class & np.isfinite(numbers(unseen, "probability")))
    n_left_out, n_unclassified = len(labelled) - len(unseen), len(unseen) - len(scored)
    if not len(scored):
        raise CatalogError(
            f"nothing to score: of {len(labelled)} labelled objects, the model learned from "
            f"{n_left_out} and could not classify {n_unclassified}"
        )
    answers = _answers_of(scored, classes_of(catalog.column_names))

    bootstrap = Bootstrap(settings.resamples, settings.confidence, seed)
    confusion = answers.confusion()
    brightness, unit = across_bands(scored, "mean")
    return Evaluation(
        *metrics.macro_f1(confusion, bootstrap),
        *metrics.accuracy(answers.is_right, bootstrap),
        *metrics.calibration_error(answers.probability, answers.is_right, bootstrap),
        *_set_coverage(scored, settings.confidence),
        n_scored=len(scored),
        n_left_out=n_left_out,
        n_unclassified=n_unclassified,
        n_unlabelled=len(catalog) - len(labelled),
        simulated=is_simulated(scored),
        confidence=settings.confidence,
        purity=settings.purity,
        classes=[_class_score(answers, code, settings) for code in range(len(answers.classes))],
        confusion=confusion.tolist(),
        reliability=_reliability(answers, settings.confidence),
        magnitude_unit=unit,
        by_magnitude=_by_quartile(answers, brightness, bootstrap),
        by_epochs=_by_quartile(answers, numbers(scored, "n_obs"), bootstrap),
    )


def as_labels(labels: Sequence[str] | pa.Array, n_rows: int) -> pa.Array:
    """Labels as Arrow text, checked to be one for each row of a catalog."""
    if len(labels) != n_rows:
        raise CatalogError(f"{len(labels)} labels were given for a catalog of {n_rows} rows")
    return texts(pa.table({"label": labels}), "label")


def _answers_of(scored: pa.Table, model_classes: list[str]) -> _Answers:
    truth, predicted = texts(scored, "_label"), texts(scored, "predicted_class")
    given, called = set(truth.unique().to_pylist()), set(predicted.unique().to_pylist())
    known = called.union(model_classes)
    if model_classes and given.isdisjoint(known):
        raise CatalogError(
            f"no label ({_some(given)}) is a class of the model ({_some(known)}): "
            "map the labels to its classes"
        )
    classes = sorted(given | called)

    def codes(names: pa.Array) -> Counts:
        return pc.index_in(names, pa.array(classes)).to_numpy().astype(np.int64)

    return _Answers(classes, codes(truth), codes(predicted), numbers(scored, "probability"))


def _some(names: set[str]) -> str:
    more = ", ..." if len(names) > _NAMES_IN_MESSAGE else ""
    return ", ".join(sorted(names)[:_NAMES_IN_MESSAGE]) + more


def _class_score(answers: _Answers, code: int, settings: EvaluateSettings) -> ClassScore:
    is_member, is_called = answers.truth == code, answers.predicted == code
    n_members, n_called = int(is_member.sum()), int(is_called.sum())
    probability, is_right = answers.probability[is_called], is_member[is_called]
    hits = int(is_right.sum())
    threshold = metrics.purity_threshold(probability, is_right, settings.purity)
    kept = is_right[:0] if threshold is None else is_right[probability >= threshold]
    return ClassScore(
        name=answers.classes[code],
        f1=2 * hits / (n_members + n_called),
        precision=share(hits, n_called, settings.confidence),
        recall=share(hits, n_members, settings.confidence),
        threshold=threshold,
        purity=share(int(kept.sum()), len(kept), settings.confidence),
        completeness=share(int(kept.sum()), n_members, settings.confidence),
    )


def _set_coverage(scored: pa.Table, confidence: float) -> tuple[Share, float | None]:
    """The share of sets that hold the label, and their mean size."""
    if "class_set" not in scored.column_names:
        return share(0, 0, confidence), None
    sets = pc.split_pattern(texts(scored, "class_set"), ";")
    members, owners = sets.flatten(), pc.list_parent_indices(sets)
    hits = pc.sum(pc.equal(members, texts(scored, "_label").take(owners))).as_py()
    size = np.count_nonzero(~is_any_of(members, "")) / len(scored)
    return share(hits, len(scored), confidence), float(size)


def _reliability(answers: _Answers, confidence: float) -> list[Reliability]:
    bins, is_right = metrics.reliability_bin(answers.probability), answers.is_right
    return [
        Reliability(
            float(answers.probability[chosen].mean()),
            share(is_right[chosen].sum(), chosen.sum(), confidence),
        )
        for chosen in (bins == index for index in np.unique(bins))
    ]


def _by_quartile(answers: _Answers, values: Floats, bootstrap: Bootstrap) -> list[Group]:
    is_known = np.isfinite(values)
    if not is_known.any():
        return []
    edges = np.quantile(values[is_known], np.arange(1, _GROUPS) / _GROUPS)
    quartile = np.where(is_known, np.searchsorted(edges, values), -1)
    return [
        Group(
            float(values[chosen].min()),
            float(values[chosen].max()),
            share(answers.is_right[chosen].sum(), chosen.sum(), bootstrap.confidence),
            *metrics.macro_f1(answers.confusion(chosen), bootstrap),
        )
        for chosen in (quartile == index for index in np.unique(quartile[is_known]))
    ]
