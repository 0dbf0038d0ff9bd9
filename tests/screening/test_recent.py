import numpy as np
import pyarrow as pa
import pytest

from lightsift.curves import Curves
from lightsift.screening.departures import Departures
from lightsift.screening.recent import recent_surprise

TIME = np.sort(np.random.default_rng(1).uniform(0, 1000, 200))
AGE = np.arange(len(TIME))[::-1]
PULSATION = 0.5 * np.sin(2 * np.pi * TIME / 0.61)


def surprise(signal, period=None, unit="mag", length=200):
    value = 17 + signal + np.random.default_rng(2).normal(0, 0.02, len(TIME))
    curves = Curves.from_arrays(["a"], [length], TIME[-length:], value[-length:], 0.02, unit=unit)
    column = pa.array([period], pa.float64())
    return recent_surprise(Departures(curves, pa.table({"period": column, "epoch": column})))[0]


@pytest.mark.parametrize("n_epochs", [2, 5, 30])
def test_a_new_brightening_is_measured_in_usual_swings(n_epochs):
    assert surprise(-0.4 * (n_epochs > AGE)) == pytest.approx(0.4 / 0.04, rel=0.2)


def test_the_sign_says_brighter_in_any_unit():
    assert surprise(0.4 * (AGE < 4)) < -5
    assert surprise(0.4 * (AGE < 4), unit="uJy") > 5


@pytest.mark.parametrize("signal", [0, -2.0 * (AGE == 0), -2.0 * (abs(AGE - 100) < 3), PULSATION])
def test_noise_one_spike_an_old_outburst_and_a_habit_are_no_surprise(signal):
    assert abs(surprise(signal)) < 1.2


def test_a_change_smaller_than_the_pulsation_shows_against_the_fold():
    assert surprise(PULSATION - 0.4 * (AGE < 4), period=0.61) > 3


def test_a_short_history_cannot_surprise():
    assert surprise(-2.0 * (AGE < 2), length=10) == 0
