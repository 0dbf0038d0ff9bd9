import celerite2
import numpy as np
import pytest
from astropy import units
from astropy.time import Time
from astropy.timeseries import TimeSeries, aggregate_downsample
from scipy.interpolate import PchipInterpolator

from lightsift.errors import InputError
from lightsift.preprocess.resample import resample, resample_onto
from lightsift.preprocess.settings import ResampleSettings
from lightsift.processes.damped_walk import fit_walk
from tests.preprocess.making import damped_walk, series_of, uneven_times

INTERPOLATORS = ["linear", "spline", "gp"]


@pytest.fixture
def wandering():
    rng = np.random.default_rng(0)
    time, error = uneven_times(rng), rng.uniform(0.05, 0.2, 300)
    return series_of(time, damped_walk(rng, time, 3.0) + error * rng.normal(size=300), error)


def on_grid(series, method, step_days=0.13, gap_days=5.0):
    return resample(series, ResampleSettings(method=method, step_days=step_days, gap_days=gap_days))


def test_a_point_without_an_error_does_not_count_in_its_bin():
    binned = on_grid(series_of([0, 0.1, 0.2], [1.0, 50.0, 2.0], [0.1, np.nan, 0.3]), "bin", 1)
    assert binned.count.tolist() == [2]
    assert binned.series.value == pytest.approx([1.1])
    assert binned.series.error == pytest.approx([0.0949], abs=5e-5)


def test_bins_of_equal_errors_are_astropys(wandering):
    table = TimeSeries(time=Time(wandering.time + 59000, format="mjd", scale="tai"))
    table["value"] = wandering.value
    expected = aggregate_downsample(table, time_bin_size=1 * units.day)
    binned = on_grid(series_of(wandering.time, wandering.value), "bin", 1).series
    np.testing.assert_allclose(binned.value, expected["value"])
    np.testing.assert_allclose(binned.time + 59000, expected.time_bin_center.mjd, rtol=1e-12)


def test_epochs_on_the_edges_of_bins_are_shared_out_evenly():
    binned = on_grid(series_of(59000 + 0.1 * np.arange(3000), 1.0), "bin", 0.3)
    assert set(binned.count) == {3}


def test_lines_are_numpys_and_carry_the_errors(wandering):
    grid = on_grid(wandering, "linear").series
    inside = grid.time <= wandering.time[-1]
    expected = np.interp(grid.time, wandering.time, wandering.value)
    np.testing.assert_allclose(grid.value[inside], expected[inside])
    halfway = on_grid(series_of([0, 1], [0, 1], [0.3, 0.4]), "linear", 0.5).series
    assert halfway.error == pytest.approx([0.3, 0.25, 0.4])


def test_cubics_are_scipys(wandering):
    grid = on_grid(wandering, "spline").series
    inside = (grid.time > wandering.time[1]) & (grid.time < wandering.time[-2])
    expected = PchipInterpolator(wandering.time, wandering.value)(grid.time)
    np.testing.assert_allclose(grid.value[inside], expected[inside])


def test_the_gaussian_process_is_celerites(wandering):
    grid, walk = on_grid(wandering, "gp").series, fit_walk(wandering)
    term = celerite2.terms.RealTerm(a=walk.sigma[0] ** 2, c=1 / walk.tau_days[0])
    process = celerite2.GaussianProcess(term, mean=walk.mean[0])
    process.compute(wandering.time, yerr=np.hypot(wandering.error, walk.jitter[0]))
    mean, variance = process.predict(wandering.value, grid.time, return_var=True)
    np.testing.assert_allclose(grid.value, mean, atol=1e-8)
    np.testing.assert_allclose(grid.error, np.sqrt(variance), atol=1e-8)


@pytest.mark.parametrize("method", ["bin", *INTERPOLATORS])
def test_nothing_is_invented_in_a_gap_and_a_lone_epoch_stays(method):
    time = np.concatenate([np.arange(30.0), [100.3], np.arange(200.0, 230)])
    settings = ResampleSettings(method=method, step_days=1)
    gridded = resample(series_of(time, np.sin(time)), settings)
    assert len(gridded.cell) == gridded.count.sum() == len(time)
    assert np.abs(gridded.series.time - time).max() <= 0.5


@pytest.mark.parametrize("method", INTERPOLATORS)
def test_repeated_times_are_averaged(method):
    grid = on_grid(series_of([0, 1, 1, 2], [0, 0, 2, 2], 1e-4), method, 1).series
    assert grid.value[1] == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize("method", ["none", "linear"])
def test_a_given_grid_leaves_out_what_lies_beyond_it(method):
    time = np.array([-5, 0.5, 1.5, 3.5, 40])
    settings = ResampleSettings(method=method, gap_days=1.5)
    value, error = resample_onto(series_of(time, time), settings, np.zeros(1), np.ones(1), 5)
    np.testing.assert_allclose(value, [[0.5, 1.5, np.nan, 3.5, np.nan]])
    np.testing.assert_array_equal(np.isnan(error), np.isnan(value))


def test_a_grid_too_large_for_memory_is_refused(wandering):
    with pytest.raises(InputError, match=r"resample\.step_days"):
        on_grid(wandering, "linear", 1e-9)
