"""Tables that are in memory already: pandas, astropy and Arrow."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lightsift.curves import Mask, offsets_of
from lightsift.errors import InputError
from lightsift.readers.files.nested import leaf_names
from lightsift.readers.files.source import BATCH_ROWS, Source

_SYSTEM_OF_SCALE = {"utc": "MJD_UTC", "tai": "MJD_TAI", "tdb": "BMJD_TDB", "tcb": "BMJD_TCB"}


def open_object(table: Any) -> Source:
    if isinstance(table, pa.Table):
        return open_arrow(table)
    if hasattr(table, "colnames"):
        return open_astropy(table)
    if hasattr(table, "reset_index"):
        return _open_pandas(table)
    raise InputError(f"expected paths, a DataFrame or a Table, not a {type(table).__name__}")


def open_arrow(table: pa.Table) -> Source:
    def tables(_: Collection[str]) -> Iterator[pa.Table]:
        for start in range(0, max(len(table), 1), BATCH_ROWS):
            yield table.slice(start, BATCH_ROWS)

    return described(table.schema, Source(leaf_names(table.schema), tables))


def described(schema: pa.Schema, source: Source) -> Source:
    """With the keywords and units that an Arrow schema carries."""
    header = {
        name.decode(errors="replace").upper(): value.decode(errors="replace")
        for name, value in (schema.metadata or {}).items()
    }
    units = {field.name: (field.metadata or {}).get(b"unit", b"").decode() for field in schema}
    return replace(source, header=header, units=units)


def open_astropy(table: Any) -> Source:
    columns, units = {}, {}
    for name in table.colnames:
        column = table[name]
        if hasattr(column, "jd1") and hasattr(column, "mjd"):
            time = column if column.scale in _SYSTEM_OF_SCALE else column.tai
            columns[name], units[name] = _masked(time.mjd), _SYSTEM_OF_SCALE[time.scale]
        elif hasattr(column, "icrs"):
            columns |= {"ra": _masked(column.icrs.ra.deg), "dec": _masked(column.icrs.dec.deg)}
        elif hasattr(column, "jd1"):
            columns[name], units[name] = _masked(column.jd), "d"
        else:
            columns[name], units[name] = _masked(column), str(getattr(column, "unit", None) or "")
    header = {
        str(name).upper(): str(value)
        for name, value in table.meta.items()
        if isinstance(value, str | int | float)
    }
    return replace(open_arrow(pa.table(columns)), header=header, units=units)


def arrow_column(values: np.ndarray, missing: Mask | None = None) -> pa.Array:
    """From any byte order, and with lists for arrays of arrays."""
    if values.ndim > 1:
        cells = arrow_column(values.ravel(), None if missing is None else missing.ravel())
        lengths = np.full(len(values), values[:1].size)
        return pa.LargeListArray.from_arrays(offsets_of(lengths), cells)
    if values.dtype.kind == "O":
        return _from_objects(values, missing)
    native = np.ascontiguousarray(values, values.dtype.newbyteorder("="))
    if native.dtype.kind == "S":
        return pc.ascii_rtrim(pa.array(native, pa.string(), mask=missing), "\0 ")
    return pa.array(native, mask=missing)


def _masked(column: Any) -> pa.Array:
    mask = getattr(column, "mask", None)
    values = np.asarray(getattr(column, "unmasked", column))
    return arrow_column(
        values, None if mask is None else np.broadcast_to(mask, values.shape).copy()
    )


def _from_objects(values: np.ndarray, missing: Mask | None) -> pa.Array:
    present = values if missing is None else values[~missing]
    kinds = set(map(type, present))
    if kinds <= {str}:
        return pa.array(values, pa.string(), mask=missing)
    if len(present) == len(values) and all(issubclass(kind, np.ndarray) for kind in kinds):
        cells = _masked(np.ma.concatenate(list(values)))
        return pa.LargeListArray.from_arrays(offsets_of([len(cell) for cell in values]), cells)
    if kinds & {list, dict, np.ndarray}:
        return pa.array(values, mask=missing, from_pandas=True)
    # Arrow would turn long integers among floats or text into floats, or refuse them.
    text = [None if cell is None else str(cell) for cell in values]
    return pa.array(text, pa.string(), mask=missing)


def _open_pandas(frame: Any) -> Source:
    is_named = any(name is not None and name not in frame for name in frame.index.names)
    if frame.index.dtype.kind == "M" and not is_named:
        frame, is_named = frame.rename_axis("datetime"), "datetime" not in frame
    if is_named:
        frame = frame.reset_index()
    columns = [
        arrow_column(series.to_numpy(), series.isna().to_numpy())
        if isinstance(series.dtype, np.dtype)
        else pa.array(series)
        for _, series in frame.items()
    ]
    source = open_arrow(pa.Table.from_arrays(columns, [str(name) for name in frame.columns]))
    return replace(source, header={str(name).upper(): str(v) for name, v in frame.attrs.items()})
