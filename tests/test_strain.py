"""A series that is not astronomical photometry: simulated strain of the LIGO kind."""

import numpy as np
import pandas as pd
import pytest

import lightsift

RATE_HZ = 1024
SECONDS = np.arange(RATE_HZ) / RATE_HZ
STRAIN = 1e-21


def noise(rng):
    """Coloured like a detector's: loudest below 30 Hz, and rising again above 150."""
    hertz = np.maximum(np.fft.rfftfreq(RATE_HZ, 1 / RATE_HZ), 20)
    colour = np.sqrt((30 / hertz) ** 4 + 1 + (hertz / 300) ** 2)
    return np.fft.irfft(np.fft.rfft(rng.normal(size=RATE_HZ)) * colour)


def chirp(rng):
    """A Newtonian inspiral, whose frequency grows as the time left to the power -3/8."""
    left = rng.uniform(0.5, 0.9) - SECONDS
    scaled = np.maximum(left, 0.004) / 0.004
    phase = 2 * np.pi * 250 * 0.004 * 8 / 5 * scaled ** (5 / 8) + rng.uniform(0, 2 * np.pi)
    return np.where(left > 0.004, rng.uniform(5, 8) * scaled**-0.25 * np.cos(phase), 0)


def segments(count, seed):
    """With no band and no errors, and time in seconds; every second one holds a chirp."""
    rng, ids = np.random.default_rng(seed), [f"simulated-{seed}-{n:03}" for n in range(count)]
    strain = [STRAIN * (noise(rng) + n % 2 * chirp(rng)) for n in range(count)]
    frame = pd.DataFrame(
        {
            "object_id": np.repeat(ids, RATE_HZ),
            "time": np.tile(SECONDS, count),
            "value": np.ravel(strain),
        }
    )
    return frame, pd.DataFrame({"object_id": ids, "label": np.resize(["noise", "chirp"], count)})


def test_preparing_keeps_the_strain_and_finds_the_chirp_by_its_variance():
    frame, labels = segments(40, seed=0)
    prepared = lightsift.prepare(frame)
    np.testing.assert_allclose(prepared["value"] + prepared["trend"], frame["value"], 0, 1e-30)
    is_unequal = lightsift.diagnose(frame)["equal_variance_p_after"] < 0.01
    assert (is_unequal == (labels["label"] == "chirp")).mean() >= 0.9


@pytest.mark.network
def test_train_and_classify_tell_a_chirp_from_noise():
    network = {"units": 8, "members": 1, "passes": 4}
    model = lightsift.train(*segments(160, seed=1), network=network, periods={"search": False})
    frame, labels = segments(100, seed=2)
    catalog = lightsift.classify(frame, model)
    assert (catalog["predicted_class"] == labels["label"]).mean() >= 0.95
