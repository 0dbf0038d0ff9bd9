import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lightsift.curves import Curves
from lightsift.photometry import band_statistics


@given(st.integers(0, 1000), st.lists(st.integers(0, 30), max_size=5))
def test_equal_errors_give_the_plain_mean_and_percentiles(seed, lengths):
    generator = np.random.default_rng(seed)
    values = [generator.normal(-3, 2, length) for length in lengths]
    flat = np.concatenate([[], *values])
    curves = Curves.from_arrays(list("abcde")[: len(lengths)], lengths, 0, flat, 0.1, bands=["g"])
    rows = band_statistics(curves, ["g"]).to_pylist()
    for row, value in zip(rows, values, strict=True):
        mean = value.mean() if len(value) else None
        amplitude = np.ptp(np.quantile(value, [0.05, 0.95])) if len(value) > 1 else None
        assert row == pytest.approx({"mean_g": mean, "amplitude_g": amplitude})


def test_bands_go_by_name_and_limits_and_rejected_objects_do_not_count():
    curves = Curves.from_arrays(
        ["a", "b"],
        [4, 2],
        time=np.arange(6),
        value=[15, 21, 14, 14, 1, 2],
        error=[0.1, np.nan, 0.1, 0.1, 0.1, 0.1],
        band=[0, 0, 1, 1, 0, 0],
        bands=["g", "r"],
        is_limit=np.arange(6) == 1,
        status=["ok", "mixed_units"],
    )
    assert band_statistics(curves, ["r", "i", "g"]).to_pydict() == {
        "mean_r": [14, None],
        "amplitude_r": [0, None],
        "mean_i": [None, None],
        "amplitude_i": [None, None],
        "mean_g": [15, None],
        "amplitude_g": [None, None],
    }


def test_the_mean_ignores_a_useless_epoch_but_not_the_faint_phases():
    value = 18 + np.sin(np.linspace(0, 2 * np.pi, 100, endpoint=False))
    error = 0.02 * 10 ** (0.4 * (value - 18))
    curves = Curves.from_arrays(["a"], [101], np.arange(101), [*value, 30], [*error, 50])
    assert band_statistics(curves, [""])["mean"][0].as_py() == pytest.approx(18, abs=0.005)
