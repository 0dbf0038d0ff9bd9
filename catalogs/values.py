"""Columns of a catalog as plain values, whether or not the catalog has them."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lightsift.catalogs.metrics import Floats, Mask
from lightsift.catalogs.schema import band_columns


def numbers(table: pa.Table, name: str) -> Floats:
    """NaN where missing."""
    if name not in table.column_names:
        return np.full(len(table), np.nan)
    return table[name].cast(pa.float64()).to_numpy()


def texts(table: pa.Table, name: str) -> pa.Array:
    """Empty where missing."""
    if name not in table.column_names:
        return pa.repeat("", len(table))
    return table[name].cast(pa.string()).fill_null("").combine_chunks()


def is_any_of(text: pa.Array, *values: str) -> Mask:
    return pc.is_in(text, pa.array(values, pa.string())).to_numpy(zero_copy_only=False)


def tally(text: pa.Array) -> dict[str, int]:
    """How often each text occurs, leaving out the empty one."""
    counts = pc.value_counts(text).to_pylist()
    return {entry["values"]: entry["counts"] for entry in counts if entry["values"]}


def across_bands(table: pa.Table, statistic: str) -> tuple[Floats, str]:
    """A per-band statistic averaged over each row's bands, and its unit.

    Magnitudes and fluxes cannot share an axis, so rows outside the commonest unit get NaN.
    """
    names = band_columns(statistic, table.column_names)
    values = np.array([numbers(table, name) for name in names]).reshape(len(names), len(table))
    n_bands = np.isfinite(values).sum(axis=0)
    units = texts(table, "unit")
    counts = tally(units.filter(n_bands > 0))
    unit = max(counts, key=counts.__getitem__, default="")
    usable = (n_bands > 0) & is_any_of(units, unit)
    return np.where(usable, np.nansum(values, axis=0) / np.maximum(n_bands, 1), np.nan), unit
