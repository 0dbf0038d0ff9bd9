"""The report: one offline page, whose own script draws the data embedded in it."""

import base64
import html
import json
import math
from collections.abc import Mapping, Sequence
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

import numpy as np
import pyarrow as pa

from lightsift.catalogs import spreadsheet
from lightsift.catalogs.exhibit import MAX_EPOCHS, Exhibit
from lightsift.catalogs.overview import count_rows, sample_rows, score_rows
from lightsift.catalogs.schema import classes_of
from lightsift.catalogs.settings import ReportSettings
from lightsift.catalogs.values import is_any_of, numbers, texts
from lightsift.catalogs.writer import SIMULATED, StoredTable, read_rows

# With the bound on `report.outliers`, these keep the page under 15 MB.
_MAX_EXAMPLES = 200
_EPOCH_BUDGET = 350_000
_MAX_TEXT = 300
_CLASSES_PER_OBJECT = 5

_SCRIPTS = ("page", "plot", "overview", "scores", "verdicts", "curves", "object", "list")
_SIMULATED_NOTICE = '<p id="simulated">Simulated data, not the real sky</p>'
_SHOWN = (
    *("member_ids", "ra", "dec", "survey", "flags", "n_obs", "time_system"),
    *("period", "period_err", "period_fap", "period_alt", "epoch"),
    *("predicted_class", "probability", "class_set", "out_of_domain", "split"),
    *("outlier_score", "outlier_p", "outlier_reason", "neighbours", "neighbour_classes"),
    *("artefact_score", "artefact_reason"),
    *("match_status", "match_id", "match_type", "match_separation"),
)


def pick_exhibits(catalog_path: Path, shortlist: pa.Table, settings: ReportSettings) -> list[str]:
    """The ids of the objects that the report lists: outliers, then examples of each class."""
    outliers = _outliers(shortlist, settings)
    return list(dict.fromkeys(outliers + _examples(StoredTable(catalog_path), settings)))


