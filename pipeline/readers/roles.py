"""Which column of a table plays which role."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from urllib.parse import unquote

import pyarrow as pa

from lightsift.errors import InputError
from lightsift.readers.files.source import NotATable, Source
from lightsift.readers.frame import Columns, Format
from lightsift.readers.names import LABELS, PLAIN_ERRORS, USUAL, first_of, key, keys
from lightsift.readers.settings import ColumnSettings

_PARTITION_KEYS = (*USUAL["object_id"], *USUAL["band"])
_ANY_ID = re.compile(r"(?i:[_ ](id|name))$|[a-z](Id|ID|Name)$")
_EPOCH_ID = re.compile(
    "obs|exp|im|frame|ccd|chip|det|field|visit|cam|tel|inst|site|prog|cand|alert|file|night|run"
    "|row|ref|comp|check|chart|meas|epoch|quad|filt|band|survey|transit|solution|user|group"
)
_SUMMARY_TIMES = ("epoch", "date")  # catalogs of objects have these too


def find_columns(source: Source, form: Format, chosen: ColumnSettings, is_general: bool) -> Columns:
    """The user's choices, then the format's names.

    A chosen column that is absent is an error in a general table, and ignored in an archive's.
    """
    present = {*source.keys, *(key(name) for names in form.per_band.values() for name in names)}
    choices = {role: key(name) for role, name in chosen if name and key(name) in present}
    free = present - set(choices.values())
    found = {role: first_of(keys(form.columns.get(role, "")), free) for role in Columns._fields}
    if "mag" in choices or "flux" in choices:
        found |= {"mag": None, "flux": None}
    found |= choices
    for kind in ("mag", "flux"):
        if (value := found[kind]) and f"{kind}_err" not in choices:
            found[f"{kind}_err"] = _error_of(value, found[f"{kind}_err"], free, is_general)
    if found["flux"] == "y" and "flux" not in choices and (found["mag"] or "x" in present):
        found["flux"] = found["flux_err"] = None  # a place on the detector
    if chosen.object_id == "" and is_general:
        found["object_id"] = None
    columns = Columns(**{role: name or "" for role, name in found.items()})

    if is_general and _is_another_table(columns, present):
        raise NotATable(f"holds no light curves: {_listing(source)}")
    for role, name in chosen:
        if name and role not in choices and is_general:
            raise InputError(
                f"has no column {name!r} (`ingest.columns.{role}`): {_listing(source)}"
            )
    if not columns.time:
        raise InputError(f"has no time column; set `ingest.columns.time`: {_listing(source)}")
    if not (columns.mag or columns.flux or (columns.limit_mag and not is_general)):
        raise InputError(
            "has no column of magnitudes or fluxes; set `ingest.columns.mag` or "
            f"`ingest.columns.flux`: {_listing(source)}"
        )
    if is_general and not columns.object_id and chosen.object_id is None:
        _refuse_strange_ids(source, columns)
    return columns


def _refuse_strange_ids(source: Source, columns: Columns) -> None:
    """Better than to pour many objects into one curve."""
    for column_key, name in source.keys.items():
        if _ANY_ID.search(name) and not _EPOCH_ID.search(column_key) and column_key not in columns:
            raise InputError(
                f"column {name!r} may name the objects: set `ingest.columns.object_id` to it, "
                "or to '' if the file holds one object"
            )


def _error_of(
    value: str, usual: str | None, present: Collection[str], is_general: bool
) -> str | None:
    """Above all a column named after the value's: FLUX_ERR may be of another flux than SAP_FLUX."""
    own = [f"{value}err", f"{value}error", f"e{value}", f"d{value}"]
    own += [value.replace(kind, f"{kind}err", 1) for kind in ("mag", "flux") if kind in value]
    return (
        first_of(own, present) or usual or (first_of(PLAIN_ERRORS, present) if is_general else None)
    )


def _is_another_table(columns: Columns, present: Collection[str]) -> bool:
    """Labels, positions, a catalog or a record of settings."""
    has_values = bool(columns.mag or columns.flux)
    if first_of(LABELS, present):
        return not columns.time or (columns.time in _SUMMARY_TIMES and not columns.mag_err)
    is_about_objects = columns.object_id or (columns.ra and columns.dec)
    return bool(is_about_objects) and not has_values and columns.time in ("", *_SUMMARY_TIMES)


def _listing(source: Source) -> str:
    names = [name[:30] for name in source.names]
    return f"its columns are {', '.join(names[:12])}{', ...' * (len(names) > 12)}"


def with_partitions(source: Source) -> Source:
    """With the id or band that a data set keeps in folder names such as ``band=g``."""
    folders = source.path.parent.parts if source.path else ()
    pairs = (re.fullmatch(r"(\w+)=(.*)", folder) for folder in folders)
    values = {
        pair[1]: unquote(pair[2]) for pair in pairs if pair and key(pair[1]) in _PARTITION_KEYS
    }
    values = {name: value for name, value in values.items() if not source.has(name)}
    if not values:
        return source

    def tables(names: Collection[str]) -> Iterator[pa.Table]:
        for table in source.tables(names):
            for name, value in values.items():
                table = table.append_column(name, pa.repeat(value, len(table)))
            yield table

    return replace(source, names=[*source.names, *values], tables=tables)
