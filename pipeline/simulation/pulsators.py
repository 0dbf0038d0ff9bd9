"""Pulsating stars, as cosine series in magnitude with each class's usual Fourier parameters."""

import numpy as np
from numpy.typing import ArrayLike

from lightsift.curves import Floats
from lightsift.simulation.sampling import Sampling, Signal

_OVERTONES = np.arange(9)  # harmonics 2 to 10


def rr_lyrae_ab(sampling: Sampling) -> Signal:
    """Sawtooth pulsators, smaller and rounder at long periods. A third show the Blazhko effect."""
    period = sampling.log_normal(0.575, 0.13).clip(0.38, 0.95)
    amplitude = sampling.normal(0.75 - 2.0 * (period - 0.575), 0.15).clip(0.15, 1.35)
    sharpness = np.interp(amplitude, [0.15, 0.4, 0.7], [0, 0.65, 1])
    modulation = sampling.chance(0.35) * sampling.uniform(0.05, 0.35)
    blazhko = modulation[sampling.owner] * sampling.wave(sampling.log_uniform(15, 300))
    shape = _pulse(
        sampling,
        sampling.cycles(period) + sampling.uniform(-0.15, 0.15)[sampling.owner] * blazhko,
        r21=sampling.normal(0.28 + 0.21 * sharpness, 0.04),
        decay=sampling.normal(0.35 + 0.32 * sharpness, 0.03),
        phi21=sampling.normal(4.05 + 1.8 * (period - 0.575), 0.12),
        step=sampling.normal(4.35 + 1.8 * (period - 0.575), 0.1),
    )
    return Signal(shape * (1 + blazhko) * _by_band(sampling, amplitude), amplitude, period)


def rr_lyrae_c(sampling: Sampling) -> Signal:
    """First-overtone pulsators: nearly sinusoidal, some with a wandering phase."""
    period = sampling.log_normal(0.32, 0.15).clip(0.2, 0.48)
    amplitude = sampling.normal(0.37, 0.08).clip(0.1, 0.6)
    wander = sampling.chance(0.25) * sampling.uniform(0, 0.06)
    drift = wander[sampling.owner] * sampling.meander(sampling.log_uniform(500, 4000))
    shape = _first_overtone(sampling, sampling.cycles(period) + drift, period)
    return Signal(shape * _by_band(sampling, amplitude), amplitude, period)


def rr_lyrae_d(sampling: Sampling) -> Signal:
    """The first overtone, whose period is the one given, coupled with the fundamental."""
    period = sampling.normal(0.385, 0.028).clip(0.33, 0.45)
    overtone_size = sampling.normal(0.34, 0.05).clip(0.18, 0.5)
    share = sampling.uniform(0.25, 0.95)
    overtone = _first_overtone(sampling, sampling.cycles(period), period)
    fundamental = share[sampling.owner] * _pulse(
        sampling,
        sampling.cycles(period / sampling.normal(0.7445, 0.0012)),
        r21=sampling.uniform(0.08, 0.22),
        decay=0.2,
        phi21=4.0,
        step=4.2,
    )
    shape = overtone + fundamental - 0.9 * overtone * fundamental
    return Signal(shape * _by_band(sampling, overtone_size), overtone_size * (1 + share), period)


def cepheid(sampling: Sampling) -> Signal:
    """Classical Cepheids on the Hertzsprung progression, overtone ones, and those of type II."""
    is_overtone, is_type_two = sampling.chance(0.2), sampling.chance(0.3)
    period = np.select(
        [is_overtone, is_type_two],
        [sampling.log_normal(2.2, 0.45), sampling.log_uniform(1, 35)],
        sampling.log_normal(5, 0.75),
    ).clip(0.9, 80)
    log_period = np.log10(period)
    knots = [0, 0.4, 0.8, 1.0, 1.25, 1.7]
    r21 = np.interp(log_period, knots, [0.45, 0.46, 0.35, 0.1, 0.3, 0.42])
    r21 *= np.select([is_overtone, is_type_two & (period > 4)], [0.3, 0.45], 1)
    phi21 = np.interp(log_period, knots, [4.0, 4.15, 4.8, 5.6, 4.3, 4.6])
    amplitude = sampling.log_normal(np.where(is_overtone, 0.27, 0.65), 0.28).clip(0.1, 1.4)
    shape = _pulse(
        sampling,
        sampling.cycles(period),
        r21=r21 * sampling.log_normal(1, 0.15),
        decay=sampling.normal(0.25 + 0.65 * r21, 0.04),
        phi21=sampling.normal(phi21, 0.2),
        step=sampling.normal(phi21 + 0.1, 0.25),
    )
    return Signal(shape * _by_band(sampling, amplitude), amplitude, period)


