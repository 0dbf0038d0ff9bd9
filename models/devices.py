"""Which device networks run on, found without importing Keras where there can be no GPU."""

import ctypes
import os
from functools import cache
from typing import Literal

from lightsift.models.errors import ModelError

Device = Literal["cpu", "gpu"]


def resolve_device(requested: str = "auto") -> Device:
    """Turn ``auto``, ``cpu`` or ``gpu`` into the device to use."""
    if requested == "cpu":
        return "cpu"
    if _usable_gpus():
        return "gpu"
    if requested == "gpu":
        remedy = (
            'Keras cannot use it: pip install "lightsift[gpu]"'
            if _driver_sees_gpu()
            else "no NVIDIA GPU was found: use device=auto or device=cpu"
        )
        raise ModelError(f"device=gpu was asked for, but {remedy}")
    return "cpu"


def describe_device(requested: str = "auto") -> str:
    """The device's name, for logs and manifests."""
    return f"gpu ({_usable_gpus()[0]})" if resolve_device(requested) == "gpu" else "cpu"


@cache
def _usable_gpus() -> list[str]:
    if not _driver_sees_gpu():
        return []
    from lightsift.models.backend import gpu_names

    return gpu_names()


def _driver_sees_gpu() -> bool:
    try:
        driver = ctypes.CDLL("nvcuda.dll" if os.name == "nt" else "libcuda.so.1")
    except OSError:
        return False
    return driver.cuInit(0) == 0  # fails too if CUDA_VISIBLE_DEVICES hides every GPU
