"""Each fast routine against a plain reference."""

import numpy as np
import pytest
from astropy.timeseries import LombScargle
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import multivariate_normal

from lightsift.curves import offsets_of
from lightsift.periods import harmonics
from lightsift.periods.noise import fit_noise
from lightsift.periods.runs import Runs
from lightsift.periods.scan import find_peaks, periodogram, scan_power, window_peaks
from lightsift.periods.series import make_series
from lightsift.periods.settings import PeriodSettings
from lightsift.periods.templates import IS_SAWTOOTH, fit_template, match_templates
from tests.periods.making import nights, sawtooth, sine, star


def series_of(curve):
    return make_series(curve, PeriodSettings())[0]


@pytest.mark.parametrize("n_points", [1, 50, 400, 4000, 6000])
def test_the_scan_is_the_direct_sum(n_points):
    rng = np.random.default_rng(n_points)
    time = rng.uniform(-1500, 1500, n_points)
    amplitude = sine(7.3 * time) + rng.standard_normal(n_points)
    first, step, count = 0.013, 1e-4, 250_001
    power = scan_power(time, amplitude, first, step, count)
    tried = np.r_[0, count - 1, power.argmax(), rng.integers(0, count, 200)]
    direct = np.abs(np.exp(2j * np.pi * np.outer(first + step * tried, time)) @ amplitude) ** 2
    assert len(power) == count
    np.testing.assert_allclose(power[tried], direct, atol=3e-3 * direct.max())


@pytest.mark.parametrize("order", [1, 3, 8])
def test_exact_scores_and_models_are_those_of_astropy(order):
    rng = np.random.default_rng(order)
    time, error = nights(rng) - 58400, rng.uniform(0.05, 0.3, 200)
    value, weight = 3 + sawtooth(1.7 * time) + error * rng.standard_normal(200), error**-2
    reference = LombScargle(time, value, error, nterms=order, normalization="psd")
    for frequency in (0.31, 1.7, 23.456):
        factor = harmonics.factorise(time, value, weight, frequency, order, 0.0)
        expected = reference.power(frequency, method="chi2")
        assert (factor[1:, -1] ** 2).sum() / 2 == pytest.approx(expected, rel=1e-6)
        model = harmonics.evaluate(harmonics.solve(factor, order), time, frequency)
        np.testing.assert_allclose(model, reference.model(time, frequency), atol=1e-6)


def test_the_periodogram_peaks_where_and_as_high_as_astropy():
    rng = np.random.default_rng(0)
    time = nights(rng)
    curve = star(rng, time, 0.03 * sine(time * 3.217))
    frequency, power = periodogram(curve, 0, PeriodSettings())
    top = power.argmax()
    assert frequency[top] == pytest.approx(3.217, abs=3e-4)
    assert power[top] == pytest.approx(LombScargle(time, curve.value).power(frequency[top]), 0.1)
    assert find_peaks(series_of(curve), 1).frequency[0, 0] == pytest.approx(3.217, abs=1e-4)


def test_the_window_of_one_site_peaks_at_one_day():
    rng = np.random.default_rng(0)
    window = window_peaks(series_of(star(rng, nights(rng), 0)), 3, np.array([3.2]))
    assert window.frequency[0, 0] == pytest.approx(1, abs=1e-4)
    assert window.power[0, 0] > 0.6


def test_the_noise_filter_gives_the_gaussian_likelihood():
    rng = np.random.default_rng(0)
    time = nights(rng, 80)
    series = series_of(star(rng, time, np.cumsum(0.03 * rng.standard_normal(80))))
    noise = fit_noise(series, series.value)
    ratio = noise.red_share[0] / (1 - noise.red_share[0])
    shape = ratio * np.exp(-np.abs(time - time[:, None]) / noise.timescale_days[0])
    shape += np.diag(1 / series.weight)
    value = series.runs.centred(series.value, series.weight)
    scale = value @ np.linalg.solve(shape, value) / 80
    deviance = -2 * multivariate_normal(cov=scale * shape).logpdf(value)
    constant = 80 * (np.log(80 / (2 * np.pi)) - 1) + 4  # 4 is the walk's penalty
    assert ratio > 1
    assert noise.deviance[0] == pytest.approx(deviance + constant, abs=0.05)


def test_a_template_fits_a_sawtooth_but_not_its_mirror_image():
    rng = np.random.default_rng(0)
    time, frequency, n = nights(rng), np.array([1.77]), np.array([200.0])
    rising, mirrored = (series_of(star(rng, time, 0.3 * sawtooth(s * time))) for s in (1.77, -1.77))
    best = [match_templates(s, frequency[:, None], n).merit.argmax() for s in (rising, mirrored)]
    assert IS_SAWTOOTH[best].tolist() == [True, False]
    assert np.std(rising.value - fit_template(rising, frequency, n)[0].model) < 0.2


@given(st.lists(st.lists(st.integers(-5, 5), min_size=1, max_size=40), min_size=1, max_size=6))
def test_runs_sort_and_take_medians_as_numpy_does(lists):
    runs, values = Runs(offsets_of([len(x) for x in lists])), np.concatenate(lists).astype(float)
    order = [np.argsort(x, kind="stable") + i for x, i in zip(lists, runs.firsts, strict=True)]
    assert runs.order(values).tolist() == np.concatenate(order).tolist()
    assert runs.quantiles(values, 0.5)[0].tolist() == [np.median(x) for x in lists]
    lower_medians = [np.quantile(x, 0.5, method="inverted_cdf") for x in lists]
    assert runs.weighted_quantiles(values, np.ones(len(values)), 0.5)[0].tolist() == lower_medians
