"""What the report says of a whole catalog, gathered batch by batch."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lightsift.catalogs.errors import CatalogError
from lightsift.catalogs.evaluation import as_labels, evaluate, evaluation_columns
from lightsift.catalogs.schema import band_columns, classes_of
from lightsift.catalogs.settings import EvaluateSettings
from lightsift.catalogs.values import across_bands, is_any_of, numbers, tally, texts
from lightsift.catalogs.writer import StoredTable

SAMPLE_SIZE = 6000
_TALLIED = ("status", "predicted_class", "survey", "model_id", "match_status")
_MAX_TALLY = 100


def count_rows(catalog: StoredTable) -> dict[str, Any]:
    """Totals, and the commonest values of a few text columns as (value, count) pairs."""
    tallies: dict[str, Counter[str]] = {name: Counter() for name in _TALLIED}
    totals = Counter(objects=catalog.n_rows)
    for batch in catalog.batches([*_TALLIED, "n_obs", "period", "out_of_domain"]):
        for name, counter in tallies.items():
            counter.update(tally(texts(batch, name)))
        totals["detections"] += int(np.nansum(numbers(batch, "n_obs")))
        totals["periodic"] += int(np.isfinite(numbers(batch, "period")).sum())
        totals["out_of_domain"] += int(np.nansum(numbers(batch, "out_of_domain")))
    return {**totals, **{name: tallies[name].most_common(_MAX_TALLY) for name in _TALLIED}}


def sample_rows(catalog: StoredTable) -> dict[str, Any]:
    """A seeded random sample, for the sky map and for period against amplitude."""
    size = min(SAMPLE_SIZE, catalog.n_rows)
    chosen = np.sort(np.random.default_rng(0).choice(catalog.n_rows, size, replace=False))
    names = ["ra", "dec", "period", "predicted_class", "unit", "object_id"]
    parts, start = [], 0
    for batch in catalog.batches(names + band_columns("amplitude", catalog.names)):
        parts.append(batch.take(chosen[(chosen >= start) & (chosen < start + len(batch))] - start))
        start += len(batch)
    sample = pa.concat_tables(parts)
    amplitude, unit = across_bands(sample, "amplitude")
    classes = texts(sample, "predicted_class").dictionary_encode()
    return {
        **{name: numbers(sample, name).astype(np.float32) for name in ("ra", "dec", "period")},
        "amplitude": amplitude.astype(np.float32),
        "unit": unit,
        "classes": classes.dictionary.to_pylist(),
        "class": classes.indices.to_numpy(),
    }


def score_rows(
    catalog: StoredTable, labels: Sequence[str] | pa.Array, object_ids: Sequence[str]
) -> tuple[dict[str, Any], dict[str, str]]:
    """The evaluation, or why there is none, and the labels of the given objects."""
    labels = as_labels(labels, catalog.n_rows)
    wanted, names = pa.array(object_ids, pa.string()), evaluation_columns(catalog.names)
    label_of: dict[str, str] = {}
    parts, start = [], 0
    for batch in catalog.batches(["object_id", *names]):
        batch = batch.append_column("label", labels[start : start + len(batch)])
        start += len(batch)
        batch = batch.filter(~is_any_of(texts(batch, "label"), ""))
        shown = batch.filter(pc.is_in(batch["object_id"], wanted))
        label_of |= {row["object_id"]: row["label"] for row in shown.to_pylist()}
        parts.append(batch.drop_columns("object_id"))
    labelled, classes = pa.concat_tables(parts), classes_of(catalog.names)
    if not len(labelled) or not classes:
        return {}, label_of
    for name in classes:  # only these columns' names matter
        labelled = labelled.append_column(f"prob_{name}", pa.nulls(len(labelled)))
    try:
        return evaluate(labelled, labelled["label"], EvaluateSettings()).to_dict(), label_of
    except CatalogError as error:
        return {"problem": str(error)}, label_of
