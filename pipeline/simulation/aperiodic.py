"""Sources without a period: constant stars, active nuclei and young stars, and transients."""

import numpy as np

from lightsift.curves import Floats
from lightsift.simulation.sampling import REFERENCE_NM, Sampling, Signal


def constant(sampling: Sampling) -> Signal:
    return Signal(np.zeros(len(sampling.time)), np.zeros(len(sampling)))


def stochastic(sampling: Sampling) -> Signal:
    """Damped random walks: slow for quasars, fast and larger for blazars and young stars."""
    is_fast = sampling.chance(0.3)
    timescale_days = np.where(is_fast, sampling.log_uniform(2, 60), sampling.log_normal(250, 0.7))
    sigma = sampling.log_normal(np.where(is_fast, 0.25, 0.18), 0.4)
    mag = sampling.red_noise(timescale_days) * sampling.in_band(sigma, sampling.normal(0.6, 0.2))
    return Signal(mag, 4 * sigma)


def transient(sampling: Sampling) -> Signal:
    """Supernovae that fade or hold a plateau, and outbursts that rise within a day or two.

    Half stand alone and peak at about the nominal brightness; the rest rise above a steady source.
    """
    owner = sampling.owner
    is_outburst, has_plateau = sampling.chance(0.2), sampling.chance(0.3)
    rise_days = np.where(is_outburst, sampling.uniform(0.2, 0.8), sampling.log_normal(2.8, 0.35))
    fall_days = np.where(is_outburst, sampling.log_uniform(3, 20), sampling.log_normal(22, 0.45))
    plateau_days = (has_plateau & ~is_outburst) * sampling.uniform(50, 110)
    days = sampling.days_since_event(fall_days / 3)
    flux = _rise_and_fall(
        days, rise_days[owner], fall_days[owner], plateau_days[owner], sampling.wavelength_nm
    )
    is_alone = sampling.chance(0.5)
    amplitude = np.where(is_alone, sampling.uniform(4, 8), sampling.uniform(0.8, 4))
    quiet_mag = np.where(is_alone, amplitude - sampling.uniform(0.3, 1.3), 0)
    brightening = 2.5 * np.log10(1 + flux * (10 ** (0.4 * amplitude) - 1)[owner])
    return Signal(quiet_mag[owner] - brightening, amplitude)


def _rise_and_fall(
    days: Floats, rise_days: Floats, fall_days: Floats, plateau_days: Floats, wavelength_nm: Floats
) -> Floats:
    """A Bazin curve that peaks at one on day zero, with a plateau and a radioactive tail."""
    rise_share = rise_days / (rise_days + fall_days)
    rising = 1 / (1 - rise_share + rise_share * np.exp(np.minimum(-days / rise_days, 200)))
    # The source cools, so blue light fades first.
    aged = days * np.where(days > 0, REFERENCE_NM / wavelength_nm, 1) ** 1.2
    faded = aged - 0.85 * aged.clip(0, plateau_days)
    decline = np.exp(np.minimum(-faded / (rise_days + fall_days), 20))
    tail = 0.06 * np.exp(-np.abs(aged) / (4 * fall_days))
    return rising * np.maximum(decline, tail)
