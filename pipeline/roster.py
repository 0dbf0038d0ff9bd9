"""What a model remembers of its examples: their splits, and any out-of-fold predictions."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from lightsift.curves import Curves, Floats, Indices, Mask
from lightsift.models.bundle import load_arrays, reading, save_arrays
from lightsift.models.inputs import Prediction
from lightsift.splits import NO_FOLD, SPLITS, hash_ids


@dataclass(frozen=True)
class Roster:
    """One entry per example, in the order of the hashes of their ids.

    Attributes
    ----------
    split
        Position in `SPLITS`.
    checksum, out_of_fold
        Empty without cross-validation. Else a number that tells whether a curve is still the same,
        and its probabilities, (examples, voices, classes), from the fold that left it out.
    """

    id_hash: NDArray[np.uint64]
    split: NDArray[np.uint8]
    checksum: Floats
    out_of_fold: Floats

    @classmethod
    def of(
        cls, examples: pa.Table, curves: Curves, out_of_fold: Prediction | None = None
    ) -> Roster:
        id_hash = hash_ids(examples["object_id"].to_pylist())
        order = np.argsort(id_hash)
        split = np.asarray(pc.index_in(examples["split"], pa.array(SPLITS)), np.uint8)
        roster = cls(id_hash[order], split[order], np.empty(0), np.empty(0))
        if out_of_fold is None:
            return roster
        voices = np.stack(list(_voices(out_of_fold).values()), axis=1)
        checksum = np.where(examples["fold"].to_numpy() == NO_FOLD, np.nan, _checksums(curves))
        return replace(roster, checksum=checksum[order], out_of_fold=voices[order])

    def splits(self, object_ids: pa.ChunkedArray) -> pa.Array:
        """Each object's split, or an empty text for one that the model never saw."""
        entry, is_seen = self._find(object_ids)
        codes = np.full(len(object_ids), len(SPLITS))
        codes[is_seen] = self.split[entry[is_seen]]
        return pa.array([*SPLITS, ""]).take(codes)

    def recall(self, curves: Curves, prediction: Prediction) -> tuple[Prediction, Mask]:
        """Put out-of-fold probabilities in the place of those of unchanged examples."""
        if not len(self.checksum):
            return prediction, np.zeros(len(curves), bool)
        entry, is_seen = self._find(curves.object_ids)
        is_same = is_seen & np.isclose(_checksums(curves), self.checksum[entry], rtol=1e-9, atol=0)
        recalled = {
            name: np.where(is_same[:, None], self.out_of_fold[entry, voice], fresh)
            for voice, (name, fresh) in enumerate(_voices(prediction).items())
        }
        return replace(prediction, **recalled), is_same

    def save(self, folder: Path) -> None:
        save_arrays(folder / "examples.npz", **vars(self))

    @classmethod
    def load(cls, folder: Path) -> Roster:
        with reading(folder / "examples.npz"):
            return cls(**load_arrays(folder / "examples.npz"))

    def _find(self, object_ids: pa.ChunkedArray) -> tuple[Indices, Mask]:
        id_hash = hash_ids(object_ids.to_pylist())
        entry = np.searchsorted(self.id_hash, id_hash).clip(max=len(self.id_hash) - 1)
        return entry, self.id_hash[entry] == id_hash


def _voices(prediction: Prediction) -> dict[str, Floats]:
    voices = {name: getattr(prediction, name) for name in ("probabilities", "network", "trees")}
    return {name: voice for name, voice in voices.items() if voice is not None}


def _checksums(curves: Curves) -> Floats:
    return np.bincount(curves.owner, np.abs(curves.value), len(curves)).astype(np.float64)
