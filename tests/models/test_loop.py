import random

import numpy as np
import pytest

from lightsift.models.errors import ModelError

pytestmark = [pytest.mark.network, pytest.mark.xdist_group("loop")]


class Killed(Exception):
    pass


def build():
    from lightsift.models.backend import keras

    x = keras.Input((2,))
    return keras.Model(x, keras.layers.Dense(1)(keras.layers.Dropout(0.2)(x)))


def draw(generator, slope=1.0):
    x = generator.normal(size=(40, 2)).astype(np.float32)
    return x, slope * x[:, :1], None


def train(examples=draw, slope=1.0, passes=4, tolerance=0.0, **options):
    from lightsift.models.loop import Schedule, train_network

    schedule = Schedule(passes, batch_size=16, learning_rate=0.2, patience=2, tolerance=tolerance)
    validation = draw(np.random.default_rng(9), slope)
    return train_network(build, examples, validation, loss="mse", schedule=schedule, **options)


def kill_after_two(done, _):
    if done == 2:
        raise Killed


def weights(trained):
    return np.concatenate([weight.ravel() for weight in trained.model.get_weights()])


@pytest.fixture(scope="module")
def undisturbed():
    return train()


def test_a_killed_run_resumes_to_the_same_weights(undisturbed, tmp_path):
    with pytest.raises(Killed):
        train(checkpoint=tmp_path, progress=kill_after_two)
    passes = []
    resumed = train(checkpoint=tmp_path, progress=lambda done, _: passes.append(done))
    assert passes == [3, 4]
    assert resumed.history == undisturbed.history
    np.testing.assert_array_equal(weights(resumed), weights(undisturbed))


def test_a_foreign_or_damaged_checkpoint_is_not_used(undisturbed, tmp_path):
    other = train(seed=1, checkpoint=tmp_path)
    assert not np.array_equal(weights(other), weights(undisturbed))
    np.testing.assert_array_equal(weights(train(checkpoint=tmp_path)), weights(undisturbed))
    for path in tmp_path.iterdir():
        path.write_bytes(path.read_bytes()[:100])
    np.testing.assert_array_equal(weights(train(checkpoint=tmp_path)), weights(undisturbed))


def test_training_stops_early_with_the_best_weights():
    trained = train(slope=-3.0, passes=12)  # what is learned only harms validation
    losses = trained.history["validation_loss"]
    x, y, _ = draw(np.random.default_rng(9), -3.0)
    assert len(losses) < 12
    assert np.mean((np.asarray(trained.model(x)) - y) ** 2) == pytest.approx(min(losses), rel=1e-4)


def test_a_later_pass_is_kept_if_it_is_within_the_tolerance():
    trained = train(slope=-3.0, passes=6, tolerance=10.0)
    losses = trained.history["validation_loss"]
    x, y, _ = draw(np.random.default_rng(9), -3.0)
    assert len(losses) == 6 and losses[-1] > 1.01 * min(losses)
    assert np.mean((np.asarray(trained.model(x)) - y) ** 2) == pytest.approx(losses[-1], rel=1e-4)


def test_gradients_are_clipped(undisturbed):
    assert undisturbed.model.optimizer.global_clipnorm == 1.0


def test_divergence_is_an_error_and_the_callers_random_state_is_kept():
    state = random.getstate()
    with pytest.raises(ModelError, match="diverged"):
        train(lambda generator: draw(generator, np.nan))
    assert random.getstate() == state


def test_mixed_precision_resumes_and_gives_a_float32_network(monkeypatch, tmp_path):
    """What a GPU trains with, loss scaling included, tried on whatever device is here."""
    from lightsift.models import backend, loop

    monkeypatch.setattr(loop, "training_policy", lambda _: backend.training_policy("gpu"))
    whole = train()
    with pytest.raises(Killed):
        train(checkpoint=tmp_path, progress=kill_after_two)
    resumed = train(checkpoint=tmp_path)
    np.testing.assert_array_equal(weights(resumed), weights(whole))
    assert whole.history["loss"][-1] < whole.history["loss"][0]
    assert {layer.compute_dtype for layer in whole.model.layers} == {"float32"}
