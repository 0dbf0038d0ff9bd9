from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lightsift.archives.download import download
from lightsift.archives.publish import safe_name
from lightsift.errors import InputError
from lightsift.readers.discover import find_files
from tests.archives.sky import FIELD

OIDS = [686_100_000_000_000 + number for number in range(3)]


def test_the_folder_holds_only_the_latest_request_and_the_user_s_files(fetch, tmp_path):
    first = fetch(service="irsa", ids=OIDS, labels="vsx", positions=[(1, 2)])
    own = first.curves[0].with_name("mine.csv")
    own.write_text("mine")
    second = fetch(service="irsa", ids=OIDS[1:2])
    assert second.curves == first.curves[1:2]
    assert find_files([tmp_path / "downloads"]) == [own, *second.curves]


def test_a_user_s_file_is_never_replaced(fetch, tmp_path):
    own = tmp_path / "downloads" / "labels.parquet"
    own.parent.mkdir()
    own.write_text("mine")
    with pytest.raises(InputError, match=r"labels\.parquet is in the way"):
        fetch(labels="vsx", cone=(*FIELD, 0.1))
    assert own.read_text() == "mine"


def test_a_deleted_download_comes_back_even_without_links(archives, fetch, monkeypatch):
    def refuse(*args):
        raise OSError("no links on this file system")

    [path] = fetch(service="irsa", ids=OIDS[:1]).curves
    content, changed = path.read_bytes(), path.stat().st_mtime_ns
    path.unlink()
    monkeypatch.setattr(Path, "hardlink_to", refuse)
    fetch(service="irsa", ids=OIDS[:1])
    assert (path.read_bytes(), path.stat().st_mtime_ns) == (content, changed)
    assert len(archives.calls) == 1


@given(st.text() | st.sampled_from(["../../x", "/x", "..", "a\\..\\b", ".cache", "x" * 999]))
def test_any_name_becomes_one_visible_file(name):
    safe = safe_name(name)
    assert Path(safe).parts == (safe,)
    assert safe[0] not in "._-"
    assert len(safe.encode()) < 255


def test_targets_come_from_a_table_and_positions_win(archives, fetch, tmp_path):
    table = tmp_path / "targets.csv"
    table.write_text(f"Object_ID,label\n{OIDS[0]},a\n,b\n{OIDS[0]},c\n")
    assert [path.name for path in fetch(service="irsa", targets=table).curves] == [
        f"ztf_{OIDS[0]}.csv"
    ]
    star = archives.stars.iloc[1]
    table.write_text(f"object_id,RA,Dec\n1,{star.ra},{star.dec}\n")
    [path] = fetch(service="irsa", targets=table).curves
    assert str(OIDS[1]) in path.read_text()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("ra,dec\n10,20\n10,95\n", "target 2 has no valid"),
        ("ra,dec\n10,20\n,5\n", "target 2 has no valid"),
        ("ra,dec\nnorth,south\n", "is not a number"),
        ("a,b\n1,2\n", "needs the columns"),
    ],
)
def test_a_bad_table_of_targets_is_named(fetch, tmp_path, content, message):
    (tmp_path / "targets.csv").write_text(content)
    with pytest.raises(InputError, match=f"targets.csv: .*{message}"):
        fetch(service="irsa", targets=tmp_path / "targets.csv")


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"ids": ["1"]}, "fetch.service is not set"),
        ({"service": "irsa"}, "no targets"),
        ({"service": "irsa", "ids": ["ZTF18abcgqmz"]}, "not an id of this service"),
        ({"service": "irsa", "ids": [6.861e14]}, "not an id of this service"),
        ({"service": "alerce", "ids": ["../classifiers"]}, "not an id of this service"),
        ({"service": "kepler", "ids": ["TIC 1234"]}, "such as KIC"),
        ({"service": "irsa", "cone": (1, 2, 0.5)}, 'service = "hats"'),
        ({"service": "hats", "ids": OIDS}, "searched by position"),
        ({"service": "kepler", "ids": [7], "labels": "vsx"}, "found by position"),
        ({"service": "irsa", "cone": (1, 2, 0.1), "only_labelled": True}, "needs fetch.labels"),
    ],
)
def test_a_wrong_request_is_refused_before_anything_is_sent(archives, fetch, fields, message):
    with pytest.raises(InputError, match=message):
        fetch(**fields)
    assert not archives.calls


def test_progress_ends_with_everything_done(archives, tmp_path):
    told = []
    download(archives.settings(service="kepler", ids=[7]), tmp_path, lambda *now: told.append(now))
    assert told == [(1, 3), (2, 3), (3, 3)]
