"""A catalog in other formats. Each is written batch by batch, from the one schema."""

import io
import warnings
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from lightsift.catalogs import spreadsheet
from lightsift.catalogs.cds import README, write_cds
from lightsift.catalogs.errors import CatalogError
from lightsift.catalogs.healpix import write_hats
from lightsift.catalogs.recoding import Recoded, as_ascii, escaped
from lightsift.catalogs.schema import Field
from lightsift.catalogs.settings import EXPORT_FORMATS
from lightsift.catalogs.votable import CONTROL_CHARACTERS, votable_header
from lightsift.catalogs.writer import StoredTable

_FITS_BLOCK = 2880
_FITS_MAX_COLUMNS = 999
_FITS_MAX_NAME = 68
_FITS_CODES = {"bool": "L", "int16": "I", "int32": "J", "int64": "K", "float": "E", "double": "D"}


def export(catalog_path: Path, format: str, out: Path) -> list[Path]:
    """Write the catalog into the folder ``out``, and return what was written."""
    if format not in EXPORT_FORMATS:
        raise CatalogError(f"unknown format {format!r}: choose from {', '.join(EXPORT_FORMATS)}")
    catalog = StoredTable(catalog_path)
    for field in catalog.schema:
        if pa.types.is_list(field.type):
            raise CatalogError(f"{catalog.path}: column {field.name} holds lists")
    write, suffix = {
        "fits": (_write_fits, ".fits"),
        "votable": (_write_votable, ".vot"),
        "ecsv": (_write_ecsv, ".ecsv"),
        "csv": (_write_csv, ".csv"),
        "hats": (write_hats, "_hats"),
        "cds": (write_cds, ".dat"),
    }[format]
    path = out / (catalog.path.stem + suffix)
    out.mkdir(parents=True, exist_ok=True)
    write(catalog, path)
    return [out / README, path] if format == "cds" else [path]


def _write_csv(catalog: StoredTable, path: Path) -> None:
    with path.open("wb") as file:
        _write_rows(Recoded(catalog, spreadsheet.guard), file)


def _write_ecsv(catalog: StoredTable, path: Path) -> None:
    from astropy.table import Column, Table

    # astropy takes a line that starts with "#" for a comment, even inside quotes.
    table = Recoded(catalog, lambda text: pc.replace_substring_regex(text, r"[\r\n]", " "))
    columns = [
        Column(
            name=field.name,
            dtype=str if field.type == pa.string() else field.type.to_pandas_dtype(),
            unit=field.unit or None,
            description=field.description,
            meta={"ucd": field.ucd} if field.ucd else None,
        )
        for field in table.fields()
    ]
    header = io.StringIO()
    Table(columns, meta=catalog.metadata).write(header, format="ascii.ecsv", delimiter=",")
    comments = [line for line in header.getvalue().splitlines(True) if line.startswith("#")]
    with path.open("wb") as file:
        file.write("".join(comments).encode())
        _write_rows(table, file)


def _write_rows(table: Recoded, file: BinaryIO) -> None:
    for number, batch in enumerate(table.batches()):
        columns = [
            pc.if_else(column, "True", "False") if column.type == pa.bool_() else column
            for column in batch.columns
        ]
        options = pyarrow.csv.WriteOptions(include_header=number == 0)
        pyarrow.csv.write_csv(pa.table(columns, batch.column_names), file, options)


def _write_votable(catalog: StoredTable, path: Path) -> None:
    header = votable_header(Recoded(catalog).fields(), catalog.metadata)
    opening, end, closing = header.rpartition("</TABLE>")
    with path.open("w", encoding="utf-8") as file:
        file.write(f"{opening}<DATA><TABLEDATA>\n")
        for batch in Recoded(catalog, _as_xml).batches():
            cells = [column.cast(pa.string()).fill_null("") for column in batch.columns]
            rows = pc.binary_join_element_wise(*cells, "</TD><TD>").to_pylist()
            file.writelines(f"<TR><TD>{row}</TD></TR>\n" for row in rows)
        file.write(f"</TABLEDATA></DATA>{end}{closing}\n")


def _as_xml(text: pa.Array) -> pa.Array:
    for character, entity in (("&", "&amp;"), ("<", "&lt;"), (">", "&gt;"), ("\r", "&#13;")):
        text = pc.replace_substring(text, character, entity)
    return pc.replace_substring_regex(text, CONTROL_CHARACTERS, " ")


def _write_fits(catalog: StoredTable, path: Path) -> None:
    from astropy.io import fits

    table = Recoded(catalog, as_ascii)
    fields = table.fields("fits")
    header = _fits_header(fields, catalog)
    with path.open("wb") as file:
        file.write((fits.PrimaryHDU().header.tostring() + header).encode())
        for batch in table.batches():
            file.write(np.rec.fromarrays(list(map(_fits_cells, batch.columns, fields))).tobytes())
        file.write(bytes(-file.tell() % _FITS_BLOCK))


def _fits_header(fields: list[Field], catalog: StoredTable) -> str:
    from astropy.io import fits

    if len(fields) > _FITS_MAX_COLUMNS:
        raise CatalogError(f"FITS holds {_FITS_MAX_COLUMNS} columns, not {len(fields)}")
    columns = []
    with warnings.catch_warnings():  # FITS allows a name with spaces; astropy advises against it
        warnings.simplefilter("ignore", fits.verify.VerifyWarning)
        for field in fields:
            name = escaped(field.name)
            if len(name.replace("'", "''")) > _FITS_MAX_NAME:
                raise CatalogError(f"the name of column {field.name} is too long for FITS")
            code = _FITS_CODES.get(str(field.type), f"{field.width}A")
            columns.append(fits.Column(name, code, field.unit or None, _fits_null(field)))
        header = fits.BinTableHDU.from_columns(columns, name="CATALOG").header
    header["NAXIS2"] = catalog.n_rows
    for number, field in enumerate(fields, 1):
        header[f"TCOMM{number}"] = escaped(field.description)
        if field.ucd:
            header[f"TUCD{number}"] = field.ucd
    for name, value in catalog.metadata.items():
        header.add_comment(escaped(f"{name}: {value}"))
    return header.tostring()


def _fits_null(field: Field) -> int | None:
    return -(2 ** (field.type.bit_width - 1)) if pa.types.is_integer(field.type) else None


def _fits_cells(column: pa.ChunkedArray, field: Field) -> np.ndarray:
    if field.type == pa.string():
        return column.to_numpy().astype(f"S{field.width}")
    if field.type == pa.bool_():
        return np.where(column.to_numpy(), b"T", b"F")
    values = column.fill_null(_fits_null(field) or np.nan).to_numpy()
    return values.astype(values.dtype.newbyteorder(">"))
