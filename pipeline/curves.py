"""Many light curves held as flat arrays plus offsets: what every stage takes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]
Mask = NDArray[np.bool_]

OK = "ok"
MAGNITUDE = "mag"
MICROJANSKY = "uJy"
UNKNOWN_TIME = "unknown"
JD_OF_MJD_ZERO = 2400000.5
JULIAN_DATES = (2_300_000, 2_500_000)  # what can be one: the years 1585 to 2132
MODIFIED_DATES = (15_000, 100_000)  # 1900 to 2132
MICROJANSKY_ZERO_POINT = 23.9  # the AB magnitude of one microjansky

# Each per-object column, with its type and the value that it has unless one is given.
_OBJECT_COLUMNS: dict[str, tuple[pa.DataType, object]] = {
    "object_id": (pa.string(), ""),
    "member_ids": (pa.string(), ""),  # joined by ";", in the order that `Curves.member` counts
    "ra": (pa.float64(), None),
    "dec": (pa.float64(), None),
    # Of an object's raw rows, the lowest rank gives the position. Null once that is settled.
    "position_rank": (pa.float64(), None),
    "survey": (pa.string(), ""),
    "unit": (pa.string(), MAGNITUDE),  # anything else is a flux; empty when its unit is unknown
    "time_system": (pa.string(), UNKNOWN_TIME),
    "n_dropped": (pa.int64(), 0),
    "status": (pa.string(), OK),
    "flags": (pa.string(), ""),  # joined by ";"
}
OBJECT_SCHEMA = pa.schema({name: kind for name, (kind, _) in _OBJECT_COLUMNS.items()})
EPOCH_FIELDS = ("time", "value", "error", "band", "is_limit", "member")


@dataclass(frozen=True)
class Curves:
    """A batch of light curves. Object ``i`` owns epochs ``offsets[i]:offsets[i + 1]``.

    After cleaning, an object's epochs are sorted by band and then by time, times and values are
    finite, and errors are positive, except that an upper limit's error is NaN.

    Attributes
    ----------
    objects
        One row per object, as `OBJECT_SCHEMA`.
    time
        Days (MJD where the origin is known).
    value, error
        In the object's ``unit``. An upper limit keeps its value here.
    band
        Position in ``bands``. The names are sorted, so their order never depends on the batch,
        but the codes do: go by name.
    member
        Position in the object's ``member_ids``.
    """

    objects: pa.Table
    offsets: Indices
    bands: tuple[str, ...]
    time: Floats
    value: Floats
    error: Floats
    band: NDArray[np.uint8]
    is_limit: Mask
    member: NDArray[np.uint16]

    @classmethod
    def from_arrays(
        cls,
        object_ids: Sequence[str] | pa.Array,
        lengths: ArrayLike,
        time: ArrayLike,
        value: ArrayLike,
        error: ArrayLike,
        *,
        band: ArrayLike = 0,
        bands: Sequence[str] = ("",),
        is_limit: ArrayLike = False,
        **object_columns: Any,
    ) -> Curves:
        """Wrap epochs that are already grouped by object, leaving their order as it is.

        ``band`` indexes ``bands``. A scalar stands for every epoch, or for every object in
        ``object_columns``.

        >>> Curves.from_arrays(["a", "b"], [2, 1], [0, 1, 0], [15, 16, 17], 0.1).lengths
        array([2, 1])
        """
        offsets = offsets_of(lengths)

        def per_epoch(values: ArrayLike, dtype: type) -> NDArray[Any]:
            return _plain(np.broadcast_to(values, offsets[-1]), dtype)

        names, codes = np.unique(np.array(bands, dtype=object), return_inverse=True)
        return cls(
            objects=_object_table(object_ids, {"member_ids": object_ids, **object_columns}),
            offsets=offsets,
            bands=tuple(names),
            time=per_epoch(time, np.float64),
            value=per_epoch(value, np.float64),
            error=per_epoch(error, np.float64),
            band=per_epoch(codes.astype(np.uint8)[np.asarray(band, dtype=np.intp)], np.uint8),
            is_limit=per_epoch(is_limit, np.bool_),
            member=np.zeros(offsets[-1], np.uint16),
        )

    @classmethod
    def concat(cls, batches: Sequence[Curves]) -> Curves:
        """Put batches one after another."""
        if not batches:
            return cls.from_arrays([], [], [], [], [])
        if len(batches) == 1:
            return batches[0]
        bands = tuple(sorted({name for batch in batches for name in batch.bands}))
        batches = [replace(batch, band=batch.band_codes(bands)) for batch in batches]
        return cls(
            objects=pa.concat_tables(batch.objects for batch in batches).combine_chunks(),
            offsets=offsets_of(np.concatenate([batch.lengths for batch in batches])),
            bands=bands,
            **{
                field: np.concatenate([getattr(batch, field) for batch in batches])
                for field in EPOCH_FIELDS
            },
        )

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def object_ids(self) -> pa.ChunkedArray:
        return self.objects["object_id"]

    @property
    def lengths(self) -> Indices:
        """Epochs per object, upper limits included."""
        return np.diff(self.offsets)

    @property
    def owner(self) -> Indices:
        """For each epoch, the position of its object."""
        return np.repeat(np.arange(len(self)), self.lengths)

    @property
    def is_magnitude(self) -> Mask:
        return pc.equal(self.objects["unit"], MAGNITUDE).to_numpy()

    @property
    def is_ok(self) -> Mask:
        return pc.equal(self.objects["status"], OK).to_numpy()

    def band_codes(self, names: Sequence[str]) -> NDArray[np.uint8]:
        """Each epoch's position in ``names``, which must hold all of this batch's bands."""
        return np.array([names.index(name) for name in self.bands], np.uint8)[self.band]

    def series_offsets(self) -> Indices:
        """Like ``offsets``, for each non-empty run of one object in one band."""
        band_starts = np.flatnonzero(self.band[1:] != self.band[:-1]) + 1
        return np.union1d(self.offsets, band_starts)

    def count(self, epochs: Mask) -> Indices:
        """How many of each object's epochs are marked."""
        return np.diff(offsets_of(epochs)[self.offsets])

    def take(self, positions: ArrayLike) -> Curves:
        """The objects at these positions."""
        positions = np.asarray(positions, dtype=np.int64)
        lengths = self.lengths[positions]
        offsets = offsets_of(lengths)
        epochs = np.arange(offsets[-1]) + np.repeat(self.offsets[positions] - offsets[:-1], lengths)
        return replace(self.with_epochs(epochs, offsets), objects=self.objects.take(positions))

    def keep(self, epochs: Mask) -> Curves:
        """The same objects with only the marked epochs."""
        if epochs.all():
            return self
        return self.with_epochs(epochs, offsets_of(epochs)[self.offsets])

    def detections(self) -> Curves:
        """The same objects without their upper limits."""
        return self.keep(~self.is_limit)

    def with_epochs(self, epochs: Indices | Mask, offsets: Indices) -> Curves:
        """Select or reorder epochs; ``offsets`` describes the result."""
        selected = {field: getattr(self, field)[epochs] for field in EPOCH_FIELDS}
        return replace(self, offsets=offsets, **selected)

    def with_objects(self, **columns: Any) -> Curves:
        """Replace per-object columns."""
        current = dict(zip(self.objects.column_names, self.objects.columns, strict=True)) | columns
        return replace(self, objects=_object_table(current.pop("object_id"), current))

    def to_arrow(self) -> pa.Table:
        """One row per object, with a list column for each epoch field."""
        band = pa.DictionaryArray.from_arrays(self.band, pa.array(self.bands, pa.string()))
        table = self.objects
        for field in EPOCH_FIELDS:
            epochs = band if field == "band" else pa.array(getattr(self, field))
            table = table.append_column(field, pa.LargeListArray.from_arrays(self.offsets, epochs))
        return table

    @classmethod
    def from_arrow(cls, table: pa.Table) -> Curves:
        """The inverse of `to_arrow`. Other columns are ignored."""
        curves = cls.concat([cls._from_rows(rows) for rows in table.to_batches() if len(rows)])
        epochs: dict[str, Any] = {field: _plain(getattr(curves, field)) for field in EPOCH_FIELDS}
        return replace(curves, **epochs)

    @classmethod
    def _from_rows(cls, rows: pa.RecordBatch) -> Curves:
        epochs = {field: rows[field].flatten() for field in EPOCH_FIELDS}
        band = epochs.pop("band")
        names, codes = np.unique(band.dictionary.to_numpy(False), return_inverse=True)
        return cls(
            objects=pa.table(rows.select(OBJECT_SCHEMA.names)),
            offsets=offsets_of(rows["time"].value_lengths().to_numpy()),
            bands=tuple(names),
            band=codes.astype(np.uint8)[band.indices.to_numpy()],
            **{field: values.to_numpy(False) for field, values in epochs.items()},
        )


def offsets_of(lengths: ArrayLike) -> Indices:
    """Where each run starts, followed by the total.

    >>> offsets_of([2, 0, 3])
    array([0, 2, 2, 5])
    """
    lengths = np.asarray(lengths)
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, dtype=np.int64, out=offsets[1:])
    return offsets


def _plain(values: NDArray[Any], dtype: type | None = None) -> NDArray[Any]:
    # Numba compiles a kernel anew for each read-only or strided argument.
    return np.require(values, dtype, ["C", "W"])


def _object_table(object_ids: Sequence[str] | pa.Array, given: dict[str, Any]) -> pa.Table:
    def column(kind: pa.DataType, values: Any) -> pa.Array | pa.ChunkedArray:
        if values is None or np.isscalar(values):
            return pa.repeat(pa.scalar(values, kind, from_pandas=True), len(object_ids))
        if isinstance(values, pa.Array | pa.ChunkedArray):
            return values.cast(kind)
        return pa.array(values, kind, from_pandas=True)

    defaults = {name: default for name, (_, default) in _OBJECT_COLUMNS.items()}
    values = defaults | given | {"object_id": object_ids}
    return pa.table({name: column(_OBJECT_COLUMNS[name][0], values[name]) for name in values})
