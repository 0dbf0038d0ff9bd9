import itertools
import json

import numpy as np
import pyarrow.parquet as pq
import pytest

from lightsift.archives.errors import ServiceError
from lightsift.readers.load import load_curves
from lightsift.readers.settings import IngestSettings
from tests.archives import sky
from tests.archives.replay import NO_DATA_KIC
from tests.archives.server import Reply, json_reply
from tests.archives.sky import FIELD


def read(fetched):
    assert not fetched.failed
    return load_curves(fetched.curves, IngestSettings())


@pytest.fixture
def bucket(archives):
    """The field as a HATS catalog whose partitions are by turns files and folders."""
    from hats.pixel_math.healpix_shim import radec2pix

    epochs = archives.epochs
    pixels = radec2pix(7, epochs["ra"].to_numpy(), epochs["dec"].to_numpy())
    root = archives.settings().hats_catalog
    lines = ["Norder,Npix", "0,11"]
    for number, (pixel, rows) in enumerate(epochs.groupby(pixels)):
        key = f"{root}/dataset/Norder=7/Dir={pixel // 10000 * 10000}/Npix={pixel}"
        ending = "/part0.snappy.parquet" if number % 2 else ".parquet"
        archives.bucket[key + ending] = sky.hats_partition(rows)
        archives.bucket[key + "0.parquet"] = b"another partition"
        lines.append(f"7,{pixel}")
    archives.bucket[f"{root}/partition_info.csv"] = "\n".join([*lines, ""]).encode()


@pytest.mark.parametrize("service", ["irsa", "hats", "alerce", "fink"])
def test_a_cone_gives_its_stars_whole_despite_every_fault(archives, bucket, fetch, service):
    archives.fail_every_other()
    cone = (*FIELD, 0.16 if service == "irsa" else 0.25)
    curves = read(fetch(service=service, cone=cone, connections=1))
    expected = sky.within(archives.epochs, *cone)
    assert len(curves) == expected["star"].nunique() > 10
    np.testing.assert_allclose(np.sort(curves.value), np.sort(expected["mag"]), atol=1e-5)


def test_hats_reads_part_of_a_partition_and_keeps_the_cut(archives, bucket, fetch):
    star = archives.stars.iloc[3]
    request = {"service": "hats", "positions": [(star.ra, star.dec)]}
    [path] = fetch(**request).curves
    assert pq.read_table(path)["objra"].to_pylist() == [star.ra] * 2
    assert all("Range" in call.headers for call in archives.calls if "Npix" in call.path)
    archives.calls.clear()
    assert fetch(**request, max_age_hours=0).curves == [path]
    assert not any("Npix" in call.path for call in archives.calls)
    assert fetch(**request, min_epochs=10_000).curves == []


def test_a_damaged_partition_is_a_failure(archives, bucket, fetch):
    for key in [key for key in archives.bucket if key.endswith(".parquet")]:
        archives.bucket[key] = b"PAR1" + bytes(100) + b"\x10\0\0\0PAR1"
    with pytest.raises(ServiceError, match="is not a ZTF partition"):
        fetch(service="hats", cone=(*FIELD, 0.1))


@pytest.mark.parametrize("catalog", ["chen2020", "vsx", "gaia-dr3"])
def test_labels_come_in_pages_once_each(archives, fetch, catalog):
    archives.fail_every_other()
    positions = archives.stars[["ra", "dec"]].to_numpy().tolist()[:52]
    request = {"labels": catalog, "cone": (*FIELD, 1), "positions": positions}
    path = fetch(**request).labels
    labels = pq.read_table(path).to_pandas()
    assert labels["label"].tolist() == archives.stars["kind"].map(sky.CHEN_TYPES).tolist()
    assert labels["ra"].tolist() == archives.stars["ra"].tolist()
    changed = path.stat().st_mtime_ns
    assert fetch(**request, max_age_hours=0).labels.stat().st_mtime_ns == changed


def test_failed_labels_stop_the_fetch(archives, fetch):
    archives.faults = itertools.repeat("500")
    with pytest.raises(ServiceError, match="HTTP 500"):
        fetch(service="irsa", labels="vsx", cone=(*FIELD, 0.1))
    assert {call.path for call in archives.calls} == {"/vizier/sync"}


def test_kepler_quarters_are_one_star_however_its_id_is_spelt(archives, fetch):
    archives.fail_every_other()
    fetched = fetch(service="kepler", ids=["KIC 7", "kplr000000007", NO_DATA_KIC], connections=1)
    assert [path.name[-11:] for path in fetched.curves] == ["30_llc.fits", "31_llc.fits"]
    assert fetched.empty == [str(NO_DATA_KIC)]
    assert read(fetched).lengths.tolist() == [1200]
    [short] = fetch(service="kepler", ids=[7], kepler_cadence="short", connections=1).curves
    assert short.name.endswith("_slc.fits")


