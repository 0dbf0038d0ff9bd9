import numpy as np
import pytest

from lightsift.curves import Curves


@pytest.fixture
def curves():
    return Curves.from_arrays(
        ["a", "empty", "b"],
        [3, 0, 2],
        time=[1, 2, 1, 5, 6],
        value=[10, 11, 12, 13, 14],
        error=0.1,
        band=[1, 1, 0, 0, 0],
        bands=["r", "g"],
        is_limit=[False, True, False, False, False],
        ra=[1.0, np.nan, 3.0],
    )


def band_names(curves):
    return [curves.bands[code] for code in curves.band]


def test_take_reorders_objects_with_their_epochs(curves):
    taken = curves.take([2, 1, 0])
    assert taken.object_ids.to_pylist() == ["b", "empty", "a"]
    assert taken.value.tolist() == [13, 14, 10, 11, 12]


def test_series_are_runs_of_one_object_in_one_band(curves):
    assert curves.series_offsets().tolist() == [0, 2, 3, 5]


def test_detections_leave_out_limits(curves):
    assert curves.detections().lengths.tolist() == [2, 0, 2]


def test_concat_matches_bands_by_name(curves):
    other = Curves.from_arrays(["c"], [1], [0], [1], 0.1, bands=["i"])
    assert band_names(Curves.concat([other, curves])) == ["i", "g", "g", "r", "r", "r"]


def test_arrow_round_trip_of_a_slice(curves):
    back = Curves.from_arrow(curves.to_arrow().slice(1))
    assert back.objects["ra"].to_pylist() == [None, 3.0]
    assert back.time.tolist() == [5, 6]
    assert band_names(back) == ["r", "r"]


def test_no_curves_survive_a_round_trip():
    assert len(Curves.from_arrow(Curves.concat([]).to_arrow())) == 0
