"""What a model of a source is given and gives back, and the random draws that models share."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from lightsift.curves import Floats, Indices
from lightsift.kernels import kernel

REFERENCE_NM = 620.0  # amplitudes and magnitudes are quoted in the r band
_TEMPLATE_STEPS = 256


@dataclass(frozen=True)
class Signal:
    """Noiseless light curves.

    Attributes
    ----------
    mag
        Per epoch: magnitudes above the object's nominal brightness, so positive is fainter.
    amplitude
        Per object: peak to peak, in magnitudes of the r band.
    period
        Per object: days, the orbit for a binary. NaN if aperiodic.
    """

    mag: Floats
    amplitude: Floats
    period: Floats | float = np.nan


@dataclass(frozen=True)
class Sampling:
    """When, and at which wavelength, some objects are observed. Each has at least one epoch."""

    rng: np.random.Generator
    offsets: Indices
    owner: Indices
    time: Floats
    wavelength_nm: Floats

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def uniform(self, low: ArrayLike, high: ArrayLike) -> Floats:
        """One draw per object, like the other draws below."""
        return self.rng.uniform(np.asarray(low, float), np.asarray(high, float), len(self))

    def log_uniform(self, low: ArrayLike, high: ArrayLike) -> Floats:
        return np.exp(self.uniform(np.log(low), np.log(high)))

    def normal(self, mean: ArrayLike, sigma: ArrayLike) -> Floats:
        return self.rng.normal(np.asarray(mean, float), np.asarray(sigma, float), len(self))

    def log_normal(self, median: ArrayLike, log_sigma: float) -> Floats:
        return np.exp(self.normal(np.log(median), log_sigma))

    def chance(self, probability: float) -> np.ndarray:
        return self.rng.random(len(self)) < probability

    def cycles(self, period: Floats) -> Floats:
        """Each epoch's phase in cycles, from a random origin."""
        return self.time / period[self.owner] + self.uniform(0, 1)[self.owner]

    def wave(self, period: Floats) -> Floats:
        """A sine of unit semi-amplitude and random phase."""
        return np.sin(2 * np.pi * self.cycles(period))

    def meander(self, timescale_days: Floats) -> Floats:
        """A smooth drift of unit variance that does not repeat."""
        waves = [self.wave(timescale_days * self.log_uniform(0.5, 2.5)) for _ in range(3)]
        return np.sqrt(2 / 3) * np.sum(waves, axis=0)

    def red_noise(self, timescale_days: Floats) -> Floats:
        """A damped random walk of unit variance, shared by all bands."""
        order = np.lexsort((self.time, self.owner))
        steps = np.diff(self.time[order], prepend=0.0)
        steps[self.offsets[:-1]] = np.inf
        memory = np.exp(-steps / timescale_days[self.owner])
        walk = np.empty(len(order))
        walk[order] = _autoregress(memory, self.rng.standard_normal(len(order)))
        return walk

    def days_since_event(self, jitter_days: ArrayLike) -> Floats:
        """Time from a moment near one of the object's epochs, so that the event is seen."""
        seen_at = self.time[self.rng.integers(self.offsets[:-1], self.offsets[1:])]
        return self.time - (seen_at + self.normal(0, jitter_days))[self.owner]

    def in_band(self, amplitude: Floats, blueness: ArrayLike) -> Floats:
        """Each epoch's amplitude, which goes as wavelength to the power of minus ``blueness``."""
        exponent = np.broadcast_to(np.asarray(blueness, float), len(self))[self.owner]
        return amplitude[self.owner] * (REFERENCE_NM / self.wavelength_nm) ** exponent

    def fourier(self, cycles: Floats, ratios: Floats, phases: Floats) -> Floats:
        """A cosine series scaled to one from peak to peak.

        ``ratios`` and ``phases`` are (objects, harmonics).
        """
        orders = np.arange(1, ratios.shape[1] + 1)
        angles = np.outer(orders, np.linspace(0, 2 * np.pi, _TEMPLATE_STEPS + 1))
        templates = (ratios * np.cos(phases)) @ np.cos(angles)
        templates -= (ratios * np.sin(phases)) @ np.sin(angles)
        templates /= np.ptp(templates, axis=1, keepdims=True)
        position = cycles % 1 * _TEMPLATE_STEPS
        step = np.minimum(position.astype(np.int64), _TEMPLATE_STEPS - 1)
        before, after = templates[self.owner, step], templates[self.owner, step + 1]
        return before + (position - step) * (after - before)


@kernel
def _autoregress(memory: Floats, shocks: Floats) -> Floats:
    walk = np.empty(len(shocks))
    level = 0.0
    for epoch in range(len(shocks)):
        level = memory[epoch] * level + np.sqrt(1 - memory[epoch] ** 2) * shocks[epoch]
        walk[epoch] = level
    return walk
