import re
from configparser import ConfigParser
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def importers(pattern):
    sources = [
        path for top in ("pipeline", "models", "catalogs") for path in ROOT.glob(f"{top}/**/*.py")
    ]
    statement = re.compile(rf"^\s*(from|import) {pattern}", re.MULTILINE)
    found = (path for path in sources if statement.search(path.read_text(encoding="utf-8")))
    return {path.relative_to(ROOT).as_posix() for path in found}


@pytest.mark.parametrize("folder", ["models", "catalogs"])
def test_models_and_catalogs_stand_alone(folder):
    others = importers(rf"lightsift(?!\.{folder}\b)")
    assert not {path for path in others if path.startswith(folder)}


@pytest.mark.parametrize(
    ("library", "home"), [("luigi", "pipeline/tasks/"), ("(keras|tensorflow|jax)", "models/")]
)
def test_each_framework_is_imported_in_one_folder(library, home):
    paths = importers(library)
    assert paths
    assert all(path.startswith(home) for path in paths)


def test_every_package_is_installed():
    setup = ConfigParser()
    setup.read(ROOT / "setup.cfg")
    folders = dict(
        line.split(" = ") for line in setup["options"]["package_dir"].strip().split("\n")
    )
    present = {
        ".".join([package, *path.parent.relative_to(ROOT / folder).parts])
        for package, folder in folders.items()
        for path in (ROOT / folder).rglob("__init__.py")
    }
    assert set(setup["options"]["packages"].split()) == present
