import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import lfilter

import lightsift
from lightsift.config import Config
from lightsift.curves import Curves
from lightsift.periods.search import search_periods
from lightsift.processes.forecasting import forecast_curves
from lightsift.processes.recurrent import train_forecaster
from tests.preprocess.making import awkward_curves, curve_of, damped_walk, uneven_times


def config_of(method="auto", **settings):
    return Config.model_validate({"forecast": {"method": method, **settings}})


def pulsator(rng):
    time = uneven_times(rng, 200, 1000)
    phase = 2 * np.pi * time / rng.uniform(0.4, 0.7)
    return time, 17 + 0.4 * np.sin(phase) + 0.15 * np.sin(2 * phase + 1)


def quasar(rng):
    time = uneven_times(rng, 200, 3000)
    return time, 19 + damped_walk(rng, time, 100, 0.3)


def supernova(rng):
    time = uneven_times(rng, 25, 70)
    flux = np.exp(-time / rng.uniform(20, 40)) / (1 + np.exp((8 - time) / 3))
    return time, 17 - 2.5 * np.log10(flux)


def ringing(rng):
    return np.arange(100.0), lfilter([1], [1, -1.7, 0.98], rng.normal(size=300))[200:]


def sales(rng):
    month = np.arange(240.0)
    return month, 0.02 * month + 0.3 * np.sin(2 * np.pi * month / 12)


def sample(source, count, seed=0):
    """Pasts, requests for the last fifth, and what was then measured."""
    rng, pasts, requests, truth = np.random.default_rng(seed), [], [], []
    for number in range(count):
        time, value = source(rng)
        value, cut = value + rng.normal(0, 0.04, len(time)), int(0.8 * len(time))
        pasts.append(curve_of(time[:cut], value[:cut], 0.04, str(number), unit="mag"))
        requests += [{"object_id": str(number), "band": "", "time": when} for when in time[cut:]]
        truth += list(value[cut:])
    return Curves.concat(pasts), pa.Table.from_pylist(requests), np.array(truth)


def forecast(curves, requests, config, **given):
    periods = search_periods(curves, config.periods) if config.forecast.needs_periods else None
    return forecast_curves(curves, periods, requests, config, **given).to_pandas()


@pytest.mark.parametrize(
    ("source", "method", "largest_miss"),
    [
        (pulsator, "periodic", 0.035),
        (quasar, "drw", 0.25),
        (supernova, "transient", 0.08),
        (sales, "trend", 0.035),
    ],
)
def test_auto_finds_the_model_and_its_intervals_cover(source, method, largest_miss):
    curves, requests, truth = sample(source, 60)
    found = forecast(curves, requests, config_of())
    assert found["method"].mode()[0] == method
    assert np.median(np.abs(found["value"] - truth)) < largest_miss
    assert 0.84 < np.mean((found["lower"] <= truth) & (truth <= found["upper"])) < 0.98


def test_a_wandering_phase_is_followed():
    def wanderer(rng):
        time = uneven_times(rng, 400, 1000)
        return time, 17 + 0.4 * np.sin(2 * np.pi * (time / 0.3 + 0.1 * (time > 600)))

    curves, requests, truth = sample(wanderer, 5)
    found = forecast(curves, requests, config_of("periodic"))
    assert np.median(np.abs(found["value"] - truth)) < 0.04  # the noise alone gives 0.027


def test_another_coverage_is_honoured():
    curves, requests, truth = sample(pulsator, 30)
    found = forecast(curves, requests, config_of(coverage=0.5))
    assert 0.43 < np.mean((found["lower"] <= truth) & (truth <= found["upper"])) < 0.57


def test_a_long_series_is_forecast_as_its_true_process_would():
    time = np.arange(50_000.0)
    value = damped_walk(np.random.default_rng(3), time, 20)
    requests = pa.table({"object_id": ["star"], "band": [""], "time": [time[-1] + 5]})
    found = forecast(curve_of(time, value, 0.001), requests, config_of("drw"))
    assert found["value"][0] == pytest.approx(value[-1] * np.exp(-5 / 20), abs=0.1)


def test_closed_forms():
    value = np.random.default_rng(1).normal(size=900)
    requests = pa.table({"object_id": ["star"] * 2, "band": ["", ""], "time": [903.0, 915.0]})
    white = forecast(curve_of(np.arange(900), value, 0.01), requests, config_of("white_noise"))
    np.testing.assert_allclose(white["value"], value.mean())
    np.testing.assert_allclose(white["upper"] - white["value"], 1.645, rtol=0.1)
    walk = forecast(
        curve_of(np.arange(900), value.cumsum(), 0.01), requests, config_of("random_walk")
    )
    np.testing.assert_allclose(walk["value"], value.sum(), atol=0.05)
    widths = walk["upper"] - walk["lower"]
    assert widths[1] / widths[0] == pytest.approx(2, rel=0.02)


