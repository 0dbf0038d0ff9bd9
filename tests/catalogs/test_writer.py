import subprocess
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from astropy import units
from astropy.table import Table
from hypothesis import given
from hypothesis import strategies as st

from lightsift.catalogs import writer
from lightsift.catalogs.errors import CatalogError
from lightsift.catalogs.writer import StoredTable, read_catalog, read_rows, write_table


@pytest.mark.filterwarnings("error")
def test_astropy_reads_values_units_and_descriptions(awkward, store, assert_same_values):
    table = Table.read(store(awkward), format="parquet.votable")
    assert table.colnames == awkward.column_names
    assert_same_values(table, awkward)
    assert [table[name].unit for name in ("ra", "period", "mean_g", "n_obs")] == [
        *(units.deg, units.day, units.uJy, None)
    ]
    assert table["prob_SN Ia"].description == "Probability of class SN Ia"
    assert table["ra"].meta["ucd"] == "pos.eq.ra;meta.main"
    assert all(column.description for column in table.itercols())


def test_pandas_reads_ids_exactly(awkward, store):
    assert list(pd.read_parquet(store(awkward))["object_id"]) == awkward["object_id"].to_pylist()


def test_missing_values_take_one_form_and_lists_of_text_are_joined(store):
    table = pa.table(
        {
            "period": [np.nan, 1.0, None],
            "flags": [["a", "b"], [], None],
            "band": pa.array(["g", None, "r"]).dictionary_encode(),
            "out_of_domain": [True, None, False],
            "member": pa.array([1, 2, None], pa.uint16()),
        }
    )
    assert pq.read_table(store(table)).to_pydict() == {
        "period": [None, 1.0, None],
        "flags": ["a;b", "", ""],
        "band": ["g", "", "r"],
        "out_of_domain": [True, False, False],
        "member": [1, 2, None],
    }


@pytest.mark.parametrize(
    ("given_units", "unit"), [(["mag"] * 3, "mag"), (["mag", "mag", "uJy"], None)]
)
def test_a_brightness_has_a_unit_only_if_all_rows_share_it(store, given_units, unit):
    path = store(pa.table({"unit": given_units, "mean_g": [1.0, 2.0, 3.0]}))
    assert Table.read(path, format="parquet.votable")["mean_g"].unit == unit


def test_an_empty_table_keeps_its_columns(awkward, store):
    path = store(awkward[:0])
    assert read_catalog(path).schema == awkward.schema
    assert Table.read(path, format="parquet.votable").colnames == awkward.column_names


def test_a_simulated_row_in_any_batch_marks_the_file(store):
    assert "simulated" not in StoredTable(store(pa.table({"survey": ["ZTF"] * 3}))).metadata
    mixed = pa.table({"survey": ["ZTF", "ZTF", "simulated ZTF"]})
    assert StoredTable(store(mixed)).metadata["simulated"] == "true"


def test_a_newer_format_is_refused(awkward, store, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(writer, "FORMAT_VERSION", writer.FORMAT_VERSION + 1)
        path = store(awkward)
    with pytest.raises(CatalogError, match=r"format version 2.*upgrade"):
        read_catalog(path)


def test_a_missing_or_cut_file_is_named(awkward, store, tmp_path):
    with pytest.raises(CatalogError, match=r"catalog\.parquet: no such file"):
        read_catalog(tmp_path)
    path = store(awkward)
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(CatalogError, match="not a whole Parquet file"):
        read_catalog(path)


def test_rows_come_in_the_order_asked(awkward, store):
    rows = read_rows(store(awkward), ["NA", "absent", "170587115523932324"])
    assert rows.equals(awkward.take([3, 1]))


@given(st.lists(st.lists(st.text('0aδ🌟 "\n<'), max_size=3)))
def test_any_text_in_any_batches_survives(tmp_path_factory, batches):
    path = tmp_path_factory.mktemp("text") / "table.parquet"
    tables = (pa.table({"object_id": pa.array(ids, pa.string())}) for ids in batches)
    ids = [text for batch in batches for text in batch]
    assert write_table(path, tables) == len(ids)
    assert list(Table.read(path, format="parquet.votable")["object_id"]) == ids


def test_writing_and_reporting_import_nothing_slow():
    code = "import sys, lightsift.catalogs.report; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"astropy", "matplotlib", "scipy", "sklearn"} & set(modules)


def test_text_as_a_dictionary_is_stored_like_plain_text(tmp_path):
    plain = pa.table(
        {"object_id": ["a", "bcd"], "survey": ["simulated ZTF"] * 2, "unit": ["Jy"] * 2}
    )
    coded = pa.table({name: plain[name].dictionary_encode() for name in plain.column_names})
    for name, table in (("plain", plain), ("coded", coded)):
        write_table(tmp_path / name, [table, table])
    one, other = (pq.read_table(tmp_path / name) for name in ("plain", "coded"))
    assert one.equals(other, check_metadata=True)
