import os
import subprocess
import sys

import pytest


def run(script):
    without_gpu = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    command = [sys.executable, "-c", script]
    return subprocess.run(command, env=without_gpu, capture_output=True, text=True, check=False)


def test_the_cpu_is_named_without_importing_keras():
    script = """
import sys
from lightsift.models.bundle import find_bundle
from lightsift.models.devices import describe_device
print(describe_device("auto"), {"keras", "onnxruntime"} & set(sys.modules))
"""
    assert run(script).stdout == "cpu set()\n"


def test_asking_for_an_absent_gpu_is_an_error():
    failed = run("from lightsift.models.devices import resolve_device; resolve_device('gpu')")
    assert "ModelError: device=gpu was asked for, but no NVIDIA GPU" in failed.stderr


@pytest.mark.network
def test_keras_is_imported_in_silence():
    finished = run("from lightsift.models.backend import keras; print(float(keras.ops.sum([1.])))")
    assert (finished.stdout, finished.stderr) == ("1.0\n", "")
