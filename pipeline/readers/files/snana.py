"""SNANA's text files: keywords, then the column names after VARLIST: and each row after OBS:."""

import re
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from lightsift.errors import InputError
from lightsift.readers.files.memory import open_arrow
from lightsift.readers.files.source import Source
from lightsift.readers.settings import TextSettings

SNANA_TEXT = re.compile(r"^VARLIST:", re.MULTILINE)
_KEYWORD = re.compile(r"^[ \t]*(\w+):[ \t]*([^#\n]*)", re.MULTILINE)


def open_snana(path: Path, settings: TextSettings) -> Source:
    text = path.read_text(settings.encoding, errors="replace")
    lines = [(keyword, cells.split()) for keyword, cells in _KEYWORD.findall(text)]
    names = next(cells for keyword, cells in lines if keyword == "VARLIST")
    rows = [cells for keyword, cells in lines if keyword == "OBS"]
    for row in rows:
        if len(row) < len(names):
            raise InputError(f"the row {' '.join(row)[:60]!r} has under {len(names)} cells")
    header = {keyword: cells[0] for keyword, cells in lines if cells}
    if any(keyword.startswith("SIM_") for keyword in header):
        header["SIMULATED"] = "T"
    columns = [pa.array([row[place] for row in rows], pa.string()) for place in range(len(names))]
    return replace(open_arrow(pa.table(columns, names)), header=header, is_untyped=True)
