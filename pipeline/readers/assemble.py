"""The one path from a batch of rows, in any format, to raw curves."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow.compute as pc

from lightsift.catalogs.sky import unit_vectors
from lightsift.curves import MAGNITUDE, UNKNOWN_TIME, Curves, Floats, Indices, Mask
from lightsift.errors import InputError
from lightsift.readers.bands import canonical_band
from lightsift.readers.cells import is_text, plain
from lightsift.readers.files.source import Source
from lightsift.readers.frame import Format, Frame
from lightsift.readers.photometry import Photometry
from lightsift.readers.surveys import SIMULATED
from lightsift.readers.times import are_coarse, is_so_far, read_times, system_named
from lightsift.readers.words import Coded, add_flag

UNNAMED = "curve"
_MAX_BANDS = 200
_WIDEST_OBJECT_RADIANS = np.radians(1 / 60)
_SUFFIXES = re.compile(
    r"(\.(csv|tsv|txt|dat|data|lc|ecsv|tbl|xml|vot|fits?|parquet|pq|jsonl?|avro|gz|bz2|xz|zst|zip))+$",
    re.IGNORECASE,
)
_NAMING_KEYWORDS = {"OBJECT": "", "OBJECT_ID": "", "SNID": "", "TICID": "TIC "}
_GENERIC_STEM = re.compile(r"lc|light_?curve|data|phot(ometry)?|observations", re.IGNORECASE)


def assemble(frame: Frame, form: Format) -> Curves:
    """One row per id, holding the epochs that pass the format's cut and counting the others."""
    time, system = read_times(frame, form)
    if frame.settings.as_of is not None:
        with frame.blame(frame.columns.time):
            so_far = is_so_far(time, system, frame.settings)
        frame, time = frame.where(so_far), time[so_far]
    if not len(frame):
        return Curves.concat([])
    ids = form.object_ids(frame) if form.object_ids else object_ids(frame)
    light = form.photometry(frame)
    is_good = np.isfinite(time) & np.isfinite(light.value)
    is_blank = np.zeros(len(frame), bool) if is_good.all() else _is_blank(frame, light)
    if form.is_good:
        is_good &= form.is_good(frame)
    position = _positions(frame, form)
    if position and frame.settings.barycentric and system == "MJD_UTC" and form.exposure_seconds:
        time = time + _exposure_seconds(frame, form) / 2 / 86400

    traits = {
        "object_id": ids,
        "unit": Coded.spread(light.unit, len(frame)),
        "flags": Coded.spread(light.flags, len(frame)),
        "survey": _surveys(frame, form),
        "time_system": _systems(frame, form, system),
    }
    order, starts = _group(list(traits.values()))
    objects = {
        name: trait.at(starts if order is None else order[starts]) for name, trait in traits.items()
    }
    objects["flags"] = add_flag(
        objects["flags"], "coarse_times", np.full(len(starts), are_coarse(frame, time))
    )
    grouped = slice(None) if order is None else order
    n_good = np.add.reduceat(is_good[grouped], starts, dtype=np.int64)
    n_filled = np.add.reduceat(~is_blank[grouped], starts, dtype=np.int64)
    objects |= {"n_dropped": n_filled - n_good, "position_rank": np.inf}
    if position:
        rank = _position_rank(light, traits["unit"], is_good)
        ra, dec = position
        objects |= _best_positions(rank[grouped], ra[grouped], dec[grouped], starts)

    kept = grouped if is_good.all() else np.arange(len(frame))[grouped][is_good[grouped]]
    bands = _bands(frame, form)
    curves = Curves.from_arrays(
        objects.pop("object_id"),
        n_good,
        time[kept],
        light.value[kept],
        light.error[kept],
        band=bands.codes[kept],
        bands=bands.names.to_pylist(),
        is_limit=np.broadcast_to(light.is_limit, len(frame))[kept],
        **objects,
    )
    if frame.has("member"):
        curves = replace(curves, member=frame.numbers("member")[kept].astype(np.uint16))
    # Blank rows stand for an object without epochs, unless they have no id either.
    is_nothing = (n_filled == 0) & np.asarray(pc.equal(curves.object_ids, ""))
    return curves.take(np.flatnonzero(~is_nothing)) if is_nothing.any() else curves


def object_ids(frame: Frame) -> Coded:
    if frame.columns.object_id:
        return frame.text(frame.columns.object_id)
    return Coded.constant(name_of(frame.source), len(frame))


def name_of(source: Source) -> str:
    """The id of a table that holds one object and no column of ids."""
    for keyword, prefix in _NAMING_KEYWORDS.items():
        if name := source.header.get(keyword):
            return prefix + name
    if source.path is None:
        return UNNAMED
    stem = _SUFFIXES.sub("", source.path.name)
    if _GENERIC_STEM.fullmatch(stem) and _has_namesake(source.path.absolute()):
        stem = source.path.absolute().parent.name
    return stem.encode(errors="replace").decode()


def _has_namesake(path: Path) -> bool:
    """Whether the files are laid out as star1/lc.csv, star2/lc.csv."""
    return any(other != path for other in path.parent.parent.glob(f"*/{path.name}"))


