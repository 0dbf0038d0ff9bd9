"""Fit white noise, a random walk, AR(p) and a damped random walk, and say which suits best."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from lightsift.curves import Curves, Floats, Mask
from lightsift.preprocess.diagnose import numbers
from lightsift.preprocess.series import Series, usable_series
from lightsift.processes.autoregression import Autoregression, fit_autoregression
from lightsift.processes.damped_walk import DAMPED, WALK, WHITE, Walk, filter_walk, fit_walk
from lightsift.processes.settings import ProcessSettings
from lightsift.readers.words import mentions

_KINDS = {"white_noise": WHITE, "random_walk": WALK, "drw": DAMPED}
PROCESS_NUMBERS = (
    "white_sigma",
    "walk_sigma",
    "drw_sigma",
    "drw_tau_days",
    "drw_jitter",
    "ar_order",
    "ar_sigma",
    "ar_phi1",
    "ar_phi2",
    "ar_phi3",
)
PROCESS_SCHEMA = pa.schema(
    {"process_band": pa.string(), "process_model": pa.string()}
    | {name: pa.int64() if name == "ar_order" else pa.float64() for name in PROCESS_NUMBERS}
)

_FEWEST_POINTS = 10
_ESTIMATED_ERROR_SHARE = 1e-4


def process_series(curves: Curves) -> Series:
    """The series to model. An error estimated from the scatter holds the process's own steps, so
    it is set aside and the noise is fitted instead."""
    series = usable_series(curves)
    is_estimated = mentions(curves.objects["flags"], "errors_estimated")[series.owner]
    share = series.per_point(np.where(is_estimated, _ESTIMATED_ERROR_SHARE, 1.0))
    return replace(series, error=series.error * share)


def fit_processes(curves: Curves, settings: ProcessSettings) -> pa.Table:
    """One row per object, as `PROCESS_SCHEMA`, from the band that has the most detections."""
    series = process_series(curves).best_sampled()
    varies = series.maximum(series.value) > series.minimum(series.value)
    is_long = (series.lengths >= _FEWEST_POINTS) & (series.baseline_days > 0)
    series = series.select(curves.is_ok[series.owner] & is_long & varies)

    walks = {name: fit_walk(series, kind) for name, kind in _KINDS.items()}
    walk, damped = walks["random_walk"], walks["drw"]
    ar = fit_autoregression(series, settings.max_order, settings.criterion)
    phi = np.pad(ar.coefficients, ((0, 0), (0, 2)))
    phi[ar.order < 0] = np.nan
    fitted = [
        pa.array(curves.bands, pa.string()).take(series.band),
        pa.array(_best_model(series, walks, ar, settings.criterion), pa.string()),
        numbers(walks["white_noise"].jitter),
        numbers(walk.sigma * np.sqrt(2 / walk.tau_days)),
        numbers(damped.sigma),
        numbers(damped.tau_days),
        numbers(damped.jitter),
        pa.array(ar.order, mask=ar.order < 0),
        numbers(ar.sigma),
        *(numbers(phi[:, lag]) for lag in range(3)),
    ]
    row = np.full(len(curves), -1)
    row[series.owner] = np.arange(len(series))
    columns = [column.take(pa.array(row, mask=row < 0)) for column in fitted]
    columns[:2] = [text.fill_null("") for text in columns[:2]]
    return pa.Table.from_arrays(columns, schema=PROCESS_SCHEMA)


def _best_model(
    series: Series, walks: dict[str, Walk], ar: Autoregression, criterion: str
) -> np.ndarray:
    """Each model is scored on how it predicts the same points from those before them."""
    scored = np.where(series.per_point(ar.order >= 0), ar.is_fitted, True)
    scored[series.offsets[:-1]] = False
    count = series.keep(scored).lengths
    penalty = np.log(count) if criterion == "bic" else 2.0
    n_parameters = {"white_noise": 2, "random_walk": 2, "drw": 4}
    scores = {
        name: _deviance(series, walk, scored) + penalty * n_parameters[name]
        for name, walk in walks.items()
    }
    with np.errstate(divide="ignore"):
        ar_score = count * (2 * np.log(ar.sigma) + 1) + penalty * (ar.order + 2)
    scores["ar"] = np.where(ar.order > 0, ar_score, np.inf)
    return np.array(list(scores), object)[np.argmin(list(scores.values()), axis=0)]


def _deviance(series: Series, walk: Walk, scored: Mask) -> Floats:
    level, variance = filter_walk(series, walk)[:2]
    variance = variance + series.error**2 + series.per_point(walk.jitter**2)
    surprise = series.value - series.per_point(walk.mean) - level
    return series.lengths * series.mean(scored * (surprise**2 / variance + np.log(variance)))
