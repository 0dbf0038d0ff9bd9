"""What the fold looks like, and whether its cycle is the whole period or half of it."""

from typing import NamedTuple

import numpy as np

from lightsift.curves import Floats, Indices, Mask
from lightsift.periods.fits import Fit, Fitter, explained, fit, score
from lightsift.periods.series import Series

_N_PHASES = 256
_SECONDARY_SIGMAS = 4.0
_MIN_CYCLES_TO_DOUBLE = 5


class Shape(NamedTuple):
    """The fold at the dominant frequency, which has one minimum of light to a cycle."""

    frequency: Floats
    doubling: Floats  # twice the log odds that alternate cycles differ
    doubling_power: Floats  # the share of the variance in that difference
    depth_mag: Floats
    dip_width: Floats  # the share of the cycle spent fainter than half way
    asymmetry: Floats  # the share of the variance that changes sign when time is reversed
    minimum_time: Floats
    maximum_time: Floats


def measure_shape(series: Series, whole: Fit, fitter: Fitter, n_independent: Floats) -> Shape:
    """``whole`` is the fit at the frequency at which the curve best repeats."""
    template = whole.template(_N_PHASES)
    minimum, maximum = _peak_phase(template), _peak_phase(-template)
    secondary = _secondary_sigmas(series, whole, template, minimum)
    multiple = _cycles_per_period(whole)
    has_secondary = (multiple == 1) & (secondary > _SECONDARY_SIGMAS) & (_dip_width(template) < 0.4)
    multiple[has_secondary] = 2

    single = fitter(series, whole.frequency * multiple)
    folded = single.template(_N_PHASES)
    dip = _peak_phase(folded)
    alternation = _alternation_sigmas(series, single, folded, dip)
    residual = series.with_values(series.value - single.model)
    wave = score(residual, single.frequency[:, None] / 2, 3, n_independent)[:, 0]
    doubling = np.maximum.reduce(
        [
            # Between narrow dips, a wave at twice the period is as likely to be spots.
            np.where(series.grid.is_even & (_dip_width(folded) < 0.15), -np.inf, wave),
            alternation**2 - 6,
            np.where(has_secondary, secondary**2, -np.inf),
        ]
    )
    odd = fit(residual, single.frequency / 2, 3, n_independent)
    # Two cycles that differ are no evidence until the pair has been seen to repeat.
    doubling[single.frequency * series.grid.baseline < _MIN_CYCLES_TO_DOUBLE] = np.nan
    # A fit to one cycle cannot tell which of two alternate minima is the deeper.
    minimum += (multiple == 1) * (np.rint(dip - minimum) + (alternation < 0))
    return Shape(
        frequency=single.frequency,
        doubling=doubling,
        doubling_power=explained(residual, odd.model) * residual.total / series.total,
        depth_mag=np.ptp(template, axis=1) * series.magnitudes_per_unit,
        dip_width=_dip_width(folded),
        asymmetry=_asymmetry(single, dip),
        minimum_time=minimum / whole.frequency,
        maximum_time=maximum / whole.frequency,
    )


def harmonic_powers(model: Fit) -> Floats:
    return model.coefficients[:, 1::2] ** 2 + model.coefficients[:, 2::2] ** 2


def _row_sums(table: Floats) -> Floats:
    # In sequence, so that the zeros which pad a row to its batch's width change nothing.
    return np.cumsum(table, axis=1)[:, -1]


def _cycles_per_period(whole: Fit) -> Indices:
    """How often the fold nearly repeats within itself."""
    power = harmonic_powers(whole)
    harmonic = np.arange(1, power.shape[1] + 1)
    multiple = np.ones(len(power), np.int64)
    for cycles, share in ((2, 0.65), (3, 0.8), (4, 0.8), (6, 0.8)):
        multiple[_row_sums(power * (harmonic % cycles == 0)) > share * _row_sums(power)] = cycles
    return multiple


