"""Clean curves as the two tables that `ingest` writes, and that read back to the same curves."""

from collections.abc import Collection

import numpy as np
import pyarrow as pa

from lightsift.curves import MAGNITUDE, Curves
from lightsift.readers.cells import plain
from lightsift.readers.words import join_words, one_chunk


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
    table = coded_observations(curves, units)
    return pa.table([plain(one_chunk(column)) for column in table.columns], table.column_names)


def coded_observations(curves: Curves, units: Collection[str]) -> pa.Table:
    """The same with text as dictionaries, which halves the time that writing takes."""
    in_magnitudes = np.repeat(curves.is_magnitude, curves.lengths)

    def values(name: str, absent: np.ndarray) -> dict[str, pa.Array]:
        return {
            name: pa.array(curves.value, mask=absent),
            f"{name}_err": pa.array(curves.error, mask=absent | curves.is_limit),
        }

    def repeated(name: str) -> pa.Array:
        coded = one_chunk(curves.objects[name]).dictionary_encode()
        codes = np.repeat(coded.indices.to_numpy(), curves.lengths)
        return pa.DictionaryArray.from_arrays(codes, coded.dictionary, safe=False)

    bands = pa.array(curves.bands, pa.string())
    columns = {
        "object_id": repeated("object_id"),
        "time": curves.time,
        "band": pa.DictionaryArray.from_arrays(curves.band.astype(np.int32), bands, safe=False),
    }
    if MAGNITUDE in units or not units:
        columns |= values("mag", ~in_magnitudes)
    if set(units) - {MAGNITUDE}:
        columns |= values("flux", in_magnitudes) | {"unit": repeated("unit")}
    columns |= {"is_limit": curves.is_limit, "member": curves.member.astype(np.int32)}
    return pa.table(columns | {name: repeated(name) for name in ("time_system", "survey")})
