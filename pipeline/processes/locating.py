"""Find the series, and the time on its clock, that each request for a forecast means."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lightsift.curves import OK, Curves, Floats, Indices
from lightsift.preprocess.series import Series
from lightsift.readers.bands import canonical_band, match_bands
from lightsift.readers.requests import on_curve_clock
from lightsift.readers.settings import IngestSettings
from lightsift.readers.words import Coded


def locate_requests(
    curves: Curves, series: Series, requests: pa.Table, settings: IngestSettings
) -> tuple[Indices, Floats, np.ndarray]:
    """Each request's series (or -1), its time and its status.

    Requests that `read_requests` did not make are taken to be on the curves' clock already.
    """
    owner = pc.index_in(requests["object_id"], curves.object_ids).fill_null(len(curves)).to_numpy()
    n_bands = np.bincount(series.owner, minlength=len(curves) + 1)
    asked = Coded.of(requests["band"].fill_null(""))
    series_of = np.full((len(curves) + 1, len(asked.names)), -1)
    for column, name in enumerate(asked.names.to_pylist()):
        # An object with one band needs none named.
        found = np.flatnonzero(n_bands[series.owner] == 1)
        if name:
            found = _in_band(curves, series, canonical_band(name, settings.bands))
        series_of[series.owner[found], column] = found
        if name in curves.bands:
            found = np.flatnonzero(series.band == curves.bands.index(name))
            series_of[series.owner[found], column] = found
    which = series_of[owner, asked.codes]

    time = requests["time"].to_numpy().astype(float)
    if "days" in requests.column_names and (which >= 0).any():
        time[which >= 0] = on_curve_clock(requests.filter(which >= 0), curves.objects, settings)
    own_status = np.append(curves.objects["status"].to_numpy(), "unknown_object")[owner]
    status = np.where((n_bands[owner] > 0) | (own_status == OK), "no_such_band", own_status)
    return which, time, np.where(which >= 0, np.where(np.isfinite(time), OK, "no_time"), status)


def _in_band(curves: Curves, series: Series, name: str) -> Indices:
    """The series whose band this name can spell."""
    # One epoch stands for each series, and its value remembers which.
    stand_ins = Curves.from_arrays(
        curves.object_ids,
        np.bincount(series.owner, minlength=len(curves)),
        time=0.0,
        value=np.arange(len(series)),
        error=1.0,
        band=series.band,
        bands=curves.bands,
        survey=curves.objects["survey"],
    )
    matched = match_bands(stand_ins, [name])
    return matched.value[np.isin(matched.bands, [name])[matched.band]].astype(np.int64)
