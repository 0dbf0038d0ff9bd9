"""The numbers, truth values, angles and ids in a column, however a file spells them."""

import logging
import re
import unicodedata
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lightsift.catalogs.spreadsheet import unguard
from lightsift.curves import Floats, Mask
from lightsift.errors import InputError
from lightsift.readers.words import Coded, is_among

log = logging.getLogger(__name__)

_MISSING = ["", "na", "n/a", "<na>", "null", "none", "indef", "masked", "\\n", "?", ".", "..."]
_MISSING += ["-", "--", "---", "\N{EM DASH}", "\N{EN DASH}", "#n/a", "#value!", "#div/0!", "#num!"]
_TRUE = ("1", "1.0", "1,0", "t", "true", "y", "yes", "x", "<", ">", "wahr", "vrai", "verdadero")
_FALSE = ("0", "0.0", "0,0", "f", "false", "n", "no", "nan", "falsch", "faux", "falso", *_MISSING)

_PLAIN = r"^(?i)[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|nan|inf|infinity)$"
_EITHER_WAY = r"^[+-]?[1-9]\d{0,2}%s\d{3}$"  # 1,234 is one and a bit, or over a thousand
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([.,' _])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d*)?")
_SPELLINGS = str.maketrans("\N{MINUS SIGN}\N{EN DASH}\N{RIGHT SINGLE QUOTATION MARK}dD", "--'ee")
_SEXAGESIMAL = (
    r"^\s*(?P<sign>[-+\x{2212}]?)(?P<whole>\d{1,3})[:hd° ]\s*(?P<minutes>\d\d?)[:m' ]\s*"
    r'(?P<seconds>\d\d?(?:[.,]\d*)?)[s"]?\s*$'
)
_DEGREES_PER = {"rad": 180 / np.pi, "radian": 180 / np.pi}
_DEGREES_PER |= dict.fromkeys(("h", "hr", "hour", "hourangle"), 15)
_TOUCHED = r"^[=']|[Ee]\+|[^ -~]"
_STRAY_CELLS, _STRAY_SHARE = 2, 0.01


class DecimalMark(NamedTuple):
    mark: str = "."
    is_declared: bool = False


def is_text(column: pa.Array) -> bool:
    return pa.types.is_string(column.type)


def plain(column: pa.Array) -> pa.Array:
    """Without dictionary encoding, and with every kind of text as one type."""
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    textual = (pa.large_string(), pa.string_view(), pa.binary(), pa.large_binary(), pa.null())
    return column.cast(pa.string()) if column.type in textual else column


def numbers(column: pa.Array, decimal: DecimalMark, *, strict: bool = False) -> Floats:
    """NaN where a cell is empty or, unless ``strict``, one of a stray few that are no number."""
    column = plain(column)
    if is_text(column):
        values = _plain_numbers(column) if decimal.mark == "." else None
        return _numbers_in_text(column, decimal, strict) if values is None else values
    if pa.types.is_temporal(column.type) or pa.types.is_nested(column.type):
        raise InputError(f"holds {column.type}, not numbers")
    return column.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)


def _plain_numbers(text: pa.Array) -> Floats | None:
    try:
        return text.cast(pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None


def _numbers_in_text(text: pa.Array, decimal: DecimalMark, strict: bool) -> Floats:
    text = pc.utf8_trim_whitespace(text)
    text = pc.if_else(is_among(pc.ascii_lower(text), *_MISSING), None, text)
    other_mark = "," if decimal.mark == "." else "."
    pointed = text if decimal.mark == "." else pc.replace_substring(text, ",", ".")
    if decimal.mark == "." or not pc.any(pc.match_substring(text, ".")).as_py():
        values = _plain_numbers(pointed)
        if values is not None:
            return values

    unsure = text.filter(pc.match_substring_regex(text, _EITHER_WAY % re.escape(other_mark)))
    has_both_marks = pc.match_substring_regex(text, re.escape(other_mark) + r"\d{3}[.,]")
    if len(unsure) and not decimal.is_declared and not pc.any(has_both_marks).as_py():
        raise InputError(f"{unsure[0].as_py()!r} has a decimal or a thousands mark: set `decimal`")
    simple = pc.and_not(
        pc.match_substring_regex(pointed, _PLAIN), pc.match_substring(text, other_mark)
    )
    values = pc.if_else(simple, pointed, None).cast(pa.float64()).to_numpy(False, writable=True)
    rows = np.flatnonzero(np.asarray(pc.invert(simple).fill_null(False)))
    cells = text.take(rows).to_pylist()
    values[rows] = [_number(cell, decimal.mark) for cell in cells]
    strays = [cell for cell, value in zip(cells, values[rows], strict=True) if np.isnan(value)]
    if bracketed := [cell for cell in strays if re.fullmatch(r"\([\d.,]+\)", cell)]:
        raise InputError(f"{bracketed[0][:40]!r} may be negative, uncertain or a limit")
    if strays:
        allowed = min(max(_STRAY_CELLS, _STRAY_SHARE * len(text)), len(text) / 2)
        if strict or len(strays) > allowed:
            raise InputError(f"{strays[0][:40]!r} is not a number")
        log.warning("Left out %d cells that are not numbers, such as %.40r", len(strays), strays[0])
    return values


def _number(cell: str, mark: str) -> float:
    if re.fullmatch(r"0[xX][0-9a-fA-F]+", cell):
        return int(cell, 16)
    cell = unicodedata.normalize("NFKC", cell).translate(_SPELLINGS).strip("='\"")
    cell = cell.removesuffix(":")  # how observers mark an uncertain value
    if cell.endswith("-"):
        cell = f"-{cell[:-1]}"
    grouped = _GROUPED.fullmatch(cell)
    if grouped and (grouped[1] != mark or not re.match(_EITHER_WAY % "[.,]", cell)):
        cell = cell.replace(grouped[1], "")
    cell = cell.replace(",", ".")
    return float(cell) if re.fullmatch(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", cell) else np.nan


def truths(column: pa.Array) -> Mask:
    """False where a cell is empty."""
    if pa.types.is_boolean(column.type):
        return np.asarray(column.fill_null(False))
    words = _words(column)
    strange = words.names.filter(~is_among(words.names, *_TRUE, *_FALSE))
    if len(strange):
        raise InputError(f"{strange[0].as_py()[:40]!r} is neither true nor false")
    return words.among(*_TRUE)


def holds_truths(column: pa.Array) -> bool:
    return bool(is_among(_words(column).names, *_TRUE, *_FALSE).all())


def _words(column: pa.Array) -> Coded:
    encoded = plain(column).dictionary_encode("encode")
    names = pc.utf8_lower(pc.utf8_trim(encoded.dictionary.cast(pa.string()).fill_null(""), " \"'"))
    return Coded.choose(np.asarray(encoded.indices), names)


def degrees(column: pa.Array, decimal: DecimalMark, unit: str = "", *, is_ra: bool) -> Floats:
    """From numbers in ``unit`` or sexagesimal text, with NaN for what cannot be a coordinate."""
    column = plain(column)
    scale = _DEGREES_PER.get(unit.lower().removesuffix("s"), 1)
    if is_text(column) and decimal.mark == "." and (values := _plain_numbers(column)) is not None:
        angle = values * scale
    elif is_text(column):
        parts = pc.extract_regex(column, _SEXAGESIMAL)
        sign, *fields = parts.flatten()
        whole, minutes, seconds = (numbers(field, decimal) for field in fields)
        angle = whole + minutes / 60 + seconds / 3600
        angle[is_among(sign, "-", "\N{MINUS SIGN}")] *= -1
        if is_ra:
            angle[~np.asarray(pc.match_substring_regex(column, "[d°]").fill_null(False))] *= 15
        others = numbers(pc.if_else(parts.is_valid(), None, column), decimal)
        angle = np.where(np.isnan(angle), others * scale, angle)
    else:
        angle = numbers(column, decimal) * scale
    if is_ra:
        is_angle = (angle >= -180) & (angle <= 360) & (angle != -99) & (angle != -99.99)
        return np.where(is_angle, np.where(angle < 0, angle + 360, angle), np.nan)
    return np.where(np.abs(angle) <= 90, angle, np.nan)


def exact_text(column: pa.Array, *, from_spreadsheet: bool = False) -> Coded:
    """Ids or names, trimmed, and empty where missing."""
    encoded = column if pa.types.is_dictionary(column.type) else plain(column).dictionary_encode()
    names = plain(encoded.dictionary)
    codes = np.asarray(encoded.indices.cast(pa.int64()).fill_null(len(names)))
    # A file's dictionary may be far larger than the part that this batch uses.
    used = np.flatnonzero(np.bincount(codes, minlength=len(names) + 1))
    names = names.take(pa.array(used, mask=used == len(names)))
    if pa.types.is_floating(names.type):
        names = _whole_numbers(names)
    names = pc.utf8_trim_whitespace(names.cast(pa.string()).fill_null(""))
    if from_spreadsheet and pc.any(pc.match_substring_regex(names, _TOUCHED)).as_py():
        names = _as_typed(names)
    known = Coded.of(names)
    code_of = np.zeros(len(encoded.dictionary) + 1, np.int64)
    code_of[used] = known.codes
    return Coded(code_of[codes], known.names)


def _whole_numbers(names: pa.Array) -> pa.Array:
    values = names.to_numpy(zero_copy_only=False)
    if (np.spacing(np.abs(values)) > 1).any():
        raise InputError("holds long ids as floating-point numbers, which has changed their digits")
    whole = [str(int(value)) if value % 1 == 0 else str(value) for value in values]
    return pa.array(whole, pa.string(), mask=np.isnan(values))


def _as_typed(names: pa.Array) -> pa.Array:
    """Undo what protects text from a spreadsheet, and refuse what was not protected."""
    for pattern, fault in [
        (r"^\d[.,]\d+[Ee]\+\d\d$", "was rounded by a spreadsheet: save the column as text"),
        ("\N{REPLACEMENT CHARACTER}", "is in another encoding: set `encoding`, to cp1252 say"),
    ]:
        damaged = names.filter(pc.match_substring_regex(names, pattern))
        if len(damaged):
            raise InputError(f"{damaged[0].as_py()[:40]!r} {fault}")
    composed = [unicodedata.normalize("NFC", name) for name in names.to_pylist()]
    names = pc.replace_substring(pa.array(composed), "\N{NO-BREAK SPACE}", " ")
    return unguard(pc.replace_substring_regex(names, r'^="(.*)"$', r"\1"))
