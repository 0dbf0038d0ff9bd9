from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lightsift.config import Config
from lightsift.curves import Curves
from lightsift.errors import InputError
from lightsift.features.early import early_probabilities, fit_early_head
from lightsift.features.spec import default_spec
from lightsift.models.early import EarlyClassifier, Sequences, fit_early
from lightsift.models.settings import NetworkSettings
from lightsift.readers.output import objects_table

pytestmark = [pytest.mark.network, pytest.mark.xdist_group("early")]

CLASSES = ("fading", "plateau")


def transients(count, seed):
    """Both classes rise alike after some limits; from day 10 on, only the first fades."""
    generator = np.random.default_rng(seed)
    labels = np.arange(count) % 2
    day = np.sort(generator.uniform(-20, 40, (count, 2, 15)))
    fading = 0.06 * np.maximum(day - 10, 0) * (labels == 0)[:, None, None]
    magnitude = 18 + np.exp(-day / 3) + fading + generator.normal(0, 0.03, day.shape)
    is_limit = (day < 0).ravel()
    curves = Curves.from_arrays(
        [f"{number:03}" for number in range(count)],
        np.full(count, 30),
        day.ravel(),
        np.where(is_limit, 20.5, magnitude.ravel()),
        np.where(is_limit, np.nan, 0.03),
        band=np.tile(np.repeat([0, 1], 15), count),
        bands=["g", "r"],
        is_limit=is_limit,
    )
    return curves, labels


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    curves, labels = transients(400, 0)
    config = Config(network=NetworkSettings(units=8, passes=3, learning_rate=0.03))
    spec, rows = default_spec(objects_table(curves), config), np.arange(400)
    folder = tmp_path_factory.mktemp("early")
    fit_early_head(curves, labels, rows[:300], rows[300:], 2, spec, config).save(folder)
    return SimpleNamespace(spec=spec, classes=CLASSES, early=EarlyClassifier.load(folder))


def test_the_answer_is_open_at_first_and_right_later(model):
    rows = early_probabilities(model, transients(100, 1)[0]).to_pandas()
    assert rows.query("time < 8")["probability"].mean() < 0.7
    late = rows.query("time > 25")
    truth = np.array(CLASSES)[late["object_id"].astype(int) % 2]
    assert (late["predicted_class"] == truth).mean() > 0.95


def test_padding_does_not_disturb_training():
    """The same short sequences, mostly padding, with two labels: the answer is their shares."""
    sequences = Sequences(np.ones((2000, 1), np.float32), np.arange(0, 2001, 2))
    labels = np.arange(1000) % 5 // 4
    settings = NetworkSettings(units=2, passes=4, learning_rate=0.03)
    early = fit_early(
        lambda _: (sequences, labels), (sequences, labels), np.bincount(labels), settings
    )
    assert early.predict(sequences).network[:2, 1] == pytest.approx(0.2, abs=0.04)


@given(st.floats(0, 40), st.floats(-4, 2))
def test_later_epochs_and_a_later_peak_cannot_change_an_earlier_answer(model, today, change):
    curves, _ = transients(4, 1)
    is_past = curves.time <= today
    known = early_probabilities(model, curves.keep(is_past)).to_pandas()
    future = replace(curves, value=np.where(is_past, curves.value, curves.value + change))
    revised = early_probabilities(model, future).to_pandas().query("time <= @today")
    assert revised["time"].tolist() == known["time"].tolist()
    np.testing.assert_allclose(revised["prob_fading"], known["prob_fading"], atol=1e-6)


def test_a_detection_years_before_is_forgotten(model):
    curves, _ = transients(1, 1)
    stray = replace(curves, time=curves.time.copy(), is_limit=curves.is_limit.copy())
    stray.time[0], stray.is_limit[0] = -900, False
    plain = curves.keep(np.arange(30) > 0)
    assert early_probabilities(model, stray)[1:] == early_probabilities(model, plain)


def test_one_detection_is_answered_but_a_rejected_object_is_not(model):
    curves, _ = transients(3, 1)
    curves = curves.keep(np.arange(90) % 30 == 14)
    statuses = ["too_few_points", "mixed_units", "ok"]
    rows = early_probabilities(model, curves.with_objects(status=statuses))
    assert rows["object_id"].to_pylist() == ["000", "002"]
    assert early_probabilities(model, Curves.concat([])).schema == rows.schema


def test_a_model_without_the_head_says_how_to_get_one():
    with pytest.raises(InputError, match=r"network\.early=true"):
        early_probabilities(SimpleNamespace(early=None), Curves.concat([]))
