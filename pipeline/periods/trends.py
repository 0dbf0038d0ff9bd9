"""Slow changes taken out of a series, so that what is faster can be seen."""

from dataclasses import replace

import numpy as np

from lightsift.curves import Floats
from lightsift.periods.series import Series, clip_tails


def straight_line(series: Series) -> Floats:
    runs, weight = series.runs, series.weight
    time = runs.centred(series.time, weight)
    slope = runs.sum(weight * time * series.value) / (runs.sum(weight * time * time) + 1e-30)
    return runs.spread(runs.mean(series.value, weight)) + time * runs.spread(slope)


def level(series: Series) -> Series:
    """Take away a straight line."""
    return _with_raw(series, series.raw - straight_line(series))


def flatten(series: Series) -> Series:
    """Take from each band whatever is slower than a day and than 24 exposures, sparing eclipses."""
    by_band = np.argsort(series.band, kind="stable")
    time, raw = series.time[by_band], series.raw[by_band]
    bands, objects = series.runs.split(series.band[by_band].astype(np.float64))
    block_length = np.where(series.grid.is_even, np.maximum(1 / series.grid.tick, 24), 24)
    n_blocks = np.maximum(bands.lengths // objects.spread(block_length), 1)
    blocks, _ = bands.split(np.floor(bands.progress() * bands.spread(n_blocks)))

    middle, own = blocks.mean(time), blocks.spread(np.arange(len(blocks.lengths)))
    nearest = own + np.where(time < middle[own], -1, 1)
    nearest = np.clip(nearest, bands.spread(own[bands.firsts]), bands.spread(own[bands.lasts]))
    distance = np.maximum(np.abs(middle[nearest] - middle[own]), 1e-30)
    share = np.minimum(np.abs(time - middle[own]) / distance, 1)
    # Straight lines between medians cut the corners of a wave, so what they leave is taken again.
    for _ in range(2):
        (median,) = blocks.quantiles(raw, 0.5)
        raw = raw - median[own] - share * (median[nearest] - median[own])
    flat = np.empty(len(raw))
    flat[by_band] = raw
    return _with_raw(series, flat)


def _with_raw(series: Series, raw: Floats) -> Series:
    return replace(series, raw=raw, value=clip_tails(series.runs, raw, series.weight))
