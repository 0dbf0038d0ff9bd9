import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from lightsift.curves import Curves
from lightsift.features.increments import (
    INCREMENT_NAMES,
    increment_statistics,
    increment_view,
)
from lightsift.preprocess.series import Series
from tests.preprocess.making import awkward_curves, curve_of, uneven_times

STEPS = np.random.default_rng(0).standard_t(6, 4000)


def statistics_of(value):
    row = increment_statistics(curve_of(np.arange(len(value)), value))[0]
    return dict(zip(INCREMENT_NAMES, row, strict=True))


def test_a_random_walk_and_white_noise_have_their_closed_forms():
    walk, white = statistics_of(STEPS.cumsum()), statistics_of(STEPS)
    assert np.exp(walk["step16_power"]) == pytest.approx(4, rel=0.1)
    assert np.exp(white["step16_power"]) == pytest.approx(1, rel=0.05)
    assert (walk["step1_acf1"], white["step1_acf1"]) == pytest.approx((0, -0.5), abs=0.04)
    assert np.exp(walk["step1_kurtosis"]) == pytest.approx(stats.kurtosis(STEPS) + 3, rel=0.01)


def test_plateaus_are_counted():
    found = statistics_of(
        np.repeat([0, 30, -10, 20], [100, 500, 200, 200]) + np.sin(np.arange(1000) ** 2)
    )
    assert np.exp(found["level_pieces_count"]) == pytest.approx(4 / 1000)
    assert (found["level_pieces_longest"], found["level_pieces_last"]) == pytest.approx((0.5, 0.2))


def test_the_view_pads_a_short_series_and_pools_a_long_one():
    short = increment_view(curve_of([0, 1, 2, 9, 10, 11], [0, 1, 0, 50, 51, 52]), 6)[0]
    np.testing.assert_allclose(np.sinh(short[:, 0]), [1, -1, 1, 1, 0, 0], atol=1e-6)
    assert not short[4:].any()
    burst = STEPS * np.where(np.arange(4000) > 3900, 10, 1)
    assert increment_view(curve_of(np.arange(4000), burst.cumsum()), 40)[0, :, 1].argmax() == 39


@given(exponent=st.integers(-22, 9), step_days=st.sampled_from([1e-4, 1, 300]))
def test_units_and_neighbours_do_not_matter(exponent, step_days):
    time, value = np.arange(300), STEPS[:300].cumsum()
    plain = curve_of(time, value)
    batch = Curves.concat([awkward_curves(), curve_of(step_days * time, 10.0**exponent * value)])
    assert np.isfinite(increment_view(batch, 64)).all()
    for describe in (increment_statistics, lambda curves: increment_view(curves, 64)):
        np.testing.assert_allclose(describe(batch)[-1], describe(plain)[0], atol=1e-5)


def test_even_sampling_may_have_gaps():
    gapped = np.delete(np.arange(300.0), np.s_[100:150])
    times = [gapped, uneven_times(np.random.default_rng(1)), []]
    assert Series.of(Curves.concat([curve_of(t, 1.0) for t in times])).is_even().tolist() == [1, 0]
