import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lightsift
from lightsift.curves import Curves
from lightsift.preprocess.ensemble import compare_averages
from lightsift.preprocess.plots import plot_steps
from lightsift.preprocess.settings import DetrendSettings, ResampleSettings, StabiliseSettings
from lightsift.preprocess.steps import prepare_curves
from tests.preprocess.making import awkward_curves, curve_of, uneven_times

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

RECIPES = [
    ("none", "auto", "none"),
    ("none", "none", "auto"),
    ("bin", "biweight", "log"),
    ("linear", "difference", "sqrt"),
    ("spline", "polynomial", "box-cox"),
    ("gp", "spline", "asinh"),
    ("bin", "median", "yeo-johnson"),
]


def settings_of(resample="none", detrend="auto", stabilise="none"):
    return (
        ResampleSettings(method=resample),
        DetrendSettings(method=detrend),
        StabiliseSettings(method=stabilise),
    )


def star(seed, shift_days=0.0, scale=1.0, name="star"):
    rng = np.random.default_rng(seed)
    time = uneven_times(rng, 150)
    flux = 50 + 3 * np.sin(time / 4) + rng.normal(0, 0.3, 150)
    return curve_of(time + shift_days, scale * flux, scale * rng.uniform(0.2, 0.4, 150), name)


@pytest.mark.parametrize("recipe", RECIPES)
def test_awkward_curves_neither_raise_nor_touch_their_neighbours(recipe):
    batch = Curves.concat([awkward_curves(), star(0), awkward_curves().take([2])])
    tables = prepare_curves(batch, *settings_of(*recipe))
    alone = prepare_curves(star(0), *settings_of(*recipe))
    empty = prepare_curves(Curves.concat([]), *settings_of(*recipe))
    for table, own, nothing in zip(tables, alone, empty, strict=True):
        assert table.filter(pa.compute.field("object_id") == "star").equals(own)
        assert nothing.schema == table.schema
    assert tables[1]["object_id"].equals(batch.object_ids)
    assert not {"mixed", "limits"} & set(tables[0]["object_id"].to_pylist())


@pytest.mark.parametrize("recipe", [recipe for recipe in RECIPES if recipe[1] != "none"])
@given(seed=st.integers(0, 99), shift=st.integers(-1000, 60_000), exponent=st.integers(-15, 9))
def test_the_trend_follows_a_shift_of_time_and_a_scale_of_flux(recipe, seed, shift, exponent):
    plain = prepare_curves(star(seed), *settings_of(*recipe))[0].to_pandas()
    moved = prepare_curves(star(seed, shift, 10.0**exponent), *settings_of(*recipe))[0].to_pandas()
    np.testing.assert_allclose(moved["time"] - shift, plain["time"], atol=1e-6)
    np.testing.assert_allclose(moved["trend"] / 10.0**exponent, plain["trend"], rtol=1e-4)


@given(seed=st.integers(0, 99))
def test_by_default_nothing_is_lost_whatever_the_order_of_rows(seed):
    curve = star(seed)
    frame = pd.DataFrame({"object_id": "a", "time": curve.time, "flux": curve.value - 52})
    prepared = lightsift.prepare(frame.sample(frac=1, random_state=seed))
    pd.testing.assert_frame_equal(prepared, lightsift.prepare(frame))
    np.testing.assert_allclose(prepared["value"] + prepared["trend"], frame["flux"], atol=1e-12)


def test_a_missing_error_is_left_out_of_its_bin_from_the_input_on():
    frame = pd.DataFrame(
        {"object_id": "a", "time": [0, 0.1, 0.2], "flux": 1.0, "flux_err": [0.1, np.nan, 0.3]}
    )
    binned = lightsift.prepare(frame, resample={"method": "bin", "step_days": 1})
    assert binned["n_epochs"].tolist() == [2]
    assert binned["value_err"].item() == pytest.approx(0.0949, abs=5e-5)


def test_bands_share_a_grid_whose_empty_cells_are_marked():
    curve = curve_of([0, 1, 4, 1.2, 2.2], [1, 2, 3, 4, 5], band=[0, 0, 0, 1, 1], bands=["g", "r"])
    others = settings_of(detrend="none")[1:]
    table = prepare_curves(curve, ResampleSettings(method="bin", step_days=1), *others)[0]
    assert table["time"].to_pylist() == [0.5, 1.5, 2.5, 3.5, 4.5, 1.5, 2.5]
    assert table["value"].to_pylist() == [1, 2, None, None, 3, 4, 5]
    assert table["is_empty"].equals(table["value"].is_null())
    sparse = ResampleSettings(method="bin", step_days=1, keep_empty=False)
    assert prepare_curves(curve, sparse, *others)[0]["value"].to_pylist() == [1, 2, 3, 4, 5]


def test_the_trend_is_in_the_inputs_units_after_a_logarithm():
    curve = star(1)
    table = prepare_curves(curve, *settings_of("none", "biweight", "log"))[0].to_pandas()
    np.testing.assert_allclose(table["trend"] * np.exp(table["value"]), curve.value)


def test_curves_at_their_own_levels_are_ergodic_only_once_detrended():
    rng = np.random.default_rng(2)
    values = rng.normal(size=(300, 200)) + rng.normal(10, 2, size=(300, 1))
    ids, time = [str(n) for n in range(300)], np.tile(np.arange(200), 300)
    curves = Curves.from_arrays(ids, [200] * 300, time, values.ravel(), 1.0)
    before, after = compare_averages(prepare_curves(curves, *settings_of())[1]).to_pylist()
    assert before["time_average"] == pytest.approx(values.mean())
    assert before["ensemble_average"] == pytest.approx(values[:, 100].mean())
    assert before["between_share"] == pytest.approx(4 / 5, abs=0.03)
    assert after["between_share"] < 0.01
    assert after["ensemble_std"] == pytest.approx(after["time_std"], rel=0.1)


def test_plots_stay_in_their_folder_and_apart(tmp_path):
    names = ["../../up", "A/$\\oops$", "a/$\\oops$", "x" * 400]
    curves = Curves.concat([*(star(0, name=name) for name in names), awkward_curves().take([0, 1])])
    paths = plot_steps(curves, *settings_of("bin", "biweight", "log"), tmp_path / "plots")
    assert len({path.name.lower() for path in paths}) == len(names) + 1
    assert sorted(tmp_path.rglob("*.png")) == sorted(paths)
    assert all(path.parent.name == "plots" and len(path.name) < 100 for path in paths)
