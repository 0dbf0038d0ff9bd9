"""The peer: what astronomers use today, `light-curve` features and LightGBM.

It shares no science code with lightsift. `Curves` is only the container.
"""

import hashlib
import time
from collections.abc import Sequence
from functools import cache

import light_curve
import numpy as np
import pandas as pd
from filelock import FileLock
from lightgbm import LGBMClassifier
from sklearn.metrics import accuracy_score, f1_score
from sklearn.model_selection import KFold

from benchmarks.common import DATA, SCRATCH, print_table
from lightsift.curves import Curves, Floats

VERSION = 1
MAX_CYCLES_PER_DAY = 25
OVERSAMPLING = 3  # at least; the grid's size is rounded up to a power of two
HARMONICS = 4
ZERO_POINT = 23.9

_STATISTICS = light_curve.Extractor(
    light_curve.Amplitude(),
    light_curve.AndersonDarlingNormal(),
    light_curve.BeyondNStd(1),
    light_curve.BeyondNStd(2),
    light_curve.Cusum(),
    light_curve.Eta(),
    light_curve.EtaE(),
    light_curve.InterPercentileRange(0.02),
    light_curve.InterPercentileRange(0.1),
    light_curve.InterPercentileRange(0.25),
    light_curve.Kurtosis(),
    light_curve.LinearFit(),
    light_curve.LinearTrend(),
    light_curve.MagnitudePercentageRatio(0.4, 0.05),
    light_curve.MagnitudePercentageRatio(0.2, 0.1),
    light_curve.MaximumSlope(),
    light_curve.Median(),
    light_curve.MedianAbsoluteDeviation(),
    light_curve.MedianBufferRangePercentage(),
    light_curve.PercentAmplitude(),
    light_curve.ReducedChi2(),
    light_curve.Skew(),
    light_curve.StandardDeviation(),
    light_curve.StetsonK(),
    light_curve.WeightedMean(),
)
_BAZIN = light_curve.BazinFit("mcmc-ceres")
_FOLDED = light_curve.Extractor(light_curve.Eta(), light_curve.Cusum(), light_curve.MaximumSlope())


def peer_features(curves: Curves, *, transients: bool = False) -> pd.DataFrame:
    """One row per object of magnitudes, indexed by id, with NaN for what cannot be computed.

    ``period_0`` is the highest Lomb-Scargle peak. ``transients`` adds Bazin fits.
    """
    curves = curves.detections()
    rows = [_describe(curves, index, transients) for index in range(len(curves))]
    table = pd.DataFrame(rows, index=pd.Index(curves.object_ids.to_pylist(), name="object_id"))
    return table.where(table.abs() < np.finfo(np.float32).max)


def load_set(name: str) -> Curves:
    """A data set's detections, sorted by id, band and time."""
    rows = pd.read_parquet(DATA / name / "observations.parquet").dropna(subset=["mag", "mag_err"])
    rows = rows[rows["mag_err"] > 0].astype({"object_id": str, "band": str})
    rows = rows.sort_values(["object_id", "band", "time"])
    lengths = rows.groupby("object_id").size()
    band, bands = pd.factorize(rows["band"])
    columns = rows["time"], rows["mag"], rows["mag_err"]
    return Curves.from_arrays(list(lengths.index), lengths, *columns, band=band, bands=list(bands))


def cached_features(name: str) -> pd.DataFrame:
    """`peer_features` of a whole data set, computed once. Raise `VERSION` when they change."""
    with (DATA / name / "observations.parquet").open("rb") as observations:
        digest = hashlib.file_digest(observations, "sha256").hexdigest()
    path = SCRATCH / "peer" / f"{name}-v{VERSION}-{digest[:12]}.parquet"
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            features = peer_features(load_set(name), transients=name == "ztf-sn")
            features.to_parquet(path.with_suffix(".part"))
            path.with_suffix(".part").replace(path)
    return pd.read_parquet(path)


def fit_peer(features: pd.DataFrame, labels: Sequence[str], workers: int = 1) -> LGBMClassifier:
    """Boosted trees with balanced classes."""
    trees = LGBMClassifier(
        n_estimators=300,
        learning_rate=0.05,
        class_weight="balanced",
        colsample_bytree=0.5,
        subsample=0.8,
        subsample_freq=1,
        reg_lambda=1.0,
        random_state=0,
        n_jobs=workers,
        verbose=-1,
    )
    return trees.fit(features, np.asarray(labels))


