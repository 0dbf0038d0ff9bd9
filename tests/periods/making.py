"""Simulated curves whose periods are known."""

import numpy as np

from lightsift.curves import Curves
from lightsift.periods.search import search_periods
from lightsift.periods.settings import PeriodSettings

KEPLER_TIME = 55000 + np.arange(4000) * 0.020434


def nights(rng, count=200, days=800):
    """Times from one site, which alias by the day."""
    return np.sort(58000 + rng.integers(0, days, count) + rng.uniform(0, 0.3, count))


def sine(cycles):
    return np.cos(2 * np.pi * cycles)


def sawtooth(cycles):
    sizes = (1, 0.48, 0.3, 0.2, 0.1)
    return sum(size * sine((h + 1) * cycles + 0.65 * h) for h, size in enumerate(sizes))


def dip(cycles, width=0.02):
    return np.exp(-0.5 * (((cycles + 0.5) % 1 - 0.5) / width) ** 2)


def detached(cycles):
    return dip(cycles) + 0.4 * dip(cycles + 0.5)


def star(rng, time, signal, error=0.02, **columns):
    value = 16 + signal + error * rng.standard_normal(len(time))
    return Curves.from_arrays(["star"], [len(time)], time, value, error, **columns)


def search(*curves, known=None, **settings):
    return search_periods(Curves.concat(curves), PeriodSettings(**settings), known).to_pandas()


def search_one(curve, **settings):
    return search(curve, **settings).iloc[0]
