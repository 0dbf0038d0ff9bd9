import pickle
from functools import partial

import numpy as np
import pytest

from lightsift.models.blueprint import Blueprint
from lightsift.models.inputs import take_rows
from lightsift.models.settings import NetworkSettings

pytestmark = pytest.mark.network

SHAPES = {"fold": (45, 2), "summary": (3,)}


def classifier_network(members=1, **settings):
    from lightsift.models.architectures import build_classifier

    settings = NetworkSettings(units=4, embedding_size=5, **settings)
    return build_classifier(
        Blueprint(settings=settings, shapes=SHAPES, cyclic=(), n_classes=3, members=members)
    )


def early_network(**settings):
    from lightsift.models.early import build_early

    return build_early(2, 3, NetworkSettings(units=4, **settings))


def with_random_weights(model):
    generator = np.random.default_rng(0)
    model.set_weights([generator.normal(0, 0.5, weight.shape) for weight in model.weights])
    return model


def random_inputs(count):
    generator = np.random.default_rng(1)
    return {
        name: generator.normal(size=(count, *shape)).astype(np.float32)
        for name, shape in SHAPES.items()
    }


@pytest.mark.parametrize(
    "settings",
    [
        {"cell": "gru"},
        {"cell": "lstm"},
        {"cell": "rnn"},
        {"architecture": "convolutional"},
        {"architecture": "time_distributed"},
        {"architecture": "feed_forward"},
        {"architecture": "linear", "members": 2},
    ],
    ids=str,
)
def test_the_graph_equals_keras_in_any_batch(settings):
    from lightsift.models.export import export_graph

    model, inputs = with_random_weights(classifier_network(**settings)), random_inputs(70)
    graph = pickle.loads(pickle.dumps(export_graph(model)))
    together, alone = graph.run(inputs), graph.run(take_rows(inputs, slice(66, 67)))
    for name, expected in model.predict_on_batch(inputs).items():
        np.testing.assert_allclose(together[name], expected, atol=1e-4)
        np.testing.assert_allclose(alone[name][0], together[name][66], atol=1e-5)
    assert graph.run(random_inputs(0))["embedding"].shape == (0, 5)


def test_the_gpu_path_rebuilds_the_network_from_the_graph():
    from lightsift.models.export import export_graph
    from lightsift.models.runner import KerasRunner

    graph, inputs = export_graph(with_random_weights(classifier_network())), random_inputs(9)
    runner = KerasRunner(classifier_network, graph.weights(), "cpu")
    np.testing.assert_allclose(runner.run(inputs)["logits"], graph.run(inputs)["logits"], atol=1e-4)
    assert runner.run(random_inputs(0))["logits"].shape == (0, 1, 3)


@pytest.mark.parametrize("cell", ["gru", "lstm"])
@pytest.mark.parametrize("build", [partial(classifier_network, 2), early_network])
def test_recurrent_layers_meet_the_conditions_of_cudnn(build, cell):
    from lightsift.models.backend import keras
    from lightsift.models.layers import recurrent_layers

    model = build(cell=cell)
    assert recurrent_layers(model)
    for layer in recurrent_layers(model):
        assert layer.activation is keras.activations.tanh
        assert layer.recurrent_activation is keras.activations.sigmoid
        assert layer.use_bias and not layer.unroll and layer.recurrent_dropout == 0
        assert layer.use_cudnn == "auto"
        assert cell == "lstm" or layer.reset_after
    assert not any(isinstance(layer, keras.layers.Masking) for layer in model.layers)


def test_a_layer_without_a_converter_is_named():
    from lightsift.models.backend import keras
    from lightsift.models.export import export_graph

    steps = keras.Input((4, 2), name="steps")
    with pytest.raises(NotImplementedError, match="Cropping1D"):
        export_graph(keras.Model({"steps": steps}, {"cropped": keras.layers.Cropping1D()(steps)}))
