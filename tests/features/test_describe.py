from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lightsift.config import Config
from lightsift.curves import Curves
from lightsift.features import glossary
from lightsift.features.augment import degrade
from lightsift.features.describe import USABLE, as_inputs, describe
from lightsift.features.settings import FeatureSettings
from lightsift.features.spec import default_spec
from lightsift.periods.search import search_periods
from lightsift.periods.settings import PeriodSettings
from lightsift.readers.output import objects_table

PERIOD = 0.3712
TIME = 58_000 + np.sort(np.random.default_rng(0).uniform(0, 1000, 300))
ANGLE = 2 * np.pi * TIME / PERIOD
SINE = 16 + 0.2 * np.cos(ANGLE)


def star(value, time=TIME, error=0.01, **more):
    noise = error * np.random.default_rng(1).standard_normal(len(time))
    return Curves.from_arrays(["star"], [len(time)], time, value + noise, error, **more)


def measure(curves, **settings):
    config = Config(features=FeatureSettings(views=("fold", "grid"), **settings))
    spec = default_spec(objects_table(curves), config)
    periods = search_periods(curves, PeriodSettings(), np.full(len(curves), PERIOD))
    table = describe(curves, periods, None, spec)
    inputs = as_inputs(table, spec)
    numbers = dict(zip(spec.summary_names, inputs["summary"][0], strict=True))
    return numbers, inputs, table[USABLE].to_pylist()


def test_fourier_numbers_are_those_put_in():
    numbers = measure(star(SINE + 0.08 * np.cos(2 * ANGLE + 1)))[0]
    assert 10 ** numbers["log_period"] == pytest.approx(PERIOD, rel=1e-4)
    assert 10 ** numbers["log_first_harmonic"] == pytest.approx(0.2, abs=0.005)
    assert numbers["harmonic_2_ratio"] == pytest.approx(0.4, abs=0.02)
    assert numbers["harmonic_2_phase"] == pytest.approx(1 + np.pi, abs=0.05)  # up is brighter
    assert numbers["mean_magnitude"] == pytest.approx(16, abs=0.03)


def test_a_second_mode_and_a_modulation_are_found():
    plain = measure(star(SINE))[0]
    double_mode = measure(star(SINE + 0.05 * np.cos(0.745 * ANGLE)))[0]
    blazhko = measure(star(16 + (SINE - 16) * (1 + 0.3 * np.sin(2 * np.pi * TIME / 40))))[0]
    assert double_mode["lower_mode_ratio"] == pytest.approx(0.745, abs=3e-4)
    assert double_mode["lower_mode_power"] > 0.7 > 0.1 > plain["lower_mode_power"]
    assert 10 ** blazhko["log_modulation_period"] == pytest.approx(40, rel=0.02)
    assert blazhko["modulation_power"] > 0.7 > 0.2 > plain["modulation_power"]


def test_both_cycles_of_a_red_giant_are_found():
    value = 10 + 0.1 * np.sin(2 * np.pi * TIME / 37) + 0.15 * np.sin(2 * np.pi * TIME / 310)
    numbers = measure(star(value))[0]
    assert 10 ** numbers["log_weeks_period"] == pytest.approx(37, rel=0.02)
    assert 10 ** numbers["log_slow_period"] == pytest.approx(310, rel=0.07)


def test_the_origin_of_time_changes_nothing():
    first, later = measure(star(SINE))[1], measure(star(SINE, TIME + 1234.567))[1]
    for name, values in first.items():
        np.testing.assert_allclose(later[name], values, atol=0.01, rtol=0.01)


def test_fluxes_are_described_like_their_magnitudes():
    curves = star(SINE)
    flux = 10 ** (-0.4 * (curves.value - 23.9))
    in_flux = replace(curves, value=flux, error=flux * curves.error / 1.0857)
    expected, found = measure(curves)[0], measure(in_flux.with_objects(unit="uJy"))[0]
    for name in ("mean_magnitude", "log_amplitude", "harmonic_2_ratio", "skewness", "log_error"):
        assert found[name] == pytest.approx(expected[name], abs=0.01)


@pytest.mark.parametrize("level", [0, -5, -300])
def test_a_difference_flux_keeps_its_sign(level):
    bump = 100 * np.exp(-(((TIME - 58_500) / 20) ** 2))
    flare, dip = (measure(star(level + sign * bump, error=1, unit="uJy")) for sign in (1, -1))
    assert flare[0]["skewness"] > 1 > -1 > dip[0]["skewness"]
    assert flare[1]["grid"][0, 32, 0] > 1 > -1 > dip[1]["grid"][0, 32, 0]


def test_with_any_band_names_and_colours_do_not_count():
    order = np.argsort(np.arange(300) % 2, kind="stable")
    band = order % 2
    first = star(SINE[order], TIME[order], band=band, bands=("g", "r"))
    other = star(SINE[order] + 3 * band - 5, TIME[order], band=band, bands=("J", "K"))
    expected, found = (measure(curves, any_band=True)[1] for curves in (first, other))
    for name, values in expected.items():
        np.testing.assert_allclose(found[name], values, atol=1e-3, rtol=1e-3)


@given(st.lists(st.integers(0, 40), min_size=1, max_size=4), st.sampled_from([0, 1e-9, 1, 1e6]))
def test_no_neighbour_changes_an_object_or_breaks_the_batch(lengths, size):
    others = [star(size * SINE[:n], TIME[:n], unit="uJy") for n in lengths]
    _, alone, _ = measure(star(SINE), any_band=True)
    _, together, usable = measure(Curves.concat([*others, star(SINE)]), any_band=True)
    assert usable == [n > 0 for n in lengths] + [True]
    assert np.isfinite(together["fold"]).all() and np.isfinite(together["grid"]).all()
    assert not np.isinf(together["summary"]).any()
    for name, values in alone.items():
        np.testing.assert_allclose(together[name][-1], values[0], atol=1e-5, rtol=1e-5)


def test_every_number_is_measured_and_explained():
    numbers = measure(star(SINE))[0]
    assert set(numbers) == set(glossary.MEANINGS)
    assert {name for name in numbers if np.isnan(numbers[name])} <= {
        "log_rival_period",
        "alias_margin",
        *(f"{prefix}_over_years" for prefix in ("change", "log_shift", "residual_change")),
    }


def test_a_degraded_copy_has_fewer_epochs_and_honest_errors():
    curves = Curves.concat([star(np.full(300, 16.0))] * 50)
    copy = degrade(curves, np.random.default_rng(0))
    assert (copy.lengths >= 5).all() and 0.5 < len(copy.time) / len(curves.time) < 0.9
    expected = np.std((curves.value - 16) / curves.error)
    assert np.std((copy.value - 16) / copy.error) == pytest.approx(expected, rel=0.02)
