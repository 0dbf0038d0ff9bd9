from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lightsift.curves import MICROJANSKY, Curves
from lightsift.features.transient import describe_transients, summary_names, view_shape
from lightsift.readers.photometry import as_fluxes

BANDS = ["g", "r"]
DAYS = np.arange(-15.0, 60, 3)


def curve(epochs):
    """From (band, time, magnitude, is_limit)."""
    band, time, magnitude, is_limit = np.array(sorted(epochs), float).reshape(-1, 4).T
    error = np.where(is_limit, np.nan, 0.03)
    options = {"band": band.astype(int), "bands": BANDS, "is_limit": is_limit}
    return Curves.from_arrays(["a"], [len(time)], time, magnitude, error, **options)


def supernova(days=DAYS):
    """Peaks at 18.0 on day 0, fades by a magnitude in 30 days, and is 0.4 fainter in g."""
    magnitude = 18 + (days / np.where(days < 0, 12, 30)) ** 2
    epochs = zip(59_000 + days, magnitude, strict=True)
    return [(band, t, m + 0.2 - 0.4 * band, False) for t, m in epochs for band in (0, 1)]


def numbers(curves):
    return dict(zip(summary_names(BANDS), describe_transients(curves)[1][0], strict=True))


@pytest.mark.parametrize("days", [DAYS, np.arange(-15, 60, 0.05)], ids=["sparse", "dense"])
def test_peak_colour_and_fading_are_measured(days):
    found = numbers(curve(supernova(days)))
    assert found["peak_magnitude"] == pytest.approx(18, abs=0.03)
    assert found["days_before_peak"] == pytest.approx(15, abs=2)
    assert found["colour_g_r_at_10_days"] == pytest.approx(0.4, abs=0.02)
    assert found["days_to_fade_1.0_r"] == pytest.approx(30, abs=2)
    assert np.isnan(found["depth_r_at_70_days"])


def test_unrelated_detections_do_not_move_the_peak():
    quiet = [(1, 58_930 + day, 20.5, True) for day in range(0, 50, 5)]
    strays = [(0, 57_000, 15.0, False), (1, 58_920, 19.0, False), (1, 60_000, 16.0, False)]
    plain, strayed = curve(supernova() + quiet), curve(supernova() + quiet + strays)
    np.testing.assert_allclose(describe_transients(strayed)[0], describe_transients(plain)[0])
    assert numbers(strayed)["unrelated_share"] == pytest.approx(3 / 53)


def test_one_bad_point_barely_bends_the_curve():
    spoiled = numbers(curve([*supernova(), (1, 59_019.5, 17.5, False)]))
    assert spoiled["depth_r_at_20_days"] == pytest.approx(
        numbers(curve(supernova()))["depth_r_at_20_days"], abs=0.1
    )


def test_limits_bound_the_rise():
    found = numbers(curve([*supernova(DAYS[5:]), (1, 58_996, 20.2, True), (1, 58_999, 17, True)]))
    assert found["days_from_limit"] == 4
    assert found["least_rise_rate"] == pytest.approx(2 / 5)


def test_fluxes_are_described_as_their_magnitudes_and_faint_ones_as_limits():
    magnitudes = curve([*supernova(), (1, 58_980, 21.0, True)])
    flux, error = as_fluxes(magnitudes.value, magnitudes.error)
    error[magnitudes.is_limit], flux[magnitudes.is_limit] = flux[magnitudes.is_limit] / 3, -2.0
    fluxes = replace(magnitudes, value=flux, error=error, is_limit=np.zeros(len(flux), bool))
    described = describe_transients(fluxes.with_objects(unit=MICROJANSKY))
    for found, expected in zip(described, describe_transients(magnitudes), strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-4)


def test_a_missing_band_is_missing_and_not_guessed():
    found = numbers(curve([epoch for epoch in supernova() if epoch[0] == 1]))
    assert np.isnan([found["colour_g_r_at_0_days"], found["depth_g_at_0_days"]]).all()
    assert found["peak_magnitude"] == pytest.approx(17.8, abs=0.03)


epochs = st.tuples(st.integers(0, 1), st.floats(58_000, 59_000), st.floats(5, 25), st.booleans())


@given(st.lists(epochs, max_size=30))
def test_any_curve_gives_a_finite_view_whatever_its_batch(epochs):
    view, summary = describe_transients(curve(epochs))
    assert view.shape == (1, *view_shape(2)) and np.isfinite(view).all()
    assert not np.isinf(summary).any()
    batch = describe_transients(Curves.concat([curve(supernova()), curve([]), curve(epochs)]))
    np.testing.assert_array_equal(batch[0][2], view[0])
    np.testing.assert_array_equal(batch[1][2], summary[0])
