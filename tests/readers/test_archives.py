"""The archives' formats, on files made here."""

import json

import fastavro
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from astropy.io import fits
from astropy.table import Table

from lightsift.errors import InputError
from lightsift.readers.discover import companions, find_files
from tests.readers.helpers import assert_same, column, epochs, load, write


def ztf_star():
    table = epochs([686103400034440, 686203400035219], 10)
    return pd.DataFrame(
        {
            "oid": table["object_id"],
            "mjd": table["mjd"],
            "mag": table["mag"],
            "magerr": table["mag_err"],
            "catflags": np.resize([0, 0, 4, 32768], 20),
            "filtercode": np.repeat(["zg", "zr"], 10),
            "ra": np.repeat([359.99995, 0.00005], 10),
            "dec": 29.87,
        }
    )


def test_one_star_in_five_formats_is_one_object(tmp_path):
    star = ztf_star()
    star.to_csv(tmp_path / "csv", index=False)
    star.to_parquet(tmp_path / "parquet")
    for kind in ("votable", "ascii.ipac", "fits"):
        Table.from_pandas(star).write(tmp_path / kind, format=kind)
    expected = load(star)
    assert column(expected, "member_ids") == ["686103400034440;686203400035219"]
    assert (expected.lengths.tolist(), expected.bands) == ([15], ("g", "r"))
    for path in tmp_path.iterdir():
        assert_same(load(path), expected)
    assert_same(load(tmp_path), expected.with_objects(n_dropped=5 * 20 - 15))


@pytest.mark.parametrize("nest", [False, True])
def test_bulk_files_and_hats_agree_with_irsa(tmp_path, nest):
    star = ztf_star().rename(columns={"mjd": "hmjd"})
    rows = []
    for filter_id, (oid, part) in enumerate(star.groupby("oid"), 1):
        curve = part[["hmjd", "mag", "magerr", "catflags"]].to_dict("list")
        row = {"objectid": oid, "filterid": filter_id, "objra": part["ra"].min(), "objdec": 29.87}
        rows.append(row | ({"lightcurve": curve} if nest else curve))
    pq.write_table(pa.Table.from_pylist(rows), tmp_path / "part0.parquet")
    write(tmp_path, "dataproduct_type=margin", "margin/hats.properties")
    write(tmp_path, "not read", "margin/part0.parquet")
    assert_same(load(tmp_path), load(star))


def test_single_precision_times_are_flagged():
    assert column(load(ztf_star().astype({"mjd": "float32"})), "flags") == ["coarse_times"]


def candidate(day, magpsf, sign="t", **fields):
    row = {"jd": 2458500.5 + day, "fid": 1, "magpsf": magpsf, "sigmapsf": 0.1, "isdiffpos": sign}
    return row | {"diffmaglim": 20.0, "magnr": 16.4, "distnr": 0.1, "distpsnr1": 0.1, **fields}


def write_alert(path, rows):
    kinds = {"fid": "int", "isdiffpos": "string"}
    fields = [{"name": name, "type": ["null", kinds.get(name, "double")]} for name in rows[0]]
    schema = {
        "type": "record",
        "name": "alert",
        "fields": [
            {"name": "objectId", "type": "string"},
            {"name": "candidate", "type": {"type": "record", "name": "row", "fields": fields}},
            {"name": "prv_candidates", "type": ["null", {"type": "array", "items": "row"}]},
        ],
    }
    alert = {"objectId": "ZTF19aaaaaaa", "candidate": rows[-1], "prv_candidates": rows[:-1] or None}
    with path.open("wb") as file:
        fastavro.writer(file, schema, [alert])


def test_overlapping_alerts_count_each_exposure_once(tmp_path):
    history = [candidate(0, None, None, sgscore1=0.1), candidate(1, 18.9, sgscore1=0.1)]
    write_alert(tmp_path / "0.avro", [candidate(1, 18.900012, sgscore1=0.1)])
    write_alert(tmp_path / "1.avro", history)
    write_alert(tmp_path / "2.avro", [*history, candidate(2, 18.5, sgscore1=0.1)])
    curves = load(tmp_path)
    assert (curves.value.tolist(), curves.is_limit.tolist()) == ([20, 18.9, 18.5], [1, 0, 0])


