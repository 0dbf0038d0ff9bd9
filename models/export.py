"""Write a functional Keras model as an ONNX graph, whichever back end trained it."""

from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from lightsift.models.backend import keras
from lightsift.models.graph import WEIGHT_PREFIX, Graph

_OPSET = 20
_IR_VERSION = 9
_ACTIVATIONS = {
    "linear": "Identity",
    "relu": "Relu",
    "gelu": "Gelu",
    "tanh": "Tanh",
    "sigmoid": "Sigmoid",
    "softplus": "Softplus",
    "softmax": "Softmax",
}
# ONNX's operator for each recurrent layer, and Keras's gates in the order that it wants them.
_CELLS = {"GRU": ("GRU", (0, 1, 2)), "LSTM": ("LSTM", (0, 3, 1, 2)), "SimpleRNN": ("RNN", (0,))}


def export_graph(model: keras.Model) -> Graph:
    """Convert a model with named inputs, a dict of outputs and each layer used once."""
    builder = _Builder(model)
    names = {id(tensor): tensor.name for tensor in model.inputs}
    for layer in model.operations:
        kind = type(layer).__name__
        if kind == "InputLayer":
            continue
        if kind not in _CONVERTERS:
            raise NotImplementedError(f"{kind} cannot be exported: add a converter for it")
        sources = [names[id(tensor)] for tensor in keras.tree.flatten(layer.input)]
        names[id(layer.output)] = _CONVERTERS[kind](builder, layer, *sources)

    outputs = model.output if isinstance(model.output, dict) else {"output": model.output}
    for name, tensor in outputs.items():
        builder.nodes.append(helper.make_node("Identity", [names[id(tensor)]], [name]))
    graph = helper.make_graph(
        builder.nodes,
        "lightsift",
        [_declare(tensor.name, tensor) for tensor in model.inputs],
        [_declare(name, tensor) for name, tensor in outputs.items()],
        builder.tensors,
    )
    opsets = [helper.make_opsetid("", _OPSET)]
    exported = helper.make_model(graph, opset_imports=opsets, ir_version=_IR_VERSION)
    return Graph(exported.SerializeToString())


def _declare(name: str, tensor: keras.KerasTensor) -> Any:
    return helper.make_tensor_value_info(name, TensorProto.FLOAT, tensor.shape)


class _Builder:
    """Collects nodes. Weights keep Keras's layout: the runtime rearranges them once, on loading."""

    def __init__(self, model: keras.Model) -> None:
        self.nodes: list[Any] = []
        self.tensors = [
            numpy_helper.from_array(values, f"{WEIGHT_PREFIX}{number}")
            for number, values in enumerate(model.get_weights())
        ]
        self._weights = {id(w): t.name for w, t in zip(model.weights, self.tensors, strict=True)}

    def __call__(self, operator: str, *arguments: Any, **attributes: Any) -> str:
        """Add a node on names of values, Keras weights or constants; return its output's name."""
        output = f"value_{len(self.nodes)}"
        sources = [self._name(argument) for argument in arguments]
        self.nodes.append(helper.make_node(operator, sources, [output], **attributes))
        return output

    def _name(self, argument: Any) -> str:
        if isinstance(argument, str):
            return argument
        if id(argument) in self._weights:
            return self._weights[id(argument)]
        name = f"constant_{len(self.tensors)}"
        self.tensors.append(numpy_helper.from_array(np.asarray(argument), name))
        return name


def _activate(add: _Builder, layer: Any, x: str) -> str:
    name = layer.activation.__name__
    return add("Mul", x, add("Sigmoid", x)) if name == "silu" else add(_ACTIVATIONS[name], x)


def _bias_and_activate(add: _Builder, layer: Any, x: str) -> str:
    return _activate(add, layer, add("Add", x, layer.bias) if layer.use_bias else x)


def _dense(add: _Builder, layer: Any, x: str) -> str:
    return _bias_and_activate(add, layer, add("MatMul", x, layer.kernel))


