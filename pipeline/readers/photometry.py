"""Brightness as a reader finds it, and conversions between magnitudes and fluxes."""

from typing import NamedTuple

import numpy as np

from lightsift.curves import MICROJANSKY_ZERO_POINT, Floats, Mask
from lightsift.readers.words import Coded

MAG_PER_LOG_FLUX = 2.5 / np.log(10)
NOT_GIVEN = 0.0  # as an error: cleaning estimates it from the scatter

DIFFERENCE = "difference"
REFERENCE_ADDED = "reference_added"

_IMPOSSIBLE_MAGNITUDE = 50


class Photometry(NamedTuple):
    """One entry per row of a table. The unit and the flags may be the same for all."""

    value: Floats
    error: Floats
    unit: Coded | str
    is_limit: Mask | np.bool_ = np.False_
    flags: Coded | str = ""


def real_magnitudes(mag: Floats) -> Floats:
    """With NaN for placeholders such as 99.99 and -999."""
    return np.where(np.abs(mag) < _IMPOSSIBLE_MAGNITUDE, mag, np.nan)


def microjansky(mag: Floats) -> Floats:
    """The flux of an AB magnitude, or of one count at that zero point."""
    return 10 ** (0.4 * (MICROJANSKY_ZERO_POINT - real_magnitudes(mag)))


def as_fluxes(mag: Floats, mag_err: Floats) -> tuple[Floats, Floats]:
    flux = microjansky(mag)
    return flux, flux * mag_err / MAG_PER_LOG_FLUX


def as_magnitudes(flux: Floats, flux_err: Floats) -> tuple[Floats, Floats]:
    """From microjansky. NaN where the flux is not positive."""
    flux = np.where(flux > 0, flux, np.nan)
    return MICROJANSKY_ZERO_POINT - 2.5 * np.log10(flux), MAG_PER_LOG_FLUX * flux_err / flux
