from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lightsift
from lightsift.curves import Curves
from tests.periods.making import (
    KEPLER_TIME,
    detached,
    dip,
    nights,
    sawtooth,
    search,
    search_one,
    sine,
    star,
)

EPOCH = 58400.3


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def cycles_apart(found, epoch):
    return abs(((found.epoch - epoch) / found.period + 0.5) % 1 - 0.5)


@pytest.mark.parametrize(
    ("shape", "period"),
    [(sine, 0.0431), (sine, 7.77), (sine, 151.0), (sawtooth, 0.5123), (detached, 2.345)],
)
def test_the_period_is_found_to_within_its_error(rng, shape, period):
    time = nights(rng, 300)
    found = search_one(star(rng, time, 0.3 * shape(time / period)))
    assert abs(found.period - period) < 4 * found.period_err < 1e-2 * period
    assert found.period_fap < 1e-10
    assert found.period_flags == ""


def test_a_contact_binary_with_equal_minima_gets_its_orbit(rng):
    time = nights(rng)
    found = search_one(star(rng, time, -0.5 * np.abs(np.sin(2 * np.pi * time / 0.3456))))
    assert found.period == pytest.approx(0.3456, 1e-4)
    assert found.period_alt == pytest.approx(0.3456 / 2, 1e-4)


def test_the_epoch_is_the_deeper_eclipse_or_else_maximum_light(rng):
    time = nights(rng, 400)
    binary = search_one(star(rng, time, 0.5 * detached((time - EPOCH) / 1.618)))
    pulsator = search_one(star(rng, time, -0.2 * sine((time - EPOCH) / 1.618)))
    assert cycles_apart(binary, EPOCH) < 0.005
    assert cycles_apart(pulsator, EPOCH) < 0.01


def test_flux_and_magnitudes_agree_even_when_the_flux_is_negative(rng):
    time = nights(rng)
    curve = star(rng, time, 0.2 * sawtooth(time / 0.55))
    flux = replace(curve, value=-100 * curve.value, error=100 * curve.error)
    found = search(curve, flux.with_objects(unit="uJy"))
    assert found.period[1] == pytest.approx(found.period[0], 1e-9)
    assert found.epoch[1] == pytest.approx(found.epoch[0], abs=1e-6)


@pytest.mark.parametrize("sizes", [(0.4, 0.3, 0.2, 0.15), (0.3, 0.3, -0.3, -0.3)])
def test_bands_too_sparse_alone_are_searched_together(rng, sizes):
    sizes, count = (sizes, 10) if min(sizes) > 0 else (sizes[1:3], 60)
    time = np.concatenate([nights(rng, count) for _ in sizes])
    band = np.repeat(np.arange(len(sizes)), count)
    signal = band + np.array(sizes)[band] * sine(time / 0.777)
    found = search_one(star(rng, time, signal, band=band, bands=list("griz")))
    assert found.period == pytest.approx(0.777, 1e-4)


def test_outliers_limits_and_a_wild_time_change_nothing(rng):
    time = nights(rng)
    curve = star(rng, time, 0.05 * sine(time / 0.777), is_limit=np.arange(200) % 10 == 5)
    curve.value[curve.is_limit] = 21
    curve.value[[11, 72, 133]] += [5, -4, 30]
    curve.time[-1] += 2_400_000.5
    found = search_one(curve)
    assert found.period == pytest.approx(0.777, 1e-4)
    assert found.period_flags == "wild_time_ignored"


def test_a_second_mode_is_found_after_prewhitening(rng):
    time = nights(rng)
    found = search_one(star(rng, time, 0.2 * sine(time / 0.36) + 0.08 * sine(time / 0.4835)))
    assert (found.period, found.second_period) == pytest.approx((0.36, 0.4835), 1e-3)


def test_a_pulsation_is_found_under_a_larger_trend(rng):
    time = nights(rng, 400)
    trend = np.cumsum(rng.standard_normal(400) * np.sqrt(np.diff(time, prepend=time[0]))) / 50
    assert search_one(star(rng, time, trend + 0.05 * sine(time / 0.123))).period == pytest.approx(
        0.123, 1e-4
    )


@pytest.mark.parametrize("spots", [0, 3e-3])
def test_a_shallow_transit_is_found_from_space(rng, spots):
    transit = np.abs((KEPLER_TIME - 55002) % 6.54 - 3.27) > 3.2
    signal = 2e-3 * transit + spots * sine(KEPLER_TIME / 11.1)
    found = search_one(star(rng, KEPLER_TIME, signal, 1e-3))
    assert found.period == pytest.approx(6.54, 1e-3)
    assert cycles_apart(found, 55002) < 0.01


def test_even_sampling_is_searched_up_to_its_nyquist_limit(rng):
    time = 59000 + np.arange(3000) / 720
    found = search_one(star(rng, time, 0.02 * sine(time * 345.6)))
    assert 1 / found.period == pytest.approx(345.6, abs=0.05)


def test_aperiodic_stars_get_no_period(rng):
    times = [nights(rng) for _ in range(30)]
    walks = [np.cumsum(rng.normal(0, 0.02 * np.diff(t, prepend=t[0]) ** 0.5)) for t in times]
    bursts = [-2 * dip((t - rng.uniform(58200, 58600)) / 1e4, 0.002) for t in times]
    for signals in (walks, bursts):
        found = search(*(star(rng, *pair) for pair in zip(times, signals, strict=True)))
        assert found[["period", "period_err", "period_alt", "epoch"]].isna().all(axis=None)
        assert found.tentative_period.count() <= 3


