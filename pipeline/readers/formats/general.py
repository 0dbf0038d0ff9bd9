"""The table of no particular archive, known by the usual names of its columns."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lightsift.curves import MAGNITUDE, MICROJANSKY, Floats, Mask
from lightsift.readers.bands import KEPLER_BANDS, ZTF_FILTERS
from lightsift.readers.cells import holds_truths, is_text, plain
from lightsift.readers.files.source import Source
from lightsift.readers.frame import Format, Frame
from lightsift.readers.names import (
    CALENDAR_TIMES,
    CLOCK_TIMES,
    DATED_TIMES,
    PLAIN_ERRORS,
    USUAL,
    first_of,
    key,
)
from lightsift.readers.photometry import NOT_GIVEN, Photometry, microjansky, real_magnitudes
from lightsift.readers.words import Coded

# Lightkurve's default masks, and the bit that marks clouds and moonlight in ZTF's releases.
KEPLER_BAD_BITS = 1130799
TESS_BAD_BITS = 17087
ZTF_BAD_BITS = 32768
_ANY_BIT = -1

_MICROJANSKY_PER = {"Jy": 1e6, "mJy": 1e3, "uJy": 1, "\N{MICRO SIGN}Jy": 1, "μJy": 1, "nJy": 1e-3}
_MICROJANSKY_PER |= {"nanomaggy": 3.631, "nmgy": 3.631}
_UNIT_OF_NAME = {"fluxujy": "uJy", "ujy": "uJy", "fluxmjy": "mJy", "fluxnjy": "nJy", "fluxjy": "Jy"}
_ZERO_POINTS = ("zp", "zeropoint", "magzp")
_BAND = "[ugrizyUBVRIJHKG]|BP|RP|Ks"
_BAND_COLUMN = re.compile(
    rf"(?P<after>(?i:mag|flux))[_ ]?(?P<band>{_BAND})"
    rf"|(?P<first>{_BAND})[_ ]?(?P<kind>(?i:mag|flux))"
)


def measured(frame: Frame) -> Photometry:
    """Magnitudes, or fluxes for the objects that have no magnitude."""
    if not frame.columns.mag:
        return fluxes(frame)
    mags = magnitudes(frame)
    if not frame.columns.flux:
        return mags
    ids = frame.text(frame.columns.object_id).codes
    in_mags = (np.bincount(ids, np.isfinite(mags.value)) > 0)[ids]
    if in_mags.all():
        return mags
    flux = fluxes(frame)
    unit = Coded.spread(flux.unit, len(frame))
    return Photometry(
        np.where(in_mags, mags.value, flux.value),
        np.where(in_mags, mags.error, flux.error),
        Coded.choose(np.where(in_mags, 0, unit.codes + 1), [MAGNITUDE, *unit.names.to_pylist()]),
        np.where(in_mags, mags.is_limit, flux.is_limit),
    )


def magnitudes(frame: Frame) -> Photometry:
    """A row is an upper limit if it is marked so, or if it has a limit and no magnitude."""
    columns = frame.columns
    mag, is_limit = _values_and_limits(frame, columns.mag)
    mag = real_magnitudes(_in_magnitudes(mag, frame.source.unit(columns.mag)))
    error = frame.numbers(columns.mag_err, NOT_GIVEN)
    unit = frame.source.unit(columns.mag_err) or frame.source.unit(columns.mag)
    if columns.limit_mag and not _is_marker(frame, columns.limit_mag):
        limit = real_magnitudes(frame.numbers(columns.limit_mag))
        is_limit = is_limit | np.isnan(mag)
        mag = np.where(np.isnan(mag), limit, mag)
    return Photometry(mag, _in_magnitudes(error, unit), MAGNITUDE, is_limit)


def _in_magnitudes(values: Floats, unit: str) -> Floats:
    return values / 1000 if unit == "mmag" else values


def fluxes(frame: Frame, unit: str = "") -> Photometry:
    """In microjansky where a unit or a zero point calibrates them."""
    columns, settings = frame.columns, frame.settings
    flux, is_limit = _values_and_limits(frame, columns.flux)
    error = frame.numbers(columns.flux_err, NOT_GIVEN)
    unit = settings.flux_unit or frame.source.unit(columns.flux) or unit
    units = frame.text("unit" if frame.has("unit") else "flux_unit", unit)
    if not (unit or frame.has("unit") or frame.has("flux_unit")):
        units = Coded.constant(_UNIT_OF_NAME.get(columns.flux, ""), len(frame))
    scales = [_MICROJANSKY_PER.get(name, 1) for name in units.names.to_pylist()]
    scale = np.array(scales, float)[units.codes]
    if settings.zero_point is not None:
        scale = microjansky(np.full(len(frame), settings.zero_point))
    elif (zero_point := _zero_point(frame)) and not units.among(*_MICROJANSKY_PER).any():
        scale = microjansky(frame.numbers(zero_point))
    else:
        units = units.renamed(lambda name: MICROJANSKY if name in _MICROJANSKY_PER else name)
        return Photometry(flux * scale, error * scale, units, is_limit)
    return Photometry(flux * scale, error * scale, MICROJANSKY, is_limit)


def _zero_point(frame: Frame) -> str | None:
    is_ab = frame.text("zpsys", "ab").among("ab", "AB").all()
    return first_of(_ZERO_POINTS, frame.table.schema.names) if is_ab else None


def _values_and_limits(frame: Frame, name: str) -> tuple[Floats, Mask]:
    marker = frame.columns.is_limit
    is_limit = frame.truths(marker if _is_marker(frame, marker) else "")
    cells = plain(frame.cells(name))
    if is_text(cells) and pc.any(pc.match_substring_regex(cells, "[<>]")).as_py():
        # AAVSO writes <15 and ASAS-SN >15. Both mean fainter than that.
        bare = pc.ascii_ltrim(cells := pc.ascii_ltrim_whitespace(cells), "<>")
        is_limit = is_limit | np.asarray(pc.not_equal(bare, cells).fill_null(False))
        frame = frame.with_column(name, bare)
    return frame.numbers(name), is_limit


def _is_marker(frame: Frame, name: str) -> bool:
    """Whether this column says which rows are limits: one called `limit` may hold their values."""
    if name != frame.columns.is_limit:
        return False
    may_hold_values = name in USUAL["limit_mag"] and not frame.settings.columns.is_limit
    return not may_hold_values or holds_truths(frame.cells(name))


def _is_unflagged(frame: Frame) -> Mask:
    """The mission's own cut if the column's name or the band tells the mission; else any flag."""
    name = frame.columns.quality
    quality = plain(frame.cells(name))
    if is_text(quality) and pc.any(pc.match_substring_regex(quality, r"^\s*[A-Za-z]")).as_py():
        words = frame.text(name).renamed(str.lower)
        if not words.among("", "na", "nan", "null")[~_are_numbers(words)].all():
            is_bad = words.among("bad") | (words.among("true") if "flag" in name else False)
            return ~is_bad | (frame.settings.quality_mask == 0)
    if pa.types.is_boolean(quality.type) and "flag" not in name:
        return np.ones(len(frame), bool)
    if name in ("catflags", "sapquality"):
        return frame.lacks_bits(ZTF_BAD_BITS if name == "catflags" else KEPLER_BAD_BITS)
    band = frame.text(frame.columns.band, _mission(frame.source))
    is_good = frame.lacks_bits(_ANY_BIT)
    for names, bad_bits in ((KEPLER_BANDS, KEPLER_BAD_BITS), (("TESS",), TESS_BAD_BITS)):
        if (rows := band.among(*names)).any():
            is_good = np.where(rows, frame.lacks_bits(bad_bits), is_good)
    return is_good


def _are_numbers(words: Coded) -> Mask:
    return np.asarray(pc.match_substring_regex(words.names, r"^[-+]?\d"))[words.codes]


def _mission(source: Source) -> str:
    telescope = source.header.get("TELESCOP", "")
    return telescope if telescope in ("Kepler", "TESS") else ""


GENERAL = Format(
    matches=lambda _: True,
    columns={role: " ".join(names) for role, names in USUAL.items()},
    uses="survey simulated is_simulated time_system unit flux_unit zp zero_point magzp zpsys "
    + " ".join((*CALENDAR_TIMES, *CLOCK_TIMES)),
    photometry=measured,
    is_good=lambda frame: (
        _is_unflagged(frame) if frame.columns.quality else np.ones(len(frame), bool)
    ),
    band=lambda source: (
        source.header.get("FILTER") or source.header.get("BAND") or _mission(source)
    ),
)


def general_format(source: Source) -> Format:
    """The general format, fitted to this table's band codes or to its columns per band."""
    if first_of(USUAL["band"], source.keys) in ("fid", "filterid"):
        return replace(GENERAL, bands=ZTF_FILTERS)
    if first_of((*USUAL["mag"], *USUAL["flux"]), source.keys):
        return GENERAL
    found = [match for name in source.names if (match := _BAND_COLUMN.fullmatch(name.strip()))]
    kinds = [(match["after"] or match["kind"]).lower() for match in found]
    kind = "mag" if "mag" in kinds else "flux"
    bands = [m["band"] or m["first"] for m, own in zip(found, kinds, strict=True) if own == kind]
    return replace(GENERAL, per_band={band: _columns_of(band, kind, source) for band in bands})


def _columns_of(band: str, kind: str, source: Source) -> dict[str, str]:
    errors = [*USUAL[f"{kind}_err"], *PLAIN_ERRORS]
    spellings = {
        kind: [kind + band, band + kind],
        f"{kind}_err": [f"{kind}{band}err", f"e{band}{kind}"]
        + [name for error in errors for name in (error + band, band + error)],
        **{time: [time + band, band + time] for time in (*DATED_TIMES, "time")},
    }
    found = {role: first_of(map(key, names), source.keys) for role, names in spellings.items()}
    return {role: name for role, name in found.items() if name}
