import numpy as np
import pytest
from scipy import linalg, stats

from lightsift.curves import offsets_of
from lightsift.features import walks

COUNT = 2000
AGE = np.arange(1, COUNT + 1)


def fractional_steps(rng, exponent):
    lag = np.arange(COUNT)
    covariance = (lag + 1) ** exponent - 2 * lag**exponent + np.abs(lag - 1) ** exponent
    return linalg.cholesky(linalg.toeplitz(covariance / 2), lower=True) @ rng.normal(size=COUNT)


STEPS = {
    "ageing": lambda rng: 10 * AGE**-0.25 * rng.normal(size=COUNT),
    "fractional": lambda rng: fractional_steps(rng, 1.5),
    "jumping": lambda rng: 8 * rng.normal(size=COUNT) * (rng.random(COUNT) < 0.02),
    "switching": lambda rng: (
        np.resize(np.repeat([3, 0.5, 1.5], 150), COUNT) * rng.normal(size=COUNT)
    ),
}


@pytest.mark.parametrize("kind", STEPS)
def test_each_kind_of_walk_beats_the_others_on_its_own_steps(kind):
    rng = np.random.default_rng(0)
    steps = STEPS[kind](rng) + np.diff(rng.normal(0, 0.5, COUNT + 1))
    size = np.sqrt(np.mean(steps**2))
    row = walks.compare_walks(offsets_of([COUNT]), steps / size)[0]
    found = dict(zip(walks.WALK_NAMES, row, strict=True))
    assert max(STEPS, key=lambda name: found[f"{name}_over_plain_walk"]) == kind
    name, expected = {
        "ageing": ("ageing_walk_exponent", 0.5),
        "fractional": ("fractional_walk_exponent", 1.5),
    }.get(kind, (f"{kind}_walk_noise", 2 * np.log(0.5 / size)))
    assert found[name] == pytest.approx(expected, abs=0.2)


def test_the_filters_give_the_normal_likelihood_of_a_plain_walk():
    rng, n, noise = np.random.default_rng(1), 100, 0.25
    steps = rng.normal(size=n) + np.diff(rng.normal(0, np.sqrt(noise), n + 1))
    covariance = linalg.toeplitz([1 + 2 * noise, -noise, *np.zeros(n - 2)])

    def exact(scale):
        return stats.multivariate_normal(cov=scale * covariance).logpdf(steps) + n / 2 * np.log(
            2 * np.pi
        )

    offsets, one = offsets_of([n]), np.ones((1, 1))
    best_scale = steps @ np.linalg.solve(covariance, steps) / n
    assert walks._ageing(offsets, steps, -np.log(noise) * one, one) == pytest.approx(
        exact(best_scale)
    )
    alike = np.array([[1, 0, 0.9, 0.5], [1, 0, 0.5, 0.5]], np.float32)
    found = walks._renewed(offsets, steps.astype(np.float32), alike, np.log(noise) * one, 0 * one)
    assert found == pytest.approx(exact(1), rel=0.005)