def _peak_phase(template: Floats) -> Floats:
    rows, top = np.arange(len(template)), template.argmax(axis=1)
    before, peak, after = (template[rows, (top + side) % _N_PHASES] for side in (-1, 0, 1))
    return (top + (after - before) / (2 * (2 * peak - before - after) + 1e-30)) / _N_PHASES


def _dip_width(template: Floats) -> Floats:
    bright = np.quantile(template, 0.1, axis=1, keepdims=True)
    return (template > (bright + template.max(axis=1, keepdims=True)) / 2).mean(axis=1)


def _asymmetry(model: Fit, dip: Floats) -> Floats:
    angle = 2 * np.pi * dip[:, None] * np.arange(1, model.coefficients.shape[1] // 2 + 1)
    odd = model.coefficients[:, 2::2] * np.cos(angle) - model.coefficients[:, 1::2] * np.sin(angle)
    return _row_sums(odd**2) / (_row_sums(harmonic_powers(model)) + 1e-30)


def _secondary_sigmas(series: Series, whole: Fit, template: Floats, primary: Floats) -> Floats:
    """How clearly a second minimum, anywhere in the far half of the fold, lies below both sides."""
    runs = series.runs
    far_half = np.arange(_N_PHASES // 4, 3 * _N_PHASES // 4)
    columns = (np.rint(primary * _N_PHASES).astype(np.int64)[:, None] + far_half) % _N_PHASES
    place = far_half[np.take_along_axis(template, columns, axis=1).argmax(axis=1)] / _N_PHASES
    width = runs.spread(np.clip(_dip_width(template), 0.01, 0.12))
    phase = series.time * runs.spread(whole.frequency) - runs.spread(primary)
    phase -= np.floor(phase)
    offset = phase - runs.spread(place)
    is_outside = (np.abs(offset) > width) & (np.abs(phase - 0.5) < 0.5 - width)

    def level(inside: Mask) -> tuple[Floats, Floats]:
        weight = runs.sum(series.weight * inside) + 1e-30
        return runs.sum(series.weight * series.value * inside) / weight, 1 / weight

    residual = series.value - whole.model
    variance = runs.sum(series.weight * residual**2 * is_outside) / (runs.sum(is_outside) + 1)
    variance = variance / (1 - np.minimum(series.correlation(residual), 0.9)) + 1e-12
    dip, dip_doubt = level(np.abs(offset) < width / 2)
    sides = level(is_outside & (offset < 0)), level(is_outside & (offset > 0))
    return np.minimum.reduce(
        [(dip - side) / np.sqrt(variance * (dip_doubt + doubt)) for side, doubt in sides]
    )


def _alternation_sigmas(series: Series, single: Fit, template: Floats, dip: Floats) -> Floats:
    """How much deeper even minima are than odd ones, in units of the scatter between minima."""
    runs = series.runs
    cycle = np.rint(series.time * runs.spread(single.frequency) - runs.spread(dip))
    cycles, objects = runs.split(cycle)
    profile = np.maximum(single.model - runs.spread(template.mean(axis=1)), 0)
    residual = series.value - single.model
    information = cycles.sum(series.weight * profile * profile) + 1e-30
    excess = cycles.sum(series.weight * profile * residual)

    def depth(chosen: Mask) -> tuple[Floats, Floats]:
        total = objects.sum(information * chosen) + 1e-30
        mean = objects.sum(excess * chosen) / total
        scatter = objects.sum(chosen * (excess - objects.spread(mean) * information) ** 2)
        n_minima = total**2 / (objects.sum(chosen * information**2) + 1e-60)
        scatter *= n_minima / np.maximum(n_minima - 2, 0.1)
        return mean, np.maximum(scatter / total, white) / total

    lower, upper = runs.quantiles(residual * np.sqrt(series.weight), 0.16, 0.84)
    white = ((upper - lower) / 2) ** 2 + 1e-12
    is_even = cycle[cycles.firsts] % 2 == 0
    (even, even_variance), (odd, odd_variance) = depth(is_even), depth(~is_even)
    return (even - odd) / np.sqrt(even_variance + odd_variance)
