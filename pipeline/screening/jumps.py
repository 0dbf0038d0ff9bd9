"""Epochs at which many objects jump together: a bad exposure or night, not astrophysics."""

import zlib
from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lightsift.curves import Curves, Floats, Indices, Mask, offsets_of
from lightsift.screening.departures import Departures
from lightsift.screening.runs import Runs

_TALLY_SCHEMA = pa.schema({"moment": pa.int64(), "n_observed": pa.int64(), "n_jumped": pa.int64()})

_MOMENT_DAYS = 0.01
_JUMP_SIGMAS = 4.0
_JUMPS_KEPT = 16
_MAJOR_SHARE = 0.1  # of the variance
_MIN_OBJECTS = 4
_MIN_EXCESS = 4.0
_FALSE_ALARM = 0.01  # over all the moments of a run together
_MIN_JUMP_RATE = 1e-3


def tally_jumps(curves: Curves, jumps: pa.Table) -> pa.Table:
    """How many objects were observed, and how many jumped, by band and quarter of an hour or day.

    ``jumps`` has the columns of `list_jumps`. They are given since they seldom change.
    """
    detections = curves.detections()
    firsts = detections.offsets[:-1][detections.lengths > 0]
    lists = jumps["jump_moments"].combine_chunks()
    seen, jumped = _moments(detections), lists.flatten().to_numpy()
    jumpers = lists.value_parent_indices().to_numpy()
    # In a whole day some stars are always in eclipse, so only what dominates a curve counts.
    is_major = jumps["jump_shares"].combine_chunks().flatten().to_numpy() > _MAJOR_SHARE
    by_day = _tally(_days(seen), firsts, _days(jumped[is_major]), jumpers[is_major])
    return pa.concat_tables([_tally(seen, firsts, jumped, jumpers), by_day])


def _tally(seen: Indices, firsts: Indices, jumped: Indices, jumpers: Indices) -> pa.Table:
    """An object counts once in a moment. ``firsts`` is where each begins among ``seen``."""
    is_first = np.ones(len(seen), bool)
    is_first[1:] = seen[1:] != seen[:-1]
    is_first[firsts] = True
    moments, n_observed = pc.value_counts(seen[is_first]).flatten()
    pairs = np.unique([jumped, jumpers], axis=1)
    n_jumped = np.bincount(pc.index_in(pairs[0], moments), minlength=len(moments))
    return pa.table([moments, n_observed, n_jumped], schema=_TALLY_SCHEMA)


def merge_tallies(tallies: Iterable[pa.Table]) -> pa.Table:
    """Add up the tallies of several batches, holding only one of them at a time."""
    merged = _TALLY_SCHEMA.empty_table()
    for tally in tallies:
        moments = pa.concat_tables([merged, tally]).group_by("moment", use_threads=False)
        sums = moments.aggregate([("n_observed", "sum"), ("n_jumped", "sum")])
        merged = pa.table(
            [sums["moment"], sums["n_observed_sum"], sums["n_jumped_sum"]], schema=_TALLY_SCHEMA
        )
    return merged


def list_jumps(departures: Departures) -> dict[str, pa.Array]:
    """Per object of the batch: when its largest jumps were, and their shares of its variance."""
    owner = departures.objects.owner
    power = np.square(departures.sigmas)
    jumps = np.flatnonzero(_is_jump(departures))
    runs = Runs.of_equal(owner[jumps])
    jumps = jumps[runs.order(-power[jumps])][runs.place < _JUMPS_KEPT]
    shares = power[jumps] / departures.objects.sum(power)[owner[jumps]]
    counts = np.bincount(departures.rows[owner[jumps]], minlength=departures.batch_size)
    offsets = pa.array(offsets_of(counts), pa.int32())
    return {
        "jump_moments": pa.ListArray.from_arrays(offsets, _moments(departures.curves)[jumps]),
        "jump_shares": pa.ListArray.from_arrays(offsets, shares),
    }


def shared_variance(jumps: pa.Table, tally: pa.Table) -> Floats:
    """The share of each object's variance that lies in moments when many others jumped too."""
    moments, shares = (jumps[name].combine_chunks() for name in ("jump_moments", "jump_shares"))
    jumped, is_day = moments.flatten().to_numpy(), tally["moment"].to_numpy() < 0
    is_shared = np.isin(jumped, _bad_moments(tally.filter(~is_day)))
    is_shared |= np.isin(_days(jumped), _bad_moments(tally.filter(is_day)))
    owner = np.repeat(np.arange(len(jumps)), moments.value_lengths().to_numpy())
    return np.bincount(owner, is_shared * shares.flatten().to_numpy(), len(jumps)).astype(float)


def _bad_moments(tally: pa.Table) -> Indices:
    moments, observed, jumped = (column.to_numpy() for column in tally.columns)
    is_crowded = jumped >= _MIN_OBJECTS
    if not is_crowded.any():
        return moments[:0]
    rate = max(jumped.sum() / observed.sum(), _MIN_JUMP_RATE)
    found, expected = jumped[is_crowded], rate * observed[is_crowded]
    # Chernoff's bound on the Poisson tail.
    log_chance = found - expected - found * np.log(found / expected)
    is_bad = (found > _MIN_EXCESS * expected) & (log_chance < np.log(_FALSE_ALARM / len(moments)))
    return moments[is_crowded][is_bad]


def _is_jump(departures: Departures) -> Mask:
    beyond_error = np.abs(departures.offset) > _JUMP_SIGMAS * departures.curves.error
    return beyond_error & (np.abs(departures.sigmas) > _JUMP_SIGMAS)


def _moments(curves: Curves) -> Indices:
    """One number for a band and a span of time, the same in every batch."""
    bands = np.array([zlib.crc32(name.encode()) for name in curves.bands], np.int64)
    span = np.floor(curves.time.clip(-1e15, 1e15) / _MOMENT_DAYS).astype(np.int64) & 2**31 - 1
    return span << 32 | bands[curves.band]


def _days(moments: Indices) -> Indices:
    """The same for the whole day. These numbers are negative."""
    return ~((moments >> 32) // round(1 / _MOMENT_DAYS) << 32 | moments & 0xFFFFFFFF)
