from pathlib import Path

import pytest

from lightsift import InputError
from lightsift.configure import all_settings, load_config, parse_assignments
from recipes.settings_page import PAGE, current_page

EXAMPLES = sorted((Path(__file__).parents[1] / "examples").glob("*.toml"))


@pytest.mark.parametrize(
    ("assignment", "suggestion"),
    [
        ("detrend.windowdays=1", "detrend.window_days"),
        ("detrnd.method=biweight", "detrend.method"),
        ("cell=lstm", "network.cell"),
        ("stabilize.method=none", "stabilise.method"),
    ],
)
def test_an_unknown_key_suggests_the_nearest(assignment, suggestion):
    with pytest.raises(InputError, match=f"did you mean {suggestion}"):
        load_config(None, parse_assignments([assignment]))


def test_a_wrong_value_names_its_key():
    with pytest.raises(InputError, match=r"network\.cell.*'gru'.*'transformer'"):
        load_config({"network": {"cell": "transformer"}})


def test_overrides_keep_the_rest_of_their_section(tmp_path):
    file = tmp_path / "job.toml"
    file.write_text('[detrend]\nmethod = "biweight"\nwindow_days = 2\n')
    detrend = load_config(file, parse_assignments(["detrend.window_days=1"])).detrend
    assert (detrend.method, detrend.window_days) == ("biweight", 1)


def test_paths_in_a_file_are_relative_to_it(tmp_path):
    (tmp_path / "bundle").mkdir()
    file = tmp_path / "job.toml"
    file.write_text('inputs = "data"\nmodel = "bundle"\n[periods]\nknown = "periods.csv"\n')
    config = load_config(file)
    assert config.inputs == (tmp_path / "data",)
    assert config.model == str(tmp_path / "bundle")
    assert config.periods.known == tmp_path / "periods.csv"


def test_a_file_saved_on_windows_reads_the_same(tmp_path):
    file = tmp_path / "job.toml"
    file.write_bytes(b'\xef\xbb\xbfSeed = 3\r\n[Ingest]\r\nBands = {R = "r", "a.b" = "i"}\r\n')
    config = load_config(file)
    assert (config.seed, config.ingest.bands) == (3, {"R": "r", "a.b": "i"})


def test_a_broken_file_is_named_with_the_line(tmp_path):
    file = tmp_path / "job.toml"
    file.write_text("seed = 1\nworkers = 1,5\n")
    with pytest.raises(InputError, match=r"job\.toml.*line 2.*workers = 1,5"):
        load_config(file)


@pytest.mark.parametrize("file", EXAMPLES, ids=lambda file: file.name)
def test_the_examples_are_valid(file):
    assert load_config(file).out is not None


def test_every_setting_is_described():
    assert [key for key, field in all_settings() if not field.description] == []


def test_the_manual_lists_the_current_settings():
    assert PAGE.read_text(encoding="utf-8") == current_page(), "run make docs"


def test_a_model_may_be_given_as_a_path():
    config = load_config({"model": Path("a"), "train": {"start_from": Path("b")}})
    assert (config.model, config.train.start_from) == ("a", "b")


def test_a_lone_value_for_a_list_is_shown_how_to_be_one():
    with pytest.raises(InputError, match=r"features.extra: .*\['redshift'\]"):
        load_config(None, parse_assignments(["features.extra=redshift"]))
