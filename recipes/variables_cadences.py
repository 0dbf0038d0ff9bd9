"""Invented surveys, as unlike each other as real ones: the times, bands and errors of each."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from lightsift.curves import Curves, Floats

BANDS = ("u", "g", "V", "r", "G", "i", "I", "z", "y")
_FILTER_SETS = ("V", "I", "r", "G", "g", "gr", "gr", "VI", "gri", "gV", "griz", "ugriz", "ugrizy")
_MAGNITUDE = 16.0
_YEAR_DAYS = 365.25


class _Host(NamedTuple):
    time: Floats
    error: Floats
    band: np.ndarray


def invent_hosts(count: int, rng: Generator) -> Curves:
    """Flat, noiseless curves, each from a survey of its own."""
    hosts = [_invent(rng) for _ in range(count)]
    time, error, band = map(np.concatenate, zip(*hosts, strict=True))
    lengths = [len(host.time) for host in hosts]
    return Curves.from_arrays(
        [""] * count, lengths, time, _MAGNITUDE, error, band=band, bands=BANDS
    )


def log_uniform(rng: Generator, low: float, high: float, size: int | None = None) -> Floats:
    return np.exp(rng.uniform(np.log(low), np.log(high), size))


def _invent(rng: Generator) -> _Host:
    schedules = [_from_the_ground, _glimpsing, _scanning, _staring]
    schedule = schedules[rng.choice(4, p=[0.77, 0.11, 0.06, 0.06])]
    time = schedule(rng)
    filters = "r" if schedule is _staring else rng.choice(_FILTER_SETS)
    codes = np.array([sorted(BANDS).index(name) for name in filters])
    if len(codes) > 2 and rng.random() < 0.3:  # every band at each visit
        visits = time[:: len(codes) // 2]
        time = np.add.outer(visits, np.arange(len(codes)) * 8e-4).ravel()
        slot = np.tile(np.arange(len(codes)), len(visits))
    else:
        slot = rng.choice(len(codes), len(time), p=rng.dirichlet(np.full(len(codes), 3)))
    by_band = log_uniform(rng, 0.004, 0.12) * rng.lognormal(0, 0.3, len(codes))
    error = by_band[slot] * rng.lognormal(0, rng.uniform(0, 0.4), len(time))
    order = np.lexsort((time, codes[slot]))
    band = np.argsort(BANDS)[codes[slot]]
    return _Host(58_000 + time[order], error[order].clip(max=0.3), band[order])


def _from_the_ground(rng: Generator) -> Floats:
    """Seasons and nights, with one exposure a night or several, and at times a night of many."""
    epochs, baseline = int(log_uniform(rng, 20, 1200)), log_uniform(rng, 150, 4000)
    days = np.arange(baseline)
    season = (days / _YEAR_DAYS + rng.random()) % 1
    length = rng.uniform(0.25, 0.9)
    chance = (season < length) * rng.lognormal(0, 0.5, len(days))
    chance *= np.repeat(rng.lognormal(0, 0.7, len(days) // 200 + 1), 200)[: len(days)]
    chance[:30] += 0.01
    per_night = rng.choice([1, 1, 1, 2, 3, 4])
    night = rng.choice(len(days), max(epochs // per_night, 12), p=chance / chance.sum())
    # A field culminates four minutes earlier each night.
    hour = -0.4 * np.minimum(season[night], length) + rng.normal(
        0, rng.uniform(0.02, 0.08), len(night)
    )
    time = np.add.outer(night + hour, np.arange(per_night) * log_uniform(rng, 0.002, 0.04)).ravel()
    if rng.random() < 0.15:
        exposures = max(epochs // 8, 5)
        runs = [start + np.linspace(0, rng.uniform(0.05, 0.25), exposures) for start in time[:3]]
        time = np.concatenate([time, *(run + 1e-3 for run in runs)])
    return np.sort(time)


def _glimpsing(rng: Generator) -> Floats:
    """A young survey, or a field's edge. Without these, any short curve passes for a transient."""
    nights = rng.integers(log_uniform(rng, 15, 400), size=int(log_uniform(rng, 8, 24)))
    return np.sort(nights + rng.normal(0, 0.06, len(nights)))


def _scanning(rng: Generator) -> Floats:
    """A spinning satellite, which passes over a star a few times in a day, every month or so."""
    starts = rng.uniform(0, rng.uniform(900, 2000), int(log_uniform(rng, 12, 70)))
    time = np.add.outer(starts, [0, 0.074, 0.25, 0.324, 0.5, 0.574])
    passes = rng.choice([1, 2, 2, 2, 3, 4, 6], len(starts))
    return np.sort(time[np.arange(6) < passes[:, None]])


def _staring(rng: Generator) -> Floats:
    """A satellite that stays on a field for weeks, and pauses to send its data."""
    time = np.arange(0, rng.uniform(20, 80), rng.choice([0.0204, 0.0208, 0.0417]))
    return time[(time / rng.uniform(13, 30)) % 1 < 0.94]
