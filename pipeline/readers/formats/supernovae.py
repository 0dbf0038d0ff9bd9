"""SNANA's files and the PLAsTiCC simulation. Both have the zero point 27.5."""

from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa

from lightsift.curves import MICROJANSKY
from lightsift.errors import InputError
from lightsift.readers.discover import snana_partner
from lightsift.readers.files.source import Source
from lightsift.readers.frame import Format, Frame, having, position_in
from lightsift.readers.names import ANY_ID
from lightsift.readers.photometry import DIFFERENCE, Photometry, microjansky
from lightsift.readers.settings import IngestSettings
from lightsift.readers.surveys import SIMULATED
from lightsift.readers.tables import read_any_table

_MICROJANSKY_PER_FLUXCAL = float(microjansky(np.array(27.5)))


def _calibrated(frame: Frame) -> Photometry:
    flux = frame.numbers(frame.columns.flux) * _MICROJANSKY_PER_FLUXCAL
    error = frame.numbers(frame.columns.flux_err) * _MICROJANSKY_PER_FLUXCAL
    return Photometry(flux, error, MICROJANSKY, flags=DIFFERENCE)


def _with_heads(source: Source, settings: IngestSettings) -> Source:
    """Give each row its object's id and position, and leave out the separators between objects."""
    path = snana_partner(source.path, "head") if source.path else None
    if path is None:
        raise InputError("is an SNANA PHOT file without a HEAD file of the same name beside it")
    head = read_any_table(path, settings).sort_by("PTROBS_MIN")
    first, last = np.asarray(head["PTROBS_MIN"]), np.asarray(head["PTROBS_MAX"])
    added = [name for name in ("object_id", "ra", "dec") if name in head.column_names]

    def tables(names: Collection[str]) -> Iterator[pa.Table]:
        n_read = 0
        for table in source.tables(names):
            row = n_read + 1 + np.arange(len(table))
            n_read += len(table)
            owner = np.searchsorted(first, row, side="right") - 1
            is_epoch = (owner >= 0) & (row <= last[owner])
            table = table.filter(is_epoch)
            for name in added:
                table = table.append_column(name, head[name].take(owner[is_epoch]))
            yield table
        if n_read < last.max(initial=0):
            raise InputError(f"has {n_read:,} rows, but its HEAD file points to {last.max():,}")

    return replace(source, names=[*source.names, *added], tables=tables)


SNANA = Format(
    matches=lambda source: (
        source.has("MJD", "FLUXCAL", "FLUXCALERR") and "XTENSION" in source.header
    ),
    columns={
        "object_id": "object_id",
        "time": "MJD",
        "band": "BAND FLT",
        "flux": "FLUXCAL",
        "flux_err": "FLUXCALERR",
        "ra": "ra",
        "dec": "dec",
    },
    complete=_with_heads,
    photometry=_calibrated,
)

# A text file for each object, or any other table with SNANA's columns.
SNANA_TEXT = replace(
    SNANA,
    matches=having("MJD FLUXCAL FLUXCALERR"),
    columns={**SNANA.columns, "object_id": f"CID {ANY_ID}"},
    complete=None,
    position=position_in("RA", "DEC DECL"),
)

PLASTICC = Format(
    matches=lambda source: (
        source.has("object_id", "mjd", "passband", "flux", "flux_err")
        and (source.has("detected") or source.has("detected_bool"))
    ),
    survey=f"{SIMULATED} PLAsTiCC",
    columns={
        "object_id": "object_id",
        "time": "mjd",
        "band": "passband",
        "flux": "flux",
        "flux_err": "flux_err",
    },
    bands=dict(zip("012345", "ugrizy", strict=True)),
    photometry=_calibrated,
)
