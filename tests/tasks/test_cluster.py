import json
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
import requests
from distributed import Client
from pandas.testing import assert_frame_equal


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@contextmanager
def serving(folder, program, *arguments):
    command = [Path(sys.executable).with_name(program), *map(str, arguments)]
    process = subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def test_dask_gives_the_local_catalog_even_if_a_worker_dies(job, inputs, tmp_path):
    settings = {"inputs": inputs, "model": "variables"}
    local = job("classify", tmp_path / "local", **settings).table()
    port = free_port()
    address = f"tcp://127.0.0.1:{port}"
    quiet = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
    worker = ["dask", "worker", address, "--nthreads=1", "--no-nanny", *quiet]
    with (
        serving(tmp_path, "dask", "scheduler", f"--port={port}", *quiet),
        serving(tmp_path, *worker, "--name=victim") as victim,
        serving(tmp_path, *worker),
        Client(address, timeout=120) as client,
    ):
        client.wait_for_workers(2, timeout=120)
        on_dask = job("classify", tmp_path / "dask", scheduler=address, **settings)
        assert_frame_equal(on_dask.table(), local)

        workers = client.scheduler_info()["workers"]
        target = next(key for key, info in workers.items() if info["name"] == "victim")

        def kill_at_work():
            wait_until(lambda: client.processing()[target])
            victim.kill()

        killer = threading.Thread(target=kill_at_work)
        killer.start()
        disturbed = job("classify", tmp_path / "disturbed", scheduler=address, **settings)
        killer.join()
        assert victim.wait(timeout=30) == -9
    assert_frame_equal(disturbed.table(), local)


def test_luigid_sees_the_tasks_and_their_progress(job, inputs, tmp_path):
    port = free_port()
    url = f"http://127.0.0.1:{port}"

    def ask(method, **arguments):
        reply = requests.get(f"{url}/api/{method}", {"data": json.dumps(arguments)}, timeout=30)
        return reply.json()["response"]

    state = f"--state-path={tmp_path / 'state'}"
    with serving(tmp_path, "luigid", "--address=127.0.0.1", f"--port={port}", state):
        wait_until(lambda: is_listening(port))
        job("periods", tmp_path / "out", inputs=inputs, luigi_scheduler=url)
        done = {task["name"]: task for task in ask("task_list", status="DONE").values()}
    assert {"lightsift.Ingest", "lightsift.Clean", "lightsift.Periods"} <= done.keys()
    assert done["lightsift.Periods"]["progress_percentage"] == pytest.approx(100)
