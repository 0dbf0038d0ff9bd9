"""A model on disk: JSON, plain arrays and graphs under one format version. No pickle, no code."""

import json
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lightsift.models.errors import ModelError
from lightsift.models.inputs import Array

FORMAT_VERSION = 1
DESCRIPTION = "bundle.json"
PRETRAINED = Path(__file__).parent / "pretrained"


def shipped_models() -> list[str]:
    return sorted(path.parent.name for path in PRETRAINED.glob(f"*/{DESCRIPTION}"))


def find_bundle(name_or_folder: str | Path) -> Path:
    """The folder of a bundle: the one given, or else that of the shipped model of this name."""
    if (Path(name_or_folder) / DESCRIPTION).is_file():
        return Path(name_or_folder)
    if str(name_or_folder) in shipped_models():
        return PRETRAINED / name_or_folder
    raise ModelError(
        f"{name_or_folder} is neither a folder written by `lightsift train` nor a shipped model"
        f" ({', '.join(shipped_models())})"
    )


def write_description(folder: Path, description: Mapping[str, Any]) -> None:
    write_json(folder / DESCRIPTION, {"format_version": FORMAT_VERSION, **description})


def read_description(folder: Path) -> dict[str, Any]:
    """What `write_description` was given, unless the bundle is newer than this program."""
    path = folder / DESCRIPTION
    with reading(path):
        description = dict(read_json(path))
        version = int(description.pop("format_version"))
    if version > FORMAT_VERSION:
        raise ModelError(
            f"{folder} has bundle format {version}, but this lightsift reads up to"
            f" {FORMAT_VERSION}: upgrade lightsift"
        )
    return description


def write_json(path: Path, content: Mapping[str, Any]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content, indent=1) + "\n", encoding="utf-8")


def read_json(path: Path) -> dict[str, Any]:
    with reading(path):
        return json.loads(path.read_bytes())


def save_arrays(path: Path, /, **arrays: ArrayLike) -> None:
    """Write a compressed ``.npz`` file whose bytes depend on the arrays alone."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w") as archive:
        for name, values in arrays.items():
            entry = zipfile.ZipInfo(f"{name}.npy")  # dated 1980, not now
            entry.compress_type = zipfile.ZIP_DEFLATED
            with archive.open(entry, "w", force_zip64=True) as file:
                np.lib.format.write_array(file, np.asarray(values), allow_pickle=False)


def load_arrays(path: Path) -> dict[str, Array]:
    with reading(path), path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
        return dict(archive)


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Blame this part of a bundle for whatever goes wrong while it is read."""
    try:
        yield
    except ModelError:
        raise
    except Exception as error:  # zip, JSON, pydantic and ONNX each have errors of their own
        cause = " ".join(str(error).split())
        raise ModelError(f"{path} is missing or damaged: {cause}") from error
