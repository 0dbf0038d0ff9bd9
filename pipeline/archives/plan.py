"""What is wanted, and the units of work that a service turns it into."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lightsift.archives.settings import FetchSettings
from lightsift.errors import InputError


class Cone(NamedTuple):
    """In degrees."""

    ra: float
    dec: float
    radius: float

    def __str__(self) -> str:
        return f"{self.ra:.6f} {self.dec:+.6f}"


@dataclass(frozen=True)
class Wanted:
    ids: tuple[str, ...]
    cones: tuple[Cone, ...]


@dataclass(frozen=True)
class File:
    """A cached reply with light curves in it, and the name to publish it under."""

    name: str
    path: Path


@dataclass(frozen=True)
class Job:
    """Work that succeeds or fails as one. It finds files, further jobs, or nothing: no data."""

    name: str
    run: Callable[[], Sequence[Job | File]]


def read_wanted(settings: FetchSettings) -> Wanted:
    """The ids and the positions of the settings and of their table, without the cone."""
    ids, positions = list(settings.ids), list(settings.positions)
    if settings.targets:
        listed_ids, listed_positions = _read_targets(settings.targets)
        ids += listed_ids
        positions += listed_positions
    cones = (Cone(ra, dec, settings.radius_arcsec / 3600) for ra, dec in positions)
    return Wanted(tuple(dict.fromkeys(name.strip() for name in ids)), tuple(dict.fromkeys(cones)))


def parse_id(text: str, pattern: str, example: str) -> str:
    """The pattern's one group. Nothing else of an id ever reaches a URL or a query."""
    if match := re.fullmatch(pattern, text, re.IGNORECASE | re.ASCII):
        return match[1]
    raise InputError(f"fetch: {text!r} is not an id of this service, such as {example}")


def check_radii(wanted: Wanted, largest_deg: float, remedy: str) -> None:
    if any(cone.radius > largest_deg for cone in wanted.cones):
        raise InputError(f"fetch.cone: this service allows {largest_deg} degrees at most; {remedy}")


def _read_targets(path: Path) -> tuple[list[str], list[tuple[float, float]]]:
    from lightsift.readers.tables import read_any_table

    table = read_any_table(path)
    # Beside positions, ids are likely the user's own, and could pass for another star's.
    if {"ra", "dec"} <= set(table.column_names):
        ra, dec = table["ra"].to_numpy(), table["dec"].to_numpy()
        if len(bad := np.flatnonzero(~((ra >= 0) & (ra <= 360) & (np.abs(dec) <= 90)))):
            raise InputError(f"{path}: target {bad[0] + 1} has no valid ra and dec in degrees")
        return [], list(zip(ra.tolist(), dec.tolist(), strict=True))
    if "object_id" not in table.column_names:
        raise InputError(f"{path}: needs the columns ra and dec, or object_id")
    return [name for name in table["object_id"].to_pylist() if name], []
