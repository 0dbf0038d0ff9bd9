import logging
import os
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from lightsift.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of real light curves and archive files, which is not part of the project."""
    folder = Path(os.environ.get("LIGHTSIFT_SHARED", Path(__file__).parents[2] / "shared"))
    if not (folder / "data").is_dir():
        pytest.skip("no real data: set LIGHTSIFT_SHARED to the folder with data/ and formats/")
    return folder


@pytest.fixture
def call(monkeypatch, capsys):
    """Run the command line in this process. Returns the exit status, stdout and stderr."""

    monkeypatch.setattr(logging.getLogger("lightsift"), "handlers", [])

    def run(*arguments):
        monkeypatch.setattr(
            sys, "argv", ["lightsift", *map(str, arguments), "--set=settle_seconds=0"]
        )
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return run
