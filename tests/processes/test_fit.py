import celerite2
import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.signal import lfilter
from statsmodels.tsa.ar_model import AutoReg, ar_select_order

from lightsift.curves import Curves
from lightsift.processes.autoregression import fit_autoregression, roll_out
from lightsift.processes.fit import PROCESS_SCHEMA, fit_processes
from lightsift.processes.settings import ProcessSettings
from tests.preprocess.making import awkward_curves, curve_of, damped_walk, series_of, uneven_times

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

NOISE = np.random.default_rng(0).normal(size=2000)
RINGING = lfilter([1], [1, -1.2, 0.7], NOISE)
STEPS = np.arange(2000.0)


def fitted(curve):
    return fit_processes(curve, ProcessSettings()).to_pylist()[0]


@pytest.mark.parametrize("criterion", ["aic", "bic"])
def test_autoregression_and_its_forecast_are_statsmodels(criterion):
    series, centred = series_of(STEPS, RINGING), RINGING - RINGING.mean()
    fit = fit_autoregression(series, 8, criterion)
    lags = ar_select_order(centred, 8, criterion, trend="n").ar_lags
    expected = AutoReg(centred, lags, trend="n", hold_back=8).fit()
    np.testing.assert_allclose(fit.coefficients[0, : fit.order[0]], expected.params)
    assert fit.sigma[0] ** 2 == pytest.approx(expected.sigma2)
    mean, deviation = roll_out(series, fit, np.zeros(20, int), np.arange(1.0, 21))
    forecast = expected.get_prediction(2000, 2019)
    np.testing.assert_allclose(mean, forecast.predicted_mean + RINGING.mean())
    np.testing.assert_allclose(deviation, forecast.se_mean)


@pytest.mark.parametrize("tau_days", [2, 30, 200])
def test_the_damped_walk_is_at_the_top_of_celerites_likelihood(tau_days):
    rng = np.random.default_rng(1)
    time = uneven_times(rng, 500, 3000)
    value = 18 + damped_walk(rng, time, tau_days, 0.3) + rng.normal(0, 0.05, 500)

    def cost(sigma, tau, jitter, mean):
        term = celerite2.terms.RealTerm(a=sigma**2, c=1 / tau)
        process = celerite2.GaussianProcess(term, t=time, diag=0.04**2 + jitter**2, mean=mean)
        return -process.log_likelihood(value)

    best = minimize(lambda x: cost(*np.exp(x[:2]), *x[2:]), [-1, np.log(tau_days), 0.03, 18])
    row = fitted(curve_of(time, value, 0.04))
    assert (
        cost(row["drw_sigma"], row["drw_tau_days"], row["drw_jitter"], best.x[3]) < best.fun + 0.02
    )
    assert row["drw_tau_days"] == pytest.approx(np.exp(best.x[1]), rel=0.1)
    assert row["ar_order"] is None


def test_each_process_is_recognised_with_its_parameters():
    estimated = {"error": 1.0, "flags": "errors_estimated"}
    white = fitted(curve_of(STEPS, 2 * NOISE, 1.0))
    walk = fitted(curve_of(4 * STEPS, NOISE.cumsum(), **estimated))
    ringing = fitted(curve_of(STEPS, RINGING, **estimated))
    assert [row["process_model"] for row in (white, walk, ringing)] == [
        "white_noise",
        "random_walk",
        "ar",
    ]
    assert white["white_sigma"] == pytest.approx(np.sqrt(4 * NOISE.var() - 1), rel=0.01)
    assert walk["walk_sigma"] == pytest.approx(0.5, rel=0.05)
    found = [ringing[name] for name in ("ar_order", "ar_phi1", "ar_phi2", "ar_phi3")]
    assert found == pytest.approx([2, 1.2, -0.7, 0], abs=0.04)


def test_awkward_curves_get_nulls_and_leave_others_alone():
    star = curve_of(STEPS, RINGING)
    table = fit_processes(Curves.concat([awkward_curves(), star]), ProcessSettings())
    assert table["drw_sigma"].is_valid().to_pylist() == [False] * 7 + [True] * 2
    assert table.to_pylist()[-1] == fitted(star)
    assert fit_processes(Curves.concat([]), ProcessSettings()).schema == PROCESS_SCHEMA