def _is_blank(frame: Frame, light: Photometry) -> Mask:
    time = plain(frame.cells(frame.columns.time))
    is_empty = pc.equal(pc.utf8_trim_whitespace(time), "") if is_text(time) else time.is_null()
    return np.asarray(is_empty.fill_null(True)) & np.isnan(light.value)


def _exposure_seconds(frame: Frame, form: Format) -> Floats | float:
    if isinstance(form.exposure_seconds, str):
        return np.nan_to_num(frame.numbers(form.exposure_seconds, 30), nan=30)
    return form.exposure_seconds


def _bands(frame: Frame, form: Format) -> Coded:
    bands = frame.text(frame.columns.band, form.band(frame.source))
    if len(bands.names) > _MAX_BANDS:
        with frame.blame(frame.columns.band):
            raise InputError(f"{len(bands.names):,} different values cannot be bands")
    return bands.renamed(
        lambda name: canonical_band(form.bands.get(name, name), frame.settings.bands)
    )


def _surveys(frame: Frame, form: Format) -> Coded:
    header = frame.source.header
    surveys = frame.text(
        "survey", form.survey or header.get("SURVEY") or frame.settings.survey or ""
    )
    is_simulated = frame.truths("simulated") | frame.truths("is_simulated")
    is_simulated |= header.get("DATATYPE", "").startswith("SIM") or any(
        header.get(keyword, "").lower() in ("t", "true", "1", "yes")
        for keyword in ("SIMULATED", "SIMDATA")
    )
    if not is_simulated.any():
        return surveys
    names = surveys.names.to_pylist()
    marked = [name if SIMULATED in name else f"{SIMULATED} {name}".strip() for name in names]
    return Coded.choose(surveys.codes + len(names) * is_simulated, names + marked)


def _systems(frame: Frame, form: Format, system: str) -> Coded:
    is_credible = form.time_system or (system != UNKNOWN_TIME and not frame.settings.time_system)
    if frame.has("time_system") and is_credible:
        return frame.text("time_system").renamed(system_named)
    return Coded.constant(system, len(frame))


def _group(traits: list[Coded]) -> tuple[Indices | None, Indices]:
    """The order that brings equal rows together, if they are not yet, and where each run starts."""
    group = traits[0].codes
    for trait in traits[1:]:
        if len(trait.names) > 1:
            group = group * len(trait.names) + trait.codes
    starts = _run_starts(group)
    if len(starts) == len(np.unique(group[starts])):
        return None, starts
    order = np.argsort(group.astype(np.min_scalar_type(group.max())), kind="stable")
    return order, _run_starts(group[order])


def _run_starts(values: Indices) -> Indices:
    return np.concatenate([[0], np.flatnonzero(values[1:] != values[:-1]) + 1])


def _positions(frame: Frame, form: Format) -> tuple[Floats, Floats] | None:
    if frame.has(frame.columns.ra) and frame.has(frame.columns.dec):
        ra = frame.degrees(frame.columns.ra, is_ra=True)
        dec = frame.degrees(frame.columns.dec, is_ra=False)
        if not frame.columns.object_id and frame.settings.columns.object_id is None:
            _refuse_several_stars(ra, dec)
        return ra, dec
    if form.position and np.isfinite(position := form.position(frame.source)).all():
        return np.full(len(frame), position[0]), np.full(len(frame), position[1])
    return None


def _refuse_several_stars(ra: Floats, dec: Floats) -> None:
    """Better than to pour a whole field into one curve."""
    is_placed = np.isfinite(ra + dec) & ((ra != 0) | (dec != 0))
    directions = unit_vectors(ra[is_placed], dec[is_placed])
    if len(directions) and np.ptp(directions, axis=0).max() > _WIDEST_OBJECT_RADIANS:
        raise InputError(
            "has no ids, and positions over an arcminute apart: set `ingest.columns.object_id`, "
            "to '' if the file holds one object"
        )


def _position_rank(light: Photometry, unit: Coded, is_good: Mask) -> Floats:
    """The relative error: the best-measured epoch has the best position too."""
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        rank = np.where(unit.among(MAGNITUDE), light.error, light.error / np.abs(light.value))
        # Single precision, so that a table gives the same position in any kind of file.
        return np.where(is_good & (rank > 0), rank.astype(np.float32), np.inf).astype(np.float64)


def _best_positions(rank: Floats, ra: Floats, dec: Floats, starts: Indices) -> dict[str, Floats]:
    """For each run, the row that is first by rank, then by RA, then by declination."""
    lengths = np.diff(starts, append=len(rank))
    is_best = np.isfinite(ra) & np.isfinite(dec)
    best = {}
    for name, values in (("position_rank", rank), ("ra", ra), ("dec", dec)):
        best[name] = np.fmin.reduceat(np.where(is_best, values, np.nan), starts)
        is_best &= values == np.repeat(best[name], lengths)
    return best | {"position_rank": np.nan_to_num(best["position_rank"], nan=np.inf, posinf=np.inf)}
