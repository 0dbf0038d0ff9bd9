"""Each architecture and each view on a small sample of crts: networks alone, one seed each."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from sklearn.metrics import f1_score

from benchmarks.accuracy import ONE_CORE, is_tested, labelled_set
from benchmarks.common import print_table
from lightsift import in_memory
from lightsift.curves import Floats, Indices, Mask
from lightsift.examples import Examples, with_copies
from lightsift.features.describe import as_inputs, describe
from lightsift.features.spec import default_spec
from lightsift.models.fitting import fit_classifier
from lightsift.models.inputs import SUMMARY, Inputs, Labelled
from lightsift.models.settings import NetworkSettings, TrainSettings
from lightsift.readers.output import objects_table

PER_CLASS = 300
SHORT = NetworkSettings(members=1, passes=15, tree_rounds=0, batch_size=64)
EVERYTHING = ("fold", "grid", SUMMARY)
ARCHITECTURES = {
    "linear": {"architecture": "linear"},
    "feed-forward": {"architecture": "feed_forward"},
    "time-distributed": {"architecture": "time_distributed"},
    "convolutional": {"architecture": "convolutional"},
    "simple RNN": {"cell": "rnn"},
    "LSTM": {"cell": "lstm"},
    "GRU": {},
}
VIEWS = [("grid",), ("fold",), (SUMMARY,), ("fold", SUMMARY)]


@dataclass(frozen=True)
class Trial:
    """Both samples hold at most `PER_CLASS` stars of a class."""

    train: Labelled
    test: Labelled
    catalog_period: Floats

    def leaking(self) -> "Trial":
        """With the period that the labels were given at, which no search could better."""
        train, test = (
            replace(part, inputs={SUMMARY: self._with_period(part)})
            for part in (self.train, self.test)
        )
        return replace(self, train=train, test=test)

    def _with_period(self, part: Labelled) -> Floats:
        return np.column_stack([part.inputs[SUMMARY], self.catalog_period[part.objects]])

    def score(self, fed: Sequence[str], **settings: str) -> dict[str, float]:
        start, n_classes = time.process_time(), self.train.labels.max() + 1
        classifier = fit_classifier(
            replace(self.train, inputs=_only(self.train.inputs, fed)),
            Labelled({}, np.empty(0, np.int64)),
            n_classes,
            SHORT.model_copy(update=settings),
            cyclic={"fold"} & set(fed),
            device="cpu",
        )
        seconds, truth = time.process_time() - start, self.test.labels
        probabilities: Floats = classifier.predict(_only(self.test.inputs, fed), "cpu").network
        return {
            "macro-F1": f1_score(truth, probabilities.argmax(axis=1), average="macro"),
            "log loss": -np.log(probabilities[np.arange(len(truth)), truth]).mean(),
            "CPU seconds": seconds,
        }


def make_trial() -> Trial:
    curves, table = labelled_set("crts")
    labels = np.unique(table["label"].to_numpy(), return_inverse=True)[1]
    train, test = (_sample(labels, side) for side in (~is_tested(curves), is_tested(curves)))
    rows = np.r_[train, test]
    curves, labels = curves.take(rows), labels[rows]
    train, test = np.split(np.arange(len(curves)), [len(train)])

    periods = in_memory.periods_of(curves, ONE_CORE.periods, ONE_CORE)
    spec = default_spec(objects_table(curves), ONE_CORE)
    examples = Examples(curves, periods, None, describe(curves, periods, None, spec))
    config = ONE_CORE.model_copy(update={"train": TrainSettings(copies=4)})
    return Trial(
        with_copies(examples, labels, train, spec, config),
        Labelled(as_inputs(examples.features.take(test), spec), labels[test], test),
        table["catalog_period"].to_numpy()[rows],
    )


def _sample(labels: Indices, allowed: Mask) -> Indices:
    order = np.random.default_rng(0).permutation(np.flatnonzero(allowed))
    return np.concatenate([order[labels[order] == label][:PER_CLASS] for label in set(labels)])


def _only(inputs: Inputs, fed: Sequence[str]) -> Inputs:
    return {SUMMARY: inputs[SUMMARY][:, :0]} | {name: inputs[name] for name in fed}


def main() -> None:
    trial = make_trial()
    print(f"\n{len(trial.train.originals())} stars to learn from, {len(trial.test)} to test on")
    rows = []
    for name, settings in ARCHITECTURES.items():
        without = trial.score(("fold",), **settings)["macro-F1"]
        rows.append(
            {"network": name} | trial.score(EVERYTHING, **settings) | {"fold only": without}
        )
    print_table("Architectures", rows)
    rows = [{"fed": " + ".join(fed)} | trial.score(fed) for fed in VIEWS]
    rows.append({"fed": "summary + the catalog's period"} | trial.leaking().score([SUMMARY]))
    print_table("Views", rows)


if __name__ == "__main__":
    main()
