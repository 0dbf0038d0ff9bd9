"""Clean curves as the two tables that `ingest` writes, and that read back to the same curves."""

from collections.abc import Collection

import numpy as np
import pyarrow as pa

from lightsift.curves import MAGNITUDE, Curves
from lightsift.readers.words import join_words


def objects_table(curves: Curves) -> pa.Table:
    """One row per object. ``n_obs`` counts detections; the times span upper limits too."""
    starts, ends = (series := curves.series_offsets())[:-1], series[1:]
    owner = np.searchsorted(curves.offsets, starts, side="right") - 1
    first_time, last_time = np.full((2, len(curves)), np.nan)
    np.fmin.at(first_time, owner, curves.time[starts])
    np.fmax.at(last_time, owner, curves.time[ends - 1])
    bands = pa.array(curves.bands, pa.string()).take(curves.band[starts])
    n_limits = curves.count(curves.is_limit)
    columns = {
        "n_obs": curves.lengths - n_limits,
        "n_limits": n_limits,
        "first_time": first_time,
        "last_time": last_time,
    }
    table = curves.objects.drop_columns("position_rank")
    for name, values in columns.items():
        table = table.append_column(name, pa.array(values, from_pandas=True))
    return table.append_column("bands", join_words(bands, owner, len(curves))[0])


def observations_table(curves: Curves, units: Collection[str]) -> pa.Table:
    """One row per epoch. ``units``, those of the whole run, decide which value columns exist."""
    owner = pa.array(curves.owner)
    in_magnitudes = np.repeat(curves.is_magnitude, curves.lengths)

    def values(name: str, absent: np.ndarray) -> dict[str, pa.Array]:
        return {
            name: pa.array(curves.value, mask=absent),
            f"{name}_err": pa.array(curves.error, mask=absent | curves.is_limit),
        }

    columns = {
        "object_id": curves.object_ids.take(owner),
        "time": curves.time,
        "band": pa.array(curves.bands, pa.string()).take(curves.band),
    }
    if MAGNITUDE in units or not units:
        columns |= values("mag", ~in_magnitudes)
    if set(units) - {MAGNITUDE}:
        columns |= values("flux", in_magnitudes) | {"unit": curves.objects["unit"].take(owner)}
    columns |= {"is_limit": curves.is_limit, "member": curves.member}
    return pa.table(
        columns | {name: curves.objects[name].take(owner) for name in ("time_system", "survey")}
    )
