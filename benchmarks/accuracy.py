"""How well default training classifies real variable stars, and what each part is worth."""

import resource
import time

import numpy as np
import pyarrow as pa
from sklearn.metrics import f1_score

from benchmarks.common import DATA, SCRATCH, print_table
from lightsift import in_memory, lookups
from lightsift.catalogs import metrics
from lightsift.config import Config
from lightsift.configure import load_config
from lightsift.curves import Curves, Indices, Mask
from lightsift.features.describe import as_inputs, describe
from lightsift.model import Model
from lightsift.models.inputs import Prediction
from lightsift.models.settings import ClassifySettings
from lightsift.readers.load import load_curves
from lightsift.splits import hash_ids

BOOTSTRAP = metrics.Bootstrap(resamples=1000, confidence=0.95, seed=0)
ONE_CORE = Config(workers=1)


def labelled_set(name: str) -> tuple[Curves, pa.Table]:
    """The usable, labelled objects of a data set, and their rows of the labels table."""
    curves = load_curves(DATA / name / "observations.parquet", ONE_CORE.ingest)
    labels = lookups.labels_of(curves.objects, DATA / name / "labels.parquet", ONE_CORE)[0]
    rows = np.flatnonzero((labels["label"].to_numpy() != "") & curves.is_ok)
    return curves.take(rows), labels.take(rows)


def is_tested(curves: Curves) -> Mask:
    """The quarter of the objects on which no setting was chosen."""
    return hash_ids(curves.object_ids.to_pylist(), 12345) % 4 == 0


def with_interval(estimate: tuple[float, tuple[float, float]]) -> str:
    value, (low, high) = estimate
    return f"{value:.3f} ({low:.3f} to {high:.3f})"


def scores(truth: Indices, predicted: Indices, n_classes: int) -> dict[str, object]:
    confusion = metrics.confusion_matrix(truth, predicted, n_classes)
    return {
        "macro-F1": with_interval(metrics.macro_f1(confusion, BOOTSTRAP)),
        "accuracy": with_interval(metrics.accuracy(truth == predicted, BOOTSTRAP)),
    }


def report(title: str, model: Model, prediction: Prediction, labels: pa.Table) -> None:
    """The catalog's answers under each rule, and each voice alone and uncalibrated."""
    truth = np.searchsorted(model.classes, labels["label"].to_numpy())
    everyone, n_classes = np.arange(len(truth)), len(model.classes)
    rows, by_class = [], []
    for rule in ("balanced", "most_probable"):
        settings = ClassifySettings(decision=rule)
        decision = model.references.calibration.apply(prediction, settings, model.classes)
        stated = decision.probabilities[everyone, decision.predicted]
        error = metrics.calibration_error(stated, decision.predicted == truth, BOOTSTRAP)
        coverage = metrics.accuracy(decision.in_set[everyone, truth], BOOTSTRAP)
        rows.append(
            {"answer": rule}
            | scores(truth, decision.predicted, n_classes)
            | {"calibration error": with_interval(error), "coverage": with_interval(coverage)}
        )
        f1 = f1_score(truth, decision.predicted, labels=range(n_classes), average=None)
        by_class.append({"answer": rule} | dict(zip(model.classes, f1, strict=True)))
    for voice in ("network", "trees"):
        predicted = getattr(prediction, voice).argmax(axis=1)
        rows.append(
            {"answer": f"{voice} alone, most_probable"} | scores(truth, predicted, n_classes)
        )
    print_table(title, rows)
    print_table("F1 by class", by_class)


def predict(model: Model, curves: Curves) -> Prediction:
    periods = in_memory.periods_of(curves, model.spec.periods, ONE_CORE)
    start = time.process_time()
    inputs = as_inputs(describe(curves, periods, None, model.spec), model.spec)
    prediction = model.classifier.predict(inputs, "cpu")
    each = 1000 * (time.process_time() - start) / len(curves)
    print(f"\nFeatures and prediction: {each:.2f} CPU ms a star")
    return model.roster.recall(curves, prediction)[0]


def held_out(name: str) -> None:
    curves, labels = labelled_set(name)
    test, train = np.flatnonzero(is_tested(curves)), np.flatnonzero(~is_tested(curves))
    start = time.process_time()
    model = in_memory.train(curves.take(train), labels.take(train), ONE_CORE)
    minutes = (time.process_time() - start) / 60
    gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(f"\nTraining on {len(train)} stars: {minutes:.1f} CPU minutes, {gigabytes:.1f} GB")
    model.save(SCRATCH / f"{name}-model")
    report(
        f"{name}, {len(test)} stars", model, predict(model, curves.take(test)), labels.take(test)
    )


def peer_held_out(name: str) -> None:
    from benchmarks import peer

    curves, labels = labelled_set(name)
    features = peer.cached_features(name).reindex(curves.object_ids.to_pylist())
    classes, truth = np.unique(labels["label"].to_numpy(), return_inverse=True)
    tested = is_tested(curves)
    predicted = peer.fit_peer(features[~tested], truth[~tested]).predict(features[tested])
    print_table(
        f"The peer on the same {name} stars", [scores(truth[tested], predicted, len(classes))]
    )


def cross_validated(name: str, start_from: str | None = None) -> None:
    curves, labels = labelled_set(name)
    config = load_config({"workers": 1, "train": {"folds": 5, "start_from": start_from}}, {})
    model = in_memory.train(curves, labels, config)
    report(
        f"{name}, 5 folds, from {start_from or 'nothing'}", model, predict(model, curves), labels
    )


def main() -> None:
    held_out("crts")
    peer_held_out("crts")
    cross_validated("asas")
    cross_validated("asas", start_from="variables")
    cross_validated("kepler")


if __name__ == "__main__":
    main()