def write_report(
    path: Path,
    catalog_path: Path,
    shortlist: pa.Table,
    exhibits: Sequence[Exhibit],
    labels: Sequence[str] | pa.Array | None,
    manifest: Mapping[str, Any],
    settings: ReportSettings,
) -> None:
    """Write the page for a catalog on disk, which is read in batches.

    ``shortlist`` has ``object_id``, best first. ``labels`` has one text for each catalog row.
    Of the manifest, ``counts`` and ``versions`` are shown.
    """
    catalog = StoredTable(catalog_path)
    outliers, examples = _outliers(shortlist, settings), _examples(catalog, settings)
    listed = list(dict.fromkeys(outliers + examples))
    scores, label_of = ({}, {}) if labels is None else score_rows(catalog, labels, listed)
    max_epochs = min(MAX_EPOCHS, _EPOCH_BUDGET // max(1, len(listed)))
    exhibit_of = {exhibit.object_id: exhibit for exhibit in exhibits}
    rank_of = {object_id: rank for rank, object_id in enumerate(outliers, 1)}
    classes = classes_of(catalog.names)

    def entry(row: dict[str, Any]) -> dict[str, Any]:
        object_id = row["object_id"]
        exhibit = exhibit_of.get(object_id)
        return {
            **{name: _brief(row.get(name)) for name in _SHOWN},
            "object_id": object_id,
            "rank": rank_of.get(object_id),
            "is_example": object_id in examples,
            "label": _brief(label_of.get(object_id)),
            "probabilities": _top_classes(row, classes),
            "curve": exhibit and _curve(exhibit.thinned(max_epochs)),
        }

    data = {
        "simulated": SIMULATED in catalog.metadata,
        "classes": classes,
        "counts": count_rows(catalog) | {"shortlist": len(shortlist)},
        "cuts": list(manifest.get("counts", {}).items()),
        "versions": manifest.get("versions", {}),
        "sample": sample_rows(catalog),
        "scores": scores,
        "objects": [entry(row) for row in read_rows(catalog.path, listed).to_pylist()],
        "spreadsheet": {"formula": spreadsheet.FORMULA, "number": spreadsheet.SIGNED_NUMBER},
    }
    path.write_text(_page(settings.title, data), encoding="utf-8")


def _outliers(shortlist: pa.Table, settings: ReportSettings) -> list[str]:
    return texts(shortlist, "object_id")[: settings.outliers].to_pylist()


def _examples(catalog: StoredTable, settings: ReportSettings) -> list[str]:
    """The most probable members of each class, preferring those like the training data."""
    order = ["predicted_class", "out_of_domain", "probability"]
    if not {"predicted_class", "probability"} <= set(catalog.names):
        return []
    per_class = min(
        settings.examples_per_class, max(1, _MAX_EXAMPLES // max(1, len(classes_of(catalog.names))))
    )
    best: list[pa.Table] = []
    for batch in catalog.batches(["object_id", *order]):
        rows = pa.concat_tables([*best, batch])
        rows = rows.filter(~is_any_of(texts(rows, "predicted_class"), ""))
        code = texts(rows, "predicted_class").dictionary_encode().indices.to_numpy()
        ranking = np.lexsort((-numbers(rows, "probability"), numbers(rows, "out_of_domain"), code))
        place = np.arange(len(rows)) - np.searchsorted(code[ranking], code[ranking])
        best = [rows.take(ranking[place < per_class])]
    return best[0].sort_by("predicted_class")["object_id"].to_pylist()[:_MAX_EXAMPLES]


def _top_classes(row: dict[str, Any], classes: list[str]) -> list[tuple[int, float]]:
    """(Position in ``classes``, probability) pairs."""
    pairs = [(code, row[f"prob_{name}"] or 0) for code, name in enumerate(classes)]
    pairs.sort(key=lambda pair: -pair[1])
    return [(code, round(chance, 4)) for code, chance in pairs[:_CLASSES_PER_OBJECT] if chance]


def _brief(value: object) -> object:
    if isinstance(value, str) and len(value) > _MAX_TEXT:
        return value[:_MAX_TEXT] + "..."
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _curve(exhibit: Exhibit) -> dict[str, Any]:
    # Single precision would flatten a small variation on a large flux, so the level goes apart.
    level = float(np.median(exhibit.value)) if len(exhibit.value) else 0.0
    return {
        "unit": exhibit.unit,
        "bands": exhibit.bands,
        "n_epochs": exhibit.n_epochs,
        "time": exhibit.time.astype(np.float64),
        "level": level,
        "offset": (exhibit.value - level).astype(np.float32),
        "error": np.where(exhibit.is_limit, np.nan, exhibit.error).astype(np.float32),
        "band": exhibit.band.astype(np.uint8),
        "frequency": exhibit.frequency.astype(np.float32),
        "power": exhibit.power.astype(np.float32),
    }


def _packed(value: np.ndarray | np.generic) -> object:
    """Arrays travel as little-endian bytes, which the page turns into typed arrays."""
    if isinstance(value, np.generic):
        return value.item()
    raw = value.astype(value.dtype.newbyteorder("<")).tobytes()
    return {"dtype": value.dtype.name, "base64": base64.b64encode(raw).decode()}


def _page(title: str, data: dict[str, Any]) -> str:
    def source(name: str) -> str:
        return (files("lightsift.catalogs") / "templates" / name).read_text(encoding="utf-8")

    # With "<" escaped, no text in the data can end its script element.
    embedded = json.dumps(
        data, default=_packed, allow_nan=False, ensure_ascii=False, separators=(",", ":")
    ).replace("<", r"\u003c")
    return Template(source("report.html")).substitute(
        title=html.escape(title),
        style=source("report.css"),
        data=embedded,
        script="\n".join(source(f"{name}.js") for name in _SCRIPTS),
        simulated=_SIMULATED_NOTICE if data["simulated"] else "",
    )
