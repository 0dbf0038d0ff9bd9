import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.readers.helpers import assert_same, column, epochs, load


def series(values, errors=0.1, kind="mag", **columns):
    time = 58000.0 + np.arange(len(values))
    return pd.DataFrame({"mjd": time, kind: values, f"{kind}_err": errors, **columns})


@given(st.integers(0, 10_000), st.integers(1, 5))
def test_order_and_chunking_change_nothing(seed, n_parts):
    random = np.random.default_rng(seed)
    table = epochs(["a", "b", "c"], 12, seed)
    table["mjd"] = 58000 + random.integers(0, 8, len(table))  # many ties
    table["ra"], table["dec"] = 10 + random.normal(0, 1e-4, (2, len(table)))
    table.loc[random.integers(0, len(table), 6), "mag_err"] = [0, 0, np.nan, -1, 0.02, 0.02]
    table.loc[3, "mag"] = 99.99
    table = pd.concat([table, table[:5]], ignore_index=True)
    parts = np.array_split(random.permutation(len(table)), n_parts)

    curves = load(table)
    assert_same(load([table.iloc[rows] for rows in parts]), curves)
    assert (curves.error > 0).all()
    assert len(curves.time) + sum(column(curves, "n_dropped")) == len(table)
    order = np.lexsort([curves.time, curves.band, curves.owner])
    np.testing.assert_array_equal(order, np.arange(len(order)))


@pytest.mark.parametrize("kind", ["mag", "flux"])
@pytest.mark.parametrize("place", [0, 1, 2], ids=["time", "value", "error"])
@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf, 99.99, -999])
@pytest.mark.parametrize("time_name", ["mjd", "time"])
def test_one_bad_number_is_dropped_and_counted(kind, place, bad, time_name):
    table = series([15.1, 15.3, 15.2, 15.4, 15.0], kind=kind).rename(columns={"mjd": time_name})
    expected = load(table.drop(2)).with_objects(n_dropped=1)
    table.iloc[2, place] = bad
    assert_same(load(table), expected)


def test_a_true_value_that_looks_like_a_placeholder_stays():
    assert len(load(series([99.5, 99.99, 100.4, 100.1], kind="flux")).time) == 4
    assert len(load(series([9.9, 9.999, 10.1, 10.0])).time) == 4
    assert load(series([15.0, 0.0, 15.1, 15.2])).value.tolist() == [15.0, 15.1, 15.2]


@pytest.mark.parametrize("errors", [0.0, np.nan, None])
def test_missing_errors_are_estimated_from_the_scatter(errors):
    time = np.arange(2000)
    table = series(15 + np.sin(time / 200) + np.random.default_rng(0).normal(0, 0.05, 2000), errors)
    curves = load(table.drop(columns="mag_err") if errors is None else table)
    np.testing.assert_allclose(curves.error, np.full(2000, 0.05), rtol=0.1)
    assert column(curves, "flags") == ["errors_estimated"]


def test_one_error_of_zero_becomes_the_typical_one():
    curves = load(series([15, 15.1, 15.2, 15.3], [0.1, 0, 0.1, 0.3]))
    assert curves.error.tolist() == [0.1, 0.1, 0.1, 0.3]
    assert column(curves, "flags") == ["errors_estimated"]


@pytest.mark.parametrize("level", [0.0, -5.0, 1e-21])
def test_a_constant_without_errors_has_no_infinite_weight(level):
    assert (load(series([level] * 5, 0, "flux")).error > 0).all()


def test_difference_flux_keeps_its_sign():
    values = [-30.0, 0.0, -12.5, 40.0, -1.0]
    assert load(series(values, 5, "flux")).value.tolist() == values


@pytest.mark.parametrize(
    ("is_limit", "status"),
    [
        ([False], "too_few_points"),
        ([False, False], "too_few_points"),
        ([True, True, False], "too_few_points"),
        ([True, False, False], "ok"),
    ],
)
def test_two_detections_and_a_limit_are_enough(is_limit, status):
    curves = load(series([19.0] * len(is_limit), is_limit=is_limit))
    assert column(curves, "status") == [status]
    np.testing.assert_array_equal(np.isnan(curves.error), is_limit)


def test_repeated_rows_go_and_repeated_times_stay():
    table = series([15, 15, 15.5, 16]).assign(mjd=[58000, 58000, 58000, 58001])
    assert load(table).value.tolist() == [15, 15.5, 16]


def test_an_object_that_cannot_be_joined_gets_a_status():
    table = epochs(["clock", "good", "unit"])
    undated = epochs(["clock"]).rename(columns={"mjd": "time"})
    counts = epochs(["unit"]).rename(columns={"mag": "flux", "mag_err": "flux_err"})
    curves = load([table, undated, counts])
    assert column(curves, "status") == ["mixed_time_systems", "ok", "mixed_units"]
    assert column(curves, "n_dropped") == [16, 0, 16]


def test_magnitudes_join_calibrated_fluxes():
    fluxes = pd.DataFrame({"mjd": [59000.0], "flux (mJy)": [-0.002], "flux_err": [0.001]})
    curves = load([part.assign(object_id="star") for part in (series([23.9, 21.4]), fluxes)])
    np.testing.assert_allclose(curves.value, [1, 10, -2])
    np.testing.assert_allclose(curves.error, [0.0921, 0.921, 1], rtol=1e-3)
    assert column(curves, "unit") == ["uJy"]


def test_a_curve_over_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr("lightsift.readers.files.memory.BATCH_ROWS", 10)
    curves = load(pd.concat([epochs(["long"], 100), epochs(["short"])]), max_points=20)
    assert column(curves, "status") == ["too_many_points", "ok"]
    assert column(curves, "n_dropped") == [100, 0]
