"""Merging members, joining labels, and reading back what was written."""

import json

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from lightsift.curves import Curves
from lightsift.errors import InputError
from lightsift.readers.labels import join_labels, join_table, read_labels
from lightsift.readers.members import merge_members
from lightsift.readers.output import objects_table, observations_table
from lightsift.readers.settings import IngestSettings, LabelSettings
from lightsift.readers.tables import read_any_table
from tests.readers.helpers import assert_same, column, epochs, load, write


def members(arcsec, survey="ZTF"):
    dec = [offset / 3600 for offset in arcsec.values()]
    columns = {"ra": 0.0, "dec": dec, "survey": survey, "position_rank": 0.1}
    return Curves.from_arrays(list(arcsec), [0] * len(dec), [], [], [], **columns).objects


def merged(table, previous=None, **settings):
    if previous:
        previous = pa.table({"member_id": list(previous), "object_id": list(previous.values())})
    return merge_members(table, IngestSettings(**settings), previous).to_pylist()


def test_no_chain_forms():
    assert merged(members({"d": 0, "c": 0.7, "b": 1.5, "a": 2.1})) == ["c", "c", "a", "a"]


def test_only_ztf_ids_merge_by_default():
    pair = members({"a": 0, "b": 0.5}, survey="")
    assert (merged(pair), merged(pair, merge="all")) == (["a", "b"], ["a", "a"])


def test_an_object_keeps_its_id_when_it_gains_or_loses_a_member():
    assert merged(members({"5": 0, "1": 0.2}), {"5": "5"}) == ["5", "5"]
    assert merged(members({"6": 0}), {"5": "5", "6": "5"}) == ["5"]
    assert merged(members({"5": 0, "1": 9}), {"5": "5", "1": "5"}) == ["5", "1"]


@pytest.fixture
def varied():
    ztf = epochs(["1", "2"]).assign(ra=10.0, dec=5.0, survey="ZTF", is_limit=[1, 0] * 8)
    counts = epochs(["counts"]).rename(columns={"mag": "flux (e-/s)", "mjd": "time"})
    spoilt = epochs(["empty"]).assign(mag=99.0)
    return load([ztf, counts.drop(columns="mag_err"), spoilt, epochs(["", "a;b"])])


def save(curves, folder):
    units = set(column(curves, "unit"))
    pq.write_table(observations_table(curves, units), folder / "observations.parquet")
    pq.write_table(objects_table(curves), folder / "objects.parquet")
    write(folder, json.dumps({"versions": {"lightsift": "1"}}), "manifest.json")


def test_the_output_reads_back_to_the_same_curves(tmp_path, varied):
    save(varied, tmp_path)
    write(tmp_path, "time,mag\n1,15\n", "work/other.csv")
    assert_same(load(tmp_path), varied)
    assert_same(load(tmp_path, time_system="HJD_UTC", time_offset=5, zero_point=25), varied)


def test_observations_alone_are_not_corrected_twice(tmp_path, varied):
    save(varied, tmp_path)
    (tmp_path / "objects.parquet").unlink()
    positions = write(tmp_path, "object_id,ra,dec\n1,10,5\n")
    curves = load(tmp_path / "observations.parquet", metadata=positions)
    assert curves.time.tolist() == varied.time.tolist()
    assert column(curves, "time_system") == ["BJD_TDB", "MJD_UTC", "unknown"]
    assert column(curves, "unit") == ["mag", "mag", "e-/s"]


def test_the_tables(varied):
    empty, star = (objects_table(varied).to_pylist()[row] for row in (-1, 1))
    assert (empty["n_obs"], empty["first_time"], empty["bands"]) == (0, None, "")
    assert (star["n_obs"], star["n_limits"], star["bands"]) == (8, 8, "g;r")
    assert star["last_time"] == varied.time[:16].max()
    rows = observations_table(varied, ["mag", ""])
    assert rows["mag_err"][:16].is_null().to_pylist() == rows["is_limit"][:16].to_pylist()
    assert rows.schema == observations_table(Curves.concat([]), ["mag", ""]).schema