def delta_scuti(sampling: Sampling) -> Signal:
    """From high-amplitude sawtooths to small pulsators with several modes."""
    period = sampling.log_normal(0.085, 0.42).clip(0.042, 0.22)
    amplitude = sampling.log_normal(0.2, 0.7).clip(0.02, 0.75)
    shape = _pulse(
        sampling,
        sampling.cycles(period),
        r21=np.interp(amplitude, [0.02, 0.2, 0.5], [0.03, 0.25, 0.42]) * sampling.normal(1, 0.15),
        decay=sampling.uniform(0.3, 0.5),
        phi21=sampling.normal(4.0, 0.2),
        step=sampling.normal(4.1, 0.25),
    )
    has_more_modes = (amplitude < 0.1) | sampling.chance(0.2)
    for ratio in (sampling.normal(0.772, 0.004), sampling.uniform(0.55, 1.3)):
        size = has_more_modes * sampling.uniform(0, 0.25)
        shape += size[sampling.owner] * sampling.wave(period * ratio)
    return Signal(shape * _by_band(sampling, amplitude), amplitude, period)


def long_period(sampling: Sampling) -> Signal:
    """Miras, and semiregular giants whose cycles differ and ride on a long secondary period."""
    is_mira = sampling.chance(0.4)
    owner = sampling.owner
    period = np.where(is_mira, sampling.log_normal(280, 0.33), sampling.log_uniform(30, 350))
    amplitude = np.where(is_mira, sampling.uniform(2, 6), sampling.log_uniform(0.15, 1.8))
    disorder = np.where(is_mira, sampling.uniform(0.02, 0.1), sampling.uniform(0.1, 0.4))[owner]
    shape = _pulse(
        sampling,
        sampling.cycles(period) + 0.3 * disorder * sampling.meander(8 * period),
        r21=sampling.uniform(0, 0.25),
        decay=0.3,
        phi21=sampling.normal(4.7, 1),
        step=4.7,
    )
    shape *= 1 + disorder * sampling.meander(6 * period)
    shape += disorder * (0.4 * sampling.meander(9 * period) + 0.2 * sampling.red_noise(period))
    return Signal(shape * sampling.in_band(amplitude, sampling.uniform(0.4, 1)), amplitude, period)


def _first_overtone(sampling: Sampling, cycles: Floats, period: Floats) -> Floats:
    return _pulse(
        sampling,
        cycles,
        r21=sampling.normal(np.interp(period, [0.28, 0.38], [0.19, 0.09]), 0.04).clip(0.02),
        decay=sampling.uniform(0.3, 0.6),
        phi21=sampling.normal(4.7, 0.3),
        step=sampling.normal(np.interp(period, [0.26, 0.4], [4.3, 5.7]), 0.3),
    )


def _pulse(
    sampling: Sampling,
    cycles: Floats,
    *,
    r21: Floats,
    decay: ArrayLike,
    phi21: ArrayLike,
    step: ArrayLike,
) -> Floats:
    """After the second, each harmonic is ``decay`` times the last, and ``step`` radians on."""
    ratios = np.ones((len(sampling), len(_OVERTONES) + 1))
    phases = np.zeros_like(ratios)
    ratios[:, 1:] = r21[:, None] * np.reshape(decay, (-1, 1)) ** _OVERTONES
    phases[:, 1:] = np.reshape(phi21, (-1, 1)) + np.reshape(step, (-1, 1)) * _OVERTONES
    return sampling.fourier(cycles, ratios, phases)


def _by_band(sampling: Sampling, amplitude: Floats) -> Floats:
    # Pulsation changes the temperature, so g varies about 1.4 times as much as r.
    return sampling.in_band(amplitude, sampling.normal(1.25, 0.15))
