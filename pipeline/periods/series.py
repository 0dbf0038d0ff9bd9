"""Each object's bands joined into one standardised series, with weights that resist outliers."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np

from lightsift.curves import Curves, Floats, Indices, Mask, offsets_of
from lightsift.kernels import kernel
from lightsift.periods.cadence import Grid, make_grid, wild_times
from lightsift.periods.runs import Runs
from lightsift.periods.settings import PeriodSettings

MIN_POINTS = 8
_MIN_BAND_POINTS = 3
IQR_PER_SIGMA = 1.349
# No model fits a real star to its error bars: this share of the variance is added to them.
_MISFIT = 0.1
_ERROR_FLOOR = 0.01  # of the typical variance, against error bars that are absurdly small
_VISIT_DAYS = 0.02
_CLIP_SIGMAS = 5.0


@dataclass(frozen=True)
class Series:
    """A batch of series in time order. Values grow as the star fades, like magnitudes.

    Attributes
    ----------
    time
        Days since the object's ``origin``.
    value, raw
        In units of the band's intrinsic scatter; ``value`` has its tails clipped.
    band
        A number for each band of each object.
    magnitudes_per_unit
        What one unit of ``value`` is worth; NaN for a flux with no positive level.
    """

    runs: Runs
    grid: Grid
    origin: Floats
    magnitudes_per_unit: Floats
    time: Floats
    value: Floats
    raw: Floats
    weight: Floats
    band: Indices

    def __len__(self) -> int:
        return len(self.origin)

    @property
    def arrays(self) -> tuple[Indices, Floats, Floats, Floats]:
        """The leading arguments of the batch kernels."""
        return self.runs.offsets, self.time, self.value, self.weight

    @cached_property
    def total(self) -> Floats:
        """Chi-squared about the mean."""
        return self.runs.sum(self.weight * self.runs.centred(self.value, self.weight) ** 2)

    def with_values(self, value: Floats) -> Series:
        return replace(self, value=value)

    def select(self, wanted: Mask) -> Series:
        runs, epochs = self.runs.select(wanted)
        grid = Grid._make(column[wanted] for column in self.grid)
        per_object = self.origin[wanted], self.magnitudes_per_unit[wanted]
        per_epoch = (getattr(self, field.name)[epochs] for field in fields(self)[4:])
        return Series(runs, grid, *per_object, *per_epoch)

    def change_some(self, wanted: Mask, change: Change) -> Series:
        """The batch with new values for the wanted series."""
        if not wanted.any():
            return self
        changed, epochs = change(self.select(wanted)), self.runs.spread(wanted)
        value, raw = self.value.copy(), self.raw.copy()
        value[epochs], raw[epochs] = changed.value, changed.raw
        return replace(self, value=value, raw=raw)

    def correlation(self, residual: Floats) -> Floats:
        """How alike consecutive residuals are, from 0 to just under 1."""
        scaled = residual * np.sqrt(self.weight)
        change = self.runs.sum(self.runs.steps(scaled, 0.0) ** 2) / (self.runs.lengths - 1)
        return np.clip(1 - change / (2 * self.runs.mean(scaled**2) + 1e-30), 0, 0.999)

    def cells(self, frequency: Floats) -> tuple[Runs, Runs]:
        """The epochs in each occupied span of ``1 / frequency``, and the spans of each object."""
        return self.runs.split(np.floor(self.time * self.runs.spread(frequency)))

    def independent_points(self, residual: Floats, frequency: Floats) -> Floats:
        """How many points the series is worth to a fit, given that neighbours share residuals."""
        cells, objects = self.cells(4 * frequency)
        pull = self.weight * residual
        shared = objects.sum(cells.sum(pull) ** 2) / (self.runs.sum(pull * pull) + 1e-30)
        worth = np.minimum(1 - self.correlation(residual), 1 / np.maximum(shared, 1))
        return np.maximum(self.runs.lengths * worth, np.minimum(self.runs.lengths, 24))


Change = Callable[[Series], Series]


def make_series(
    curves: Curves, settings: PeriodSettings
) -> tuple[Series, Indices, dict[str, Mask]]:
    """The series of the objects that can be searched, their positions, and everyone's flags."""
    curves = curves.keep(~curves.is_limit & np.repeat(curves.is_ok, curves.lengths))
    is_wild = wild_times(curves)
    has_wild_time = curves.count(is_wild) > 0
    curves = curves.keep(~is_wild)

    bands = Runs(curves.series_offsets())
    is_long = bands.spread(bands.lengths >= _MIN_BAND_POINTS)
    varies = bands.spread(bands.sum(bands.steps(curves.value, 0.0) != 0) > 0)
    spans_time = bands.spread(curves.time[bands.lasts] > curves.time[bands.firsts])
    is_enough = curves.count(is_long & spans_time) >= MIN_POINTS
    is_searched = curves.count(is_long & spans_time & varies) >= MIN_POINTS
    flags = {
        "wild_time_ignored": has_wild_time,
        "too_few_points_for_period": curves.is_ok & ~is_enough,
        "constant": is_enough & ~is_searched,
    }
    curves = curves.keep(is_long & spans_time & varies & np.repeat(is_searched, curves.lengths))
    return _join_bands(curves, is_searched, settings), np.flatnonzero(is_searched), flags


