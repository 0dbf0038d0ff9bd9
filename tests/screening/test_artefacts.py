from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lightsift.curves import Curves
from lightsift.screening.artefacts import measure_artefacts, score_artefacts
from lightsift.screening.jumps import merge_tallies, tally_jumps

NOISE = 0.02
TIME = np.sort(np.random.default_rng(0).uniform(59000, 59300, 150))
EPOCH = np.arange(len(TIME))


def star(*signals, name="a", seed=0, error=NOISE):
    """One band for each signal, in magnitudes, observed at nearly the same times."""
    value = 17 + np.concatenate([np.broadcast_to(signal, len(TIME)) for signal in signals])
    return Curves.from_arrays(
        [name],
        [len(value)],
        np.concatenate([TIME + 0.03 * band for band in range(len(signals))]),
        value + np.random.default_rng(seed).normal(0, error, len(value)),
        error,
        band=np.repeat(np.arange(len(signals)), len(TIME)),
        bands=["g", "r"][: len(signals)],
    )


def measure(curves, period=None):
    column = pa.array([period] * len(curves), pa.float64())
    periods = pa.table({"period": column, "epoch": column})
    return measure_artefacts(curves, periods)


def judge(curves, period=None):
    measures = measure(curves, period)
    return score_artefacts(measures, tally_jumps(curves, measures)).to_pylist()


def with_members(curves, member):
    return replace(curves, member=member.astype(np.uint16))


PULSATION = 0.3 * np.sin(2 * np.pi * TIME / 0.57)
OUTBURST = -1.5 * np.exp(-0.5 * ((TIME - 59150) / 8) ** 2)


@pytest.mark.parametrize(
    ("curves", "period", "words"),
    [
        (star(-1.0 * (EPOCH == 70)), None, "spike"),
        (star(1.0 * (EPOCH == 149)), None, "spike"),
        (star(-1.0 * np.isin(EPOCH, [10, 70, 100])), None, "spike"),
        (star(PULSATION + 1.5 * (EPOCH == 70)), 0.57, "spike"),
        (star(OUTBURST, 0), None, "one band"),
        (star(PULSATION, PULSATION + OUTBURST), 0.57, "one band"),
        (with_members(star(0.3 * (EPOCH % 2)), EPOCH % 2), None, "step"),
        (with_members(star(0.3 * (EPOCH > 90)), EPOCH > 90), None, "step"),
    ],
)
def test_artefacts_are_named(curves, period, words):
    (found,) = judge(curves, period)
    assert found["artefact_score"] > 0.5
    assert words in found["artefact_reason"]


@pytest.mark.parametrize(
    ("curves", "period"),
    [
        (star(0), None),
        (star(PULSATION, 0.7 * PULSATION), 0.57),
        (star(OUTBURST), None),
        (star(OUTBURST, 0.6 * OUTBURST), None),
        (star(-1.0 * np.isin(EPOCH, [70, 71])), None),
        (star(1.0 * (TIME / 2.3 % 1 < 0.02)), 2.3),
        (star(1.0 * (TIME / 2.3 % 1 < 0.08)), None),
        (star(0.3 * (EPOCH > 90)), None),
        (with_members(star(PULSATION), EPOCH % 2), 0.57),
        (with_members(star(TIME / 300), EPOCH > 75), None),
    ],
)
def test_astrophysics_is_spared(curves, period):
    (found,) = judge(curves, period)
    assert found["artefact_score"] < 0.5
    assert found["artefact_reason"] == ""


def test_a_band_that_was_not_watching_accuses_nothing():
    curves = star(OUTBURST, 0)
    curves = curves.keep((curves.band == 0) | (np.abs(curves.time - 59150) > 40))
    assert judge(curves)[0]["artefact_score"] < 0.5


def test_a_red_star_may_vary_most_in_red_flux():
    curves = star(OUTBURST, OUTBURST - 3)
    flux = 10 ** (-0.4 * (curves.value - 23.9))
    curves = replace(curves, value=flux, error=flux * NOISE).with_objects(unit="uJy")
    assert judge(curves)[0]["artefact_score"] < 0.5


def field(n_jumping):
    bad_night = -0.5 * np.isin(EPOCH, [70, 71])
    return Curves.concat(
        [star(bad_night * (i < n_jumping), name=f"{i}", seed=i) for i in range(60)]
    )


def test_a_jump_is_an_artefact_only_if_many_share_it():
    assert judge(field(1))[0]["artefact_score"] < 0.5
    found = judge(field(12))
    assert all("many other objects" in row["artefact_reason"] for row in found[:12])
    assert all(row["artefact_score"] < 0.5 for row in found[12:])


def test_a_bad_night_shows_although_each_object_has_its_own_exposures():
    stars = [
        star(-0.5 * np.isin(EPOCH, [70, 71]) * (i < 8), name=f"{i}", seed=i) for i in range(40)
    ]
    night = np.floor(TIME[70])
    for number, one in enumerate(stars):
        one.time[70:72] = night + 0.025 * number + np.array([0, 0.01])
    scores = [row["artefact_score"] for row in judge(Curves.concat(stars))]
    assert min(scores[:8]) > 0.5 > max(scores[8:])


@given(st.integers(0, 60))
def test_tallies_add_up_over_any_split(cut):
    curves = field(12)
    parts = [curves.take(rows) for rows in np.split(np.arange(60), [cut])]
    whole, *tallies = (tally_jumps(part, measure(part)) for part in [curves, *parts])
    assert whole["n_jumped"].to_numpy().sum() >= 12
    assert merge_tallies(tallies).sort_by("moment").equals(whole.sort_by("moment"))


def test_an_object_scores_the_same_in_any_company():
    spiky = star(-0.2 * (EPOCH == 70), 0)
    empty = Curves.from_arrays(["empty"], [0], [], [], [], band=[])
    single = Curves.from_arrays(["single"], [1], [59000], [17], 0.1)
    rejected = star(0, name="rejected").with_objects(status="mixed_units")
    found = judge(Curves.concat([empty, star(PULSATION, name="b"), single, spiky, rejected]))
    assert found[3] == judge(spiky)[0]
    assert found[0] == found[4] == {"artefact_score": None, "artefact_reason": ""}
    assert found[2]["artefact_score"] == 0


def test_an_empty_batch():
    assert judge(Curves.concat([])) == []
