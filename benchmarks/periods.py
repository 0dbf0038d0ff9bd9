"""Periods: how often they are right, whether their errors and odds are honest, and their cost."""

import zlib
from dataclasses import replace
from functools import cache
from pathlib import Path

import light_curve
import nifty_ls
import numpy as np
import pandas as pd
from astropy.timeseries import LombScargle

import lightsift
from benchmarks.common import DATA, SCRATCH, best_seconds, print_table
from benchmarks.peer import peer_features
from lightsift.config import Config
from lightsift.curves import Curves
from lightsift.in_memory import periods_of
from lightsift.periods.scan import scan_power
from lightsift.periods.settings import PeriodSettings
from lightsift.readers.load import load_curves
from lightsift.simulation.injection import inject
from lightsift.simulation.settings import SimulationSettings
from lightsift.simulation.survey import simulate_survey

CONFIG = Config(workers=1)
MOST_STARS, MOST_PEER_STARS = 7000, 1000
NOISE_CURVES = {"crts": 3000, "sdss-rrlyrae": 3000, "ztf-var": 1500, "asas": 1500, "kepler": 500}
STEADY_KINDS = ["cepheid", "delta_scuti", "eclipsing_contact", "eclipsing_detached"]
TIMED_CURVES = {"crts": 1000, "ztf-var": 200, "kepler": 50}


def main() -> None:
    print_table("Periods within 1% of the catalog's, on held-out stars", accuracy())
    models = ["variables", *map(str, SCRATCH.glob("crts-model"))]  # left by the accuracy benchmark
    print_table("The same, through classify", map(through_classify, models))
    print_table("Simulated periods within period_err", coverage())
    print_table("White noise on real cadences", map(false_alarms, NOISE_CURVES))
    print_table("The scan of 262,145 frequencies, in ms", map(scan_speed, (50, 400, 4000)))
    print_table("The whole search", search_speed())


@cache
def curves_of(name: str) -> Curves:
    return load_curves(DATA / name / "observations.parquet", CONFIG.ingest)


def held_out(name: str) -> pd.Series:
    """The catalog periods of the half that the search was not tuned on: ids of odd CRC-32."""
    labels = pd.read_parquet(DATA / name / "labels.parquet").astype({"object_id": str})
    is_odd = labels["object_id"].map(lambda text: zlib.crc32(text.encode()) % 2 == 1)
    labels = labels[is_odd & (labels["catalog_period"] > 0) & (labels["label"] != "ELL")]
    labels = labels.sample(min(len(labels), MOST_STARS), random_state=0)
    return labels.set_index("object_id")["catalog_period"]


def search(curves: Curves) -> pd.DataFrame:
    found = periods_of(curves, PeriodSettings(), CONFIG).to_pandas()
    return found.set_axis(curves.object_ids.to_pylist())


def recovered(period: pd.Series, truth: pd.Series, prefix: str = "") -> dict[str, float]:
    ratio = (period / truth[period.index]).to_numpy()
    matches = np.abs(ratio[:, None] * [1, 2, 0.5] - 1) < 0.01
    return {
        f"{prefix}right %": 100 * matches[:, 0].mean(),
        f"{prefix}with halves and doubles %": 100 * matches.any(axis=1).mean(),
    }


def accuracy() -> list[dict[str, object]]:
    rows = []
    for name in ("sdss-rrlyrae", "ztf-var", "crts"):
        truth, curves = held_out(name), curves_of(name)
        curves = curves.take(pd.Index(curves.object_ids.to_pylist()).get_indexer(truth.index))
        period = search(curves)["period"]
        peer = peer_features(curves.take(np.arange(min(len(curves), MOST_PEER_STARS))))
        rows.append(
            {"set": name, "stars": len(truth)}
            | recovered(period, truth)
            | {"null %": 100 * period.isna().mean()}
            | recovered(peer["period_0"], truth, "top peak: ")
            | (disputes(curves, period, truth) if name != "crts" else {})
        )
    return rows


def disputes(curves: Curves, period: pd.Series, truth: pd.Series) -> dict[str, int]:
    """Catalogs err too: count the misses at which our period fits better than theirs."""
    missed = np.flatnonzero(~(np.abs(period / truth - 1) < 0.01))
    wins = sum(
        _fit_quality(curves.take([row]), period.iloc[row])
        > _fit_quality(curves.take([row]), truth.iloc[row])
        for row in missed
        if period.iloc[row] > 0
    )
    return {"misses": len(missed), "of which ours fits better": wins}


