"""64-bit fingerprints of each object's own input."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pandas.util import hash_array, hash_pandas_object

from lightsift.curves import Curves

Hashes = NDArray[np.uint64]


def hash_rows(table: pa.Table) -> Hashes:
    return np.array(hash_pandas_object(table.to_pandas(), index=False, categorize=False))


def combine(hashes: Sequence[Hashes]) -> Hashes:
    """One fingerprint per row from several, whose order matters."""
    combined = np.zeros(len(hashes[0]), np.uint64)
    for column in hashes:
        _absorb(combined, column)
    return combined


def hash_curves(raw: Curves) -> Hashes:
    """Fingerprints that add up: the sum over an object is the same however its rows are divided."""
    described = hash_rows(raw.objects.drop_columns("n_dropped"))
    without_epoch = raw.objects["n_dropped"].to_numpy() + (raw.lengths == 0)
    bands = hash_array(np.array(raw.bands, dtype=object))
    state = np.repeat(described, raw.lengths) + bands[raw.band] + raw.is_limit
    for values in (raw.time, raw.value, raw.error):
        _absorb(state, values.view(np.uint64))
    running = np.concatenate([np.zeros(1, np.uint64), np.cumsum(state, out=state)])
    return np.diff(running[raw.offsets]) + described * without_epoch.astype(np.uint64)


def _absorb(state: Hashes, bits: Hashes) -> None:
    """Mix ``bits`` into ``state``, with the finaliser of SplitMix64."""
    state *= 0x9E3779B97F4A7C15  # or else equal hashes would cancel
    state ^= bits
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        state ^= state >> shift
        state *= factor
    state ^= state >> 31