def _describe(curves: Curves, index: int, transients: bool) -> dict[str, float]:
    epochs = slice(curves.offsets[index], curves.offsets[index + 1])
    times, mag, error = curves.time[epochs], curves.value[epochs], curves.error[epochs]
    band = curves.band[epochs]
    features: dict[str, float] = {}
    centred = mag.copy()
    for code in np.unique(band):
        rows = np.flatnonzero(band == code)
        centred[rows] -= np.median(mag[rows])
        rows = rows[np.unique(times[rows], return_index=True)[1]]  # light-curve refuses ties
        found = _extract(_STATISTICS, times[rows], mag[rows], error[rows])
        if transients:
            found |= _bazin(times[rows] - times.min(), mag[rows], error[rows])
        features |= {f"{name}_{curves.bands[code]}": value for name, value in found.items()}
    for blue, red in zip(curves.bands, curves.bands[1:], strict=False):
        for name in ("median", "peak_mag", "bazin_fit_reference_time"):
            if f"{name}_{blue}" in features and f"{name}_{red}" in features:
                difference = features[f"{name}_{blue}"] - features[f"{name}_{red}"]
                features[f"{name}_{blue}_minus_{red}"] = difference
    rows = np.unique(times, return_index=True)[1]
    if len(rows) > 2 * HARMONICS + 1:
        features |= _periodic(times[rows] - times.min(), centred[rows], error[rows])
    return features


def _extract(extractor: light_curve.Extractor, *arrays: Floats) -> dict[str, float]:
    values = extractor(*arrays, fill_value=np.nan, sorted=True, check=False)
    return dict(zip(extractor.names, values, strict=True))


def _bazin(days: Floats, mag: Floats, error: Floats) -> dict[str, float]:
    flux = 10 ** (-0.4 * (mag - ZERO_POINT))
    fit = _extract(_BAZIN, days, flux, 0.4 * np.log(10) * flux * error)
    peak = mag.argmin()
    rise_days, fall_days = days[peak] - days[0], days[-1] - days[peak]
    return fit | {"peak_mag": mag[peak], "rise_days": rise_days, "fall_days": fall_days}


@cache
def _periodogram(log2_size: int) -> light_curve.Periodogram:
    """One per size of grid, so that its transform plans are reused."""
    angular = np.linspace(0, 2 * np.pi * MAX_CYCLES_PER_DAY, 2**log2_size + 1)
    return light_curve.Periodogram(peaks=3, freqs=angular, fast=True)


def _periodic(days: Floats, mag: Floats, error: Floats) -> dict[str, float]:
    size = max(OVERSAMPLING * MAX_CYCLES_PER_DAY * days[-1], 64)
    peaks = _extract(_periodogram(int(np.ceil(np.log2(size)))), days, mag, error)
    features = {name.removeprefix("periodogram_"): value for name, value in peaks.items()}
    if not 0 < features["period_0"] < np.inf:
        return features
    for name, multiple in (("p", 1), ("2p", 2)):
        fit = _harmonic_fit(days / (multiple * features["period_0"]) % 1, mag, error)
        features |= {f"{key}_at_{name}": value for key, value in fit.items()}
    features["scatter_ratio"] = features["scatter_at_2p"] / features["scatter_at_p"]
    return features


def _harmonic_fit(phase: Floats, mag: Floats, error: Floats) -> dict[str, float]:
    orders = np.arange(1, HARMONICS + 1)
    angles = 2 * np.pi * np.outer(phase, orders)
    design = np.column_stack([np.cos(angles), np.sin(angles), np.ones(len(phase))])
    coefficients = np.linalg.lstsq(design / error[:, None], mag / error)[0]
    terms = coefficients[:HARMONICS] - 1j * coefficients[HARMONICS:-1]
    residuals = mag - design @ coefficients
    features = {
        "amplitude": abs(terms[0]),
        "scatter": residuals.std(),
        "unexplained": residuals.std() / mag.std(),
        "chi2": np.mean((residuals / error) ** 2),
    }
    for order, term in zip(orders[1:], terms[1:], strict=True):
        features[f"r{order}1"] = abs(term / terms[0])
        features[f"phi{order}1"] = (np.angle(term) - order * np.angle(terms[0])) % (2 * np.pi)
    rows = np.unique(phase, return_index=True)[1]
    return features | _extract(_FOLDED, phase[rows], mag[rows], error[rows])


def _cross_validate(name: str, folds: int) -> dict[str, object]:
    labels = pd.read_parquet(DATA / name / "labels.parquet").set_index("object_id")["label"]
    labels = labels.dropna().astype(str)
    features = cached_features(name).reindex(labels.index)
    predicted = np.empty(len(labels), object)
    for train, test in KFold(folds, shuffle=True, random_state=0).split(features):
        trees = fit_peer(features.iloc[train], labels.iloc[train])
        predicted[test] = trees.predict(features.iloc[test])
    sample = load_set(name).take(np.arange(200))
    start = time.process_time()
    trees.predict(
        peer_features(sample, transients=name == "ztf-sn").reindex(columns=features.columns)
    )
    seconds = time.process_time() - start
    return {
        "data": name,
        "folds": folds,
        "macro-F1": f1_score(labels, predicted, average="macro"),
        "accuracy": accuracy_score(labels, predicted),
        "curves per CPU second": len(sample) / seconds,
    }


def main() -> None:
    rows = [_cross_validate(*plan) for plan in (("crts", 4), ("ztf-sn", 5), ("asas", 5))]
    print_table("The peer, cross-validated", rows)


if __name__ == "__main__":
    main()