def _convolution(add: _Builder, layer: Any, x: str) -> str:
    reach = layer.dilation_rate[0] * (layer.kernel_size[0] - 1)
    padding: dict[str, dict[str, Any]] = {
        "valid": {},
        "same": {"auto_pad": "SAME_UPPER"},
        "causal": {"pads": [reach, 0]},
    }
    channels_first = add(
        "Conv",
        add("Transpose", x, perm=[0, 2, 1]),
        add("Transpose", layer.kernel, perm=[2, 1, 0]),
        strides=layer.strides,
        dilations=layer.dilation_rate,
        **padding[layer.padding],
    )
    return _bias_and_activate(add, layer, add("Transpose", channels_first, perm=[0, 2, 1]))


def _recurrent(add: _Builder, layer: Any, x: str) -> str:
    operator, gates = _CELLS[type(layer).__name__]
    cell = layer.cell
    columns = np.concatenate([np.arange(cell.units) + gate * cell.units for gate in gates])

    def reorder(weight: Any) -> str:
        return add("Gather", weight, columns, axis=-1)

    def matrix(weight: Any) -> str:
        return add("Unsqueeze", add("Transpose", reorder(weight)), [0])

    # ONNX has an input and a recurrent bias; in Keras only the GRU has both.
    bias = reorder(cell.bias)
    if operator != "GRU":
        bias = add("Concat", bias, np.zeros(len(columns), np.float32), axis=0)
    states = add(
        operator,
        add("Transpose", x, perm=[1, 0, 2]),
        matrix(cell.kernel),
        matrix(cell.recurrent_kernel),
        add("Reshape", bias, [1, -1]),
        hidden_size=cell.units,
        direction="reverse" if layer.go_backwards else "forward",
        **({"linear_before_reset": 1} if operator == "GRU" else {}),
    )
    states = add("Squeeze", states, [1])  # in the input's order, as Bidirectional wants them
    if layer.return_sequences:
        return add("Transpose", states, perm=[1, 0, 2])
    return add("Gather", states, 0 if layer.go_backwards else -1, axis=0)


def _bidirectional(add: _Builder, layer: Any, x: str) -> str:
    passes = [_recurrent(add, part, x) for part in (layer.forward_layer, layer.backward_layer)]
    return add("Concat", *passes, axis=-1)


def _batch_normalisation(add: _Builder, layer: Any, x: str) -> str:
    deviation = add("Sqrt", add("Add", layer.moving_variance, np.float32(layer.epsilon)))
    scaled = add("Mul", add("Sub", x, layer.moving_mean), add("Div", layer.gamma, deviation))
    return add("Add", scaled, layer.beta)


def _upsampling(add: _Builder, layer: Any, x: str) -> str:
    return add("Gather", x, np.arange(layer.input.shape[1]).repeat(layer.size), axis=1)


# Each takes the builder, the layer and the names of its inputs, and names its output.
_CONVERTERS: dict[str, Any] = {
    "Activation": _activate,
    "Dense": _dense,
    "Conv1D": _convolution,
    "GRU": _recurrent,
    "LSTM": _recurrent,
    "SimpleRNN": _recurrent,
    "Bidirectional": _bidirectional,
    "BatchNormalization": _batch_normalisation,
    "UpSampling1D": _upsampling,
    "LayerNormalization": lambda add, layer, x: add(
        "LayerNormalization", x, layer.gamma, layer.beta, epsilon=layer.epsilon
    ),
    "Dropout": lambda add, layer, x: x,
    "GaussianNoise": lambda add, layer, x: x,
    "Add": lambda add, layer, *terms: add("Sum", *terms),
    "Multiply": lambda add, layer, x, y: add("Mul", x, y),
    "Concatenate": lambda add, layer, *parts: add("Concat", *parts, axis=layer.axis),
    "Flatten": lambda add, layer, x: add("Flatten", x),
    "Reshape": lambda add, layer, x: add("Reshape", x, [0, *layer.target_shape]),
    "RepeatVector": lambda add, layer, x: add("Tile", add("Unsqueeze", x, [1]), [1, layer.n, 1]),
    "GlobalAveragePooling1D": lambda add, layer, x: add("ReduceMean", x, [1], keepdims=0),
    "GlobalMaxPooling1D": lambda add, layer, x: add("ReduceMax", x, [1], keepdims=0),
}