@pytest.mark.parametrize(
    ("score", "choice", "unit", "values"),
    [
        (0.99, "auto", "mag", 23.9 - 2.5 * np.log10([1100, 900, 900])),
        (0.01, "always", "mag", 23.9 - 2.5 * np.log10([1100, 900, 900])),
        (0.01, "auto", "uJy", [100, -100, -100]),
        (0.99, "never", "uJy", [100, -100, -100]),
    ],
)
def test_stars_get_their_reference_and_others_keep_their_sign(
    tmp_path, score, choice, unit, values
):
    rows = [candidate(day, 18.9, sign, sgscore1=score) for day, sign in enumerate("tf0")]
    write_alert(tmp_path / "a.avro", rows)
    fink = [{f"i:{name}": value for name, value in row.items()} for row in reversed(rows)]
    for path in (tmp_path / "a.avro", write(tmp_path, json.dumps(fink), "fink.json")):
        curves = load(path, reference_flux=choice)
        assert column(curves, "unit") == [unit]
        np.testing.assert_allclose(curves.value, values)


@pytest.mark.parametrize("reply", ["[]", '{"detections": [], "non_detections": []}'])
def test_an_empty_reply_has_no_objects(tmp_path, reply):
    assert len(load(write(tmp_path, reply, "ZTF19aaaaaaa.json"))) == 0


def test_rubin_alerts_of_moving_objects_stay_apart():
    ids = [(169813006680588318, 0), (0, 11), (0, 12)]
    source = {"midpointMjdTai": 61000.0, "band": "i", "psfFlux": -1500.0, "psfFluxErr": 200.0}
    alerts = [
        {"diaSource": source | {"diaObjectId": own, "ssObjectId": moving}}
        | {"diaObject": {"diaObjectId": float(own)}}
        for own, moving in ids
    ]
    curves = load(pa.Table.from_pylist(alerts))
    assert column(curves, "object_id") == ["11", "12", "169813006680588318"]
    assert (curves.value.tolist(), column(curves, "time_system")[0]) == ([-1.5] * 3, "MJD_TAI")


def write_tess(path, start, level, flux="PDCSAP_FLUX", error="PDCSAP_FLUX_ERR"):
    table = Table({"TIME": start + np.arange(5.0), "QUALITY": [0, 1, 4096, 0, 0]})
    table[flux], table[error] = level + np.array([0, 99, 10, -10, np.nan]), 0.1
    primary = fits.PrimaryHDU()
    primary.header.update(TELESCOP="TESS", OBJECT="TIC 7", RA_OBJ=10.0, DEC_OBJ=-70.0)
    curve = fits.table_to_hdu(table)
    curve.header.update(BJDREFI=2457000, BJDREFF=0.0, TIMESYS="TDB")
    fits.HDUList([primary, curve]).writeto(path)


def test_spoc_and_qlp_sectors_are_normalised_and_stitched(tmp_path):
    write_tess(tmp_path / "spoc.fits", 1000, 100)
    write_tess(tmp_path / "qlp.fits", 2000, 200, "SAP_FLUX", "KSPSAP_FLUX_ERR")
    curves = load(tmp_path)
    assert (curves.time - 56999.5).tolist() == [1000, 1002, 1003, 2000, 2002, 2003]
    np.testing.assert_allclose(curves.value, [1, 1.1, 0.9, 1, 1.05, 0.95])
    np.testing.assert_allclose(curves.error, [1e-3] * 3 + [5e-4] * 3)
    assert column(curves, "object_id") + column(curves, "unit") == ["TIC 7", "relative"]


@pytest.mark.parametrize("level", [0, -50])
def test_no_division_by_a_median_that_is_not_positive(tmp_path, level):
    write_tess(tmp_path / "a.fits", 1000, level)
    curves = load(tmp_path)
    assert curves.value.tolist() == [level, level + 10, level - 10]
    assert column(curves, "flags") == ["not_normalised"]


