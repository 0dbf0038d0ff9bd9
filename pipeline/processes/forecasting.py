"""Predict measurements at requested times, with intervals."""

from __future__ import annotations

from functools import partial
from statistics import NormalDist
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from lightsift.curves import OK, Curves, Floats, Mask
from lightsift.preprocess.diagnose import numbers
from lightsift.processes.autoregression import fit_autoregression
from lightsift.processes.backtest import Backtest, run_backtest
from lightsift.processes.damped_walk import WALK, WHITE
from lightsift.processes.fit import process_series
from lightsift.processes.history import (
    History,
    Predictor,
    Targets,
    predict_autoregression,
    predict_process,
    predict_some,
)
from lightsift.processes.locating import locate_requests
from lightsift.processes.outburst import is_outburst, predict_outburst
from lightsift.processes.periodic import predict_periodic
from lightsift.processes.recurrent import predict_recurrent, train_forecaster
from lightsift.processes.settings import ProcessSettings
from lightsift.processes.trend import has_trend, predict_trend
from lightsift.readers.words import mentions

if TYPE_CHECKING:
    from lightsift.config import Config
    from lightsift.models.forecaster import Forecaster

# The damped random walk has white noise and the random walk as its limits, and always applies.
_FALLBACK = "drw"
# Back-test errors are multiplied by these. A test is a few noisy points, so a model that the
# curve's own shape speaks for needs less to win, and a special case of the fallback needs more.
_HANDICAPS = {
    _FALLBACK: 1.0,
    "white_noise": 1.6,
    "random_walk": 1.6,
    "ar": 1.05,
    "periodic": 0.95,
    "trend": 1.3,
    "transient": 0.6,
}
_POINTS_TO_FIND_A_LIMIT = 100


def forecast_curves(
    curves: Curves,
    periods: pa.Table | None,
    requests: pa.Table,
    config: Config,
    forecaster: Forecaster | None = None,
) -> pa.Table:
    """One row per request, in order: its ``object_id``, ``band`` and ``time``, then ``value``,
    ``lower``, ``upper``, ``method`` and ``status``.

    ``periods`` is aligned with ``curves``. The recurrent method trains on ``curves`` unless it is
    given a ``forecaster``.
    """
    if config.forecast.method == "recurrent" and forecaster is None:
        forecaster = train_forecaster(curves, config)
    series = process_series(curves)
    which, time, status = locate_requests(curves, series, requests, config.ingest)
    rows = np.flatnonzero(status == OK)
    rows = rows[np.argsort(which[rows], kind="stable")]

    is_wanted = np.isin(series.owner, series.owner[which[rows]])
    history = History.of(series, periods).select(is_wanted)
    targets = Targets((np.cumsum(is_wanted) - 1)[which[rows]], time[rows])
    value, half_width = np.full((2, len(requests)), np.nan)
    method = np.full(len(requests), "", object)
    value[rows], half_width[rows], method[rows] = _forecast(
        curves, history, targets, config, _predictors(config, forecaster)
    )
    return pa.table(
        {
            **{name: requests[name] for name in ("object_id", "band", "time")},
            "value": numbers(value),
            "lower": numbers(value - half_width),
            "upper": numbers(value + half_width),
            "method": pa.array(method, pa.string()),
            "status": pa.array(status, pa.string()),
        }
    )


def _predictors(config: Config, forecaster: Forecaster | None) -> dict[str, Predictor]:
    """The fallback, and then whichever others the settings allow."""
    known: dict[str, Predictor] = {
        "drw": predict_process,
        "white_noise": partial(predict_process, kind=WHITE),
        "random_walk": partial(predict_process, kind=WALK),
        "ar": partial(predict_autoregression, settings=config.process),
        "periodic": predict_periodic,
        "trend": predict_trend,
        "transient": predict_outburst,
    }
    if forecaster is not None:
        known["recurrent"] = partial(predict_recurrent, forecaster=forecaster)
    method = config.forecast.method
    return {name: known[name] for name in (_HANDICAPS if method == "auto" else (_FALLBACK, method))}


def _forecast(
    curves: Curves,
    history: History,
    targets: Targets,
    config: Config,
    predictors: dict[str, Predictor],
) -> tuple[Floats, Floats, np.ndarray]:
    """For each target: the value, half the interval's width, and the method that gave them."""
    owner, settings = history.series.owner, config.forecast
    suits = {name: np.ones(len(curves), bool) for name in predictors}
    if settings.method == "auto":
        suits |= _suitable(curves, history, config.process)
    applies = {name: objects[owner] for name, objects in suits.items()}
    backtest = run_backtest(history, predictors, applies, len(curves))
    chosen = np.full(len(curves), settings.method, object)
    if settings.method == "auto":
        chosen = _choose(backtest, suits)

    result, method = np.full((2, len(targets.time)), np.nan), chosen[owner][targets.which]
    for name in reversed(predictors):
        if name == _FALLBACK:
            method[~np.isfinite(result).all(axis=0)] = _FALLBACK
        rows = method == name
        is_asked = np.bincount(targets.which[rows], minlength=len(owner)) > 0
        result[:, rows] = predict_some(predictors[name], history, targets, is_asked)[:, rows]

    normal_width = NormalDist().inv_cdf((1 + settings.coverage) / 2)
    stretch = backtest.stretch(chosen, settings.coverage, normal_width)[owner][targets.which]
    stretch[method != chosen[owner][targets.which]] = 1.0
    return result[0], normal_width * stretch * result[1], method


def _suitable(curves: Curves, history: History, settings: ProcessSettings) -> dict[str, Mask]:
    """Which objects each model is worth testing on."""
    is_periodic, is_sloped, is_transient, has_lags = np.zeros((4, len(curves)), bool)
    is_periodic[history.series.owner] = history.period > 0
    best = history.series.best_sampled()
    is_sloped[best.owner] = has_trend(best)
    is_transient[best.owner] = is_outburst(best)
    # Without error bars or magnitudes, nothing says that the series is a brightness at all.
    is_transient &= curves.is_magnitude | ~mentions(curves.objects["flags"], "errors_estimated")
    # AR(1) is the damped random walk again.
    has_lags[best.owner] = (
        fit_autoregression(best, settings.max_order, settings.criterion).order > 1
    )
    # On a longer curve the damped random walk finds its own limits.
    is_short = curves.count(~curves.is_limit) < _POINTS_TO_FIND_A_LIMIT
    limits = dict.fromkeys(("white_noise", "random_walk"), is_short)
    return {
        "ar": has_lags,
        "periodic": is_periodic,
        "trend": is_sloped,
        "transient": is_transient,
        **limits,
    }


def _choose(backtest: Backtest, suits: dict[str, Mask]) -> np.ndarray:
    """The least handicapped error. A curve too short to test goes by the handicaps alone."""
    scores = [
        np.where(suits[name], handicap * np.nan_to_num(backtest.mean_miss(name), nan=1.0), np.inf)
        for name, handicap in _HANDICAPS.items()
    ]
    return np.array(list(_HANDICAPS), object)[np.argmin(scores, axis=0)]
