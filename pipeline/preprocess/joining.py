"""Bring the raw rows of each object onto one position, one unit and one time system."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lightsift.curves import MAGNITUDE, MICROJANSKY, OK, UNKNOWN_TIME, Curves, Floats, Indices, Mask
from lightsift.preprocess.barycentre import BARYCENTRIC, CORRECTABLE, to_barycentre
from lightsift.readers.members import best_positions
from lightsift.readers.photometry import DIFFERENCE, REFERENCE_ADDED, as_fluxes
from lightsift.readers.settings import IngestSettings
from lightsift.readers.words import (
    Coded,
    Column,
    add_flag,
    is_among,
    join_words,
    mentions,
    merge_lists,
    split_members,
)

_MAX_MEMBERS = np.iinfo(np.uint16).max


def join_rows(raw: Curves, objects: Coded, settings: IngestSettings) -> Curves:
    """One row per object, holding its epochs in no particular order.

    An object whose rows cannot be reconciled gets a status and no epochs.
    """
    group, n_objects = objects.codes, len(objects.names)
    n_raw = np.bincount(group, raw.lengths + raw.objects["n_dropped"].to_numpy(), n_objects)
    ra, dec = best_positions(raw.objects, objects)
    raw = _one_unit(_one_baseline(raw, group), group)
    if settings.barycentric:
        raw = _one_clock(raw, group, ra, dec)
    raw, member_ids = _number_members(raw, objects)

    unit, mixed_units = _agreed(raw, "unit", objects)
    system, mixed_systems = _agreed(raw, "time_system", objects)
    has_unknown = _any(
        is_among(raw.objects["time_system"], UNKNOWN_TIME) & (raw.lengths > 0), group
    )
    refusals = {
        "no_id": is_among(objects.names, ""),
        "too_many_points": np.bincount(group, raw.lengths, n_objects) > settings.max_points,
        "mixed_units": mixed_units,
        "mixed_time_systems": mixed_systems & has_unknown,
    }
    status = pa.repeat(OK, n_objects)
    for reason, found in refusals.items():
        refused = found | _any(is_among(raw.objects["status"], reason), group)
        status = pc.if_else(refused, reason, status)

    usable = np.flatnonzero(is_among(status, OK)[group])
    if len(usable) < len(raw) or (np.diff(group) < 0).any():
        rows = raw.take(usable[np.argsort(group[usable], kind="stable")])
    else:
        rows = raw
    offsets = rows.offsets[np.searchsorted(np.sort(group[usable]), np.arange(n_objects + 1))]
    flags = merge_lists(raw.objects["flags"], group, n_objects)
    return replace(rows, offsets=offsets).with_objects(
        object_id=objects.names,
        member_ids=member_ids,
        ra=ra,
        dec=dec,
        position_rank=None,
        survey=merge_lists(raw.objects["survey"], group, n_objects),
        unit=unit,
        time_system=pc.if_else(mixed_systems, UNKNOWN_TIME, system),
        n_dropped=n_raw.astype(np.int64) - np.diff(offsets),
        status=status,
        flags=add_flag(flags, "mixed_time_systems", mixed_systems & ~has_unknown),
    )


def _any(rows: Mask, group: Indices) -> Mask:
    """For each object, whether any of its rows is marked."""
    return np.bincount(group, rows) > 0


def _agreed(raw: Curves, column: str, objects: Coded) -> tuple[Column, Mask]:
    """Each object's value, and whether its rows disagree. Empty rows yield to the others."""
    values, group, filled = Coded.of(raw.objects[column]), objects.codes, raw.lengths > 0
    votes = filled | ~_any(filled, group)[group]
    lowest = np.full(len(objects.names), len(values.names))
    np.minimum.at(lowest, group[votes], values.codes[votes])
    return values.names.take(lowest), _any(filled & (values.codes != lowest[group]), group)


def _one_baseline(raw: Curves, group: Indices) -> Curves:
    """Drop bare differences where other rows of the object have the reference flux added."""
    flags = raw.objects["flags"]
    bare = mentions(flags, DIFFERENCE) & _any(mentions(flags, REFERENCE_ADDED), group)[group]
    if not bare.any():
        return raw
    return raw.keep(~bare[raw.owner]).with_objects(flags=pc.if_else(bare, "", flags))


def _one_unit(raw: Curves, group: Indices) -> Curves:
    """Turn magnitudes into microjansky where the object has both: fluxes can be negative."""
    unit = raw.objects["unit"]
    has_fluxes = _any(is_among(unit, MICROJANSKY) & (raw.lengths > 0), group)
    rows = is_among(unit, MAGNITUDE) & has_fluxes[group]
    if not rows.any():
        return raw
    epochs, value, error = rows[raw.owner], raw.value.copy(), raw.error.copy()
    value[epochs], error[epochs] = as_fluxes(value[epochs], error[epochs])
    return replace(raw, value=value, error=error).with_objects(
        unit=pc.if_else(rows, MICROJANSKY, unit)
    )


def _one_clock(raw: Curves, group: Indices, ra: Floats, dec: Floats) -> Curves:
    systems = raw.objects["time_system"]
    wanted = {system: is_among(systems, system) & np.isfinite(ra)[group] for system in CORRECTABLE}
    # TCB is barycentric already, so it is rescaled only to agree with other rows.
    in_tcb = is_among(systems, "BJD_TCB")
    wanted["BJD_TCB"] = in_tcb & _any(~in_tcb & (raw.lengths > 0), group)[group]
    corrected = np.any(list(wanted.values()), axis=0)
    if not corrected.any():
        return raw
    time, owner = raw.time.copy(), raw.owner
    for system, rows in wanted.items():
        if raw.lengths[rows].any():
            epochs = slice(None) if rows.all() else rows[owner]
            time[epochs] = to_barycentre(time[epochs], system, ra[group], dec[group], owner[epochs])
    return replace(raw, time=time).with_objects(
        time_system=pc.if_else(corrected, BARYCENTRIC, systems)
    )


def _number_members(raw: Curves, objects: Coded) -> tuple[Curves, pa.Array]:
    """Count each epoch's member within its object, not its row; and list each object's members."""
    members, rows = split_members(raw.objects)
    member_ids, place = join_words(members, objects.codes[rows], len(objects.names))
    if not place.any():
        return raw, member_ids
    first = np.searchsorted(rows, np.arange(len(raw)))
    place = np.minimum(place, _MAX_MEMBERS).astype(np.uint16)
    return replace(raw, member=place[first[raw.owner] + raw.member]), member_ids
