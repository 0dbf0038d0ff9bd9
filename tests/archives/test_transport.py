import itertools
import os
import time
from dataclasses import replace

import pytest

from lightsift.archives.errors import ServiceError
from tests.archives import sky
from tests.archives.server import FAULTS, Reply, json_reply, votable_error

OIDS = [str(686_100_000_000_000 + number) for number in range(12)]
ONE = {"service": "irsa", "ids": OIDS[:1]}
KEPLER = {"service": "kepler", "ids": ["7"], "connections": 1}


def always(fault):
    return itertools.repeat(fault)


def stamps(paths):
    return [(path.name, path.stat().st_mtime_ns, path.stat().st_ctime_ns) for path in paths]


def age_cache(tmp_path, hours):
    then = time.time() - 3600 * hours
    for record in tmp_path.glob("downloads/.cache/*/*.json"):
        os.utime(record, (then, then))


@pytest.mark.parametrize("fault", FAULTS)
def test_a_passing_fault_is_retried(archives, fetch, fault):
    archives.fail(fault, fault)
    [path] = fetch(**ONE).curves
    assert path.read_bytes() == sky.irsa_csv(archives.epochs.query(f"oid == {OIDS[0]}"))
    assert len(archives.calls) == 3


@pytest.mark.parametrize("fault", FAULTS)
def test_a_lasting_fault_is_a_failure_and_is_never_cached(archives, fetch, fault):
    archives.fail(fault, fault)
    fetched = fetch(service="irsa", ids=OIDS[:2], retries=1, connections=1)
    assert (list(fetched.failed), fetched.empty, len(fetched.curves)) == (OIDS[:1], [], 1)
    with pytest.raises(ServiceError, match="not in the cache"):
        fetch(**ONE, offline=True)
    assert len(fetch(service="irsa", ids=OIDS[:2]).curves) == 2
    assert len(archives.calls) == 4


def test_no_data_is_not_a_failure_and_is_cached(archives, fetch):
    for _ in range(2):
        fetched = fetch(service="irsa", positions=[(10, -20)])
        assert (fetched.curves, fetched.failed) == ([], {})
        assert fetched.empty == ["10.000000 -20.000000"]
    assert len(archives.calls) == 1


def test_a_refusal_is_quoted_and_not_repeated(archives, fetch):
    archives.fail(lambda reply: votable_error("UsageFault:\n no such\x1b collection"))
    with pytest.raises(ServiceError, match=r"HTTP 400 UsageFault: no such collection$"):
        fetch(**ONE, irsa_collection="ztf_dr18")
    assert [call.params["COLLECTION"] for call in archives.calls] == ["ztf_dr18"]


def test_pauses_double_and_retry_after_is_obeyed(archives, fetch, monkeypatch):
    pauses = []
    monkeypatch.setattr("lightsift.archives.transport.time.sleep", pauses.append)
    archives.fail("500", "500", lambda reply: Reply(status=429, headers={"Retry-After": "500"}))
    fetch(**ONE, backoff_seconds=1)
    *backoffs, asked = (pause for pause in pauses if pause)
    assert backoffs == pytest.approx([1.15, 2.3, 4.6], rel=0.14)
    assert asked == pytest.approx(500, abs=60)


def test_a_host_that_wants_a_long_pause_is_left_alone(archives, fetch):
    archives.fail(lambda reply: Reply(status=503, headers={"Retry-After": "3600"}))
    with pytest.raises(ServiceError, match="asks for a pause of 3600 s"):
        fetch(service="irsa", ids=OIDS, connections=1)
    assert len(archives.calls) == 1


def test_silence_times_out(archives, fetch):
    archives.fail(lambda reply: replace(reply, delay_seconds=3))
    with pytest.raises(ServiceError, match=r"no reply within 0\.2 s"):
        fetch(**ONE, timeout_seconds=0.2, retries=0)


def test_concurrency_is_bounded(archives, fetch):
    archives.faults = always(lambda reply: replace(reply, delay_seconds=0.05))
    assert len(fetch(service="irsa", ids=OIDS, connections=3).curves) == 12
    assert 1 < archives.most_at_once <= 3


def test_an_oversized_reply_is_refused(fetch):
    with pytest.raises(ServiceError, match="max_reply_mb"):
        fetch(**ONE, max_reply_mb=0.001)


def test_a_cut_off_file_resumes_in_the_next_run(archives, fetch, monkeypatch):
    monkeypatch.setattr("lightsift.archives.transport._CHUNK_BYTES", 1000)
    archives.fail(None, None, None, "cut")
    assert len(fetch(**KEPLER, retries=0).failed) == 1
    archives.bytes_sent = 0
    whole = sky.kepler_fits(7, 0)
    assert fetch(**KEPLER).curves[0].read_bytes() == whole
    assert archives.bytes_sent < 0.6 * len(whole)


def test_a_file_that_changed_is_not_spliced_onto_the_old_half(archives, fetch, monkeypatch):
    monkeypatch.setattr("lightsift.archives.transport._CHUNK_BYTES", 1000)
    older = Reply(sky.kepler_fits(8, 0), headers={"ETag": '"older"'})
    archives.fail(None, None, None, lambda reply: FAULTS["cut"](older))
    assert fetch(**KEPLER).curves[0].read_bytes() == sky.kepler_fits(7, 0)
    assert archives.calls[4].headers["If-Range"] == '"older"'


def test_a_running_mast_query_is_waited_for(archives, fetch):
    archives.fail(*[lambda reply: json_reply({"status": "EXECUTING", "data": []})] * 3)
    assert len(fetch(**KEPLER, retries=0).curves) == 2


def test_the_cache_serves_at_any_age_when_the_server_is_gone(archives, fetch, tmp_path):
    before = stamps(fetch(**KEPLER).curves)
    age_cache(tmp_path, 24 * 30)
    calls = len(archives.calls)
    assert stamps(fetch(**KEPLER, offline=True).curves) == before
    assert len(archives.calls) == calls
    archives.stop()
    fetched = fetch(**KEPLER | {"ids": ["7", "8"]})
    assert stamps(fetched.curves) == before
    assert fetched.outdated == 3
    assert fetched.failed["8"].endswith("cannot be reached")


def test_a_cut_off_renewal_leaves_the_last_whole_reply(archives, fetch):
    before = fetch(**ONE).curves[0].read_bytes()
    archives.faults = always("cut")
    fetched = fetch(**ONE, max_age_hours=0)
    assert (fetched.curves[0].read_bytes(), fetched.outdated) == (before, 1)


def test_expiry_brings_new_epochs_and_touches_nothing_else(archives, fetch, tmp_path):
    everything = archives.epochs
    archives.epochs = everything.drop(index=0)
    request = {"service": "irsa", "ids": OIDS[:2]}
    before = stamps(fetch(**request).curves)
    archives.epochs = everything
    age_cache(tmp_path, 11)
    assert stamps(fetch(**request).curves) == before
    age_cache(tmp_path, 23)
    renewed = fetch(**request).curves
    assert renewed[0].read_bytes() == sky.irsa_csv(everything.query(f"oid == {OIDS[0]}"))
    assert stamps(renewed)[1] == before[1]
    fetch(**request)
    assert len(archives.calls) == 4


def test_a_named_release_never_expires(archives, fetch):
    for _ in range(2):
        fetch(**ONE, irsa_collection="ztf_dr24", max_age_hours=0)
    assert len(archives.calls) == 1