def test_errors_cover_two_periods_in_three(rng):
    periods, times = rng.uniform(0.2, 5, 600), [nights(rng, 80, 200) for _ in range(600)]
    stars = (star(rng, t, 0.08 * sine(t / p)) for t, p in zip(times, periods, strict=True))
    found = search(*stars, min_period_days=0.15)
    assert 0.6 < (np.abs(found.period - periods) < found.period_err).mean() < 0.76


def test_one_noise_curve_in_a_hundred_is_a_false_alarm(rng):
    found = search(*(star(rng, nights(rng, 80, 200), 0) for _ in range(2500)))
    assert 0.005 <= (found.period_fap < 0.01).mean() <= 0.02


def test_known_periods_are_kept_exactly_and_the_rest_searched(rng):
    time = nights(rng)
    curve = star(rng, time, -0.2 * sine((time - EPOCH) / 0.6))
    found = search(curve, curve, known=np.array([0.6, np.nan]))
    assert found.period[0] == 0.6 != found.period[1] == pytest.approx(0.6, 1e-4)
    assert list(found.period_flags) == ["known_period", ""]
    assert cycles_apart(found.iloc[0], EPOCH) < 0.01


def test_settings_bound_or_stop_the_search(rng):
    time = nights(rng)
    curve = star(rng, time, 0.2 * sine(time / 0.1234) + 0.3 * sine(time / 12.34))
    assert search_one(curve, max_period_days=0.15).period == pytest.approx(0.1234, 1e-3)
    assert search_one(curve, min_period_days=2).period == pytest.approx(12.34, 1e-3)
    assert np.isnan(search_one(curve, search=False).period_fap)


def test_a_result_does_not_depend_on_the_batch(rng):
    time = nights(rng, 150)
    curves = [
        star(rng, time, 0.3 * detached(time / 3.3)),
        Curves.from_arrays(["empty"], [0], [], [], []),
        star(rng, KEPLER_TIME, 0.1 * dip(KEPLER_TIME / 4.4, 0.005)),
        star(rng, time, 0),
        star(rng, time[::7], 0.3 * sawtooth(time[::7] / 0.6)),
    ]
    alone = pd.concat([search(curve) for curve in curves], ignore_index=True)
    pd.testing.assert_frame_equal(search(*curves), alone, check_exact=True)


def test_constant_and_tiny_curves_get_a_null_and_a_reason(rng):
    frames = [
        pd.DataFrame({"object_id": name, "time": time, "flux": flux, "flux_err": 0.1})
        for name, time, flux in (
            ("constant", nights(rng, 180), 5.0),
            ("daily", 58000.0 + np.arange(10), rng.normal(5, 0.1, 10)),
            ("few", nights(rng, 6), rng.normal(5, 1, 6)),
            ("one", [58000.0], 5.0),
        )
    ]
    found = lightsift.find_periods(pd.concat(frames)).set_index("object_id")
    assert found.period.isna().all()
    assert "constant" in found["flags"]["constant"]
    assert "too_few_points" in found["flags"]["few"] + found.status["few"]
    assert "too_few" in found.status["one"]


def test_a_fold_with_one_occupied_phase_gives_finite_numbers(rng):
    found = search(star(rng, 58000.0 + np.arange(10), 0), known=np.array([1.0])).iloc[0]
    assert (found.period, found.period_fap) == (1, 1)
    assert found.fit_power < 1e-3


@pytest.mark.filterwarnings("error")
@given(
    st.lists(st.tuples(st.integers(0, 60), st.integers(-2, 2)), min_size=8, max_size=90),
    st.sampled_from([1e-5, 0.02, 1.0, 30.0]),
    st.sampled_from([1e-12, 1.0, 1e12]),
    st.sampled_from([1e-6, 1.0, 1e6]),
)
def test_ties_and_extreme_scales_raise_nothing(points, tick, unit, error):
    time, value = np.array(sorted(points), float).T * [[tick], [unit]]
    found = search_one(Curves.from_arrays(["x"], [len(time)], time, value, error * unit, unit=""))
    assert found.period_flags or 0 < found.period_fap <= 1
    assert np.isnan(found.period) or (found.period > 0 and np.isfinite(found.epoch))


def test_sdss_rr_lyrae(shared):
    folder = shared / "data" / "sdss-rrlyrae"
    found = lightsift.find_periods(folder / "observations.parquet", workers=1)
    both = found.merge(pd.read_parquet(folder / "labels.parquet"), on="object_id")
    assert (np.abs(both.period / both.catalog_period - 1) < 0.01).mean() >= 0.95


@pytest.mark.parametrize("period", [3.7, 12, 40])
def test_a_steep_trend_on_a_daily_clock_neither_hides_a_period_nor_makes_one(rng, period):
    time = np.arange(300.0)
    curves = (star(rng, time, 0.01 * time + size * sine(time / period)) for size in (0.2, 0))
    found = search(*curves).period
    assert found[0] == pytest.approx(period, 0.01)
    assert np.isnan(found[1])
