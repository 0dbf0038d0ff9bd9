"""The same services' other layouts, and files as users repack them."""

import io
import tarfile
import zipfile

import numpy as np
import pandas as pd
import pytest
from astropy.io import fits
from astropy.table import Table

from lightsift.errors import InputError
from lightsift.readers.tables import read_any_table
from tests.readers.helpers import assert_same, column, epochs, load, write

SNANA = """SURVEY: DES
SNID: 0642
RA: 36.75 deg
DECL: -4.5 deg
SIM_TYPE: 1
VARLIST:  MJD  FLT FIELD  FLUXCAL FLUXCALERR  MAG MAGERR
OBS:  56194.145  g NULL   1000    10          20  0.01  # a remark
DETECTION: trigger
OBS:  56195.156  g NULL   -100    10          99  9
END:
"""


def test_snana_text_keeps_negative_fluxes(tmp_path):
    curves = load(write(tmp_path, SNANA, "des.dat"))
    np.testing.assert_allclose(curves.value, [36.3078, -3.63078], rtol=1e-5)
    names = ("object_id", "ra", "dec", "survey")
    assert [column(curves, name)[0] for name in names] == ["0642", 36.75, -4.5, "simulated DES"]


@pytest.mark.parametrize(
    "text",
    [
        "# Sky Patrol\n\nJD,Flux,Flux Error,Mag,Mag Error,Limit,FWHM,Filter,Quality\n"
        "2457148.5,26,0.1,12.9,0.01,16.9,1.7,V,G\n2457149.5,26,0.1,11.0,0.01,16.9,1.7,V,B\n"
        "2457150.5,0.1,0.1,16.9,99.999,16.9,1.7,V,G\n",
        "hjd,camera,mag,mag_err,flux,flux_err\n"
        "2457148.5,bc,12.9,0.01,26,0.1\n2457150.5,bc,16.9,99.99,0.1,0.1\n",
        "#TYPE=EXTENDED\n#DATE=JD\n#NAME,DATE,MAG,MERR,FILT,TRANS,MTYPE\n"
        "SS CYG,2457148.5,12.9:,0.01,V,NO,STD\nSS Cyg,2457150.5,<16.9,na,V,NO,STD\n",
        "JD,mag,uncert,band,by,val,starName,fainterThan\n2457148.5,12.9,0.01,V,A,Z,SS CYG,0\n"
        "2457149.5,11.0,,V,A,T,SS CYG,0\n2457150.5,16.9,,V,A,Z,SS Cyg,1\n",
    ],
    ids=["Sky Patrol 2", "ASAS-SN variables", "AAVSO report", "AAVSO service"],
)
def test_other_layouts_give_a_detection_and_a_limit(tmp_path, text):
    curves = load(write(tmp_path, text))
    assert (len(curves), curves.bands) == (1, ("V",))
    assert (curves.time.tolist(), curves.value.tolist()) == ([57148, 57150], [12.9, 16.9])
    assert curves.is_limit.tolist() == [False, True]


def test_an_ogle_event_is_named_by_its_folder(tmp_path):
    curves = load(write(tmp_path, "2457420.5 17.4 0.02 5.1 600\n", "OGLE-2019-BLG-0002/phot.dat"))
    assert (column(curves, "object_id"), curves.time.tolist()) == (["OGLE-2019-BLG-0002"], [57420])


def test_alerces_plain_names_are_difference_magnitudes_too():
    table = {"mjd": [59000, 59001], "fid": 1, "mag": 18.9, "e_mag": 0.1, "isdiffpos": [1, -1]}
    np.testing.assert_allclose(load(pd.DataFrame(table)).value, [100, -100])


def test_forced_photometry_of_several_objects_in_one_table():
    table = {"name": ["nova", "star"], "jd": 2459000.5, "filter": "ZTF_g", "zpdiff": 23.9}
    table |= {"forcediffimflux": -5, "forcediffimfluxunc": 1, "dnearestrefsrc": [4, 0.1]}
    table |= {"nearestrefmag": 18.9, "nearestrefchi": 1, "nearestrefsharp": 0}
    curves = load(pd.DataFrame(table))
    np.testing.assert_allclose(curves.value, [-5, 95])
    assert column(curves, "flags") == ["difference", "reference_added"]


