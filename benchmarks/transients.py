"""Supernova types on ztf-sn with default settings: at the end, early on, and beside the peer."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

import lightsift
from benchmarks.common import DATA, print_table
from lightsift.catalogs import metrics
from lightsift.catalogs.scorecard import Evaluation
from lightsift.model import Model
from lightsift.splits import hash_ids

DAYS = (5, 10, 20)
SHIPPED = "ztf-supernovae"
_SPLIT_SEED = 77

Row = dict[str, object]


def read_supernovae() -> tuple[pd.DataFrame, pd.DataFrame]:
    """The observations, and the labels with ``quarter``. Quarter 0 was never used for tuning."""
    labels = pd.read_parquet(DATA / "ztf-sn" / "labels.parquet").dropna(subset="label")
    lots = pd.Series(hash_ids(labels["object_id"], _SPLIT_SEED), labels.index)
    labels["quarter"] = lots.groupby(labels["label"]).rank().astype(int) % 4
    return pd.read_parquet(DATA / "ztf-sn" / "observations.parquet"), labels


def early_answers(early: pd.DataFrame, days: float) -> pd.DataFrame:
    """Each object's answer this long after the first detection of its best-observed outburst."""
    outburst = (early["time"] - early["days_since_detection"]).round(4)
    size = early.groupby(["object_id", outburst])["time"].transform("size")
    main = early[size == size.groupby(early["object_id"]).transform("max")]
    return main[main["days_since_detection"] <= days].groupby("object_id").tail(1)


def scores(name: str, evaluation: Evaluation) -> Row:
    coverage = evaluation.set_coverage
    return {
        "answer": name,
        "objects": evaluation.n_scored,
        "macro-F1": _with_interval(evaluation.macro_f1, evaluation.macro_f1_interval),
        "accuracy": evaluation.accuracy,
        "calibration error": _with_interval(
            evaluation.calibration_error, evaluation.calibration_error_interval
        ),
        "class_set coverage": "" if evaluation.mean_set_size is None else coverage.value,
        **{score.name: round(score.f1, 2) for score in evaluation.classes},
    }


def model_scores(model: Model, observations: pd.DataFrame, test: pd.DataFrame) -> Iterator[Row]:
    curves = observations[observations["object_id"].isin(test["object_id"])]
    evaluation = lightsift.evaluate(lightsift.classify(curves, model), test)
    yield scores("whole curve", evaluation)
    for group in evaluation.by_epochs:
        yield {
            "answer": f"whole curve, {group.low:.0f} to {group.high:.0f} detections",
            "objects": group.accuracy.n,
            "macro-F1": _with_interval(group.macro_f1, group.macro_f1_interval),
            "accuracy": group.accuracy.value,
        }
    catalog = lightsift.classify(curves, model, classify={"decision": "most_probable"})
    yield scores("whole curve, most probable class", lightsift.evaluate(catalog, test))
    early = lightsift.classify_early(curves, model)
    for days in DAYS:
        yield scores(f"after {days} days", lightsift.evaluate(early_answers(early, days), test))


def peer_scores(train: pd.DataFrame, test: pd.DataFrame) -> Row:
    from benchmarks.peer import cached_features, fit_peer

    features = cached_features("ztf-sn")
    trees = fit_peer(features.reindex(train["object_id"]), train["label"])
    probabilities = trees.predict_proba(features.reindex(test["object_id"]))
    answers = test[["object_id"]].assign(
        predicted_class=trees.classes_[np.argmax(probabilities, axis=1)],
        probability=probabilities.max(axis=1),
    )
    return scores("the peer, whole curve", lightsift.evaluate(answers, test))


def measure_shipped(observations: pd.DataFrame, labels: pd.DataFrame) -> None:
    model = lightsift.load_model(SHIPPED)
    supernovae = lightsift.classify(observations, model).query("split == 'test'")
    test = labels[labels["object_id"].isin(supernovae["object_id"])]
    print_table(f"{SHIPPED} on its test split", model_scores(model, observations, test))
    stars = lightsift.classify(DATA / "ztf-var" / "observations.parquet", model)
    print_table(
        f"What {SHIPPED} marks out_of_domain",
        [
            {"data": name, "objects": len(rows), "share": rows["out_of_domain"].mean()}
            for name, rows in {"its test split": supernovae, "ztf-var": stars}.items()
        ],
    )


def _with_interval(value: float, interval: metrics.Interval) -> str:
    return f"{value:.3f} ({interval[0]:.3f} to {interval[1]:.3f})"


def main() -> None:
    observations, labels = read_supernovae()
    train, test = labels.query("quarter > 0"), labels.query("quarter == 0")
    model = lightsift.train(observations, train[["object_id", "label"]])
    rows = [*model_scores(model, observations, test), peer_scores(train, test)]
    print_table("Trained on three quarters of ztf-sn, tested on the fourth", rows)
    measure_shipped(observations, labels)


if __name__ == "__main__":
    main()