def test_a_position_does_not_bring_its_neighbour(fetch):
    fetched = fetch(service="kepler", positions=[(290, 44.5)])
    assert {path.name[:13] for path in fetched.curves} == {"kplr000000007"}


def test_each_tess_sector_comes_from_the_best_pipeline(archives, fetch):
    star = "0000000261136679"
    wanted = [
        f"hlsp_qlp_tess_ffi_s0003-{star}_tess_v02_llc.fits",
        f"hlsp_tess-spoc_tess_phot_{star}-s0002_tess_v1_lc.fits",
        f"tess2018206045859-s0001-{star}-0120-s_lc.fits",
    ]
    archives.tess_files = [
        *wanted,
        *(f"hlsp_qlp_tess_ffi_s000{sector}-{star}_tess_v01_llc.fits" for sector in (1, 2, 3)),
        f"tess2018206045859-s0001-{star}-0120-a_fast-lc.fits",
        f"../tess2018206045859-s0004-{star}-0120-s_lc.fits",
    ]
    request = {"service": "tess", "ids": ["TIC 261136679"]}
    assert [path.name for path in fetch(**request).curves] == wanted
    assert [path.name for path in fetch(**request, tess_sectors=[2]).curves] == wanted[1:2]


def test_a_failed_mast_query_is_not_no_data(archives, fetch):
    archives.fail(lambda reply: json_reply({"status": "ERROR", "msg": "database down", "data": []}))
    with pytest.raises(ServiceError, match="database down"):
        fetch(service="kepler", ids=[7])


@pytest.mark.parametrize("service", ["alerce", "fink"])
def test_an_unknown_object_is_no_data_but_a_wrong_url_is_a_failure(archives, fetch, service):
    request = {"service": service, "ids": ["ZTF25zzzzzzz"]}
    assert fetch(**request).empty == ["ZTF25zzzzzzz"]
    with pytest.raises(ServiceError, match="HTTP 404"):
        fetch(**request, **{f"{service}_url": f"{archives.url}/moved"})


def test_a_broker_s_odd_name_goes_nowhere(archives, fetch):
    archives.fail(lambda reply: json_reply([{"i:objectId": "../../escaped"}]))
    with pytest.raises(ServiceError, match="not an object's name"):
        fetch(service="fink", cone=(*FIELD, 0.1))
    assert len(archives.calls) == 1


def test_fink_s_silent_row_limit_is_a_failure(archives, fetch):
    archives.fail(lambda reply: json_reply([{"i:jd": 1}] * 10_000))
    with pytest.raises(ServiceError, match="some are missing"):
        fetch(service="fink", ids=["ZTF18aaaaaaa"])


def test_fink_is_sent_a_rubin_id_as_text(archives, fetch):
    archives.routes["/fink_rubin/api/v1/sources"] = lambda call: json_reply([])
    fetch(service="fink", ids=[170587115523932323])
    assert archives.calls[0].params["diaObjectId"] == "170587115523932323"


@pytest.mark.parametrize(
    ("service", "object_id", "route", "recording", "detections"),
    [
        ("irsa", "284105200038358", "/irsa", "ztf_irsa_csv/cone_gaia*.csv", 897),
        ("alerce", "ZTF20aaelulu", "/alerce/objects/.*", "alerce/*_lightcurve.json", 58),
        ("alerce", "170587116732416143", "/alerce_rubin/.*/detections", "alerce/lsst_*.json", 3),
        ("fink", "ZTF19aaosfcb", "/fink/api/v1/objects", "fink/*_objects.json", 3),
        ("kepler", "11442793", "/mast/.*/file", "kepler_llc/*2009350155506_llc.fits", 4134),
    ],
)
def test_recorded_light_curves(
    archives, fetch, shared, service, object_id, route, recording, detections
):
    [path] = (shared / "formats").glob(recording)
    archives.routes[route] = lambda call: Reply(path.read_bytes())
    curves = read(fetch(service=service, ids=[object_id]))
    assert curves.count(~curves.is_limit).tolist() == [detections]
    assert object_id in curves.objects["member_ids"][0].as_py()


def test_recorded_empty_and_error_replies(archives, fetch, shared):
    def recorded(name, status=200):
        return lambda reply: Reply((shared / "formats" / name).read_bytes(), status)

    archives.fail(recorded("ztf_irsa_csv/cone_empty.csv"))
    assert fetch(service="irsa", cone=(*FIELD, 0.1)).empty
    archives.fail(*(recorded(f"http_replies/mast_{name}.json") for name in ("caom", "products")))
    assert fetch(service="kepler", ids=[7]).empty == ["7"]  # they list no light curve
    assert len(json.loads(archives.calls[-1].params["request"])["params"]["obsid"].split(",")) > 1
    archives.fail(recorded("http_replies/vizier_tap_error_400.xml", 400))
    with pytest.raises(ServiceError, match="HTTP 400 Incorrect ADQL query"):
        fetch(labels="chen2020", cone=(*FIELD, 0.1))
