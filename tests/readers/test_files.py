"""Kinds of file, compression, limits, and finding files."""

import bz2
import gzip
import json
import lzma
import zipfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from astropy import units
from astropy.io import fits
from astropy.table import Table
from astropy.time import Time
from astropy.timeseries import TimeSeries

from lightsift.errors import InputError
from lightsift.readers.discover import find_files
from lightsift.readers.registry import read_file
from lightsift.readers.settings import IngestSettings
from tests.readers.helpers import assert_same, column, epochs, load, write

IDS = ["007", "170587115523932323", "170587115523932324", "NA", "a;b"]
TABLE = epochs(IDS)
CSV = TABLE.to_csv(index=False).encode()
LISTS = TABLE.groupby("object_id", as_index=False).agg(list)
RECORDS = [
    {"object_id": name, "lc": rows.drop(columns="object_id").to_dict("records")}
    for name, rows in TABLE.groupby("object_id")
]


def with_astropy(kind):
    return lambda path: Table.from_pandas(TABLE).write(path, format=kind)


def zipped(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("../../escape.csv", CSV)


def struct_of_lists(path):
    curves = LISTS.drop(columns="object_id").to_dict("records")
    pq.write_table(pa.table({"object_id": IDS, "lightcurve": curves}), path)


WRITERS = {
    **{kind: with_astropy(kind) for kind in ("fits", "votable", "ascii.ecsv", "ascii.ipac")},
    "parquet": TABLE.to_parquet,
    "parquet lists": LISTS.to_parquet,
    "parquet struct of lists": struct_of_lists,
    "parquet list of structs": lambda path: pq.write_table(pa.Table.from_pylist(RECORDS), path),
    "csv lists": LISTS.to_csv,
    "json records": lambda path: TABLE.to_json(path, orient="records"),
    "json lines": lambda path: TABLE.to_json(path, orient="records", lines=True),
    "json columns": TABLE.to_json,
    "json lists": lambda path: path.write_text(json.dumps(TABLE.to_dict("list"))),
    "json nested": lambda path: path.write_text(json.dumps(RECORDS)),
    "gzip": lambda path: path.write_bytes(gzip.compress(CSV)),
    "bzip2": lambda path: path.write_bytes(bz2.compress(CSV)),
    "xz": lambda path: path.write_bytes(lzma.compress(CSV)),
    "zip": zipped,
}


@pytest.mark.parametrize("kind", WRITERS)
def test_every_kind_is_known_by_its_content_and_keeps_ids_exact(tmp_path, kind):
    WRITERS[kind](tmp_path / "file")
    curves = load(tmp_path / "file")
    assert column(curves, "object_id") == IDS
    assert_same(curves, load(TABLE))


@pytest.mark.parametrize(
    "kind", ["fits", "votable", "parquet", "json records", "gzip", "xz", "zip"]
)
def test_a_file_that_was_cut_off_is_an_error_even_in_a_folder(tmp_path, kind):
    WRITERS[kind](path := tmp_path / "file")
    whole = path.read_bytes()
    for size in (len(whole) // 3, len(whole) // 2):
        path.write_bytes(whole[:size])
        with pytest.raises(InputError, match="file: "):
            list(read_file(path, IngestSettings(), named=False))


def test_long_ids_beside_an_empty_one(tmp_path):
    ids = [170587115523932323, 170587115523932324, None]
    table = pd.DataFrame({"id": pd.array(ids, "Int64"), "time": 1.0, "mag": 15.0})
    table.to_csv(tmp_path / "a.csv")
    table.to_parquet(tmp_path / "a.parquet")
    write(tmp_path, json.dumps([{"id": name, "time": 1, "mag": 15} for name in ids]), "a.json")
    for source in (table, table.astype({"id": object}), *tmp_path.iterdir()):
        curves = load(source)
        assert column(curves, "object_id") == ["", "170587115523932323", "170587115523932324"]
        assert column(curves, "status")[0] == "no_id"
    with pytest.raises(InputError, match="floating-point"):
        load(table.astype({"id": float}))


def test_fits_columns_that_need_scaling(tmp_path):
    table = Table({"id": np.array([40000] * 3, np.uint16), "time": [1, 2, 3], "mag": [15.0] * 3})
    table.write(tmp_path / "a.fits")
    assert column(load(tmp_path), "object_id") == ["40000"]


def test_time_series_and_quantities():
    time = Time([58000.0, 58001.0], format="mjd", scale="tai")
    curves = load(TimeSeries(time=time, data={"flux": [1.0, 2.0] * units.mJy}))
    assert (curves.time.tolist(), curves.value.tolist()) == ([58000, 58001], [1000, 2000])
    assert column(curves, "time_system") + column(curves, "unit") == ["MJD_TAI", "uJy"]


def test_a_date_index_is_the_time():
    frame = pd.DataFrame({"value": [1.0, 2.0]}, pd.to_datetime(["2024-01-02", "2024-01-03"]))
    assert load(frame).time.tolist() == [60311, 60312]


def test_an_empty_curve_keeps_its_row():
    empty = {"object_id": "empty", "lc": []}
    curves = load(pa.Table.from_pylist([*RECORDS, empty]))
    assert curves.lengths.tolist() == [8] * 5 + [0]
    assert column(curves, "n_dropped") == [0] * 6


def test_batches_are_bounded(tmp_path, monkeypatch):
    monkeypatch.setattr("lightsift.readers.files.opening.BATCH_ROWS", 20)
    LISTS.to_parquet(path := tmp_path / "a.parquet")
    assert [len(raw.time) for raw in read_file(path, IngestSettings())] == [16, 16, 8]


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress])
def test_a_file_that_unpacks_too_far_is_refused(tmp_path, compress):
    (tmp_path / "a").write_bytes(compress(b"time,mag\n" + b"1,15\n" * 100_000))
    with pytest.raises(InputError, match="max_decompressed_mb"):
        load(tmp_path, max_decompressed_mb=0.1)


