"""The layers that the networks share."""

from lightsift.models.backend import keras

_CELLS = {"gru": keras.layers.GRU, "lstm": keras.layers.LSTM, "rnn": keras.layers.SimpleRNN}


def hidden(values: keras.KerasTensor, width: int, sparsity: float = 0) -> keras.KerasTensor:
    """``sparsity`` is the cost of each input's weights (a group lasso): useless inputs drop out."""

    def cost(kernel: keras.Variable) -> keras.KerasTensor:
        lengths = keras.ops.sqrt(keras.ops.sum(keras.ops.square(kernel), axis=1) + 1e-8)
        return sparsity * keras.ops.sum(lengths)

    dense = keras.layers.Dense(width, kernel_regularizer=cost if sparsity else None)
    normalised = keras.layers.LayerNormalization()(dense(values))
    return keras.layers.Activation("silu")(normalised)


def recurrent(
    cell: str, units: int, *, bidirectional: bool = False, return_sequences: bool = False
) -> keras.Layer:
    """Set as cuDNN's kernels need it: no recurrent dropout, and no mask, as gaps are a channel."""
    layer = _CELLS[cell](units, return_sequences=return_sequences)
    return keras.layers.Bidirectional(layer) if bidirectional else layer


def recurrent_layers(model: keras.Model) -> list[keras.layers.RNN]:
    """Each direction of each recurrent layer."""
    found = []
    for layer in model.layers:
        if isinstance(layer, keras.layers.Bidirectional):
            found += [layer.forward_layer, layer.backward_layer]
        elif isinstance(layer, keras.layers.RNN):
            found.append(layer)
    return found
