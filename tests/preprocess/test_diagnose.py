import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.diagnostic import acorr_ljungbox
from statsmodels.tsa import stattools

from lightsift.preprocess import stationarity
from lightsift.preprocess.correlation import lag_curves
from lightsift.preprocess.diagnose import diagnose
from tests.preprocess.making import damped_walk, series_of, uneven_times

TIME = np.arange(400.0)


@pytest.mark.filterwarnings("ignore:The test statistic is outside", "ignore::FutureWarning")
@pytest.mark.parametrize("tau_days", [0.1, 8, 1e4])
def test_the_tests_are_statsmodels_and_scipys(tau_days):
    value = damped_walk(np.random.default_rng(0), TIME, tau_days)
    series = series_of(TIME, value)
    found = {name: column[0].as_py() for name, column in diagnose(series).items()}
    assert found["kpss"] == pytest.approx(stattools.kpss(value)[0])
    expected = stattools.adfuller(value, maxlag=5, autolag=None)
    assert (found["adf"], found["adf_p"]) == pytest.approx((expected[0], expected[1]))
    assert found["equal_variance_p"] == pytest.approx(stats.levene(*np.split(value, 4)).pvalue)
    whiteness = acorr_ljungbox(value, [10])["lb_pvalue"].item()
    assert stationarity.whiteness_p(series)[0] == pytest.approx(whiteness)


def test_kpss_p_meets_the_published_table():
    found = stationarity.kpss_p(np.array([0.347, 0.463, 0.739, 50]))
    np.testing.assert_allclose(found, [0.1, 0.05, 0.01, 0], atol=5e-4)


def test_even_sampling_gives_the_correlation_at_each_lag():
    value = damped_walk(np.random.default_rng(1), TIME, 5)
    lags = lag_curves(series_of(TIME, value))
    assert lags.lag_days[:5] == pytest.approx([1, 2, 3, 4, 5])
    for lag in range(1, 6):
        early, late = value[:-lag], value[lag:]
        assert lags.autocorrelation[lag - 1] == pytest.approx(np.corrcoef(early, late)[0, 1])
        assert lags.structure[lag - 1] == pytest.approx(np.mean((late - early) ** 2))


def test_uneven_sampling_gives_a_damped_walks_closed_form():
    rng = np.random.default_rng(2)
    time = uneven_times(rng, 40_000, 20_000)
    lags = lag_curves(series_of(time, damped_walk(rng, time, 3, sigma=2)))
    expected = np.exp(-lags.lag_days / 3)
    np.testing.assert_allclose(lags.autocorrelation, expected, atol=0.04)
    np.testing.assert_allclose(lags.structure, 8 * (1 - expected), rtol=0.06)
