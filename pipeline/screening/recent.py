"""Surprise in the newest epochs: a known object that starts to behave strangely."""

import numpy as np

from lightsift.curves import Floats
from lightsift.screening.departures import Departures
from lightsift.screening.runs import Runs

_MIN_EPOCHS = 20
_NEWEST_SHARE = 0.2
_USUAL_QUANTILE = 0.95


def recent_surprise(departures: Departures) -> Floats:
    """How many times its usual departure each object has strayed lately; positive is brighter.

    The newest 2, 4, 8... detections, up to a fifth of all, are each set against the first four
    fifths. More than half of a window must stray, so one bad epoch is no surprise. Objects with
    too short a history get 0.
    """
    objects, order = departures.objects, departures.time_order
    scale = departures.scale[departures.series.owner]
    residual = (departures.residual / scale)[order]
    error = (departures.curves.error / scale)[order]

    age = objects.lengths[objects.owner] - 1 - objects.place
    n_newest = (objects.lengths * _NEWEST_SHARE).astype(np.int64)
    is_history = age >= n_newest[objects.owner]
    history = Runs.of_equal(objects.owner[is_history])
    (usual,) = history.quantiles(np.abs(residual[is_history]), _USUAL_QUANTILE)
    strayed = residual / np.maximum(usual[objects.owner], 2 * error)

    surprise = np.zeros(len(objects))
    window = 2
    while len(chosen := np.flatnonzero((objects.lengths >= _MIN_EPOCHS) & (n_newest >= window))):
        newest = np.sort(strayed[objects.offsets[chosen + 1, None] - 1 - np.arange(window)])
        brighter, fainter = newest[:, window // 2 - 1], -newest[:, window // 2]
        found = np.where(brighter > fainter, brighter.clip(0), -fainter.clip(0))
        surprise[chosen] = np.where(abs(found) > abs(surprise[chosen]), found, surprise[chosen])
        window *= 2
    return surprise