def test_other_files_are_skipped_in_a_folder_and_refused_by_name(tmp_path):
    write(tmp_path, CSV.decode(), "deep/curves.csv")
    write(tmp_path, CSV.decode().replace("007", "hidden"), ".cache/curves.csv")
    write(tmp_path, "# Notes", "README.md")
    write(tmp_path, "object_id,ra,dec\na,1,2\n", "positions.csv")
    fits.PrimaryHDU(np.zeros((2, 2))).writeto(tmp_path / "image.fits")
    labels = write(tmp_path, "object_id,label,mag,epoch\na,RRab,15,58000\n", "labels.csv")
    (tmp_path / "deep/loop").symlink_to(tmp_path)
    assert column(load(tmp_path), "object_id") == IDS
    with pytest.raises(InputError, match="holds no light curves"):
        load(labels)


def test_globs_and_missing_inputs(tmp_path):
    files = [write(tmp_path, "x", name) for name in ("a/1.csv", "b/[2].csv")]
    assert find_files([tmp_path / "**/*.csv", files[1]]) == files
    (tmp_path / "empty").mkdir()
    for name, cause in [("gone.csv", "no such file"), ("empty", "holds no data files")]:
        with pytest.raises(InputError, match=f"{name}: {cause}"):
            find_files([tmp_path / name])


def test_ids_from_file_and_folder_names(tmp_path):
    for name in ("RR Lyr.v2.csv", "one/lc.csv", "two/lc.csv", "object_id=a%2Fb/band=g/part-0.csv"):
        write(tmp_path, "time,mag\n1,15\n", name)
    curves = load(tmp_path)
    assert column(curves, "object_id") == ["RR Lyr.v2", "a/b", "one", "two"]
    assert curves.bands == ("", "g")
