import numpy as np
import pytest
import statsmodels.api as sm
import wotan
from scipy.interpolate import LSQUnivariateSpline

from lightsift.preprocess.detrend import detrend
from lightsift.preprocess.settings import DetrendSettings
from tests.preprocess.making import series_of, uneven_times

SMOOTHERS = ["polynomial", "spline", "median", "biweight"]
KEPLER_TIME = np.arange(0, 30, 0.0204)


def detrended(time, value, method, error=0.1, **settings):
    return detrend(series_of(time, value, error), DetrendSettings(method=method, **settings))


@pytest.mark.parametrize("method", ["median", "biweight"])
@pytest.mark.parametrize("decimals", [1, 9])
def test_running_trends_are_wotans(method, decimals):
    rng = np.random.default_rng(1)
    time = uneven_times(rng, 1500)
    flux = (100 + np.sin(time) + 0.2 * rng.standard_t(3, 1500)).round(decimals)
    expected = wotan.flatten(time, flux, 1.0, method=method, return_trend=True)[1]
    found = detrended(time, flux, method, window_days=1).trend
    np.testing.assert_allclose(found, expected, atol=2e-4)


def test_a_window_of_thousands_of_points_stays_close_to_wotan():
    time = np.arange(0, 4, 1 / 1440)
    flux = 100 + np.sin(time) + np.random.default_rng(2).normal(0, 0.2, len(time))
    expected = wotan.flatten(time, flux, 1.0, method="biweight", return_trend=True)[1]
    found = detrended(time, flux, "biweight", window_days=1).trend
    np.testing.assert_allclose(found, expected, atol=5e-3)


def test_the_polynomial_is_statsmodels_robust_fit():
    rng = np.random.default_rng(3)
    time = uneven_times(rng)
    value = 5 + 0.01 * (time - 9) ** 2 + rng.normal(0, 0.1, 300) + 3 * (rng.random(300) < 0.1)
    fit = sm.RLM(value, np.vander(time, 3), M=sm.robust.norms.TukeyBiweight()).fit()
    np.testing.assert_allclose(
        detrended(time, value, "polynomial").trend, fit.fittedvalues, atol=1e-3
    )


def test_the_spline_is_scipys_fit_to_the_points_that_are_not_wild():
    rng = np.random.default_rng(4)
    time = np.linspace(0, 30, 1500)
    value, is_wild = np.sin(time / 2) + rng.uniform(-0.01, 0.01, 1500), rng.random(1500) < 0.05
    knots = np.arange(2.0, 30, 2)
    expected = LSQUnivariateSpline(time[~is_wild], value[~is_wild], knots)(time)
    found = detrended(time, value + is_wild, "spline", window_days=2).trend
    np.testing.assert_allclose(found, expected, atol=1e-3)


def test_differences_stop_at_gaps_and_add_their_errors():
    result = detrended([0, 1, 2, 50, 51], [1, 4, 9, 0, 2], "difference", gap_days=5).series
    np.testing.assert_allclose(result.value, [np.nan, 3, 5, np.nan, 2])
    np.testing.assert_allclose(result.error[[1, 2, 4]], 0.1 * np.sqrt(2))


@pytest.mark.parametrize("method", SMOOTHERS)
def test_a_segment_shorter_than_the_window_gets_a_robust_constant(method):
    time = np.concatenate([KEPLER_TIME, 40 + KEPLER_TIME[:5], [50]])
    value = np.concatenate([np.sin(KEPLER_TIME / 9), [7.0, 7.1, 90, 6.9, 7.0], [3]])
    result = detrended(time, value, method, window_days=1)
    assert result.trend[-6:].tolist() == [7, 7, 7, 7, 7, 3]
    np.testing.assert_allclose(result.series.value + result.trend, value, atol=1e-12)


@pytest.mark.parametrize("method", ["auto", *SMOOTHERS])
@pytest.mark.parametrize("size", [10, 100, 3000])
@pytest.mark.parametrize("event", ["eclipse", "flare"])
def test_eclipses_and_flares_keep_their_size(method, size, event):
    time, rng = KEPLER_TIME, np.random.default_rng(5)
    quiet = 1e4 + 2 * time + 0.05 * time**2 + rng.normal(size=len(time))
    since = time - time[700]
    signal = size * np.where(since >= 0, np.exp(-np.abs(since) / 0.04), 0)
    if event == "eclipse":
        signal = -size * (np.abs(since) < 0.08)
    with_it, without = (
        detrended(time, value, method, 1.0, window_days=None if method == "auto" else 1)
        for value in (quiet + signal, quiet)
    )
    kept = with_it.series.value - without.series.value
    assert kept[700] == pytest.approx(signal[700], rel=0.05)


@pytest.mark.parametrize(
    ("expected", "make"),
    [
        ("constant", lambda time, noise: noise),
        ("constant", lambda time, noise: 5 * np.sin(20 * time) + noise),
        ("line", lambda time, noise: time + noise),
        ("biweight", lambda time, noise: 0.05 * (time - 12) ** 2 + noise),
        ("difference", lambda time, noise: noise.cumsum()),
    ],
)
def test_auto_mostly_takes_the_mildest_cure(expected, make):
    noises = np.random.default_rng(6).normal(size=(20, len(KEPLER_TIME)))
    chosen = [detrended(KEPLER_TIME, make(KEPLER_TIME, n), "auto").method[0] for n in noises]
    assert chosen.count(expected) >= 16


def test_one_crowded_night_does_not_erase_the_other_nights():
    rng = np.random.default_rng(7)
    time = np.sort(np.append(uneven_times(rng, 200, 900), 400 + np.linspace(0, 0.2, 600)))
    pulsation = np.sin(2 * np.pi * time / 0.013)
    result = detrended(time, pulsation + time / 300, "biweight").series.value
    is_sparse = np.abs(time - 400) > 1
    assert np.corrcoef(result[is_sparse], pulsation[is_sparse])[0, 1] > 0.9
