import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lightsift.curves import Curves
from lightsift.errors import InputError
from lightsift.simulation.injection import inject
from lightsift.simulation.settings import SimulationSettings
from lightsift.simulation.sources import SOURCES
from lightsift.simulation.survey import simulate_survey

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def hosts(value, error, *, objects=20, epochs=300, band="V", **columns):
    time = np.sort(np.random.default_rng(0).uniform(55_000, 56_000, (objects, epochs)))
    ids = [f"host{number}" for number in range(objects)]
    return Curves.from_arrays(
        ids, [epochs] * objects, time.ravel(), value, error, bands=[band], **columns
    )


@pytest.mark.parametrize(
    ("unit", "value", "error", "magnitude"),
    [("mag", 16, 0.03, 16), ("uJy", 1000, 20, 16.4), ("relative", 1, 1e-4, None)],
)
def test_a_constant_has_the_host_s_level_and_noise(unit, value, error, magnitude):
    given_hosts = hosts(value, error, unit=unit, survey="Catalina")
    curves, truth = inject(given_hosts, ["constant"] * 20, seed=0)
    assert np.array_equal(curves.time, given_hosts.time)
    assert curves.value.mean() == pytest.approx(value, abs=error / 10)
    assert curves.value.std() == pytest.approx(error, rel=0.05)
    assert np.median(curves.error) == pytest.approx(error, rel=0.02)
    assert truth["magnitude"].to_pylist() == pytest.approx([magnitude] * 20)
    assert set(curves.objects["survey"].to_pylist()) == {"simulated;Catalina"}


def test_the_host_s_own_variation_is_gone_unless_asked_for():
    wobble = 16 + 0.2 * np.sin(np.arange(20 * 300))
    assert inject(hosts(wobble, 0.02), ["constant"] * 20, 0)[0].value.std() < 0.025
    kept, _ = inject(hosts(wobble, 0.02), ["constant"] * 20, 0, noise="measured")
    assert np.corrcoef(kept.value, wobble)[0, 1] > 0.99


def test_an_eclipse_is_a_dip_in_flux_and_errors_grow_as_a_star_fades():
    fluxes, _ = inject(hosts(1000, 1, unit="uJy"), ["eclipsing_detached"] * 20, 0)
    assert fluxes.value.mean() < np.median(fluxes.value)
    star = inject(hosts(18, 0.05), ["rr_lyrae_ab"] * 20, 0)[0].take([0])
    assert np.corrcoef(star.value, star.error)[0, 1] > 0.9


def test_a_host_of_difference_flux_gets_a_visible_source():
    _, truth = inject(hosts(-2, 5, unit="uJy"), ["cepheid"] * 20, 0)
    assert min(truth["signal_to_noise"].to_pylist()) > 10


def test_faint_epochs_are_limits_only_where_the_survey_has_limits():
    lost, _ = inject(hosts(19, 0.15), ["transient"] * 20, 0)
    assert not lost.is_limit.any()
    assert len(lost.time) < 20 * 300
    is_limit = np.arange(20 * 300) % 50 == 0
    with_limits = hosts(19, np.where(is_limit, np.nan, 0.15), is_limit=is_limit)
    kept, _ = inject(with_limits, ["transient"] * 20, 0)
    assert len(kept.time) == 20 * 300
    assert kept.is_limit.sum() > 5 * is_limit.sum()


@given(st.integers(0, 2**32), st.sampled_from(["errors", "imperfect", "measured"]))
def test_any_source_on_any_host_is_clean(seed, noise):
    rng = np.random.default_rng(seed)
    survey, _ = simulate_survey(SimulationSettings(objects=20, epochs=20), seed)
    mixed = Curves.concat([survey, hosts(0, 3, objects=5, epochs=9, band="Kepler", unit="")])
    mixed = mixed.keep(rng.random(len(mixed.time)) < rng.uniform(0, 1, 25)[mixed.owner] ** 2)
    curves, truth = inject(mixed, rng.choice(list(SOURCES), 25).tolist(), seed, noise=noise)
    assert truth["object_id"].equals(mixed.object_ids)
    assert np.isfinite(curves.value).all()
    assert (curves.error[~curves.is_limit] > 0).all()
    assert np.isnan(curves.error[curves.is_limit]).all()


def test_no_hosts_and_unknown_kinds():
    curves, truth = inject(Curves.concat([]), [], 0)
    assert len(curves) == len(truth) == 0
    with pytest.raises(InputError, match=r"'RRab'.*rr_lyrae_ab"):
        inject(hosts(16, 0.1, objects=1), ["RRab"], 0)
