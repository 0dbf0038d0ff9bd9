"""Decide, before any features are made, which objects to learn from and what to measure."""

from __future__ import annotations

import logging
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from lightsift.config import Config
from lightsift.curves import OK, Indices, Mask
from lightsift.errors import InputError
from lightsift.features.extras import extra_numbers
from lightsift.features.spec import FeatureSpec, default_spec
from lightsift.model import Model, load_model
from lightsift.readers.words import is_among
from lightsift.splits import NO_FOLD, TEST, TRAIN, deal

# Periods can help if in some class this share of the members repeat this often.
_PERIODIC_SHARE = 0.3
_FEWEST_CYCLES = 4

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Plan:
    """``examples`` has object_id, label, split and fold, sorted by id."""

    examples: pa.Table
    spec: FeatureSpec

    @property
    def classes(self) -> tuple[str, ...]:
        return tuple(sorted(pc.unique(self.examples["label"]).to_pylist()))

    @property
    def labels(self) -> Indices:
        """Each example's position in ``classes``."""
        return np.asarray(pc.index_in(self.examples["label"], pa.array(self.classes)), np.int64)

    def in_splits(self, *splits: str) -> Mask:
        return is_among(self.examples["split"], *splits)

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        pq.write_table(self.examples, folder / "examples.parquet")
        (folder / "spec.json").write_text(self.spec.model_dump_json(indent=1), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> Plan:
        spec = FeatureSpec.model_validate_json((folder / "spec.json").read_bytes())
        return cls(pq.read_table(folder / "examples.parquet"), spec)


def plan_training(objects: pa.Table, periods: pa.Table, labels: pa.Table, config: Config) -> Plan:
    """The tables are aligned: from `objects_table`, `search_periods` and `join_labels`."""
    _check(labels, config)
    is_usable = is_among(objects["status"], OK) & (objects["n_obs"].to_numpy() > 0)
    rows = np.flatnonzero(is_usable & ~is_among(labels["label"], ""))
    rows = rows[np.asarray(pc.sort_indices(objects["object_id"].take(rows)))]
    names = pc.unique(labels["label"].take(rows)).to_pylist()
    if len(names) < 2:
        raise InputError(
            f"training needs usable curves of at least two classes, but the labels give {len(rows)}"
            f" of {len(names)}: check that their ids or positions match the light curves"
        )
    if joined := [name for name in names if ";" in name]:
        raise InputError(f"the label {joined[0]!r} holds a semicolon, which joins a class_set")

    candidates = objects.select(["object_id", "n_obs"]).append_column(
        "row", [np.arange(len(objects))]
    )
    for name in ("label", "ra", "dec"):
        candidates = candidates.append_column(name, labels[name])
    examples = deal(candidates.take(rows), config.train, config.seed)
    if config.train.folds:
        _check_folds(examples)

    if config.train.start_from is not None:
        source = load_model(config.train.start_from)
        spec, examples = _inherited_spec(source, config), _keep_learned(source, examples)
    else:
        seen = examples.filter(~is_among(examples["split"], TEST))
        chosen = objects.take(seen["row"])
        is_periodic = _periods_help(chosen, periods.take(seen["row"]), seen["label"].to_numpy())
        spec = default_spec(chosen, config, is_periodic)
    _log.info("Learning %d classes from %d objects, as %s", len(names), len(examples), spec.views)
    return Plan(examples.select(["object_id", "label", "split", "fold"]), spec)


def _check(labels: pa.Table, config: Config) -> None:
    if config.train.folds == 1:
        raise InputError("train.folds must be 2 or more, or 0 for no cross-validation")
    for name in config.features.extra:
        if name not in labels.column_names or name == "label":
            others = ", ".join(column for column in labels.column_names if column != "label")
            raise InputError(f"features.extra names {name!r}, which is not among: {others}")
    extra_numbers(labels, config.features.extra, len(labels))


def _check_folds(examples: pa.Table) -> None:
    seen = examples.filter(~is_among(examples["split"], TEST))
    fold, labels = seen["fold"].to_numpy(), seen["label"].to_numpy()
    if any(len(set(labels[fold != number])) < 2 for number in np.unique(fold)):
        raise InputError(
            "train.folds would leave a fold with one class to learn from:"
            " label more objects of the rarer class, or train without folds"
        )


def _keep_learned(source: Model, examples: pa.Table) -> pa.Table:
    """What the starting model learned from can neither test nor calibrate its successor."""
    is_learned = is_among(source.roster.splits(examples["object_id"]), TRAIN)
    for name, value in (("split", TRAIN), ("fold", NO_FOLD)):
        column = pc.if_else(is_learned, value, examples[name])
        examples = examples.drop_columns(name).append_column(name, column)
    return examples


def _inherited_spec(source: Model, config: Config) -> FeatureSpec:
    if set(config.features.extra) - set(source.spec.extra):
        raise InputError(
            f"features.extra cannot add inputs to those of {config.train.start_from}:"
            " train without train.start_from"
        )
    return source.spec


def _periods_help(objects: pa.Table, periods: pa.Table, labels: np.ndarray) -> bool:
    span = pc.subtract(objects["last_time"], objects["first_time"]).to_numpy()
    repeats = periods["period"].to_numpy() * _FEWEST_CYCLES < span
    classes = np.unique(labels, return_inverse=True)[1]
    # Three imagined aperiodic members keep a fluke in a tiny class from deciding.
    return bool(
        (np.bincount(classes, repeats) / (np.bincount(classes) + 3) > _PERIODIC_SHARE).any()
    )
