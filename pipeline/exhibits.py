"""The curves and periodograms that the report draws."""

import numpy as np
import pyarrow as pa

from lightsift.catalogs.exhibit import Exhibit, strongest_in_bins
from lightsift.curves import Curves, Floats
from lightsift.periods.scan import periodogram
from lightsift.periods.settings import PeriodSettings

_PERIODOGRAM_SCHEMA = pa.schema(dict.fromkeys(["frequency", "power"], pa.list_(pa.float64())))


def periodograms(curves: Curves, *, settings: PeriodSettings) -> pa.Table:
    """One row per object, with few enough points to draw. Empty where there is no search."""

    def of(index: int) -> dict[str, Floats]:
        frequency, power = (
            periodogram(curves, index, settings) if settings.search else np.empty((2, 0))
        )
        peaks = strongest_in_bins(frequency, power)
        return {"frequency": frequency[peaks], "power": power[peaks]}

    return pa.Table.from_pylist([of(index) for index in range(len(curves))], _PERIODOGRAM_SCHEMA)


def make_exhibits(curves: Curves, spectra: pa.Table) -> list[Exhibit]:
    """One exhibit for each curve, given their `periodograms`."""
    return [_exhibit(curves, spectra, index) for index in range(len(curves))]


def _exhibit(curves: Curves, spectra: pa.Table, index: int) -> Exhibit:
    epochs = slice(curves.offsets[index], curves.offsets[index + 1])
    codes, band = np.unique(curves.band[epochs], return_inverse=True)
    return Exhibit(
        object_id=curves.object_ids[index].as_py(),
        unit=curves.objects["unit"][index].as_py(),
        bands=tuple(curves.bands[code] for code in codes),
        n_epochs=len(band),
        time=curves.time[epochs],
        value=curves.value[epochs],
        error=curves.error[epochs],
        band=band.astype(np.uint8),
        is_limit=curves.is_limit[epochs],
        frequency=spectra["frequency"][index].values.to_numpy(),
        power=spectra["power"][index].values.to_numpy(),
    )
