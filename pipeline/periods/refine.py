"""The final fit: outliers set aside, bands matched, the frequency polished and given an error."""

from dataclasses import replace

import numpy as np

from lightsift.curves import Floats, Mask
from lightsift.periods.fits import Fit, Fitter
from lightsift.periods.series import IQR_PER_SIGMA, Series

_OUTLIER_SIGMAS = 3.5


def refine(
    series: Series, frequency: Floats, fitter: Fitter, is_fixed: Mask
) -> tuple[Series, Fit, Floats]:
    """The series as it was fitted, the fit, and the standard error of its frequency."""
    rough = fitter(series, frequency)
    series = _match_bands(_restore_eclipses(series, rough), rough)
    model = fitter(series, frequency)
    series = _discount_outliers(series, model)
    for _ in range(2):
        step, error = _newton_step(series, model)
        frequency = np.where(is_fixed, frequency, frequency + step)
        model = fitter(series, frequency)
    return series, model, error


def _restore_eclipses(series: Series, rough: Fit) -> Series:
    """Unclip the points at phases where the rest of the fold leans the same way."""
    is_confirmed = rough.model * np.sign(series.value) > 0.3 * np.abs(series.value)
    return series.with_values(np.where(is_confirmed, series.raw, series.value))


def _match_bands(series: Series, rough: Fit) -> Series:
    """Regress each band on the common shape: its plain mean and scatter depend on its phases."""
    band = series.band

    def band_mean(values: Floats) -> Floats:
        return (np.bincount(band, series.weight * values) / band_weight)[band]

    band_weight = np.bincount(band, series.weight) + 1e-30
    shape, value = rough.model - band_mean(rough.model), series.value - band_mean(series.value)
    variance = band_mean(shape * shape) + 1e-30
    gain = band_mean(shape * value) / variance
    # A band that says little about its amplitude keeps the one that it has.
    doubt = band_mean((value - gain * shape) ** 2) / (variance * band_weight[band])
    gain = np.clip(1 + (gain - 1) / (1 + doubt / 0.2**2), 0.5, 2)
    gain /= series.runs.spread(series.runs.mean(gain, series.weight))
    return series.with_values(band_mean(rough.model) + value / gain)


def _discount_outliers(series: Series, model: Fit) -> Series:
    runs = series.runs
    scaled = (series.value - model.model) * np.sqrt(series.weight)
    lower, upper = runs.quantiles(scaled, 0.25, 0.75)
    # Where the model is far from its mean, as in an eclipse, much of a residual is its own fault.
    variance = runs.spread((upper - lower) / IQR_PER_SIGMA) ** 2
    variance += series.weight * (0.15 * model.model) ** 2 + 1e-12
    discount = np.minimum(_OUTLIER_SIGMAS**2 * variance / (scaled * scaled + 1e-30), 1)
    return replace(series, weight=series.weight * discount)


def _pooled_square(series: Series, values: Floats, frequency: Floats) -> Floats:
    cells, objects = series.cells(frequency)
    return objects.sum(cells.sum(values) ** 2)


def _newton_step(series: Series, model: Fit) -> tuple[Floats, Floats]:
    """The least-squares change of frequency, and its error from the residuals' own scatter."""
    runs, weight = series.runs, series.weight
    slope, residual = model.slope(series), series.value - model.model
    gradient = slope * runs.centred(series.time, weight * slope * slope + 1e-30)
    information = runs.sum(weight * gradient * gradient) + 1e-30
    pull = weight * gradient * residual
    alone = runs.sum(pull * pull)
    # The few points that fix the frequency may by luck have small residuals.
    variance = np.maximum(alone, information * runs.mean(weight * residual**2))
    # Residuals may share a cause within a cycle, or for years if the phase wanders. Fewer, longer
    # spans give a noisier sum, which must exceed that of white noise by more to be believed.
    by_cycle, by_season = (
        _pooled_square(series, pull, frequency) / (alone + 1e-300)
        for frequency in (model.frequency, 8 / series.grid.baseline)
    )
    variance = np.maximum(variance, alone * by_cycle * (by_cycle > 1.2))
    # The steady part of a wander is taken for frequency, so there is more of it than shows.
    unseen = np.clip(by_season / np.maximum(by_cycle, 1) / 1.2, 1, 5)
    variance = np.maximum(variance, alone * by_season * unseen * (by_season > 1.8))
    # Three to a harmonic, as their number was chosen too.
    variance *= runs.lengths / np.maximum(runs.lengths - 3 * model.order - 2, 1)
    # Part of the fitted slope is noise, which says nothing about the frequency.
    order = model.order
    harmonic_squares = order * (order + 1) * (2 * order + 1) / 6
    noise_slope = 8 * np.pi**2 * harmonic_squares * runs.mean(residual**2, weight) / runs.lengths
    real_share = np.maximum(1 - noise_slope / (runs.mean(slope**2, weight) + 1e-30), 0.3)
    reach = 0.2 / (series.grid.baseline * model.order)
    step = np.clip(runs.sum(pull) / information, -reach, reach)
    # From simulations: what a fit misses of a sharp shape also shifts its frequency.
    variance *= np.minimum(1 + 0.04 * (order - 1), 1.12)
    return step, np.sqrt(variance) / (information * real_share)
