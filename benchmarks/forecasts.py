"""Forecast the last fifth of each real curve from the rest, against "last value" and "mean"."""

import time
from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from benchmarks.common import DATA, print_table
from lightsift.config import Config
from lightsift.curves import Curves
from lightsift.periods.search import search_periods
from lightsift.preprocess.series import Series
from lightsift.processes.forecasting import forecast_curves
from lightsift.readers.load import load_curves

PULSATORS = ["RRab", "RRc", "RRd", "Blazhko", "DSCT", "ACEP", "CEP_II", "LPV"]
MOST_OBJECTS = 2000


def scored_curves(name: str, tuning: bool = False) -> Curves:
    """Every second object by id. The others served to set the priors and the handicaps."""
    labels = pq.read_table(DATA / name / "labels.parquet").sort_by("object_id")
    if name == "crts":
        labels = labels.filter(pc.field("label").isin(PULSATORS))
    ids = labels["object_id"].to_numpy()[0 if tuning else 1 :: 2]
    ids = np.random.default_rng(0).permutation(ids)[:MOST_OBJECTS]
    rows = pq.read_table(DATA / name / "observations.parquet", filters=[("object_id", "in", ids)])
    curves = load_curves(rows.to_pandas(), Config().ingest)
    return curves.take(np.flatnonzero(curves.detections().lengths >= 10))


def split_off_last_fifth(curves: Curves) -> tuple[Curves, Curves]:
    """The past, and the last fifth of the detections, in the bands that the past has."""
    detections = curves.detections()
    times = np.split(detections.time, detections.offsets[1:-1])
    cut = np.array([np.sort(own)[int(0.8 * len(own))] for own in times])
    past = curves.keep(curves.time < cut[curves.owner])
    known = np.isfinite(_baselines(past)["mean"][detections.owner, detections.band])
    return past, detections.keep(known & (detections.time >= cut[detections.owner]))


def _baselines(past: Curves) -> dict[str, np.ndarray]:
    series = Series.of(past)
    last, mean = np.full((2, len(past), len(past.bands)), np.nan)
    last[series.owner, series.band] = series.value[series.offsets[1:] - 1]
    mean[series.owner, series.band] = series.mean(series.value)
    return {"last value": last, "mean": mean}


def score(past: Curves, future: Curves, periods: pa.Table, config: Config) -> dict[str, object]:
    requests = pa.table(
        {
            "object_id": future.object_ids.take(future.owner),
            "band": pa.array(future.bands).take(future.band),
            "time": future.time,
        }
    )
    start = time.process_time()
    forecast = forecast_curves(past, periods, requests, config)
    seconds = time.process_time() - start
    value, lower, upper = (forecast[name].to_numpy() for name in ("value", "lower", "upper"))
    misses = {
        name: float(np.median(np.abs(guess[future.owner, future.band] - future.value)))
        for name, guess in _baselines(past).items()
    }
    miss = float(np.median(np.abs(value - future.value)))
    methods = Counter(forecast["method"].to_pylist()).most_common(3)
    return {
        "objects": len(past),
        "method": config.forecast.method,
        "median error": miss,
        **misses,
        "ratio to the better": miss / min(misses.values()),
        "90% interval covers": float(np.mean((lower <= future.value) & (future.value <= upper))),
        "ms an object": 1000 * seconds / len(past),
        "most used": ", ".join(f"{name} {count / len(value):.0%}" for name, count in methods),
    }


def main() -> None:
    rows = []
    for name in ("crts", "ztf-var", "ztf-sn", "kepler"):
        past, future = split_off_last_fifth(scored_curves(name))
        periods = search_periods(past, Config().periods)
        methods = ("auto", "drw", "recurrent") if name == "ztf-sn" else ("auto", "drw")
        for method in methods:
            config = Config.model_validate({"forecast": {"method": method}})
            rows.append({"set": name, **score(past, future, periods, config)})
    print_table("Forecasts of the last fifth (periods searched on the first four)", rows)


if __name__ == "__main__":
    main()
