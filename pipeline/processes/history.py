"""What a forecaster is given, and the forecasts of the process models."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lightsift.curves import Floats, Indices, Mask
from lightsift.preprocess.series import Series
from lightsift.processes.autoregression import fit_autoregression, roll_out
from lightsift.processes.damped_walk import RESTRICTED, fit_walk, predict_walk
from lightsift.processes.settings import ProcessSettings

_SECOND_SIGNIFICANCE = 1.7
_BLOCK_POINTS, _MOST_BLOCKS = 128, 32


@dataclass(frozen=True)
class History:
    """Series, none of them empty, and for each its object's periods, or NaN."""

    series: Series
    period: Floats
    period_err: Floats
    second_period: Floats

    @classmethod
    def of(cls, series: Series, periods: pa.Table | None) -> History:
        """``periods`` has a row for each owner. The back-test vets a period that is tentative."""
        if periods is None:
            return cls(series, *np.full((3, len(series)), np.nan))

        def column(*names: str) -> Floats:
            return pc.coalesce(*periods.select(names).columns).to_numpy()[series.owner]

        is_second = column("second_significance") > _SECOND_SIGNIFICANCE
        return cls(
            series,
            column("period", "tentative_period"),
            column("period_err", "dominant_period_err"),
            np.where(is_second, column("second_period"), np.nan),
        )

    @property
    def last_time(self) -> Floats:
        return self.series.time[self.series.offsets[1:] - 1]

    def select(self, chosen: Mask) -> History:
        periods = (self.period, self.period_err, self.second_period)
        return History(self.series.select(chosen), *(column[chosen] for column in periods))

    def keep(self, points: Mask) -> History:
        return replace(self, series=self.series.keep(points))


class Targets(NamedTuple):
    """For each point to predict, its series (ascending) and its time."""

    which: Indices
    time: Floats

    def offsets(self, n_series: int) -> Indices:
        return np.searchsorted(self.which, np.arange(n_series + 1))


# Gives, for each target, the expected measurement and its standard deviation: an array of two
# rows, with NaN where the model does not apply.
Predictor = Callable[[History, Targets], np.ndarray]


def predict_some(
    predictor: Predictor, history: History, targets: Targets, chosen: Mask
) -> np.ndarray:
    """Fit only the chosen series; the other targets get NaN."""
    result, wanted = np.full((2, len(targets.which)), np.nan), chosen[targets.which]
    if wanted.any():
        renumbered = Targets((np.cumsum(chosen) - 1)[targets.which[wanted]], targets.time[wanted])
        result[:, wanted] = predictor(history.select(chosen), renumbered)
    return result


def thinned(series: Series) -> Series:
    """Of a long series only some blocks, the last among them: enough to fit a walk's few
    parameters, and with both short and long lags."""
    from_end = series.per_point(series.offsets[1:] - 1) - np.arange(len(series.time))
    stride = np.maximum(series.lengths // (_BLOCK_POINTS * _MOST_BLOCKS), 1)
    return series.keep(from_end // _BLOCK_POINTS % series.per_point(stride) == 0)


def predict_process(history: History, targets: Targets, kind: int = RESTRICTED) -> np.ndarray:
    """From white noise, a random walk or a damped one."""
    series = history.series
    walk = fit_walk(thinned(series), kind)
    value, deviation = predict_walk(series, walk, *targets)
    noise = walk.jitter**2 + series.median(series.error) ** 2
    # The mean is a fit too: it is known to the scatter over the root of the independent points.
    n_independent = np.minimum(series.lengths, 1 + series.baseline_days / (2 * walk.tau_days))
    variance = deviation**2 * (1 + (kind == RESTRICTED) / n_independent[targets.which])
    variance += (noise * (1 + 1 / series.lengths))[targets.which]
    return np.array([value, np.sqrt(variance)])


def predict_autoregression(
    history: History, targets: Targets, settings: ProcessSettings
) -> np.ndarray:
    """From AR(p), for evenly sampled series and times after their last."""
    fit = fit_autoregression(history.series, settings.max_order, settings.criterion)
    steps = (targets.time - history.last_time[targets.which]) / fit.step_days[targets.which]
    value, deviation = roll_out(history.series, fit, targets.which, steps)
    noise = history.series.median(history.series.error)
    return np.array([value, np.maximum(deviation, noise[targets.which])])
