"""Labels, and any other table about objects, joined to the objects by id or by position."""

from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lightsift.catalogs.sky import nearest
from lightsift.curves import Floats, Indices
from lightsift.errors import InputError
from lightsift.readers.members import member_table
from lightsift.readers.names import LABELS, first_of, key
from lightsift.readers.settings import LabelSettings
from lightsift.readers.tables import read_any_table
from lightsift.readers.words import Coded, Column, one_chunk

_NO_LABEL = ("NA", "N/A", "#N/A", "<NA>", "nan", "NaN", "null", "NULL")
_CATALOG_NUMBER = r"^(?i:KIC|EPIC|TIC)[ _-]?0*(\d+)$"


def read_labels(source: Any, settings: LabelSettings) -> pa.Table:
    """The table, with its classes in ``label`` and with ``object_id`` or ``ra`` and ``dec``."""
    chosen = {"column": settings.column, "id_column": settings.id_column}
    table = read_any_table(source, settings, [name for name in chosen.values() if name])
    origin = source if isinstance(source, str | Path) else "the labels"
    names = {key(name): name for name in table.column_names}
    listing = f"its columns are {', '.join(table.column_names[:12])}"
    for setting, name in chosen.items():
        if name and key(name) not in names:
            raise InputError(f"{origin}: has no column {name!r} (`labelling.{setting}`): {listing}")
    label_key = key(settings.column) if settings.column else first_of(LABELS, names)
    if label_key is None:
        raise InputError(f"{origin}: has no column 'label'; set `labelling.column`: {listing}")

    columns = dict(zip(table.column_names, table.columns, strict=True))
    types = Coded.of(columns.pop(names[label_key]))
    classes = types.renamed(lambda name: _class_of(name, settings.classes))
    columns["label"] = classes.names.take(classes.codes)
    if settings.id_column:
        columns["object_id"] = table[names[key(settings.id_column)]]
    if "object_id" not in columns and not {"ra", "dec"} <= set(columns):
        raise InputError(f"{origin}: has neither 'object_id' nor 'ra' and 'dec': {listing}")
    return pa.table(columns)


def join_labels(
    objects: pa.Table, labels: pa.Table, settings: LabelSettings
) -> tuple[pa.Table, dict[str, int]]:
    """One row per object: label, ra, dec, then the other columns; and the counts.

    ``matched`` counts the objects that got a label, ``conflicting`` those left without one because
    they were given several, and ``unmatched`` the labels that found no object.
    """
    is_placed = np.isfinite(_position(objects, "ra"))
    if "object_id" not in labels.column_names and len(objects) and not is_placed.any():
        raise InputError(
            "the labels are given by position, but no light curve has one: "
            "add object_id to the labels, or give positions in `ingest.metadata`"
        )
    label = Coded.of(labels["label"])
    is_labelled = ~label.among("")
    owner, separation = _owners(objects, labels, settings.radius_arcsec)
    row = _best_rows(owner, [separation, ~is_labelled], len(objects))
    claims = np.flatnonzero((owner >= 0) & is_labelled)
    disagrees = label.codes[claims] != label.codes[row[owner[claims]]]
    is_conflicting = np.bincount(owner[claims], disagrees, len(objects)) > 0

    joined = _aligned(objects, labels, row)
    text = pc.if_else(is_conflicting, "", joined["label"])
    counts = {
        "matched": int(np.asarray(pc.not_equal(text, "")).sum()),
        "unmatched": int((is_labelled & (owner < 0)).sum()),
        "conflicting": int(is_conflicting.sum()),
    }
    return joined.drop_columns("label").add_column(0, "label", text), counts


def join_table(
    objects: pa.Table, table: pa.Table, radius_arcsec: float
) -> tuple[pa.Table, dict[str, int]]:
    """One row per object: ra, dec, then the table's other columns; and the counts.

    An object that several rows match is ``conflicting``, and gets the nearest or the first.
    """
    owner, separation = _owners(objects, table, radius_arcsec)
    n_rows = np.bincount(owner[owner >= 0], minlength=len(objects))
    counts = {
        "matched": int((n_rows > 0).sum()),
        "unmatched": int((owner < 0).sum()),
        "conflicting": int((n_rows > 1).sum()),
    }
    return _aligned(objects, table, _best_rows(owner, [separation], len(objects))), counts