def _fit_quality(curve: Curves, period: float) -> float:
    """The log likelihood of astropy's four harmonics in each band, at best near this period."""
    nearby = 1 / period + np.linspace(-0.5, 0.5, 41) / np.ptp(curve.time)
    quality = np.zeros(len(nearby))
    for band in np.flatnonzero(np.bincount(curve.band) > 20):
        one = curve.keep(curve.band == band)
        power = LombScargle(one.time, one.value, one.error, nterms=4).power(nearby, method="chi2")
        quality -= len(one.time) / 2 * np.log(1 - power)
    return quality.max()


def through_classify(model: str) -> dict[str, object]:
    truth = held_out("crts")
    wanted = [("object_id", "in", list(truth.index))]
    rows = pd.read_parquet(DATA / "crts" / "observations.parquet", filters=wanted)
    catalog = lightsift.classify(rows, model, config=CONFIG).set_index("object_id")
    unseen = catalog["period"][catalog["split"] != "train"]
    return (
        {"model": Path(model).name, "stars": len(catalog)}
        | recovered(catalog["period"], truth)
        | {"not trained on": len(unseen)}
        | recovered(unseen, truth, "of those, ")
    )


def coverage() -> list[dict[str, object]]:
    hosts = curves_of("crts").take(np.arange(2000))
    samples = {
        "steady stars on crts cadences": inject(hosts, STEADY_KINDS * 500, seed=1),
        "the default survey, with wandering phases": simulate_survey(SimulationSettings(), 1),
    }
    rows = []
    for name, (curves, truth) in samples.items():
        found, period = search(curves), truth["period"].to_numpy()
        miss = np.abs(found["period"] - period)
        sigmas = (miss / found["period_err"])[miss < 0.01 * period]
        rows.append(
            {"sample": name, "recovered": len(sigmas)}
            | {f"within {k} errors %": 100 * (sigmas < k).mean() for k in (1, 3)}
        )
    return rows


def false_alarms(name: str) -> dict[str, object]:
    hosts = curves_of(name)
    hosts = hosts.take(np.arange(NOISE_CURVES[name]) % len(hosts))
    noise = hosts.error * np.random.default_rng(1).standard_normal(len(hosts.time))
    fap = search(replace(hosts, value=np.median(hosts.value) + noise))["period_fap"]
    return {"cadence": name, "curves": len(fap)} | {
        f"period_fap < {level} %": 100 * (fap < level).mean() for level in (0.01, 0.1)
    }


def scan_speed(n_points: int) -> dict[str, object]:
    """On the grid that suits `light-curve` best, one core each, with plans made beforehand."""
    rng = np.random.default_rng(0)
    time = np.sort(rng.uniform(0, 3000, n_points))
    value, error = rng.standard_normal(n_points), np.ones(n_points)
    count, highest = 2**18 + 1, 25.0
    step = highest / (count - 1)
    fast = light_curve.Periodogram(freqs=np.linspace(0, 2 * np.pi * highest, count), fast=True)
    singles = time.astype(np.float32), value.astype(np.float32)
    scans = {
        "lightsift": lambda: scan_power(time, value, 0.0, step, count),
        "nifty-ls": lambda: nifty_ls.lombscargle(
            time, value, error, step, highest, count - 1, fit_mean=False, nthreads=1
        ),
        "light-curve": lambda: fast.power(time, value),
        "light-curve, float32": lambda: fast.power(*singles),
    }
    ms = {name: 1e3 * best_seconds(scan, repeats=7) for name, scan in scans.items()}
    ours, *others = ms.values()
    return {"points": n_points} | ms | {"ratio to the fastest": min(others) / ours}


def search_speed() -> list[dict[str, object]]:
    samples = {name: curves_of(name).take(np.arange(count)) for name, count in TIMED_CURVES.items()}
    for epochs, count in ((20, 1000), (70_000, 3)):
        settings = SimulationSettings(objects=count, epochs=epochs)
        samples[f"simulated, {epochs:,} epochs"] = simulate_survey(settings, 1)[0]
    return [
        {
            "curves": name,
            "points": len(curves.time) // len(curves),
            "CPU ms a curve": 1e3 * best_seconds(lambda c=curves: search(c), 2) / len(curves),
        }
        for name, curves in samples.items()
    ]
