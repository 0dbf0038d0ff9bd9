"""What a series looks like, as table columns: moments, tests and functions of the lag."""

import numpy as np
import pyarrow as pa

from lightsift.curves import Floats
from lightsift.preprocess import stationarity
from lightsift.preprocess.correlation import lag_curves
from lightsift.preprocess.series import Series


def numbers(values: Floats) -> pa.Array:
    """A float column in which what is not finite is null."""
    return pa.array(values, pa.float64(), mask=~np.isfinite(values))


def diagnose(series: Series) -> dict[str, pa.Array]:
    """One row per series. A test that has too few points, or no variation, is null."""
    series = series.measured()
    kpss, dickey_fuller = stationarity.kpss(series), stationarity.dickey_fuller(series)
    # Written as 1 or 0, since astropy reads no boolean column that has a null.
    is_stationary = kpss <= stationarity.KPSS_LEVEL_LIMIT
    lags = lag_curves(series)
    middle = np.where(series.lengths > 0, series.offsets[:-1] + series.lengths // 2, -1)

    def by_lag(values: Floats) -> pa.Array:
        return pa.ListArray.from_arrays(lags.offsets, numbers(values))

    return {
        "n_points": pa.array(series.lengths),
        "mean": numbers(series.mean(series.value)),
        "std": numbers(np.sqrt(series.variance(series.value))),
        "noise": numbers(np.sqrt(series.mean(series.error**2))),
        "midpoint": numbers(np.append(series.value, np.nan)[middle]),
        "stationary": pa.array(is_stationary.astype(np.int64), mask=np.isnan(kpss)),
        "kpss": numbers(kpss),
        "kpss_p": numbers(stationarity.kpss_p(kpss)),
        "adf": numbers(dickey_fuller),
        "adf_p": numbers(stationarity.dickey_fuller_p(dickey_fuller)),
        "equal_variance_p": numbers(stationarity.equal_variance_p(series.offsets, series.value)),
        "lag_days": by_lag(lags.lag_days),
        "acf": by_lag(lags.autocorrelation),
        "structure_function": by_lag(lags.structure),
    }
