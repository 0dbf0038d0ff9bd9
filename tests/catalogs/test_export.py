import csv

import numpy as np
import pyarrow as pa
import pytest
from astropy import units
from astropy.io import fits, votable
from astropy.table import Table
from hypothesis import given
from hypothesis import strategies as st

from lightsift.catalogs import healpix, writer
from lightsift.catalogs.errors import CatalogError
from lightsift.catalogs.export import export
from lightsift.catalogs.spreadsheet import guard, unguard

WITH_UNITS = ["fits", "votable", "ecsv", "cds"]


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(writer, "_ROWS_PER_BATCH", 4)


def read_back(format, paths):
    if format == "cds":
        return Table.read(paths[1], readme=str(paths[0]), format="ascii.cds")
    return Table.read(paths[0])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("format", WITH_UNITS)
def test_astropy_reads_equal_values_and_units(format, awkward, store, tmp_path, assert_same_values):
    table = read_back(format, export(store(awkward), format, tmp_path / "out"))
    assert_same_values(table, awkward)
    spaced = "prob_SN_Ia" if format == "cds" else "prob_SN Ia"
    assert table.colnames == [name.replace("prob_SN Ia", spaced) for name in awkward.column_names]
    assert [table[name].unit for name in ("dec", "period", "mean_g", "n_obs")] == [
        *(units.deg, units.day, units.uJy, None)
    ]


@pytest.mark.parametrize("format", ["fits", "votable", "ecsv", "csv"])
def test_an_empty_catalog_keeps_its_columns(format, awkward, store, tmp_path):
    table = read_back(format, export(store(awkward[:0]), format, tmp_path))
    assert (len(table), table.colnames) == (0, awkward.column_names)


@pytest.mark.parametrize("format", WITH_UNITS)
def test_text_beyond_ascii_is_kept_or_escaped(format, store, tmp_path):
    catalog = pa.table({"object_id": ["δ Sct", "a", "b"], "prob_δ": [0.5, 0.5, 0.5]})
    table = read_back(format, export(store(catalog), format, tmp_path))
    delta = r"\u03b4" if format in ("fits", "cds") else "δ"
    assert (table["object_id"][0], table.colnames[1]) == (f"{delta} Sct", f"prob_{delta}")


@pytest.mark.parametrize("format", WITH_UNITS)
def test_a_line_break_in_a_text_costs_no_row(format, store, tmp_path):
    catalog = pa.table({"object_id": ["a\n#b", "c", "d"], "n_obs": [1, 2, 3]})
    assert list(read_back(format, export(store(catalog), format, tmp_path))["n_obs"]) == [1, 2, 3]


@pytest.mark.parametrize("format", ["fits", "cds"])
def test_a_unit_that_the_format_lacks_does_not_stop_it(format, store, tmp_path):
    catalog = pa.table({"unit": ["furlong of light"] * 3, "mean_g": [1.0, 2.0, 3.0]})
    paths = export(store(catalog), format, tmp_path)
    assert read_back(format, paths)["mean_g"].unit is None
    assert b"furlong" in paths[0].read_bytes()


def test_fits_and_votable_follow_their_standards(awkward, store, tmp_path):
    path = store(awkward.drop_columns("prob_SN Ia"))
    with fits.open(export(path, "fits", tmp_path)[0]) as hdus:
        hdus.verify("exception")
        assert hdus[1].header["TUCD2"] == "pos.eq.ra;meta.main"
    table = votable.parse(export(path, "votable", tmp_path)[0], verify="exception")
    assert len(table.get_first_table().array) == len(awkward)


def test_the_readme_fits_its_lines_and_describes_the_records(awkward, store, tmp_path):
    readme, table = (
        path.read_text().splitlines() for path in export(store(awkward), "cds", tmp_path)
    )
    assert max(map(len, readme)) == 80
    _, length, records, *_ = next(line for line in readme if line.startswith("catalog.dat")).split()
    assert [len(record) for record in table] == [int(length)] * int(records)


def test_csv_has_equal_values_and_no_formula(awkward, store, tmp_path, assert_same_values):
    (path,) = export(store(awkward), "csv", tmp_path)
    with path.open(newline="") as file:
        ids = [row["object_id"] for row in csv.DictReader(file)]
    assert ids[4] == "'=1+1"
    assert unguard(pa.array(ids)).equals(awkward["object_id"].combine_chunks())
    table = Table.read(path, converters={"out_of_domain": bool})
    assert_same_values(table[table.colnames[1:]], awkward.drop_columns("object_id"))


@given(st.text("'=+-@\t\r1.a", max_size=5))
def test_guarded_text_is_never_a_formula_and_comes_back(text):
    guarded = guard(pa.array([text]))
    cell = guarded[0].as_py()
    is_number = cell.startswith(("+", "-")) and set(cell[1:]) <= set("1.")
    assert is_number or not cell.startswith(tuple("=+-@\t\r"))
    assert unguard(guarded)[0].as_py() == text


def test_lsdb_opens_hats_and_finds_objects_by_position(
    awkward, store, tmp_path, monkeypatch, caplog
):
    lsdb = pytest.importorskip("lsdb")
    monkeypatch.setattr(healpix, "ROWS_PER_TILE", 1)
    extra = pa.table({"object_id": ["near", "nowhere"], "ra": [48.0, None], "dec": [33.0, None]})
    catalog = pa.concat_tables([awkward, extra], promote_options="default")
    (folder,) = export(store(catalog), "hats", tmp_path)
    assert "1 objects with no position" in caplog.text

    opened = lsdb.open_catalog(folder)
    assert max(pixel.order for pixel in opened.get_healpix_pixels()) > 0
    rows = opened.compute().set_index("object_id").loc[awkward["object_id"].to_pylist()]
    assert len(opened) == len(catalog) - 1
    np.testing.assert_array_equal(rows["period"].astype(float), awkward["period"].to_numpy())
    assert list(opened.cone_search(48, 33, 5).compute()["object_id"]) == ["near"]
    tile = Table.read(next(folder.rglob("Npix=*")), format="parquet.votable")
    assert tile["period"].unit == units.day

    from hats.io.validation import is_valid_catalog

    assert is_valid_catalog(folder, strict=True)
    with pytest.raises(CatalogError, match="already exists"):
        export(tmp_path / "catalog.parquet", "hats", tmp_path)


def test_hats_needs_positions(awkward, store, tmp_path):
    pytest.importorskip("hats")
    with pytest.raises(CatalogError, match="needs ra and dec"):
        export(store(awkward.drop_columns(["ra", "dec"])), "hats", tmp_path)


def test_an_unknown_format_lists_the_known(awkward, store, tmp_path):
    with pytest.raises(CatalogError, match="choose from fits, votable"):
        export(store(awkward), "xlsx", tmp_path)
