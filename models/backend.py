"""Keras, imported quietly and set up to share the GPU. Import it from here and nowhere else."""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from lightsift.models.errors import ModelError

__all__ = ["gpu_names", "keras", "training_policy"]

_ENVIRONMENT = {
    "TF_CPP_MIN_LOG_LEVEL": "3",
    "TF_FORCE_GPU_ALLOW_GROWTH": "true",
    "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
    "XLA_FLAGS": "--xla_gpu_deterministic_ops=true",
}


@contextmanager
def _native_log_held_back() -> Iterator[None]:
    """TensorFlow's libraries write to the descriptor before they read their log level."""
    with tempfile.TemporaryFile() as log:
        terminal = os.dup(2)
        os.dup2(log.fileno(), 2)
        try:
            yield
        finally:
            sys.stderr.flush()
            os.dup2(terminal, 2)
            os.close(terminal)


for _name, _value in _ENVIRONMENT.items():
    os.environ.setdefault(_name, _value)

with _native_log_held_back():
    import keras

    # Recent GPUs round float32 products to ten bits unless told not to.
    if keras.config.backend() == "tensorflow":
        import tensorflow as tf

        tf.get_logger().setLevel("ERROR")
        tf.config.experimental.enable_tensor_float_32_execution(False)
        if tf.config.list_physical_devices("GPU"):
            tf.config.experimental.enable_op_determinism()
    elif keras.config.backend() == "jax":
        import jax

        jax.config.update("jax_default_matmul_precision", "highest")
    else:
        raise ModelError(
            f"Keras is set to use {keras.config.backend()}: set KERAS_BACKEND to tensorflow or jax"
        )


def gpu_names() -> list[str]:
    """The GPUs that the back end can use."""
    if keras.config.backend() == "tensorflow":
        details = map(
            tf.config.experimental.get_device_details, tf.config.list_physical_devices("GPU")
        )
        return [detail.get("device_name", "GPU") for detail in details]
    return [device.device_kind for device in jax.devices() if device.platform == "gpu"]


def training_policy(device: str) -> str:
    """Mixed precision on a GPU, where TensorFlow's cuDNN kernels want float16."""
    if device == "cpu":
        return "float32"
    return "mixed_float16" if keras.config.backend() == "tensorflow" else "mixed_bfloat16"
