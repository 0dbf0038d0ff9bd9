"""Build a `Config` from a TOML file and overrides, and explain what is wrong with one."""

import difflib
import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic.fields import FieldInfo

from lightsift.config import Config
from lightsift.errors import InputError

ConfigSource = Config | Mapping[str, Any] | str | Path | None

# These name a shipped model, or else a folder.
_MODEL_KEYS = {"model", "start_from"}
# Below section and key lie the user's own names, which keep their dots and their case.
_SETTING_DEPTH = 2


def load_config(source: ConfigSource = None, *overrides: Mapping[str, Any]) -> Config:
    """Read ``source``, then apply each of ``overrides``, whose keys may be dotted.

    Paths in a file are relative to that file.

    >>> load_config(None, {"network.cell": "lstm"}).network.cell
    'lstm'
    """
    if isinstance(source, str | Path):
        source = _read_file(Path(source))
    if isinstance(source, Config):
        if not any(overrides):
            return source
        source = source.model_dump(exclude_unset=True)
    values: dict[str, Any] = {}
    for layer in (source or {}, *overrides):
        _overlay(values, layer)
    return _validate(values)


def parse_assignments(assignments: Iterable[str]) -> dict[str, Any]:
    """Read ``section.key=value`` texts. A value is TOML, or else bare text.

    >>> parse_assignments(["detrend.method=biweight", "detrend.window_days=1"])
    {'detrend.method': 'biweight', 'detrend.window_days': 1}
    """
    values = {}
    for assignment in assignments:
        key, equals, text = (part.strip() for part in assignment.partition("="))
        if not equals:
            raise InputError(f"--set {assignment}: write it as section.key=value")
        try:
            values[key] = tomllib.loads(f"value = {text}")["value"]
        except tomllib.TOMLDecodeError:
            values[key] = text
    return values


def side_tables(config: Config) -> list[object]:
    """The user's other tables, which may lie among the light curves and look like them."""
    tables = [config.labels, config.at, config.ingest.metadata, config.periods.known]
    return [*tables, config.crossmatch.table, config.outliers.feedback]


def all_settings(section: type[BaseModel] = Config) -> Iterator[tuple[str, FieldInfo]]:
    """Every setting with its dotted key."""
    for name, field in section.model_fields.items():
        if isinstance(field.default, BaseModel):
            yield from ((f"{name}.{key}", leaf) for key, leaf in all_settings(type(field.default)))
        else:
            yield name, field


def _read_file(path: Path) -> Config:
    try:
        values: dict[str, Any] = {}
        _overlay(values, _parse(path.read_text(encoding="utf-8-sig")))
        return _validate(_anchor(_validate(values).model_dump(exclude_unset=True), path.parent))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text, which TOML requires") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _parse(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        # Quoted, since the cause may be a character that cannot be seen.
        number = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(number[1]) - 1] if number else text.rstrip().rpartition("\n")[2]
        raise InputError(f"{error}: {line!a}") from None


def _anchor(value: Any, folder: Path, key: str = "") -> Any:
    if isinstance(value, dict):
        return {name: _anchor(item, folder, name) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_anchor(item, folder) for item in value]
    if isinstance(value, Path):
        return folder / value.expanduser()
    if isinstance(value, str):
        path = folder / Path(value).expanduser()
        if (key in _MODEL_KEYS and path.is_dir()) or (key == "store" and "://" not in value):
            return str(path)
    return value


def _overlay(values: dict[str, Any], layer: Mapping[str, Any], depth: int = 0) -> None:
    for key, value in layer.items():
        if depth < _SETTING_DEPTH:
            key, dot, rest = key.partition(".")
            key, value = key.lower(), {rest: value} if dot else value
        if isinstance(value, Mapping):
            if not isinstance(values.get(key), dict):
                values[key] = {}
            _overlay(values[key], value, depth + 1)
        elif isinstance(value, Path) and key in {*_MODEL_KEYS, "store"}:
            values[key] = str(value)
        else:
            values[key] = [value] if key == "inputs" and isinstance(value, str | Path) else value


def _validate(values: Mapping[str, Any]) -> Config:
    try:
        return Config.model_validate(values)
    except ValidationError as failure:
        error = failure.errors()[0]
    key = ".".join(str(part) for part in error["loc"])
    if error["type"] == "tuple_type":
        raise InputError(f"{key}: write a list, as in [{error['input']!r}]")
    if error["type"] == "value_error":
        raise InputError(f"{key}: {error['msg'].removeprefix('Value error, ')}")
    if error["type"] != "extra_forbidden":
        raise InputError(f"{key}: {error['msg']}, not {error['input']!r}")
    if isinstance(error["input"], Mapping) and error["input"]:
        key += f".{next(iter(error['input']))}"
    raise InputError(f"unknown key {key}; did you mean {_nearest_key(key)}?")


def _nearest_key(key: str) -> str:
    def likeness(known: str) -> float:
        whole = difflib.SequenceMatcher(None, key, known).ratio()
        leaf, known_leaf = (text.rpartition(".")[2] for text in (key, known))
        return whole + difflib.SequenceMatcher(None, leaf, known_leaf).ratio()

    return max((known for known, _ in all_settings()), key=likeness)
