"""Deal labelled objects into splits and folds, class by class, keeping duplicates together."""

import hashlib
from collections.abc import Iterable

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from lightsift.catalogs.sky import link_positions
from lightsift.curves import Indices, Mask
from lightsift.models.settings import TrainSettings

TRAIN, VALIDATION, CALIBRATION, TEST = SPLITS = ("train", "validation", "calibration", "test")
NO_FOLD = -1  # the fold of an object that every model learns from

_DUPLICATE_RADIUS_ARCSEC = 2.0
_MOST_EPOCHS = 30_000_000  # about a gigabyte
_ALWAYS_SAMPLED = 200  # members of each class, when there are too many objects
_TEST_SHARE, _MOST_TESTED = 0.1, 1500
_HELD_SHARE, _MOST_HELD = 0.15, 2500


def hash_ids(object_ids: Iterable[str], seed: int = 0) -> NDArray[np.uint64]:
    salt = str(seed).encode()
    digests = (hashlib.blake2b(salt + b":" + i.encode(), digest_size=8) for i in object_ids)
    return np.frombuffer(b"".join(digest.digest() for digest in digests), "<u8")


def deal(labelled: pa.Table, settings: TrainSettings, seed: int) -> pa.Table:
    """Add ``split`` and ``fold`` to object_id, label, ra, dec and n_obs, sampling if need be.

    The rows must be sorted by id. A class too small for a share of a split all goes to training.
    """
    ra, dec = labelled["ra"].to_numpy(), labelled["dec"].to_numpy()
    leaders, group = np.unique(
        link_positions(ra, dec, _DUPLICATE_RADIUS_ARCSEC), return_inverse=True
    )
    first = labelled.take(leaders)
    classes = np.unique(first["label"].to_numpy(), return_inverse=True)[1]
    rank = _rank_in_class(classes, hash_ids(first["object_id"].to_pylist(), seed))

    epochs = labelled["n_obs"].to_numpy().sum()
    share = min(1, settings.max_examples / len(labelled), _MOST_EPOCHS / max(epochs, 1))
    counts = np.bincount(classes)
    protected = np.minimum(counts, min(_ALWAYS_SAMPLED, int(share * len(leaders) / len(counts))))
    spare = max((counts - protected).sum(), 1)
    counts = (
        protected + (counts - protected) * (int(share * len(leaders)) - protected.sum()) // spare
    )

    split = _split_by_rank(rank, counts[classes], *_shares(settings, int(counts.sum())))
    # Each class starts dealing where the last one stopped, so that rare ones spread over the folds.
    fold = (rank + (np.cumsum(counts) - counts)[classes]) % max(settings.folds, 1)
    is_sampled: Mask = rank < counts[classes]
    dealt = labelled.append_column("split", pa.array(SPLITS).take(split[group]))
    return dealt.append_column("fold", pa.array(fold[group])).filter(is_sampled[group])


def _rank_in_class(classes: Indices, lots: NDArray[np.uint64]) -> Indices:
    order = np.lexsort((lots, classes))
    rank = np.empty(len(order), np.int64)
    rank[order] = np.arange(len(order)) - np.searchsorted(classes[order], classes[order])
    return rank


def _shares(settings: TrainSettings, n_objects: int) -> tuple[float, float]:
    test, held = settings.test_fraction, settings.held_fraction
    if test is None:
        test = 0 if settings.folds else min(_TEST_SHARE, _MOST_TESTED / n_objects)
    return test, min(_HELD_SHARE, _MOST_HELD / n_objects) if held is None else held


def _split_by_rank(rank: Indices, class_size: Indices, test: float, held: float) -> Indices:
    tested = np.floor(class_size * test + 1e-9)
    in_held = rank - tested
    held_split = np.where(in_held % 2, SPLITS.index(VALIDATION), SPLITS.index(CALIBRATION))
    is_held = in_held < np.floor(class_size * held + 1e-9)
    return np.select(
        [rank < tested, is_held], [SPLITS.index(TEST), held_split], SPLITS.index(TRAIN)
    )
