import numpy as np
import pytest

from lightsift.curves import Curves
from lightsift.exhibits import make_exhibits, periodograms
from lightsift.periods.settings import PeriodSettings


@pytest.fixture
def curves():
    time = np.sort(np.random.default_rng(0).uniform(0, 100, 101))
    value = 15 + np.sin(2 * np.pi * time / 0.7)
    band = np.arange(101) > 0
    return Curves.from_arrays(
        ["short", "empty", "wave"], [1, 0, 100], time, value, 0.05, band=band, bands=["g", "r"]
    )


def test_each_object_gets_its_own_curve_and_periodogram(curves):
    short, empty, wave = make_exhibits(curves, periodograms(curves, settings=PeriodSettings()))
    assert (wave.bands, short.bands, empty.bands) == (("r",), ("g",), ())
    np.testing.assert_array_equal(wave.value, curves.value[1:])
    assert 1 / wave.frequency[wave.power.argmax()] == pytest.approx(0.7, rel=0.003)
    assert len(empty.power) == len(short.power) == 0


def test_no_periodogram_where_periods_are_not_searched(curves):
    exhibits = make_exhibits(curves, periodograms(curves, settings=PeriodSettings(search=False)))
    assert [len(exhibit.power) for exhibit in exhibits] == [0, 0, 0]
