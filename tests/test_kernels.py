import os
import shutil
import subprocess
import sys

import lightsift.kernels

CALLEE = "from lightsift.kernels import kernel\n@kernel\ndef callee():\n    return {}\n"
CALLER = (
    "from lightsift.kernels import kernel\nfrom lightsift.callee import callee\n"
    "@kernel\ndef caller():\n    return callee()\n"
)


def install(folder, answer):
    (folder / "lightsift").mkdir(exist_ok=True)
    shutil.copy(lightsift.kernels.__file__, folder / "lightsift")
    for name, text in {"__init__": "", "callee": CALLEE.format(answer), "caller": CALLER}.items():
        (folder / "lightsift" / f"{name}.py").write_text(text)


def call(folder, **environment):
    """The answer, and whether it came from Numba's cache."""
    script = "from lightsift.caller import caller; print(caller(), bool(caller.stats.cache_hits))"
    environment = os.environ | {"NUMBA_CACHE_DIR": ""} | environment
    command = [sys.executable, "-B", "-c", script]
    return subprocess.check_output(command, cwd=folder, env=environment, text=True).split()


def test_a_kernel_is_compiled_once_and_again_when_its_callee_changes(tmp_path):
    install(tmp_path, answer=1)
    assert [call(tmp_path), call(tmp_path)] == [["1", "False"], ["1", "True"]]
    install(tmp_path, answer=2)
    assert call(tmp_path) == ["2", "False"]


def test_kernels_run_where_no_cache_can_be_written(tmp_path):
    install(tmp_path, answer=1)
    blocked = tmp_path / "lightsift" / "__pycache__"
    blocked.touch()  # a file where a folder is needed, since permissions do not stop root
    assert call(tmp_path, HOME=str(blocked), XDG_CACHE_HOME=str(blocked)) == ["1", "False"]
