import numpy as np
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lightsift.readers.load import load_curves
from lightsift.readers.settings import IngestSettings
from lightsift.simulation.settings import SimulationSettings
from lightsift.simulation.sources import CLASSES, ODDITIES
from lightsift.simulation.survey import simulate_survey, write_survey


@pytest.fixture(scope="module")
def survey():
    return simulate_survey(SimulationSettings(objects=1500, oddity_fraction=0.05), seed=1)


@given(st.integers(1, 120), st.integers(5, 80), st.integers(0, 2**32))
def test_any_survey_is_clean(objects, epochs, seed):
    settings = SimulationSettings(objects=objects, epochs=epochs, oddity_fraction=0.3)
    curves, truth = simulate_survey(settings, seed)
    assert curves.object_ids.to_pylist() == sorted(set(truth["object_id"].to_pylist()))
    assert len(curves) == objects
    assert np.isfinite(curves.value).all()
    assert (curves.error[~curves.is_limit] > 0).all()
    assert np.isnan(curves.error[curves.is_limit]).all()
    order = np.lexsort((curves.time, curves.band, curves.owner))
    assert (order == np.arange(len(order))).all()


def test_the_seed_decides_everything():
    settings = SimulationSettings(objects=60)
    first, again, other = (simulate_survey(settings, seed) for seed in (3, 3, 4))
    assert first[1].equals(again[1])
    assert np.array_equal(first[0].value, again[0].value)
    assert not first[1].equals(other[1])


def test_oddities_have_a_kind_but_no_label(survey):
    truth = survey[1].to_pandas()
    labelled = truth[truth["label"] != ""]
    assert (labelled["label"] == labelled["kind"]).all()
    assert set(labelled["label"]) == set(CLASSES)
    assert set(truth["kind"][truth["label"] == ""]) == set(ODDITIES)


def test_the_cadence_has_seasons_and_nights(survey):
    curves, _ = survey
    assert 180 < curves.lengths.mean() < 220
    times = np.sort(curves.take([0]).time)
    assert np.diff(times).max() > 100
    assert np.ptp((times + 0.2) % 1) < 0.4


def test_noise_grows_with_magnitude_and_matches_the_error_bars(survey):
    curves, truth = survey
    quiet = (truth["kind"].to_numpy() == "constant") & (truth["magnitude"].to_numpy() < 18.5)
    stars = curves.take(np.flatnonzero(quiet))
    stars = stars.keep((stars.band == stars.bands.index("r")) & ~stars.is_limit)
    deviates = (stars.value - truth["magnitude"].to_numpy()[quiet][stars.owner]) / stars.error
    assert np.std(deviates) == pytest.approx(1.05, abs=0.06)
    assert np.median(stars.error[stars.value > 18]) > 2 * np.median(stars.error[stars.value < 15])
    assert curves.is_limit.any()
    assert curves.value.max() <= SimulationSettings().limit_mag


def test_files_read_back_as_the_same_simulated_curves(tmp_path):
    settings = SimulationSettings(objects=25, epochs=20_000, baseline_days=9000)  # two batches
    observations, labels = write_survey(tmp_path, settings, seed=0)
    curves, truth = simulate_survey(settings, seed=0)
    assert pq.read_table(labels).equals(truth)
    assert sorted(tmp_path.iterdir()) == [labels, observations]
    read = load_curves(observations, IngestSettings())
    assert read.object_ids.equals(curves.object_ids)
    assert set(read.objects["survey"].to_pylist()) == {"simulated ZTF-like"}
    for field in ("time", "value", "error", "is_limit"):
        np.testing.assert_array_equal(getattr(read, field), getattr(curves, field))
