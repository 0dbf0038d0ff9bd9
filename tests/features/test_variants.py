from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lightsift.curves import Curves
from lightsift.features.variants import vary_transients
from lightsift.models.settings import NetworkSettings


def outbursts(count, **columns):
    """In each of two bands, five limits and then 25 detections that fade by 0.04 a day."""
    day = np.tile(np.arange(-10.0, 50, 2), 2 * count)
    return Curves.from_arrays(
        [str(number) for number in range(count)],
        np.full(count, 60),
        day,
        np.where(day < 0, 20.5, 18 + 0.04 * day),
        np.where(day < 0, np.nan, 0.01),
        band=np.tile(np.repeat([0, 1], 30), count),
        bands=["g", "r"],
        is_limit=day < 0,
        **columns,
    )


def test_variants_scatter_about_the_original():
    varied = vary_transients(outbursts(500), np.random.default_rng(0)).detections()
    owner = varied.owner
    fits = [np.polyfit(varied.time[owner == i], varied.value[owner == i], 1) for i in range(500)]
    rate, peak = np.transpose(fits)
    assert (rate.mean(), peak.mean()) == pytest.approx((0.04, 18), rel=0.02)
    assert 0.05 < rate.std() / 0.04 < 0.12
    assert 0.15 < peak.std() < 0.3


def test_fluxes_keep_their_sign_and_their_signal_to_noise():
    curves = outbursts(50, unit="uJy")
    curves = replace(curves, value=np.where(curves.time < 10, -500.0, 500.0)).detections()
    varied = vary_transients(curves, np.random.default_rng(0))
    assert 0.05 < (varied.value < 0).mean() < 0.3
    ratio = np.abs(varied.value) / varied.error / 50_000
    assert ratio.min() > 0.85 and ratio.max() < 1.001


@given(st.integers(0, 2**31), st.floats(0, 1))
def test_any_curve_stays_a_clean_curve(seed, share):
    generator = np.random.default_rng(seed)
    curves = outbursts(6).keep(generator.random(360) < share**3)
    varied = vary_transients(curves, generator)
    assert np.isfinite(varied.time).all() and np.isfinite(varied.value).all()
    assert (np.diff(varied.time)[np.diff(2 * varied.owner + varied.band) == 0] > 0).all()
    before, after = (c.count(~c.is_limit) for c in (curves, varied))
    assert (after >= np.minimum(before, 5)).all()


def test_transients_have_their_own_defaults_but_the_user_has_the_last_word():
    settings = NetworkSettings(balance=NetworkSettings().balance, units=7).for_transients()
    assert (settings.balance, settings.units) == (NetworkSettings().balance, 7)
    assert settings.sparsity == 0 < NetworkSettings().sparsity
