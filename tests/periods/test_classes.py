import numpy as np
import pytest

from lightsift.curves import Curves
from lightsift.periods.classes import learn_habits, publish_periods
from lightsift.periods.search import search_periods
from lightsift.periods.settings import PeriodSettings
from tests.periods.making import KEPLER_TIME, detached, dip, nights, sawtooth, sine, star

HABITS = {"pulsator": "single", "binary": "doubled", "quiet": "aperiodic"}


def searched(rng, shapes, period=0.55, **settings):
    times = [nights(rng) for _ in shapes]
    stars = [star(rng, t, 0.2 * shape(t / period)) for t, shape in zip(times, shapes, strict=True)]
    return search_periods(Curves.concat(stars), PeriodSettings(**settings))


def test_habits_are_learned_from_the_curves_and_not_the_names():
    shapes = [sawtooth, detached, np.zeros_like] * 6 + [sawtooth, np.zeros_like] * 3
    periods = searched(np.random.default_rng(0), shapes)
    habits = learn_habits(periods, list("abc") * 6 + ["d"] * 6)
    assert habits == {"a": "single", "b": "doubled", "c": "aperiodic", "d": "mixed"}


def test_the_class_decides_between_a_cycle_and_twice_it():
    periods = searched(np.random.default_rng(0), [sine] * 3, 0.15)
    found = publish_periods(periods, HABITS, ["pulsator", "binary", ""]).to_pandas()
    assert list(found.period) == pytest.approx([0.15, 0.3, 0.15], 1e-4)
    assert found.period_err[1] == 2 * periods["dominant_period_err"][1].as_py()
    assert found.period_alt[1] == pytest.approx(0.15, 1e-4)
    # Maximum light for the pulsator, and minimum for the binary.
    assert list(sine(found.epoch[:2] / 0.15)) == pytest.approx([-1, 1], abs=0.01)


def test_a_wrong_class_does_not_overrule_clear_evidence():
    periods = searched(np.random.default_rng(0), [detached, sawtooth, np.zeros_like])
    found = publish_periods(periods, HABITS, ["pulsator", "quiet", "pulsator"])
    assert found["period"].to_pylist() == [pytest.approx(0.55, 1e-4)] * 2 + [None]


@pytest.mark.parametrize("trust_class", [True, False])
def test_a_periodic_class_vouches_for_a_period_that_misses_the_cut(trust_class):
    periods = searched(np.random.default_rng(0), [sine], max_fap=1e-305, trust_class=trust_class)
    assert periods["period"].null_count == 1
    assert periods["period_flags"].to_pylist() == ["period_not_significant"]
    assert publish_periods(periods, HABITS, ["pulsator"])["period"].null_count != trust_class


@pytest.mark.parametrize(("depth", "cycles"), [(0.012, 1), (0.3, 2)])
def test_a_planet_classed_as_a_binary_keeps_its_orbit(depth, cycles):
    curve = star(np.random.default_rng(0), KEPLER_TIME, depth * dip(KEPLER_TIME / 4.16, 0.01), 3e-4)
    found = publish_periods(search_periods(curve, PeriodSettings()), HABITS, ["binary"])
    assert found["period"].to_pylist() == [pytest.approx(4.16 * cycles, 1e-3)]
