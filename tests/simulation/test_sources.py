import numpy as np
import pytest

from lightsift.curves import offsets_of
from lightsift.simulation.sampling import REFERENCE_NM, Sampling
from lightsift.simulation.sources import SOURCES

OBJECTS, EPOCHS = 60, 1500
TIME = np.sort(np.random.default_rng(0).uniform(58_000, 59_500, EPOCHS))


def sampling(wavelength_nm=REFERENCE_NM):
    return Sampling(
        np.random.default_rng(1),
        offsets_of([EPOCHS] * OBJECTS),
        np.repeat(np.arange(OBJECTS), EPOCHS),
        np.tile(TIME, OBJECTS),
        np.full(OBJECTS * EPOCHS, wavelength_nm),
    )


def draw(kind, wavelength_nm=REFERENCE_NM):
    signal = SOURCES[kind].model(sampling(wavelength_nm))
    return signal, signal.mag.reshape(OBJECTS, EPOCHS)


def harmonic(signal, mag, order):
    waves = np.exp(-2j * np.pi * order * TIME / signal.period[:, None])
    return ((mag - mag.mean(axis=1, keepdims=True)) * waves).mean(axis=1)


@pytest.mark.parametrize("kind", [kind for kind in SOURCES if kind != "constant"])
def test_the_stated_amplitude_is_about_what_is_seen(kind):
    signal, mag = draw(kind)
    assert np.isfinite(mag).all()
    assert 0.8 < np.median(np.ptp(mag, axis=1) / signal.amplitude) < 2.1


@pytest.mark.parametrize(
    ("kind", "strongest"),
    [
        ("rr_lyrae_ab", 1),
        ("rr_lyrae_c", 1),
        ("rr_lyrae_d", 1),
        ("cepheid", 1),
        ("delta_scuti", 1),
        ("rotational", 1),
        ("eclipsing_contact", 2),
    ],
)
def test_the_stated_period_is_the_pulsation_or_the_orbit(kind, strongest):
    signal, mag = draw(kind)
    explained = 2 * np.abs(harmonic(signal, mag, strongest)) ** 2 / mag.var(axis=1)
    assert np.median(explained) > 0.55


def test_rr_lyrae_rise_fast_and_vary_most_in_the_blue():
    signal, mag = draw("rr_lyrae_ab")
    phase = (TIME / signal.period[:, None]) % 1
    stars = np.arange(OBJECTS)
    rise = (phase[stars, mag.argmin(axis=1)] - phase[stars, mag.argmax(axis=1)]) % 1
    assert 0.1 < np.median(rise) < 0.3
    _, blue = draw("rr_lyrae_ab", 480)
    assert np.median(blue.std(axis=1) / mag.std(axis=1)) == pytest.approx(1.4, abs=0.1)


def test_eclipses_are_fainter_and_transients_brighter_than_the_usual_level():
    for kind, sign in (("eclipsing_detached", 1), ("transient", -1)):
        _, mag = draw(kind)
        assert (sign * (mag.mean(axis=1) - np.median(mag, axis=1)) > 0).all()


def test_red_noise_has_the_damped_random_walk_s_covariance():
    walk = sampling().red_noise(np.full(OBJECTS, 10.0)).reshape(OBJECTS, EPOCHS)
    expected = np.exp(-(TIME[10:] - TIME[:-10]) / 10).mean()
    assert walk.var() == pytest.approx(1, abs=0.06)
    assert (walk[:, 10:] * walk[:, :-10]).mean() == pytest.approx(expected, abs=0.05)
