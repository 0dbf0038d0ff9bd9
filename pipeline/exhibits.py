"""The curves and periodograms that the report draws."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lightsift.catalogs.exhibit import Exhibit
from lightsift.curves import Curves
from lightsift.periods.scan import periodogram
from lightsift.periods.settings import PeriodSettings


def make_exhibits(
    curves: Curves, catalog_rows: pa.Table, period_settings: PeriodSettings
) -> list[Exhibit]:
    """One exhibit for each of ``catalog_rows`` whose curve is in this batch."""
    indices = pc.index_in(catalog_rows["object_id"], curves.object_ids.combine_chunks())
    return [_exhibit(curves, index, period_settings) for index in indices.drop_null().to_pylist()]


def _exhibit(curves: Curves, index: int, settings: PeriodSettings) -> Exhibit:
    epochs = slice(curves.offsets[index], curves.offsets[index + 1])
    codes, band = np.unique(curves.band[epochs], return_inverse=True)
    exhibit = Exhibit(
        object_id=curves.object_ids[index].as_py(),
        unit=curves.objects["unit"][index].as_py(),
        bands=tuple(curves.bands[code] for code in codes),
        n_epochs=len(band),
        time=curves.time[epochs],
        value=curves.value[epochs],
        error=curves.error[epochs],
        band=band.astype(np.uint8),
        is_limit=curves.is_limit[epochs],
    )
    if settings.search:
        frequency, power = periodogram(curves, index, settings)
        exhibit = replace(exhibit, frequency=frequency, power=power)
    return exhibit.thinned()