def test_units_of_angles_and_errors(tmp_path):
    path = write(tmp_path, "id,mjd,mag,err (mmag),RA (h),dec [rad]\na,58000,15,5,10.5,0.5\n")
    curves = load(path)
    assert curves.error.tolist() == [0.005]
    for table in (curves.objects, read_any_table(path)):
        assert (table["ra"][0].as_py(), table["dec"][0].as_py()) == (157.5, np.degrees(0.5))


def test_a_field_without_ids_is_not_one_curve():
    table = pd.DataFrame({"mjd": [58000, 58001], "mag": 15, "ra": [10, 10.1], "dec": 0})
    with pytest.raises(InputError, match="over an arcminute apart"):
        load(table)
    assert len(load(table, columns={"object_id": ""})) == 1
    assert len(load(table.assign(ra=[359.9999, 0.0001]))) == 1


@pytest.mark.parametrize(
    ("header", "cells", "settings"),
    [
        ("date,UT", "2024-01-31,18:00:00", {}),
        ("date,UT", "20240131,18:00", {}),
        ("date", "45322.75", {"time_system": "MJD_UTC", "time_offset": 15018}),
        (
            "timestamp",
            "1706724000",
            {"time_system": "MJD_UTC", "time_offset": 40587, "time_unit": "s"},
        ),
    ],
)
def test_dates_in_two_columns_or_as_counts(tmp_path, header, cells, settings):
    path = write(tmp_path, f"{header},mag\n{cells},15\n")
    assert load(path, **settings).time.tolist() == [60340.75]
    if settings:
        with pytest.raises(InputError, match=f"to {settings['time_offset']}"):
            load(path)


def test_a_number_in_brackets_is_ambiguous(tmp_path):
    with pytest.raises(InputError, match=r"'flux': '\(2.5\)' may be negative"):
        load(write(tmp_path, "mjd,flux\n58000,1\n58001,(2.5)\n58002,3\n"))


def test_pixel_files_beside_the_curves_are_skipped(tmp_path):
    pixels = fits.table_to_hdu(Table({"TIME": [1.0], "FLUX": np.ones((1, 3, 3))}))
    pixels.name = "PIXELS"
    pixels.writeto(tmp_path / "star_tp.fits")
    assert len(load(tmp_path)) == 0
    with pytest.raises(InputError, match="holds pixels"):
        load(tmp_path / "star_tp.fits")


def pack(path, texts):
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w") as archive:
            for name, text in texts.items():
                archive.writestr(name, text)
        return path
    with tarfile.open(path, "w:gz") as archive:
        for name, text in texts.items():
            info = tarfile.TarInfo(name)
            info.size = len(text)
            archive.addfile(info, io.BytesIO(text.encode()))
    return path


@pytest.mark.parametrize("name", ["curves.zip", "curves.tar.gz"])
def test_an_archive_reads_like_a_folder(tmp_path, name):
    texts = {
        f"phot/{star}.csv": rows.drop(columns="object_id").to_csv(index=False)
        for star, rows in epochs().groupby("object_id")
    }
    path = pack(tmp_path / name, texts | {"README": "Two stars"})
    assert_same(load(path), load(epochs()))
    with pytest.raises(InputError, match="max_decompressed_mb"):
        load(path, max_decompressed_mb=1e-4)
    with pytest.raises(InputError, match=f"{name}: phot/c.csv: is empty"):
        load(pack(path, texts | {"phot/c.csv": ""}))


def test_an_archive_cannot_write_outside_its_folder(tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(scratch))
    texts = {"../../a.csv": "mjd,mag\n58000,15\n"}
    assert column(load(pack(tmp_path / "a.zip", texts)), "object_id") == ["a"]
    with pytest.raises(InputError, match="outside"):
        load(pack(tmp_path / "a.tgz", texts))
    assert not list(scratch.iterdir())