OBJECTS = pa.table(
    {
        "object_id": ["007", "1", "KIC 42", "NA", "twice"],
        "member_ids": ["007", "1;2", "KIC 42", "NA", "twice"],
        "ra": [None, 10.0, 20.0, 359.99995, None],
        "dec": [None, 0.0, 0.0, 0.0, None],
    }
)


def test_labels_join_by_id_member_number_or_position(tmp_path):
    text = (
        "Name;Type;RAJ2000;DEJ2000;z\n007;RRAB/BL;1,5;2,5;0,1\n2; EA ;;;\n42;EW;;;\n"
        "VSX 9;RRAB;0,00005;0;\n7;EA;;;\ntwice;EA;;;\ntwice;EW;;;\n1;;;;\n"
    )
    settings = LabelSettings(classes={"RRAB*": "RRab"})
    joined, counts = join_labels(OBJECTS, read_labels(write(tmp_path, text), settings), settings)
    assert joined["label"].to_pylist() == ["RRab", "EA", "EW", "RRab", ""]
    assert joined["ra"].to_pylist() == [1.5, 10, 20, 359.99995, None]
    assert joined["z"].to_pylist() == [0.1, None, None, None, None]
    assert counts == {"matched": 4, "unmatched": 1, "conflicting": 1}


def test_any_table_joins_to_the_nearest():
    table = pd.DataFrame({"ra": [10.0002, 10.0001], "dec": 0.0, "period": [1.0, 2.0]})
    joined, counts = join_table(OBJECTS, read_any_table(table), 1)
    assert joined["period"].to_pylist() == [None, 2, None, None, None]
    assert counts == {"matched": 1, "unmatched": 0, "conflicting": 1}


def test_text_stays_text(tmp_path):
    path = write(tmp_path, "object_id,target,gaia\n'=1+1,92,170587115523932323\nNA,088,\n")
    assert read_labels(path, LabelSettings()).to_pydict() == {
        "object_id": ["=1+1", "NA"],
        "gaia": ["170587115523932323", ""],
        "label": ["92", "088"],
    }


@pytest.mark.parametrize(
    ("text", "cause"),
    [("object_id,kind\na,b\n", "labelling.column"), ("label,ra\nEA,1\n", "neither")],
)
def test_unusable_labels_name_the_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read_labels(write(tmp_path, text), LabelSettings())


def test_tables_without_ids_are_one_object_each():
    table = epochs(["a"]).drop(columns="object_id")
    assert column(load([table]), "object_id") == ["curve"]
    assert column(load([table, table, epochs(["a"])]), "object_id") == ["a", "curve_0", "curve_1"]


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_file_with_only_a_header_keeps_its_row(tmp_path, suffix):
    table = epochs(["a"]).drop(columns="object_id")
    for name, rows in [("empty", table[:0]), ("full", table)]:
        getattr(rows, f"to_{suffix}")(tmp_path / f"{name}.{suffix}", index=False)
    curves = load(tmp_path)
    assert column(curves, "status") == ["too_few_points", "ok"]
    assert column(curves, "n_dropped") == [0, 0]


def test_labels_by_position_need_curves_with_positions():
    labels = pa.table({"ra": [1.0], "dec": [2.0], "label": ["x"]})
    with pytest.raises(InputError, match="no light curve has one"):
        join_labels(load(epochs()).objects, labels, LabelSettings())


def test_a_glob_works_below_a_folder_with_brackets(tmp_path):
    path = write(tmp_path, "time,mag\n1,15\n", "survey [2]/deep/a.csv")
    for pattern in ("deep/*.csv", "**/*.csv", "**", "d*"):
        assert column(load(path.parents[1] / pattern), "object_id") == ["a"]
