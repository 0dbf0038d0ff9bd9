"""The outliers to vet next: no artefacts, nothing vetted, and re-ranked by earlier verdicts."""

import logging
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lightsift.curves import Floats, Indices
from lightsift.errors import InputError
from lightsift.models.outliers.feedback import expected_interest
from lightsift.models.outliers.settings import OutlierSettings
from lightsift.readers.tables import read_any_table

COLUMNS = ("object_id", "outlier_score", "outlier_p", "artefact_score", "outlier_vector")

ARTEFACT = "artefact"

_WANTED = "interesting"
_VERDICTS = (_WANTED, "ordinary", ARTEFACT, "")
_SCHEMA = pa.schema(dict.fromkeys(["object_id", "verdict", "label"], pa.string()))
_RERANKED = 10_000
_MAX_VERDICTS_LEARNED = 3000

logger = logging.getLogger(__name__)


def read_verdicts(path: Path) -> pa.Table:
    """The rows of `read_feedback` that have a verdict."""
    return read_feedback(path).filter(pc.field("verdict") != "")


def read_feedback(path: Path) -> pa.Table:
    """``object_id``, ``verdict`` and ``label`` from a table such as the report exports.

    A row with neither a verdict nor a label is left out, and an object's last row counts.
    """
    table = read_any_table(path)
    table = table.rename_columns([name.strip().lower() for name in table.column_names])
    for name in ("object_id", "verdict"):
        if table.column_names.count(name) != 1:
            raise InputError(f"{path}: a file of verdicts needs one column named {name}")
    if "label" not in table.column_names:
        table = table.append_column("label", pa.nulls(len(table)))
    columns = (table[name].cast(pa.string()).fill_null("").to_pylist() for name in _SCHEMA.names)
    latest = {}
    for object_id, text, label in zip(*columns, strict=True):
        verdict = text.strip().lower().replace("artifact", ARTEFACT)
        if verdict not in _VERDICTS:
            raise InputError(
                f"{path}: the verdict {text!r} is not interesting, ordinary or artefact"
            )
        if verdict or label:
            latest[object_id] = {"object_id": object_id, "verdict": verdict, "label": label}
    return pa.Table.from_pylist(list(latest.values()), _SCHEMA)


def shortlist(catalog: pa.Table, verdicts: pa.Table | None, settings: OutlierSettings) -> pa.Table:
    """The rows of ``catalog`` to vet next, best first, with their ``rank``.

    ``catalog`` has at least `COLUMNS`, for all objects of the run.
    """
    order = pc.sort_indices(catalog, [("outlier_score", "descending"), ("object_id", "ascending")])
    rows = order.to_numpy().astype(np.int64)[: len(catalog) - catalog["outlier_score"].null_count]
    rows = rows[~(catalog["artefact_score"].to_numpy()[rows] > settings.max_artefact_score)]
    length = settings.top
    if settings.false_discovery_rate is not None:
        p_values = catalog["outlier_p"].to_numpy()[rows]
        rows = rows[_discoveries(p_values, settings.false_discovery_rate)]
        length = len(rows)
        if length == 0:
            logger.warning(
                "No outlier passes outliers.false_discovery_rate, as none can where the sample is"
                " its own reference. Unset it to list the top ones."
            )
    if verdicts is not None and len(verdicts):
        rows = _apply_verdicts(catalog, rows, verdicts)
    listed = catalog.drop_columns("outlier_vector").take(rows[:length])
    return listed.append_column("rank", pa.array(np.arange(1, len(listed) + 1)))


def _discoveries(p_values: Floats, rate: float) -> Indices:
    """The positions that the Benjamini-Hochberg procedure picks. NaN is never picked."""
    ordered = np.sort(p_values)
    passing = ordered[ordered <= rate * np.arange(1, len(ordered) + 1) / len(ordered)]
    return np.flatnonzero(p_values <= passing.max(initial=0))


def _apply_verdicts(catalog: pa.Table, rows: Indices, verdicts: pa.Table) -> Indices:
    found = pc.index_in(verdicts["object_id"], catalog["object_id"])
    if found.null_count:
        logger.warning("%d of %d verdicts match no object", found.null_count, len(verdicts))
    vetted = found.drop_null().to_numpy()
    is_wanted = pc.equal(verdicts["verdict"], _WANTED).filter(found.is_valid()).to_numpy()
    rows = rows[~np.isin(rows, vetted)]

    learned = np.flatnonzero(catalog["outlier_score"].take(vetted).is_valid().to_numpy())
    learned = learned[-_MAX_VERDICTS_LEARNED:]
    if len(learned) == 0 or len(rows) == 0:
        return rows
    head, tail = rows[:_RERANKED], rows[_RERANKED:]
    interest = expected_interest(
        _vectors(catalog, head), _vectors(catalog, vetted[learned]), is_wanted[learned]
    )
    return np.concatenate([head[np.argsort(-interest, kind="stable")], tail])


def _vectors(catalog: pa.Table, rows: Indices) -> Floats:
    flat = catalog["outlier_vector"].take(rows).combine_chunks().flatten()
    return flat.to_numpy().astype(float).reshape(len(rows), -1)
