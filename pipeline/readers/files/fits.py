"""The first table of a FITS file.

Plain columns are read straight into arrays, since building astropy's objects takes longer than
all the rest of reading a Kepler file. Scaled, array and ASCII columns go through astropy.
"""

import math
import re
from collections.abc import Collection, Iterator
from functools import partial
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pyarrow as pa

from lightsift.errors import InputError
from lightsift.readers.files.memory import arrow_column, open_astropy
from lightsift.readers.files.source import BATCH_ROWS, NotATable, Source

_BLOCK, _CARD = 2880, 80
_KEYWORD = re.compile(r"(.{8})= *(?:'((?:[^']|'')*)'|([^/]*))")
_FORM = re.compile(r"(\d*)([A-Z])")
_NO_CURVE = re.compile(r"PIXELS|TARGETTABLES|TCE_\d+")  # beside the curves in MAST's folders
_TYPES = {"L": "S1", "B": "u1", "I": ">i2", "J": ">i4", "K": ">i8", "E": ">f4", "D": ">f8"}
_BYTES = {"L": 1, "B": 1, "A": 1, "I": 2, "J": 4, "E": 4, "K": 8, "D": 8, "C": 8, "P": 8}
_BYTES |= {"M": 16, "Q": 16}


def open_fits(path: Path) -> Source:
    header: dict[str, str] = {}
    size = path.stat().st_size
    has_image = False
    with path.open("rb") as file:
        while True:
            if has_image and file.tell() >= size:
                raise NotATable("holds a FITS image, not a table")
            own = _read_header(file)
            # TESS gives the catalog's position first, then one that drifts from sector to sector.
            header |= own | {name: header[name] for name in ("RA_OBJ", "DEC_OBJ") if name in header}
            start, n_bytes = file.tell(), _data_bytes(own)
            if start + n_bytes > size:
                raise InputError(f"is cut off: {size:,} of at least {start + n_bytes:,} bytes")
            if own.get("XTENSION") in ("BINTABLE", "TABLE"):
                break
            has_image |= n_bytes > 0
            file.seek(start + math.ceil(n_bytes / _BLOCK) * _BLOCK)
    if _NO_CURVE.fullmatch(own.get("EXTNAME", "")):
        raise NotATable("holds pixels or transit fits, not a light curve")
    numbers = range(1, int(own["TFIELDS"]) + 1)
    names = {number: own.get(f"TTYPE{number}", f"col{number}") for number in numbers}
    return Source(
        names=list(names.values()),
        tables=partial(_tables, path, start, own, names),
        header=header,
        units={name: own.get(f"TUNIT{number}", "") for number, name in names.items()},
    )


def _read_header(file: BinaryIO) -> dict[str, str]:
    header = {}
    while len(block := file.read(_BLOCK).decode("latin-1")) == _BLOCK:
        for start in range(0, _BLOCK, _CARD):
            if card := _KEYWORD.match(block, start, start + _CARD):
                header[card[1].rstrip()] = (card[2] or card[3] or "").replace("''", "'").strip()
            elif block.startswith("END     ", start):
                return header
    raise InputError("is cut off before its FITS table")


def _data_bytes(header: dict[str, str]) -> int:
    axes = [int(header[f"NAXIS{axis + 1}"]) for axis in range(int(header["NAXIS"]))]
    n_values = (math.prod(axes) if axes else 0) + int(header.get("PCOUNT", 0))
    if n_values < 0:
        raise InputError("has a FITS header with a negative size")
    return n_values * abs(int(header["BITPIX"])) // 8


def _tables(
    path: Path, start: int, header: dict[str, str], names: dict[int, str], wanted: Collection[str]
) -> Iterator[pa.Table]:
    numbers = [number for number, name in names.items() if name in wanted]
    row = _plain_row(header, numbers)
    if row is None:
        from astropy.table import Table

        table = Table.read(path, format="fits", memmap=True, unit_parse_strict="silent")
        yield from open_astropy(table).tables(wanted)
        return
    n_rows = int(header["NAXIS2"])
    for first in range(0, n_rows, BATCH_ROWS):
        count = min(BATCH_ROWS, n_rows - first)
        rows = np.fromfile(path, row, count, offset=start + first * row.itemsize)
        columns = [_column(rows[str(number)], header, number) for number in numbers]
        yield pa.Table.from_arrays(columns, [names[number] for number in numbers])


def _plain_row(header: dict[str, str], numbers: list[int]) -> np.dtype | None:
    """The type of a row with just these columns, if all of them are plain."""
    if header["XTENSION"] != "BINTABLE":
        return None
    fields, offset = {}, 0
    for number in range(1, int(header["TFIELDS"]) + 1):
        if not (form := _FORM.match(header[f"TFORM{number}"])):
            return None
        count, letter = int(form[1] or 1), form[2]
        if number in numbers:
            is_scaled = float(header.get(f"TSCAL{number}", 1)) != 1
            is_scaled |= float(header.get(f"TZERO{number}", 0)) != 0
            if is_scaled or not (letter == "A" or (count == 1 and letter in _TYPES)):
                return None
            fields[str(number)] = (f"S{count}" if letter == "A" else _TYPES[letter], offset)
        offset += math.ceil(count / 8) if letter == "X" else count * _BYTES[letter]
    formats, offsets = [kind for kind, _ in fields.values()], [at for _, at in fields.values()]
    size = int(header["NAXIS1"])
    return np.dtype(
        {"names": list(fields), "formats": formats, "offsets": offsets, "itemsize": size}
    )


def _column(values: np.ndarray, header: dict[str, str], number: int) -> pa.Array:
    null = header.get(f"TNULL{number}") if values.dtype.kind in "iu" else None
    return arrow_column(values, values == int(null) if null else None)
