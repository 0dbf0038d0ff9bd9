"""How likely a series is as noise: white, plus a damped random walk for whatever wanders."""

import math
from typing import NamedTuple

import numpy as np

from lightsift.curves import Floats, Indices
from lightsift.kernels import vector_kernel
from lightsift.periods.series import Series

_N_TIMESCALES = 6
# The walk's variance in units of the white noise's.
_RATIOS = np.array([0, 0.08, 0.2, 0.4, 0.8, 1.5, 2.8, 5, 9, 17, 35, 80, 250, 1e3, 5e3, 3e4])
_N_RATIOS = len(_RATIOS)
_N_MODELS = _N_TIMESCALES * _N_RATIOS
_POINTS_PER_LOGARITHM = 16
_WALK_PENALTY = 4.0  # Akaike's, for its two parameters


class Noise(NamedTuple):
    """The best noise model of each series."""

    deviance: Floats  # -2 log likelihood, up to a constant
    red_share: Floats
    timescale_days: Floats
    smoothness: Floats  # the correlation that is left between one innovation and the next


def fit_noise(series: Series, values: Floats) -> Noise:
    """Maximum likelihood on a grid of timescales and ratios, by a Kalman filter for each."""
    runs, baseline = series.runs, series.grid.baseline
    spacing = baseline / runs.lengths
    shortest = np.where(series.grid.is_even, 2 * spacing, np.minimum(spacing, 0.3))
    timescales = shortest[:, None] * (baseline / shortest)[:, None] ** np.linspace(
        0, 1, _N_TIMESCALES
    )
    results = _filter_batch(
        runs.offsets, series.time, runs.centred(values, series.weight), series.weight, timescales
    )
    return Noise(*results)


@vector_kernel
def _filter_batch(
    offsets: Indices, time: Floats, value: Floats, weight: Floats, timescales: Floats
) -> Floats:
    results = np.empty((4, len(timescales)))
    ratio, decay = np.empty(_N_MODELS), np.empty(_N_MODELS)
    mean, variance, last = np.empty(_N_MODELS), np.empty(_N_MODELS), np.empty(_N_MODELS)
    misfit, echo = np.empty(_N_MODELS), np.empty(_N_MODELS)
    product, log_product = np.empty(_N_MODELS), np.empty(_N_MODELS)
    for index in range(len(timescales)):
        start, stop = offsets[index], offsets[index + 1]
        for m in range(_N_MODELS):
            ratio[m] = variance[m] = _RATIOS[m % _N_RATIOS]
            mean[m] = last[m] = misfit[m] = echo[m] = log_product[m] = 0.0
            product[m] = 1.0
        gap = -1.0
        for i in range(start, stop):
            # On an even clock the decay seldom changes, and exponentials are most of the cost.
            if abs(time[i] - time[max(i - 1, start)] - gap) > 1e-3 * gap:
                gap = time[i] - time[max(i - 1, start)]
                for scale in range(_N_TIMESCALES):
                    remains = math.exp(-min(gap / timescales[index, scale], 30.0))
                    for m in range(_N_RATIOS):
                        decay[scale * _N_RATIOS + m] = remains
            white, measured = 1 / weight[i], value[i]
            for m in range(_N_MODELS):
                doubt = ratio[m] + decay[m] * decay[m] * (variance[m] - ratio[m])
                innovation = measured - decay[m] * mean[m]
                scaled = innovation / (doubt + white)
                mean[m] = measured - scaled * white
                variance[m] = doubt * white / (doubt + white)
                misfit[m] += scaled * innovation
                echo[m] += scaled * last[m]
                last[m] = innovation
                product[m] *= doubt + white
            if (stop - 1 - i) % _POINTS_PER_LOGARITHM == 0:
                for m in range(_N_MODELS):
                    log_product[m] += math.log(product[m])
                    product[m] = 1.0
        results[0, index] = math.inf
        for m in range(_N_MODELS):
            deviance = (stop - start) * math.log(misfit[m] + 1e-30) + log_product[m]
            deviance += _WALK_PENALTY if ratio[m] > 0 else 0.0
            if m == 0 or deviance < results[0, index]:
                results[0, index] = deviance
                results[1, index] = ratio[m] / (1 + ratio[m])
                results[2, index] = timescales[index, m // _N_RATIOS]
                results[3, index] = echo[m] / (misfit[m] + 1e-30)
    return results
