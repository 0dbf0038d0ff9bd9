import pyarrow as pa
import pytest

from lightsift import InputError
from lightsift.configure import load_config
from lightsift.curves import Curves
from lightsift.lookups import extras_of

OBJECTS = Curves.from_arrays(["007", "NA", "c"], [0, 0, 0], [], [], []).objects


@pytest.fixture
def config(tmp_path):
    (tmp_path / "hosts.csv").write_text("object_id,Redshift,host\nNA,0.1,M 31\n007,,M 33\n")
    return load_config({"ingest": {"metadata": tmp_path / "hosts.csv"}})


def test_extra_inputs_come_from_the_metadata_table(config):
    extras = extras_of(OBJECTS, ["redshift"], None, config)
    assert extras["redshift"].to_pylist() == [None, 0.1, None]


def test_the_labels_table_goes_before_the_metadata_table(config):
    labels = pa.table({"redshift": [1.0, 2.0, 3.0]})
    assert extras_of(OBJECTS, ["redshift"], labels, config)["redshift"].to_pylist() == [1, 2, 3]


@pytest.mark.parametrize(("name", "cause"), [("parallax", "is needed"), ("host", "not numeric")])
def test_an_extra_input_that_cannot_be_used_is_named(config, name, cause):
    with pytest.raises(InputError, match=f"{name} .*{cause}"):
        extras_of(OBJECTS, [name], None, config)
