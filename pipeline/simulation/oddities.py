"""Rare sources that belong to no class: what an outlier search should find."""

import numpy as np

from lightsift.simulation.binaries import eclipsing_detached
from lightsift.simulation.pulsators import cepheid, rr_lyrae_ab
from lightsift.simulation.sampling import Sampling, Signal


def microlensing(sampling: Sampling) -> Signal:
    """A point lens: symmetric, and the same in every band."""

    def brightening(separation: np.ndarray) -> np.ndarray:
        return 2.5 * np.log10((separation**2 + 2) / (separation * np.sqrt(separation**2 + 4)))

    closest = sampling.log_uniform(0.02, 0.3)
    travelled = sampling.days_since_event(3) / sampling.log_uniform(25, 120)[sampling.owner]
    return Signal(-brightening(np.hypot(closest[sampling.owner], travelled)), brightening(closest))


def dust_fading(sampling: Sampling) -> Signal:
    """Like R Coronae Borealis: a sudden, reddened fall and a slow recovery."""
    depth = sampling.uniform(1.5, 4)
    days = sampling.days_since_event(10)
    fall_days, recovery_days = sampling.uniform(5, 15), sampling.uniform(50, 150)
    width = np.where(days < 0, fall_days[sampling.owner], recovery_days[sampling.owner])
    return Signal(np.exp(-0.5 * (days / width) ** 2) * sampling.in_band(depth, 0.8), depth)


def heartbeat(sampling: Sampling) -> Signal:
    """An eccentric binary that brightens and dims at each close passage."""
    period, amplitude = sampling.log_uniform(4, 40), sampling.uniform(0.4, 0.9)
    passage = (sampling.cycles(period) % 1 - 0.5) / sampling.uniform(0.04, 0.08)[sampling.owner]
    shape = 0.5 * passage * np.exp(0.5 - 0.5 * passage**2)
    return Signal(shape * amplitude[sampling.owner], amplitude, period)


def dying_pulsator(sampling: Sampling) -> Signal:
    """An RR Lyrae star whose pulsation stops part of the way through the survey."""
    star = rr_lyrae_ab(sampling)
    starts = sampling.offsets[:-1]
    first = np.minimum.reduceat(sampling.time, starts)
    last = np.maximum.reduceat(sampling.time, starts)
    stops_at = first + (last - first) * sampling.uniform(0.35, 0.65)
    envelope = 0.5 - 0.5 * np.tanh((sampling.time - stops_at[sampling.owner]) / 30)
    return Signal(star.mag * envelope, star.amplitude, star.period)


def eclipsing_cepheid(sampling: Sampling) -> Signal:
    """A Cepheid blended with a deeply eclipsing binary. The period is the pulsation's."""
    star, binary = cepheid(sampling), eclipsing_detached(sampling)
    depth = sampling.uniform(0.8, 1.5)
    eclipses = binary.mag * (depth / binary.amplitude)[sampling.owner]
    return Signal(star.mag + eclipses, star.amplitude + depth, star.period)
