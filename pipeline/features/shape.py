"""Summary numbers of the mean cycle, and of how well it fits."""

import numpy as np

from lightsift.curves import Floats
from lightsift.features.folding import Fold
from lightsift.features.pooled import Numbers, Pooled
from lightsift.features.variability import structure_numbers, successive_differences

_POINTS = 128


def fourier_numbers(pooled: Pooled, fold: Fold) -> Numbers:
    period, harmonics = fold.single.period, fold.single.harmonics
    amplitude, phase = np.abs(harmonics), np.angle(harmonics)
    numbers = {
        "log_period": np.log10(period),
        "log_cycles": np.log10(pooled.span_days / period),
        "log_offset_from_day": np.log10(np.abs(1 / period - np.rint(1 / period)) + 1e-5),
        "log_first_harmonic": np.log10(amplitude[:, 1] * pooled.scatter),
        "high_harmonics": np.sqrt((amplitude[:, 5:] ** 2).sum(axis=1)) / amplitude[:, 1],
    }
    for order in (2, 3, 4):
        ratio, lag = amplitude[:, order] / amplitude[:, 1], phase[:, order] - order * phase[:, 1]
        numbers[f"harmonic_{order}_ratio"] = ratio
        numbers[f"harmonic_{order}_cosine"] = ratio * np.cos(lag)
        numbers[f"harmonic_{order}_sine"] = ratio * np.sin(lag)
        numbers[f"harmonic_{order}_phase"] = lag % (2 * np.pi)

    # Odd harmonics of the double period are what tells two unequal cycles from equal ones.
    odd = np.abs(fold.double.harmonics[:, 1::2]) ** 2 / 2
    noise = pooled.total(fold.weight * fold.double.residual**2) / pooled.lengths
    return numbers | {
        "subharmonic_ratio": np.sqrt(2 * odd[:, 0]) / amplitude[:, 1],
        "subharmonic_significance": np.log10(odd[:, :2].sum(axis=1) / noise),
        "alternation_significance": np.log10(odd.sum(axis=1) / noise),
        "overtone_significance": np.log10((amplitude[:, 2:5] ** 2).sum(axis=1) / noise),
    }


def profile_numbers(pooled: Pooled, fold: Fold) -> Numbers:
    single = fold.single.profile(_POINTS)
    low, high = single.min(axis=1), single.max(axis=1)
    height = (single - low[:, None]) / (high - low)[:, None]
    step = np.roll(height, -1, axis=1) - height

    # The double, with its deepest minimum a quarter of the way along.
    double = fold.double.profile(_POINTS, fold.minimum - 0.25)
    primary, secondary = np.split(double, 2, axis=1)
    first_peak, second_peak = np.split(np.roll(double, _POINTS // 4, axis=1), 2, axis=1)
    top = double.max(axis=1)
    depth = top - primary.min(axis=1)
    mirrored = np.roll(double[:, ::-1], _POINTS // 2 + 1, axis=1)
    return {
        "log_cycle_amplitude": np.log10((high - low) * pooled.scatter),
        "rise_share": (single.argmax(axis=1) - single.argmin(axis=1)) % _POINTS / _POINTS,
        "mean_height": height.mean(axis=1),
        "time_near_minimum": (1 - 4 * height).clip(0).mean(axis=1),
        "time_near_maximum": (4 * height - 3).clip(0).mean(axis=1),
        "steepest_rise": step.max(axis=1) * _POINTS,
        "steepest_fall": -step.min(axis=1) * _POINTS,
        "slope_skewness": (step**2 * step).mean(axis=1) / (step**2).mean(axis=1) ** 1.5,
        "wiggliness": np.abs(step).sum(axis=1),
        "log_primary_depth": np.log10(depth * pooled.scatter),
        "secondary_depth": (top - secondary.min(axis=1)) / depth,
        "secondary_offset": np.abs(secondary.argmin(axis=1) / _POINTS - 0.25),
        "unequal_maxima": np.abs(first_peak.max(axis=1) - second_peak.max(axis=1)) / depth,
        "lopsidedness": (double - mirrored).std(axis=1) / depth,
    }


def residual_numbers(pooled: Pooled, fold: Fold) -> Numbers:
    residual, model = fold.double.residual, fold.single.model

    def robust(values: Floats) -> Floats:
        return pooled.total(fold.weight * values)

    square = residual * residual
    variance, plain_variance = robust(square), pooled.average(square)
    pull = np.abs(residual) / pooled.error
    pull_contrast = pull / pooled.per_point(robust(pull)) - 1
    slope = np.abs(fold.slope)

    def log_scatter_where(measure: Floats) -> Floats:
        emphasis = np.maximum(measure, 0) ** 2
        return np.log10(
            pooled.average(emphasis * np.abs(residual)) / pooled.average(emphasis) * pooled.scatter
        )

    standard = residual / pooled.per_point(np.sqrt(variance))
    return {
        "log_unexplained_share": np.log10(robust(fold.single.residual**2)),
        "gain_from_doubling": np.log10(robust(fold.single.residual**2) / variance),
        "log_residual_scatter": np.log10(np.sqrt(variance) * pooled.scatter),
        "log_residual_over_error": np.log10(robust(pull)),
        "residual_skewness": pooled.average(square * residual) / plain_variance**1.5,
        "residual_kurtosis": pooled.average(square * square) / plain_variance**2,
        "residual_roughness": pooled.mean(successive_differences(pooled, standard) ** 2),
        "scatter_when_bright": robust(pull_contrast * model) / np.sqrt(robust(model**2)),
        "log_scatter_at_maximum": log_scatter_where(model),
        "log_scatter_at_minimum": log_scatter_where(-model),
        "log_scatter_on_rise": log_scatter_where(fold.slope),
        "scatter_when_steep": robust(pull_contrast * slope) / robust(slope),
        **structure_numbers(pooled, standard, "residual_change"),
    }
