import numpy as np
import pytest

from lightsift.models.domain import FALSE_ALARM_RATE, Domain
from lightsift.models.inputs import take_rows


def sample(count, seed):
    """Thirty numbers that follow from two."""
    generator = np.random.default_rng(seed)
    cause = generator.normal(size=(count, 2))
    summary = cause @ np.random.default_rng(0).normal(size=(2, 30))
    summary += generator.normal(0, 0.1, summary.shape)
    summary[generator.random(count) < 0.3, 0] = np.nan
    return {"summary": summary.astype(np.float32)}, cause.astype(np.float32)


@pytest.mark.parametrize("n_held", [0, 2000])
def test_few_ordinary_objects_are_outside(n_held, tmp_path):
    Domain.fit(*sample(1000, 1), *sample(n_held, 2)).save(tmp_path)
    outside = Domain.load(tmp_path).is_outside(*sample(4000, 3))
    assert outside.mean() == pytest.approx(FALSE_ALARM_RATE, abs=0.01)


def test_usual_numbers_in_an_unusual_combination_are_outside():
    inputs, embedding = sample(200, 3)
    shuffled = {"summary": np.random.default_rng(0).permuted(inputs["summary"], axis=0)}
    assert Domain.fit(*sample(1000, 1), *sample(500, 2)).is_outside(shuffled, embedding).all()


def test_one_number_far_beyond_the_training_range_is_outside():
    inputs, embedding = sample(200, 3)
    inputs["summary"][:, 5] = 1e30
    assert Domain.fit(*sample(1000, 1), *sample(500, 2)).is_outside(inputs, embedding).all()


@pytest.mark.parametrize("n_train", [2, 300])
def test_a_distance_does_not_depend_on_the_batch(n_train):
    domain, (inputs, embedding) = Domain.fit(*sample(n_train, 1), *sample(0, 2)), sample(100, 3)
    alone = domain.distances(take_rows(inputs, slice(70, 71)), embedding[70:71])
    assert alone[0] == pytest.approx(domain.distances(inputs, embedding)[70], rel=1e-9)
    assert domain.is_outside(*sample(0, 3)).shape == (0,)
