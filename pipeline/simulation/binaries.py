"""Stars that vary by geometry: eclipses, tides and spots."""

import numpy as np

from lightsift.curves import Floats
from lightsift.simulation.sampling import Sampling, Signal


def eclipsing_detached(sampling: Sampling) -> Signal:
    """Two eclipses on a nearly flat curve. Wide orbits have narrow ones, and may be eccentric."""
    owner = sampling.owner
    period = sampling.log_normal(1.5, 0.85).clip(0.25, 40)
    half_width = (0.065 * period**-0.35 * sampling.log_normal(1, 0.25)).clip(0.01, 0.11)
    depth = sampling.log_normal(0.5, 0.55).clip(0.1, 2.5)
    # Only a small, hot star behind a large, cool one loses more than half of the light.
    depth_ratio = np.where(depth > 0.75, sampling.uniform(0.03, 0.25), sampling.uniform(0.1, 1))
    displacement = (period > 3) * sampling.chance(0.35) * sampling.normal(0, 0.07)
    flat_share = sampling.chance(0.25) * sampling.uniform(0.1, 0.45)
    cycles = sampling.cycles(period)

    def eclipse(centre: Floats | float) -> Floats:
        distance = np.abs((cycles - centre + 0.5) % 1 - 0.5) / half_width[owner]
        egress = ((distance - flat_share[owner]) / (1 - flat_share[owner])).clip(0, 1)
        return (1 - egress**1.5) ** 2

    lost = 1 - 10 ** (-0.4 * sampling.in_band(depth, 0.5 * (1 - depth_ratio)))
    secondary_lost = (1 - 10 ** (-0.4 * depth)) * depth_ratio
    flux = 1 - lost * eclipse(0) - secondary_lost[owner] * eclipse(0.5 + displacement[owner])
    tides = (35 * half_width**3 * sampling.uniform(0.3, 1.3))[owner] * np.cos(4 * np.pi * cycles)
    reflection = (0.25 * half_width * (1 - depth_ratio) * sampling.uniform(0, 1))[owner]
    mag = -2.5 * np.log10(flux) + tides + reflection * np.cos(2 * np.pi * cycles)
    return Signal(mag, depth, period)


def eclipsing_contact(sampling: Sampling) -> Signal:
    """W UMa stars, and a quarter of β Lyrae stars, whose minima differ. Spots tilt the maxima."""
    is_unequal = sampling.chance(0.25)
    period = np.where(
        is_unequal, 0.3 + sampling.log_normal(0.3, 0.7), 0.2 + sampling.log_normal(0.15, 0.5)
    )
    amplitude = sampling.log_normal(0.35, 0.45).clip(0.08, 0.95)
    # Deep eclipses are seen edge on, which sharpens the minima.
    sharpness = (0.36 * amplitude + sampling.normal(0.04, 0.035)).clip(0, 0.36)
    inequality = np.where(is_unequal, sampling.uniform(0.2, 0.55), sampling.uniform(0, 0.14))
    spots = sampling.normal(0, 0.06)
    ratios = np.column_stack(
        [
            np.hypot(inequality, spots),
            np.ones(len(sampling)),
            0.5 * inequality,
            sharpness,
            0.8 * inequality * sharpness,
            1.4 * sharpness**2,
            0.4 * inequality * sharpness,
            2 * sharpness**3,
        ]
    )
    phases = np.zeros_like(ratios)
    phases[:, 0] = np.arctan2(spots, inequality)
    shape = sampling.fourier(sampling.cycles(period), ratios, phases)
    return Signal(shape * sampling.in_band(amplitude, sampling.normal(0.2, 0.1)), amplitude, period)


def rotational(sampling: Sampling) -> Signal:
    """Spotted stars: the wave's size and phase drift, and so does the mean brightness."""
    owner = sampling.owner
    period = sampling.log_normal(3, 1.2).clip(0.2, 60)
    amplitude = sampling.log_normal(0.13, 0.5).clip(0.02, 0.6)
    lifetime_days = sampling.log_uniform(400, 5000)
    change = sampling.uniform(0.05, 0.45)[owner]
    angle = 2 * np.pi * sampling.cycles(period) + 1.5 * change * sampling.meander(lifetime_days)
    second_spot = np.cos(2 * angle + sampling.uniform(0, 2 * np.pi)[owner])
    shape = 0.5 * (np.cos(angle) + sampling.uniform(0, 0.35)[owner] * second_spot)
    shape *= 1 + change * sampling.meander(lifetime_days)
    shape += 0.6 * change * sampling.meander(2 * lifetime_days)
    return Signal(shape * sampling.in_band(amplitude, sampling.normal(0.7, 0.2)), amplitude, period)
