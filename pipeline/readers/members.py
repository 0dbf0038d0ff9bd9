"""Which ids in the input are one object: a ZTF star has an id per filter, field and quadrant."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lightsift.catalogs.sky import group_positions
from lightsift.curves import Floats, Indices
from lightsift.readers.settings import IngestSettings
from lightsift.readers.surveys import ZTF
from lightsift.readers.words import Coded, is_among, split_members


def merge_members(
    members: pa.Table, settings: IngestSettings, previous: pa.Table | None = None
) -> pa.Array:
    """The object id of each raw row.

    An object is named after its first member, unless ``previous`` (member_id, object_id) says that
    some of its members had a name already.
    """
    ids = Coded.of(members["object_id"])
    n_ids = len(ids.names)
    mergeable = is_among(members["survey"], ZTF) | (settings.merge == "all")
    mergeable &= settings.merge != "none"
    mergeable = np.bincount(ids.codes, mergeable & ~ids.among(""), n_ids) > 0
    # Rows that an earlier ingest wrote are objects already: they only gain members.
    settled = np.bincount(ids.codes, np.asarray(members["position_rank"].is_null()), n_ids) > 0
    if not (mergeable & ~settled).any():
        return ids.names.take(ids.codes)

    ra, dec = best_positions(members, ids)
    ra[~mergeable] = np.nan
    leader = group_positions(ra, dec, settings.merge_radius_arcsec, settled)
    name = np.arange(n_ids)
    name[leader[settled]] = np.flatnonzero(settled)
    names = ids.names.take(name)
    if previous is not None and len(previous):
        names = _inherited(names, ids.names, leader, previous)
    return names.take(leader[ids.codes])


def best_positions(rows: pa.Table, groups: Coded) -> tuple[Floats, Floats]:
    """The position of each group's best-measured epoch, which no order of rows can change."""
    ra, dec, rank = (np.asarray(rows[name]) for name in ("ra", "dec", "position_rank"))
    placed = np.flatnonzero(np.isfinite(ra) & np.isfinite(dec))
    rank = np.where(np.isnan(rank), -np.inf, rank)
    placed = placed[np.lexsort([dec[placed], ra[placed], rank[placed]])]
    found, first = np.unique(groups.codes[placed], return_index=True)
    best = np.full((2, len(groups.names)), np.nan)
    best[:, found] = ra[placed[first]], dec[placed[first]]
    return best[0], best[1]


def member_table(objects: pa.Table) -> pa.Table:
    """One row (member_id, object_id) for each member of these objects."""
    members, rows = split_members(objects)
    return pa.table({"member_id": members, "object_id": objects["object_id"].take(rows)})


def _inherited(names: pa.Array, ids: pa.Array, leader: Indices, previous: pa.Table) -> pa.Array:
    """``names`` (one per id, read at the leaders), with earlier names put back."""
    row = pc.index_in(ids, previous["member_id"].combine_chunks())
    members = np.flatnonzero(np.asarray(row.is_valid()))
    earlier = Coded.of(previous["object_id"].take(row.drop_null()))
    # When an object splits, its name stays with the member that bears it, if that is still there.
    bearer = np.asarray(pc.index_in(earlier.names, ids).fill_null(-1))
    heir = leader[members[np.unique(earlier.codes, return_index=True)[1]]]
    heir = np.where(bearer >= 0, leader[bearer], heir)
    heirs, name = np.unique(heir, return_index=True)
    choice = np.arange(len(names))
    choice[heirs] = len(names) + name
    return pa.concat_arrays([names, earlier.names]).take(choice)
