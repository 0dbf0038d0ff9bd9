"""Keras, imported quietly and set up to share the GPU. Import it from here and nowhere else."""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

__all__ = ["gpu_names", "keras", "mixed_policy"]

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
    else:
        import jax

        jax.config.update("jax_default_matmul_precision", "highest")


def gpu_names() -> list[str]:
    """The GPUs that the back end can use."""
    if keras.config.backend() == "tensorflow":
        details = map(
            tf.config.experimental.get_device_details, tf.config.list_physical_devices("GPU")
        )
        return [detail.get("device_name", "GPU") for detail in details]
    return [device.device_kind for device in jax.devices() if device.platform == "gpu"]


def mixed_policy() -> str:
    """The mixed precision for training on a GPU: cuDNN's recurrent kernels want float16."""
    return "mixed_float16" if keras.config.backend() == "tensorflow" else "mixed_bfloat16"
