from pathlib import Path

import pytest
from astropy.io.votable.ucd import check_ucd
from astropy.units import Unit

from lightsift.catalogs.columns import INPUT_UNIT, TABLES
from lightsift.catalogs.schema import find_column, with_current_columns

COLUMNS = [(name, column) for table in TABLES.values() for name, column in table.items()]


def test_the_manual_lists_the_current_columns():
    page = (Path(__file__).parents[2] / "docs" / "catalog.md").read_text(encoding="utf-8")
    assert page == with_current_columns(page), "run python -m lightsift.catalogs.schema PAGE"


def test_each_column_is_defined_once_with_a_standard_unit_and_ucd():
    assert len(dict(COLUMNS)) == len(COLUMNS)
    for name, (description, unit, ucd) in COLUMNS:
        assert description.isascii() and description
        assert check_ucd(ucd, check_controlled_vocabulary=True), name
        if unit not in ("", INPUT_UNIT):
            assert Unit(unit, format="vounit") == Unit(unit, format="cds")


@pytest.mark.parametrize(
    ("name", "description"),
    [
        ("prob_<a>\\1", "Probability of class <a>\\1"),
        ("mean_g", "Weighted mean of the detections in band g"),
        ("mean_before", "Mean before preparing"),
        ("kpss_p_after", "KPSS p-value after preparing"),
    ],
)
def test_families_describe_each_member(name, description):
    assert find_column(name).description == description