def test_an_snana_pair_is_read_once(tmp_path):
    head, phot = tmp_path / "SIM_HEAD.FITS", tmp_path / "SIM_PHOT.FITS"
    rows = {"MJD": [58000, 58001, -777, 58002, -777], "BAND": ["g", "r", "-", "g", "-"]}
    rows |= {"FLUXCAL": [-(10**1.44)] * 5, "FLUXCALERR": [1.0] * 5}
    Table(rows, meta={"SURVEY": "DES", "DATATYPE": "SIM_SNANA"}).write(phot, format="fits")
    with pytest.raises(InputError, match="HEAD"):
        load(phot)
    heads = {"SNID": ["01", "02"], "PTROBS_MIN": [1, 4], "PTROBS_MAX": [2, 4]}
    Table(heads).write(head, format="fits")
    assert find_files([head]) == find_files([tmp_path]) == [phot]
    assert companions(phot) == [head]
    curves = load(tmp_path)
    assert (column(curves, "object_id"), curves.lengths.tolist()) == (["01", "02"], [2, 1])
    assert column(curves, "survey") == ["simulated DES"] * 2
    np.testing.assert_allclose(curves.value, -1)


TRIPLETS = "53000.5 17.5 0.02 " + "-99.99 -99.99 -99.99 " * 4
SMALL_FILES = {
    "I/OGLE-LMC-RRLYR-1.dat": ("3001.0 17.5 0.02", "I", "OGLE"),
    "V/OGLE-BLG-RRLYR-1.dat": ("2453001.0 17.5 0.02", "V", "OGLE"),
    "catalina": (
        "MasterID,Mag,Magerr,RA,Dec,MJD,Blend\n1,17.5,0.02,1,2,53000.5,0",
        "V_CSS",
        "Catalina",
    ),
    "ptf": (
        "obsmjd,mag_autocorr,magerr_auto,fid,goodflag\n53000.5,17.5,0.02,2,1\n53001,9,1,2,0",
        "R",
        "PTF",
    ),
    "sesar": ("336.3 -0.1 " + TRIPLETS, "u", "SDSS"),
    "macleod": (TRIPLETS + "-23.7 -0.1", "u", "SDSS"),
    "aavso": ("2453001,17.5,0.02,,V,OBS,,,,,,No,,G,,,,U Sco", "V", "AAVSO"),
}


@pytest.mark.parametrize("name", SMALL_FILES)
def test_small_formats(tmp_path, name):
    text, band, survey = SMALL_FILES[name]
    curves = load(write(tmp_path, text + "\n", name), barycentric=False)
    assert [*curves.time, *curves.value, *curves.error] == [53000.5, 17.5, 0.02]
    assert (curves.bands, column(curves, "survey")) == ((band,), [survey])


@pytest.mark.parametrize(("value", "unit"), [(17.5, "mag"), (1.001, "")])
def test_bare_columns_of_no_known_survey_are_not_dated(tmp_path, value, unit):
    curves = load(write(tmp_path, f"3001.0 {value} 0.02\n", "star.dat"))
    assert curves.time.tolist() == [3001]
    assert column(curves, "time_system") + column(curves, "unit") == ["unknown", unit]


def test_gaia_flags_are_read_as_words(tmp_path):
    row = {"source_id": 4660246224404431872}
    for band, prefix in [("g", "g_transit"), ("bp", "bp"), ("rp", "rp")]:
        row["g_transit_time" if band == "g" else f"{band}_obs_time"] = "[1800.5,1801.5,NaN]"
        row |= {f"{prefix}_mag": "[15,16,NaN]", f"{prefix}_flux_over_error": "[100,100,NaN]"}
        row[f"variability_flag_{band}_reject"] = '["False","True","False"]'
    curves = load(write(tmp_path, pd.DataFrame([row]).to_csv(index=False)))
    assert (curves.time.tolist(), curves.bands) == ([56997.5] * 3, ("BP", "G", "RP"))
    np.testing.assert_allclose(curves.error, 0.010857, rtol=1e-4)


def test_forced_photometry_is_brought_to_one_zero_point(tmp_path):
    text = (
        "# Requested input R.A. = 50.5 degrees\n# Requested input Dec. = -8.5 degrees\n"
        " filter, jd, zpdiff, forcediffimflux, forcediffimfluxunc, infobitssci, procstatus\n#\n"
        " ZTF_g 2458001.5 26.4 -10 10 0 0\n ZTF_g 2458002.5 23.9 2 1 0 56,57\n"
        " ZTF_g 2458003.5 23.9 null null 0 0\n ZTF_g 2458004.5 23.9 2 1 33554432 0\n"
    )
    curves = load(write(tmp_path, text))
    np.testing.assert_allclose([curves.value, curves.error], [[-1, 2], [1, 1]])
    assert column(curves, "dec") + column(curves, "n_dropped") == [-8.5, 2]
