"""Measure a true magnitude as a telescope would: noise that grows towards a limit."""

from dataclasses import dataclass

import numpy as np

from lightsift.curves import Floats, Mask
from lightsift.readers.photometry import MAG_PER_LOG_FLUX

LIMIT_SIGMAS = 5.0
CALIBRATION_FLOOR = 0.011  # relative flux


@dataclass(frozen=True)
class Noise:
    """Each epoch's flux error: ``sky`` and, in quadrature, ``floor`` times the flux."""

    sky: Floats
    floor: Floats | float = CALIBRATION_FLOOR

    def error(self, flux: Floats) -> Floats:
        return np.hypot(self.sky, self.floor * flux)


def to_flux(mag: Floats) -> Floats:
    return np.exp(-mag / MAG_PER_LOG_FLUX)


def to_mag(flux: Floats) -> Floats:
    return -MAG_PER_LOG_FLUX * np.log(flux)


def report_magnitudes(flux: Floats, noise: Noise, is_limit: Mask) -> tuple[Floats, Floats]:
    """Magnitudes and their errors, or the depth and NaN where nothing was detected."""
    flux = np.where(is_limit, LIMIT_SIGMAS * noise.sky, flux)
    error = MAG_PER_LOG_FLUX * noise.error(flux) / flux
    return to_mag(flux), np.where(is_limit, np.nan, error)


def imperfect_deviates(rng: np.random.Generator, owner: np.ndarray, objects: int) -> Floats:
    """Noise in units of the error bar, with bars that are a little off and rare wild points."""
    deviates = rng.standard_normal(len(owner)) * rng.lognormal(0, 0.12, objects)[owner]
    deviates[rng.integers(len(owner), size=rng.binomial(len(owner), 0.003))] *= 5
    return deviates