def _class_of(name: str, classes: dict[str, str]) -> str:
    if name in classes:
        return classes[name]
    if not name or name in _NO_LABEL:
        return ""
    matches = (kind for pattern, kind in classes.items() if fnmatchcase(name, pattern))
    return next(matches, name)


def _owners(objects: pa.Table, table: pa.Table, radius_arcsec: float) -> tuple[Indices, Floats]:
    """Each row's object or -1, and how far from it a row lies that was matched by position."""
    owner = np.full(len(table), -1)
    separation = np.zeros(len(table))
    if "object_id" in table.column_names:
        owner = _owners_by_id(objects, table["object_id"])
    rest = np.flatnonzero(owner < 0)
    if len(rest) and {"ra", "dec"} <= set(table.column_names) & set(objects.column_names):
        ra, dec = _position(table, "ra")[rest], _position(table, "dec")[rest]
        sky = _position(objects, "ra"), _position(objects, "dec")
        near, separation[rest] = nearest(ra, dec, *sky, radius_arcsec)
        # A neighbour's row does not compete with the one that names the object.
        owner[rest] = np.where(np.isin(near, owner), -1, near)
    return owner, separation


def _owners_by_id(objects: pa.Table, ids: Column) -> Indices:
    own = one_chunk(objects["object_id"]).cast(pa.string())
    names, rows = [own], [np.arange(len(own))]
    if "member_ids" in objects.column_names:
        members = member_table(objects)
        names.append(one_chunk(members["member_id"]))
        rows.append(_places(members["object_id"], own))
    owners = np.append(np.concatenate(rows), -1)
    place = _places(ids, pa.concat_arrays(names))
    if (place < 0).any():
        place = np.where(place < 0, _places_of_numbers(ids, own), place)
    return np.where(np.asarray(pc.equal(ids, "")), -1, owners[place])


def _places_of_numbers(ids: Column, own: pa.Array) -> Indices:
    """Finds "KIC 757076" as kic000757076 or as 757076, and "615" as pandas' 615.0."""
    spelled, own_spelled = (_plainly(text) for text in (ids, own))
    place = _places(spelled, own_spelled)
    numbers = pc.replace_substring_regex(own_spelled, _CATALOG_NUMBER, r"\1")
    if len(pc.unique(numbers)) < len(numbers):
        return place
    return np.where(place < 0, _places(spelled, numbers), place)


def _plainly(ids: Column) -> Column:
    ids = pc.replace_substring_regex(ids, r"^(\d{1,15})\.0$", r"\1")
    for catalog in ("KIC", "EPIC", "TIC"):
        ids = pc.replace_substring_regex(ids, rf"^(?i:{catalog})[ _-]?0*(\d+)$", rf"{catalog}\1")
    return ids


def _places(ids: Column, among: Column) -> Indices:
    return np.asarray(pc.index_in(ids, one_chunk(among)).fill_null(-1)).astype(np.int64)


def _best_rows(owner: Indices, demerits: list[np.ndarray], n_objects: int) -> Indices:
    """Each object's row or -1. The last of the ``demerits`` weighs most."""
    rows = np.lexsort(demerits)
    rows = rows[owner[rows] >= 0]
    found, first = np.unique(owner[rows], return_index=True)
    best = np.full(n_objects, -1)
    best[found] = rows[first]
    return best


def _aligned(objects: pa.Table, table: pa.Table, row: Indices) -> pa.Table:
    joined = table.take(pa.array(row, mask=row < 0))
    is_placed = np.isfinite(_position(objects, "ra"))
    columns = {
        name: pa.array(
            np.where(is_placed, _position(objects, name), _position(joined, name)), from_pandas=True
        )
        for name in ("ra", "dec")
    }
    for name, cells in zip(joined.column_names, joined.columns, strict=True):
        if name not in ("object_id", "ra", "dec"):
            columns[name] = cells.fill_null("") if pa.types.is_string(cells.type) else cells
    return pa.table(columns)


def _position(table: pa.Table, name: str) -> Floats:
    if name not in table.column_names:
        return np.full(len(table), np.nan)
    return table[name].cast(pa.float64()).to_numpy()
