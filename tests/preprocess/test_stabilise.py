import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from lightsift.preprocess.settings import StabiliseSettings
from lightsift.preprocess.stabilise import stabilise
from tests.preprocess.making import series_of

METHODS = ["auto", "sqrt", "log", "asinh", "box-cox", "yeo-johnson"]
SKEWED = np.random.default_rng(0).gamma(3, size=400) + 1


def stabilised(value, method, error=0.01, unit="uJy", **settings):
    series = series_of(np.arange(len(value)), value, error, unit=unit)
    return stabilise(series, StabiliseSettings(method=method, **settings))


def test_closed_forms():
    root, _ = stabilised(SKEWED, "sqrt", offset=0.375)
    np.testing.assert_allclose(root.value, np.sqrt(SKEWED + 0.375))
    np.testing.assert_allclose(stabilised(SKEWED, "log")[0].value, np.log(SKEWED))
    np.testing.assert_allclose(stabilised(SKEWED, "asinh")[0].value, np.arcsinh(SKEWED / 0.01))


@pytest.mark.parametrize(
    ("method", "reference", "shift"),
    [("box-cox", stats.boxcox, 0), ("yeo-johnson", stats.yeojohnson, -3)],
)
def test_power_transforms_are_scipys(method, reference, shift):
    series, transform = stabilised(SKEWED + shift, method)
    expected, power = reference((SKEWED + shift) / transform.scale[0])
    assert transform.power[0] == pytest.approx(power, abs=1e-4)
    np.testing.assert_allclose(series.value, expected, atol=1e-3)


@pytest.mark.parametrize("method", METHODS)
@given(level=st.sampled_from([-1e6, -5, 0, 5, 1e6]), exponent=st.integers(-18, 9))
def test_the_inverse_gives_the_input_back_and_order_is_kept(method, level, exponent):
    scale = 10.0**exponent
    value = np.sort(scale * (level + SKEWED[:60] - 3))
    series, transform = stabilised(value, method, 0.1 * scale)
    assert (np.diff(series.value) > 0).all() and (series.error > 0).all()
    np.testing.assert_allclose(transform.invert(series, series.value), value, 0, 1e-7 * scale)


@pytest.mark.parametrize("method", METHODS[1:])
def test_errors_follow_the_slope(method):
    value = np.linspace(-3, 9, 2001)
    series, _ = stabilised(value, method, 0.5)
    slope = np.gradient(series.value, value)
    np.testing.assert_allclose(series.error[1:-1], 0.5 * slope[1:-1], rtol=2e-3)


@pytest.mark.parametrize("method", ["asinh", "yeo-johnson"])
def test_a_difference_flux_keeps_its_sign(method):
    value = SKEWED - np.median(SKEWED) - 1
    np.testing.assert_array_equal(np.sign(stabilised(value, method)[0].value), np.sign(value))


@pytest.mark.parametrize(("expected", "exponent"), [("none", 0), ("sqrt", 0.5), ("log", 1)])
def test_auto_matches_how_the_noise_grows(expected, exponent):
    level = np.geomspace(100, 1e4, 2000)
    error = 0.03 * 100 * (level / 100) ** exponent
    value = level + 3 * error * np.random.default_rng(1).normal(size=2000)
    assert stabilised(value, "auto", error)[1].method[0] == expected
    assert stabilised(value, "auto", error, unit="mag")[1].method[0] == "none"