def clip_tails(runs: Runs, values: Floats, weights: Floats) -> Floats:
    """Pull in outliers and eclipses, so that a few points cannot decide a period."""
    shares = 0.02, 0.25, 0.5, 0.75, 0.98
    low, lower, median, upper, high = runs.weighted_quantiles(values, weights, *shares)
    # Coarse rounding can put both quartiles, or all but a few points, on one value.
    fallback = runs.mean(np.abs(values - runs.spread(median)))
    reach = _CLIP_SIGMAS * np.where(upper > lower, (upper - lower) / IQR_PER_SIGMA, fallback)
    margin = np.where(high > low, (high - low) / 4, fallback)
    floor = np.maximum(median - reach, low - margin)
    ceiling = np.minimum(median + reach, high + margin)
    return np.clip(values, runs.spread(floor), runs.spread(ceiling))


def _join_bands(curves: Curves, is_searched: Mask, settings: PeriodSettings) -> Series:
    runs, bands = Runs(offsets_of(curves.lengths[is_searched])), Runs(curves.series_offsets())
    order = runs.order(curves.time)
    time = curves.time[order]
    origin = time[runs.firsts] / 2 + time[runs.lasts] / 2
    time -= runs.spread(origin)
    grid = make_grid(runs, time, settings)
    # Points of one visit share their misfit, so a night of 300 exposures is not worth 300 nights.
    company = np.empty(len(time))
    company[order] = _count_neighbours(runs.offsets, time, np.where(grid.is_even, 0, _VISIT_DAYS))

    clipped = clip_tails(bands, curves.value, 1 / company)
    (typical_error,) = bands.quantiles(curves.error, 0.5)
    relative_variance = np.clip(curves.error / bands.spread(typical_error), 1e-3, 1e6) ** 2
    rough_weight = 1 / (company * np.maximum(relative_variance, 9))
    level = bands.mean(clipped, rough_weight)
    scatter = np.sqrt(bands.mean((clipped - bands.spread(level)) ** 2, rough_weight))
    mean_variance = bands.mean(relative_variance, rough_weight)
    noise_share = np.minimum(mean_variance * (typical_error / scatter) ** 2, 1)
    signal_share = np.maximum(1 - noise_share, 0.1)
    typical_variance = noise_share / (signal_share * mean_variance)
    variance = (relative_variance + _ERROR_FLOOR) * bands.spread(typical_variance)
    misfit = _MISFIT * bands.spread((1 - noise_share) / signal_share)
    weight = 1 / (variance + company * misfit)[order]

    is_magnitude = np.repeat(curves.is_magnitude, curves.lengths)[bands.firsts]
    unit = scatter * np.sqrt(signal_share)
    signed_unit = bands.spread(np.where(is_magnitude, unit, -unit))
    flux_magnitudes = np.divide(1.086 * unit, level, np.full(len(unit), np.nan), where=level > 0)
    magnitudes_per_unit = bands.spread(np.where(is_magnitude, unit, flux_magnitudes))[order]
    return Series(
        runs=runs,
        grid=grid,
        origin=origin,
        magnitudes_per_unit=runs.mean(magnitudes_per_unit, weight),
        time=time,
        value=((clipped - bands.spread(level)) / signed_unit)[order],
        raw=np.clip((curves.value - bands.spread(level)) / signed_unit, -1e6, 1e6)[order],
        weight=weight / runs.spread(runs.mean(weight)),
        band=bands.spread(np.arange(len(unit)))[order],
    )


@kernel
def _count_neighbours(offsets: Indices, time: Floats, reach: Floats) -> Floats:
    counts = np.empty(len(time))
    for run in range(len(reach)):
        first = stop = offsets[run]
        for i in range(offsets[run], offsets[run + 1]):
            while time[first] < time[i] - reach[run]:
                first += 1
            while stop < offsets[run + 1] and time[stop] <= time[i] + reach[run]:
                stop += 1
            counts[i] = stop - first
    return counts


def oppose_bands(series: Series) -> Series:
    """Turn over all but the weightiest band, as for a star that brightens in blue as red fades."""
    runs = series.runs
    band_weight = np.bincount(series.band, series.weight)[series.band]
    is_minor = band_weight < runs.spread(runs.largest(band_weight))
    is_minor |= series.band > runs.spread(runs.smallest(np.where(is_minor, np.inf, series.band)))
    sign = np.where(is_minor, -1, 1)
    return replace(series, value=series.value * sign, raw=series.raw * sign)
