"""When a ZTF-like telescope looks at a field, and how deep it sees."""

from dataclasses import dataclass

import numpy as np

from lightsift.curves import Floats
from lightsift.simulation.settings import SimulationSettings

BANDS = ("g", "r")
_FIRST_MIDNIGHT_MJD = 58_198.325  # at Palomar, at the March equinox of 2018
_NEW_MOON_MJD = 58_194.55
_YEAR_DAYS, _MONTH_DAYS = 365.2422, 29.5306
_HALF_NIGHT_DAYS, _HOUR_ANGLE_DAYS = 4.5 / 24, 3 / 24
_WEATHER_SPELL_NIGHTS, _CLEAR_SHARE = 3, 0.72
_CANDIDATES_PER_EPOCH = 8


@dataclass(frozen=True)
class Visits:
    """One field's exposures, sorted by band and then by time."""

    time: Floats
    band: np.ndarray
    depth_mag: Floats


def clear_nights(settings: SimulationSettings, rng: np.random.Generator) -> np.ndarray:
    """Nights since the start on which the dome opens. Weather comes in spells."""
    nights = np.arange(int(settings.baseline_days))
    is_clear = rng.random(len(nights)) < _CLEAR_SHARE
    return nights[is_clear[nights // _WEATHER_SPELL_NIGHTS]]


def visit_field(
    ra: float, nights: np.ndarray, settings: SimulationSettings, rng: np.random.Generator
) -> Visits:
    """Exposures near the meridian and in the dark, which gives seasons and sidereal aliases."""
    wanted = round(settings.epochs * rng.uniform(0.6, 1.4))
    night = rng.choice(nights, _CANDIDATES_PER_EPOCH * wanted)
    transit = (ra / 360 - night / _YEAR_DAYS) % 1 - 0.5  # days from midnight
    from_midnight = transit + rng.uniform(-_HOUR_ANGLE_DAYS, _HOUR_ANGLE_DAYS, len(night))
    time = (_FIRST_MIDNIGHT_MJD + night + from_midnight)[np.abs(from_midnight) < _HALF_NIGHT_DAYS]
    time = time[:wanted]
    band = (rng.random(len(time)) < 0.55).astype(np.uint8)
    moon = np.sin(np.pi * (time - _NEW_MOON_MJD) / _MONTH_DAYS) ** 4
    depth_mag = settings.limit_mag - moon * np.where(band == 0, 1.2, 0.8)
    depth_mag -= rng.exponential(0.2, len(time))  # seeing and thin cloud
    order = np.lexsort((time, band))
    return Visits(time[order], band[order], depth_mag[order])
