"""One series per object, whatever its bands and units: what most features are measured on."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from lightsift.curves import MICROJANSKY_ZERO_POINT, Floats, Indices, offsets_of
from lightsift.kernels import kernel
from lightsift.preprocess.series import Series
from lightsift.readers.photometry import MAG_PER_LOG_FLUX

Numbers = dict[str, Floats]  # summary numbers by name, one per object


@dataclass(frozen=True)
class Weighted(Series):
    """Series, none of them empty, with a weight for each point and a median error each.

    The weights sum to one: inverse variances, softened so that a few tiny errors cannot rule.
    """

    weight: Floats
    typical_error: Floats

    @classmethod
    def weigh(cls, series: Series) -> Weighted:
        typical_error = series.median(series.error)
        weight = 1 / (1 + (series.error / series.per_point(typical_error)) ** 2)
        weight /= series.per_point(series.mean(weight) * series.lengths)
        return cls(**vars(series), weight=weight, typical_error=typical_error)

    def total(self, values: Floats) -> Floats:
        return np.add.reduceat(values, self.offsets[:-1])

    def average(self, values: Floats) -> Floats:
        return self.total(self.weight * values)

    def centred(self, values: Floats) -> Floats:
        return values - self.per_point(self.average(values))

    def deviation(self, values: Floats) -> Floats:
        return np.sqrt(self.average(self.centred(values) ** 2))

    def quantiles(self, values: Floats, levels: ArrayLike) -> Floats:
        """Shape (levels, series)."""
        ordered = _sort_runs(self.offsets, values)
        position = np.multiply.outer(levels, self.lengths - 1)
        below, above = np.floor(position), np.ceil(position)
        low = ordered[self.offsets[:-1] + below.astype(np.int64)]
        high = ordered[self.offsets[:-1] + above.astype(np.int64)]
        return low + (position - below) * (high - low)

    def over_bands(self, per_series: Floats) -> Floats:
        """For each object, the mean over its series, each counted by its length."""
        counts = self.lengths
        return np.bincount(self.owner, counts * per_series) / np.bincount(self.owner, counts)


@dataclass(frozen=True)
class Pooled(Weighted):
    """All bands of each object in time order, centred and scaled to a common amplitude.

    Times count from the first detection. Values (up is brighter) and errors are in units of the
    object's ``scatter``, its standard deviation in magnitudes.
    """

    scatter: Floats

    @property
    def span_days(self) -> Floats:
        return self.time[self.offsets[1:] - 1]


def to_brightness(series: Series, linear: bool) -> Weighted:
    """Negated magnitudes or, if ``linear``, fluxes as they are.

    Otherwise fluxes become asinh magnitudes (Lupton et al. 1999), which keep the sign of a
    difference flux and equal ordinary magnitudes well above the noise.
    """
    is_magnitude = series.per_point(series.is_magnitude)
    value, error = np.where(is_magnitude, -series.value, series.value), series.error
    if not linear and not is_magnitude.all():
        softening = series.per_point(series.median(error))
        stretched = np.arcsinh(value / (2 * softening)) + np.log(softening)
        slope = MAG_PER_LOG_FLUX / np.hypot(value, 2 * softening)
        value = np.where(is_magnitude, value, MAG_PER_LOG_FLUX * stretched - MICROJANSKY_ZERO_POINT)
        error = np.where(is_magnitude, error, error * slope)
    return Weighted.weigh(replace(series, value=value, error=error))


def pool_bands(bands: Weighted) -> Pooled:
    """Merge the series from `to_brightness`. Every object must have one."""
    gain = bands.per_point(_band_gains(bands))
    time, value, error = bands.time, bands.centred(bands.value) * gain, bands.error * gain
    owner, first = np.unique(bands.owner, return_index=True)
    if len(bands) > len(owner):
        order = np.lexsort((time, bands.per_point(bands.owner)))
        time, value, error = time[order], value[order], error[order]
    offsets = offsets_of(np.add.reduceat(bands.lengths, first))
    merged = Weighted.weigh(
        Series(offsets, time, value, error, owner, bands.band[first], bands.is_magnitude[first])
    )
    value = _tame_wild_points(merged)
    # The floor keeps a perfectly constant curve finite.
    scatter = np.maximum(merged.deviation(value), 1e-3 * merged.typical_error)
    scaled = replace(
        merged,
        time=time - merged.per_point(time[offsets[:-1]]),
        value=merged.centred(value) / merged.per_point(scatter),
        error=error / merged.per_point(scatter),
    )
    return Pooled(**vars(scaled), scatter=scatter)


def _tame_wild_points(series: Weighted) -> Floats:
    """Compress what lies far beyond the third most extreme point, keeping the order."""
    ordered = _sort_runs(series.offsets, series.value)
    spared = np.minimum(series.lengths // 20, 2)
    low, high = ordered[series.offsets[:-1] + spared], ordered[series.offsets[1:] - 1 - spared]
    margin = series.per_point(0.1 * (high - low) + series.typical_error)
    inside = series.value.clip(series.per_point(low), series.per_point(high))
    return inside + margin * np.arcsinh((series.value - inside) / margin)


def _band_gains(bands: Weighted) -> Floats:
    """What scales each band to its object's mean amplitude: near one where noise hides it."""
    noise = bands.typical_error**2
    signal = np.maximum(bands.deviation(bands.value) ** 2 - noise, 0)
    common = bands.over_bands(signal)[bands.owner]
    doubt = noise + 5 * common / bands.lengths
    return np.sqrt((common + doubt) / (signal + doubt)).clip(0.5, 2)


@kernel
def _sort_runs(offsets: Indices, values: Floats) -> Floats:
    ordered = values.copy()
    for run in range(len(offsets) - 1):
        ordered[offsets[run] : offsets[run + 1]].sort()
    return ordered
