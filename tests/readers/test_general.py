"""What the columns of a user's table mean."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from lightsift.errors import InputError
from lightsift.readers.bands import match_bands, unknown_bands
from lightsift.readers.requests import on_curve_clock, read_requests
from lightsift.readers.settings import IngestSettings
from tests.readers.helpers import assert_same, column, epochs, load, write


@pytest.mark.parametrize(
    ("name", "given", "time", "system"),
    [
        ("MJD", 58000.25, 58000.25, "MJD_UTC"),
        ("JD", 2458000.75, 58000.25, "MJD_UTC"),
        ("HJD-2450000", 8000.75, 58000.25, "HJD_UTC"),
        ("Time (BJD - 2457000)", 1000.75, 58000.25, "BJD"),
        ("btjd", 1000.75, 58000.25, "BJD_TDB"),
        ("MJD (TAI)", 58000.25, 58000.25, "MJD_TAI"),
        ("time (s)", 43200, 0.5, "unknown"),
        ("time", 58000.25, 58000.25, "unknown"),
        ("HJD", 8000.75, 8000.75, "unknown"),
        ("JD", 58000.75, 58000.75, "unknown"),
        ("mjd", 12.5, 12.5, "unknown"),
    ],
)
def test_the_name_of_the_time_column_gives_the_system(name, given, time, system):
    curves = load(pd.DataFrame({name: [given], "mag": 15}))
    assert (curves.time.tolist(), column(curves, "time_system")) == ([time], [system])


def test_only_a_known_system_with_a_position_is_corrected(tmp_path):
    table = epochs(["a"]).sort_values(["band", "mjd"])
    placed = table.assign(ra=10.0, dec=5.0)
    corrected = load(placed)
    assert column(corrected, "time_system") == ["BJD_TDB"]
    assert 1e-3 < np.abs(corrected.time - table["mjd"]).max() < 7e-3

    unnamed = placed.rename(columns={"mjd": "time"})
    for curves in (load(table), load(unnamed), load(placed, barycentric=False)):
        np.testing.assert_array_equal(curves.time, table["mjd"])
    assert_same(load(unnamed, time_system="MJD_UTC"), corrected)
    assert_same(load(table, metadata=write(tmp_path, "id,RAJ2000,DEJ2000\na,10,5\n")), corrected)


def test_a_declared_system_needs_its_offset():
    table = pd.DataFrame({"time": [2629.5], "mag": 9.5})
    with pytest.raises(InputError, match="time_offset"):
        load(table, time_system="HJD_UTC")
    assert load(table, time_system="HJD_UTC", time_offset=2450000).time.tolist() == [52629]


@pytest.mark.parametrize(
    ("as_of", "n_epochs"), [(60311.4, 1), ("2024-01-02", 2), ("60313", 3), ("2460311.9", 1)]
)
def test_as_of_is_as_if_later_rows_had_never_been_there(as_of, n_epochs):
    table = epochs(["a", "a", "a", "later"], 1).assign(mjd=[60311.1, 60311.9, 60312.5, 60400])
    assert_same(load(table, as_of=as_of), load(table[:n_epochs]))


def test_a_date_cannot_cut_undated_times():
    with pytest.raises(InputError, match="as_of"):
        load(pd.DataFrame({"time": [1.0], "mag": 15}), as_of="2024-01-02")


def test_a_series_that_is_not_astronomy():
    time = np.arange(100) / 4096
    strain = np.random.default_rng(0).normal(0, 1e-21, 100)
    curves = load(pd.DataFrame({"t": time, "value": strain}))
    np.testing.assert_array_equal([curves.time, curves.value], [time, strain])
    assert curves.error[0] == pytest.approx(1e-21, rel=0.3, abs=0)
    assert (curves.bands, column(curves, "unit"), column(curves, "status")) == (("",), [""], ["ok"])


def test_columns_can_be_mapped():
    names = {"object_id": "Who", "time": "When", "band": "Colour", "mag": "V", "mag_err": "+-V?x"}
    renamed = epochs().set_axis(names.values(), axis=1)
    assert_same(load(renamed, columns=names, time_system="MJD_UTC"), load(epochs()))
    with pytest.raises(InputError, match="no column 'Whom'"):
        load(renamed, columns=names | {"object_id": "Whom"})


def test_columns_per_band():
    table = {"mjd": [58000, 58001], "gmag": [15, None], "e_gmag": 0.1, "mag_r": 14, "r_err": 0.2}
    curves = load(pd.DataFrame(table))
    assert (curves.bands, curves.value.tolist()) == (("g", "r"), [15, 14, 14])
    assert curves.error.tolist() == [0.1, 0.2, 0.2]


@pytest.mark.parametrize(
    "columns",
    [
        {"mag": [18, None], "limit_mag": [20.5, 20]},
        {"mag": [18, 99], "limit": [20.5, 20]},
        {"mag": [18, 20], "upper_limit": [0, 1]},
        {"flux": [18, 20], "is_limit": ["no", "YES"]},
    ],
)
def test_upper_limits(columns):
    curves = load(pd.DataFrame({"time": [1, 2], **columns}))
    assert (curves.value.tolist(), curves.is_limit.tolist()) == ([18, 20], [False, True])


@pytest.mark.parametrize(
    ("name", "band", "settings", "kept"),
    [
        ("flag", "g", {}, [0]),
        ("flag", "Kp", {}, [0, 16]),
        ("catflags", "g", {}, [0, 1, 16]),
        ("flag", "g", {"quality_mask": 16}, [0, 1, 32768]),
    ],
)
def test_quality_flags(name, band, settings, kept):
    flags = [0, 1, 16, 32768 if settings or name == "catflags" else 1 << 20]
    table = pd.DataFrame({"time": flags, "band": band, "flux": 5.0, name: flags})
    curves = load(table, **settings)
    assert (curves.time.tolist(), column(curves, "n_dropped")) == (kept, [4 - len(kept)])


def test_zero_points_calibrate_fluxes():
    table = pd.DataFrame({"time": [1, 2], "flux": [-10.0, 1.0], "zp": [26.4, 23.9]})
    np.testing.assert_allclose(load(table).value, [-1, 1])
    np.testing.assert_allclose(load(table, zero_point=21.4).value, [-100, 10])


def test_simulated_data_say_so():
    described = pa.table(epochs(["a"])).replace_schema_metadata({"simulated": "true"})
    assert column(load(described), "survey") == ["simulated"]
    assert column(load(epochs(["a"]).assign(survey="X", simulated=1)), "survey") == ["simulated X"]


def in_bands(*names, **columns):
    return load(epochs(["a"]).assign(band=np.resize(names, 8), **columns))


@pytest.mark.parametrize("names", [("zg", "zr"), ("ZTF_g", "ztfr"), ("G", "R"), (1, 2)])
def test_other_spellings_match_a_models_bands(names):
    assert_same(match_bands(in_bands(*names), ["r", "g", "i"]), in_bands("g", "r"))


@pytest.mark.parametrize(
    ("names", "survey", "unknown"),
    [
        (["G"], "Gaia", "G"),
        (["G", "BP"], "", "BP;G"),
        (["V", "R"], "", "R;V"),
        (["I"], "", "I"),
        (["g", "G"], "", "G"),
        (["r"], "", ""),
    ],
)
def test_another_band_is_named_and_never_taken_for_a_models(names, survey, unknown):
    matched = match_bands(in_bands(*names, survey=survey), ["g", "i", "r"])
    assert unknown_bands(matched, ["g", "i", "r"]).to_pylist() == [unknown]


def test_requested_times_are_converted_like_the_curves():
    table = epochs().assign(ra=10.0, dec=5.0).sort_values(["object_id", "band", "mjd"])
    curves, settings = load(table), IngestSettings()
    as_jd = table.assign(jd=table["mjd"] + 2400000.5).drop(columns="mjd")
    for asked in (as_jd, table[["object_id"]].assign(time=curves.time)):
        requests = read_requests(asked, settings)
        assert requests["time"].to_pylist() == asked.iloc[:, -1].tolist()
        times = on_curve_clock(requests, curves.objects, settings)
        np.testing.assert_allclose(times, curves.time, rtol=0, atol=1e-8)


def test_a_day_without_hyphens_is_not_taken_for_a_distant_mjd():
    with pytest.raises(InputError, match="2024-01-31"):
        load(epochs(), as_of="20180501")