def test_a_fading_flux_does_not_go_through_zero():
    time = np.arange(0.0, 60, 3)
    flux = 500 * np.exp(-time / 15) / (1 + np.exp((8 - time) / 2))
    requests = pa.table({"object_id": ["star"] * 2, "band": ["", ""], "time": [63.0, 900.0]})
    found = forecast(curve_of(time, flux, 2.0), requests, config_of("transient"))
    assert found["lower"][0] < 500 * np.exp(-63 / 15) < found["upper"][0]
    assert flux[-1] > found["value"][0] > found["value"][1] == 0
    assert (found["lower"] < found["value"]).all()


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("method", ["auto", "white_noise", "ar", "periodic", "trend", "transient"])
def test_every_request_gets_a_row_and_awkward_curves_leave_others_alone(method):
    star, own, _ = sample(pulsator, 1)
    ids = [*awkward_curves().object_ids.to_pylist(), "absent", "0"]
    others = pa.table({"object_id": ids, "band": [""] * 9 + ["z"], "time": [100.0] * 10})
    batch = Curves.concat([awkward_curves(), star])
    found = forecast(batch, pa.concat_tables([own, others]), config_of(method))
    pd.testing.assert_frame_equal(found[: len(own)], forecast(star, own, config_of(method)))
    rows = found[len(own) :].set_index("object_id")
    assert rows["status"][rows["value"].isna()].to_dict() == {
        "empty": "too_few_points",
        "limits": "no_such_band",
        "mixed": "mixed_units",
        "absent": "unknown_object",
        "0": "no_such_band",
    }
    assert rows["value"]["constant"] == pytest.approx(7.3)
    assert (rows["upper"] > rows["lower"]).sum() == 5
    assert forecast(Curves.concat([]), own, config_of(method))["value"].isna().all()
    assert forecast(star, own[:0], config_of(method)).empty


@given(seed=st.integers(0, 99), shift=st.integers(0, 60_000), exponent=st.integers(-15, 9))
def test_forecasts_follow_shifts_scales_and_the_order_of_requests(seed, shift, exponent):
    curves, requests, _ = sample(quasar, 1, seed)
    scale, order = 10.0**exponent, np.random.default_rng(seed).permutation(len(requests))
    moved = curve_of(curves.time + shift, scale * curves.value, scale * curves.error, "0")
    later = requests.set_column(2, "time", pa.array(requests["time"].to_numpy() + shift))
    columns = ["value", "lower", "upper"]
    expected = forecast(curves, requests, config_of("drw"))[columns].to_numpy()
    found = forecast(moved, later.take(order), config_of("drw"))[columns].to_numpy()
    np.testing.assert_allclose(found / scale, expected[order], atol=1e-3)


def test_requests_may_spell_bands_and_times_their_own_way():
    time, value = pulsator(np.random.default_rng(2))
    frame = pd.DataFrame({"object_id": "a", "mjd": time + 58000, "mag": value, "magerr": 0.02})
    frame["band"] = np.tile(["g", "r"], 100)
    frame.loc[frame["band"] == "r", "mag"] -= 1
    past, future = frame[:180], frame[180:]
    at = pd.DataFrame({"object_id": "a", "jd": future["mjd"] + 2400000.5, "band": ["zg", "R"] * 10})
    found = lightsift.forecast(past, at)
    assert found["band"].tolist() == at["band"].tolist()
    assert found["time"].tolist() == at["jd"].tolist()
    np.testing.assert_allclose(found["value"], future["mag"], atol=0.02)


@pytest.mark.network
def test_the_recurrent_forecaster_learns_an_oscillation(tmp_path):
    config = config_of("recurrent", passes=20)
    forecaster = train_forecaster(sample(ringing, 100, seed=1)[0], config)
    forecaster.save(tmp_path / "forecaster.onnx")
    loaded = type(forecaster).load(tmp_path / "forecaster.onnx")
    curves, requests, truth = sample(ringing, 60)
    found = forecast(curves, requests, config, forecaster=loaded)
    plain = forecast(curves, requests, config_of("drw"))
    assert set(found["method"]) == {"recurrent"}
    assert np.abs(found["value"] - truth).median() < 0.75 * np.abs(plain["value"] - truth).median()
    assert 0.8 < np.mean((found["lower"] <= truth) & (truth <= found["upper"])) < 0.97
