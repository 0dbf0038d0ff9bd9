import numpy as np
import pyarrow as pa
import pytest
from astropy.coordinates import SkyCoord
from hypothesis import given
from hypothesis import strategies as st

from lightsift.catalogs.crossmatch import crossmatch
from lightsift.catalogs.errors import CatalogError
from lightsift.catalogs.settings import CrossmatchSettings
from lightsift.readers.tables import read_any_table

CATALOG = pa.table(
    {
        "object_id": ["a", "b", "c", "d", "007", "7"],
        "ra": [359.9999, 30, 45, 81, None, None],
        "dec": [0.0, 0, 0, 0, None, None],
        "predicted_class": ["RRab", "RRab", "EA", "EA", "EA", ""],
        "prob_RRab": [0.5] * 6,
        "prob_EA": [0.5] * 6,
    }
)


def test_a_file_from_an_archive_gives_each_status(tmp_path):
    path = tmp_path / "vsx.csv"
    path.write_text(
        "OID,Name,Type,RAJ2000,DEJ2000\n"
        "1,RR Psc,RRAB/BL,00 00 00.00,+00 00 00\n"
        "2,V1 Cet,ea,02 00 00.00,-00 00 01\n"
        "3,V2 Cet,MISC,03 00 00.00,+00 00 00\n"
        "4,007,RRAB,12 00 00.00,+00 00 00\n"
    )
    matches = crossmatch(CATALOG, read_any_table(path), CrossmatchSettings(types={"RRAB*": "RRab"}))
    assert matches.to_pydict() == {
        "match_status": ["known", "disagreeing", "known", "new", "disagreeing", ""],
        "match_id": ["RR Psc", "V1 Cet", "V2 Cet", "", "007", ""],
        "match_type": ["RRAB/BL", "ea", "MISC", "", "RRAB", ""],
        "match_separation": pytest.approx([0.36, 1, 0, None, None, None], abs=1e-6),
    }


@pytest.mark.parametrize(
    ("theirs", "status"),
    [("RRAB/BL", "known"), ("RR", "known"), ("RRC|RRAB", "known"), ("EW|MISC", "known")]
    + [(name, "disagreeing") for name in ("RRC:", "ECL", "SN Ia", "Mira")],
)
def test_the_usual_types_need_no_mapping(theirs, status):
    catalog = pa.table({"object_id": ["a"], "predicted_class": ["rr_lyrae_ab"]})
    other = pa.table({"name": ["a"], "type": [theirs]})
    assert crossmatch(catalog, other, CrossmatchSettings())["match_status"].to_pylist() == [status]


def test_a_table_without_positions_matches_by_id():
    other = pa.table({"star": ["7", "b"], "kind": ["RRab", "RRab"]})
    settings = CrossmatchSettings(id_column="Star", type_column="kind")
    status = crossmatch(CATALOG, other, settings)["match_status"].to_pylist()
    assert status == ["new", "known", "new", "new", "new", "known"]


def test_a_placeholder_is_not_a_position():
    other = pa.table({"ra": [-999.0, 200.0], "dec": [0.0, 0.0]})  # -999 degrees would be 81
    assert crossmatch(CATALOG, other, CrossmatchSettings())["match_status"][3].as_py() == "new"


@given(st.integers(0, 1000), st.integers(0, 30), st.sampled_from([0, 89.99]))
def test_separations_agree_with_astropy(seed, n_objects, dec):
    generator = np.random.default_rng(seed)
    ours, theirs = (
        pa.table({"ra": generator.normal(0, 0.002, n) % 360, "dec": generator.normal(dec, 1e-3, n)})
        for n in (n_objects, 10)
    )
    sky = [
        SkyCoord(np.array(one["ra"]), np.array(one["dec"]), unit="deg") for one in (ours, theirs)
    ]
    closest = sky[0][:, None].separation(sky[1]).arcsec.min(axis=1)
    found = crossmatch(ours, theirs, CrossmatchSettings())["match_separation"].to_numpy()
    np.testing.assert_allclose(found, np.where(closest <= 2, closest, np.nan), atol=1e-6)


@pytest.mark.parametrize(
    ("other", "settings", "message"),
    [
        ({"type": ["EA"]}, {}, "neither ra and dec nor"),
        ({"x": [1]}, {}, "neither ra and dec nor"),
        ({"name": ["a"]}, {"type_column": "kind"}, "type_column: the table has no column 'kind'"),
        ({"x": ["1h"], "dec": [0.0]}, {"ra_column": "x"}, "ra_column must hold decimal degrees"),
    ],
)
def test_an_unusable_table_says_why(other, settings, message):
    with pytest.raises(CatalogError, match=message):
        crossmatch(CATALOG, pa.table(other), CrossmatchSettings(**settings))
