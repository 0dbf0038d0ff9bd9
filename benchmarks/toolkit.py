"""Binning against lightkurve, the biweight against wotan, and how the cost grows with the input."""

import warnings
from functools import partial

import numpy as np
import pandas as pd

import lightsift
from benchmarks.common import DATA, best_seconds, print_table
from lightsift.config import Config
from lightsift.curves import Curves
from lightsift.preprocess.detrend import detrend
from lightsift.preprocess.resample import resample
from lightsift.preprocess.series import Series
from lightsift.preprocess.settings import DetrendSettings, ResampleSettings
from lightsift.readers.load import load_curves

BINS = ResampleSettings(method="bin", step_days=0.25)
BIWEIGHT = DetrendSettings(method="biweight", window_days=1)
SIZES = [(1, 20), (2000, 20), (1, 400), (200, 400), (1, 70_000), (3, 70_000)]


def against_peers(curves: Curves) -> list[dict[str, object]]:
    """Each side starts from its own kind of curve, already in memory."""
    with warnings.catch_warnings(action="ignore"):
        import lightkurve
        import wotan

    columns = (curves.time, curves.value, curves.error)
    arrays = list(zip(*(np.split(column, curves.offsets[1:-1]) for column in columns), strict=True))
    theirs = [lightkurve.LightCurve(time=t, flux=flux, flux_err=err) for t, flux, err in arrays]

    def flatten() -> list[np.ndarray]:
        settings = {"window_length": 1, "method": "biweight", "return_trend": True}
        return [wotan.flatten(time, flux, **settings)[1] for time, flux, _ in arrays]

    pairs = {
        "0.25-day bins, against lightkurve": (
            lambda: resample(Series.of(curves), BINS),
            lambda: [curve.bin(time_bin_size=BINS.step_days) for curve in theirs],
        ),
        "one-day biweight, against wotan": (lambda: detrend(Series.of(curves), BIWEIGHT), flatten),
    }
    rows = []
    for name, (ours, peer) in pairs.items():
        own, other = (1000 * best_seconds(work, 2) / len(curves) for work in (ours, peer))
        rows.append({"step": name, "ms a curve": own, "peer's": other, "ratio": other / own})
    return rows


def simulated(count: int, length: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Pulsators on a slow drift, and ten requests for each. The long ones are evenly sampled."""
    rng = np.random.default_rng(0)
    time = np.sort(rng.uniform(0, 1000, (count, length)))
    if length > 10_000:
        time[:] = np.arange(length) / 720
    magnitude = 15 + 0.3 * np.sin(time * rng.uniform(5, 20, (count, 1))) + 0.05 * np.sin(time / 30)
    ids = np.arange(count).astype(str)
    frame = {
        "object_id": ids.repeat(length),
        "mjd": 58000 + time.ravel(),
        "mag": rng.normal(magnitude, 0.03).ravel(),
        "mag_err": 0.03,
    }
    later = 58000 + time[:, -1:] + np.arange(1, 11)
    return pd.DataFrame(frame), pd.DataFrame({"object_id": ids.repeat(10), "mjd": later.ravel()})


def by_size() -> list[dict[str, object]]:
    rows = []
    for count, length in SIZES:
        frame, requests = simulated(count, length)
        calls = {
            "prepare": partial(lightsift.prepare, frame),
            "forecast": partial(lightsift.forecast, frame, requests),
            "of which periods": partial(lightsift.find_periods, frame),
        }
        costs = {name: best_seconds(partial(call, workers=1), 2) for name, call in calls.items()}
        per_curve = {name: 1000 * seconds / count for name, seconds in costs.items()}
        rows.append({"curves": count, "points": length, **per_curve})
    return rows


def main() -> None:
    curves = load_curves(DATA / "kepler" / "observations.parquet", Config().ingest)
    print_table(f"{len(curves)} Kepler curves, CPU time", against_peers(curves))
    print_table("The Python functions on simulated curves, CPU ms a curve", by_size())


if __name__ == "__main__":
    main()
