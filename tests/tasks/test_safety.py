import errno
import json
import random
import shutil
import subprocess
import sys
import time

import pandas as pd
import pyarrow as pa
import pytest
from pandas.testing import assert_frame_equal

from lightsift import InputError
from lightsift.tasks.folder import OutputFolder
from lightsift.tasks.store import Store


def start(*arguments):
    """A run that has finished starting up."""
    command = [sys.executable, "-m", "lightsift", *map(str, arguments)]
    process = subprocess.Popen([*command, "--set=settle_seconds=0"], stderr=subprocess.PIPE)
    assert b"Device" in process.stderr.readline()
    return process


def test_a_killed_run_leaves_a_whole_catalog_and_resumes(job, inputs, survey, tmp_path):
    settings = {"inputs": inputs, "model": "variables"}
    yesterday = job("classify", tmp_path / "yesterday", **settings)
    old = yesterday.table()
    survey[0].assign(time=survey[0]["time"] + 1000)[::2].to_parquet(inputs / "more.parquet")

    def start_update(name):
        out = shutil.copytree(yesterday.out, tmp_path / name)
        return out, start("classify", inputs, "--model", "variables", "--out", out)

    out, process = start_update("undisturbed")
    started = time.monotonic()
    process.communicate()
    duration, new = time.monotonic() - started, pd.read_parquet(out / "catalog.parquet")
    assert not new.equals(old)

    moments = random.Random(0)
    for attempt in range(20):
        out, process = start_update(f"killed-{attempt}")
        time.sleep(duration * (attempt + moments.random()) / 20)
        process.kill()
        process.communicate()
        left = pd.read_parquet(out / "catalog.parquet")
        assert left.equals(old) or left.equals(new)
        assert_frame_equal(job("classify", out, **settings).table(), new)


def test_a_full_disk_leaves_the_last_catalog(job, inputs, tonight, tmp_path, monkeypatch):
    settings = {"inputs": inputs, "model": "variables"}
    first = job("classify", tmp_path / "out", **settings)
    catalog = first.table()
    tonight.to_csv(inputs / "tonight.csv", index=False)

    def half_written(path, *_):
        path.write_bytes(b"PAR1")
        raise OSError(errno.ENOSPC, "No space left on device")

    def refused(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    failures = {
        "lightsift.tasks.store.Store.write": refused,
        "lightsift.catalogs.writer.write_table": half_written,
        "lightsift.tasks.folder._flush": refused,
    }
    for target, failure in failures.items():
        with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
            patch.setattr(target, failure)
            job("classify", first.out, **settings)
        assert_frame_equal(first.table(), catalog)
    resumed, scratch = (job("classify", tmp_path / name, **settings) for name in ("out", "new"))
    assert_frame_equal(resumed.table(), scratch.table())


def test_a_second_run_on_the_folder_is_refused(call, inputs, tmp_path):
    with OutputFolder(tmp_path / "out").locked():
        status, _, errors = call("ingest", inputs, "--out", tmp_path / "out")
    assert status == 2
    assert "another lightsift run" in errors


@pytest.mark.parametrize("name", ["periods.parquet", "manifest.json"])
@pytest.mark.parametrize("after_a_run", [False, True])
def test_a_file_that_is_not_ours_is_never_replaced(job, inputs, tmp_path, name, after_a_run):
    out = tmp_path / "out"
    out.mkdir()
    if after_a_run:
        job("periods", out, inputs=inputs)
    (out / name).write_text("my notes")
    with pytest.raises(InputError, match=name):
        job("periods", out, inputs=inputs)
    assert (out / name).read_text() == "my notes"


def test_the_hidden_folder_may_be_deleted(job, inputs, tmp_path):
    first = job("periods", tmp_path / "out", inputs=inputs)
    periods = first.table("periods")
    shutil.rmtree(first.out / ".lightsift")
    assert_frame_equal(job("periods", first.out, inputs=inputs).table("periods"), periods)


def test_a_shared_store_keeps_what_others_put_there(job, inputs, tmp_path):
    shared = f"memory://{tmp_path}"
    Store(shared).write("theirs/0.arrow", pa.table({"value": [1]}))
    remote = job("periods", tmp_path / "remote", inputs=inputs, store=shared)
    local = job("periods", tmp_path / "local", inputs=inputs)
    assert_frame_equal(remote.table("periods"), local.table("periods"))
    assert Store(shared).exists("theirs/0.arrow")
    assert not (remote.out / ".lightsift" / "store").exists()


def test_a_newer_output_folder_is_refused(job, inputs, tmp_path):
    run = job("ingest", tmp_path / "out", inputs=inputs)
    (run.out / "manifest.json").write_text(json.dumps(run.manifest | {"format_version": 2}))
    with pytest.raises(InputError, match=r"format version 2.*upgrade"):
        job("ingest", run.out, inputs=inputs)
