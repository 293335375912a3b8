import json
import socket
import subprocess
import sys
from pathlib import Path

import pytest

import regtool
from tests.helpers import MOONS, assert_same_run, process, refusal, write_config
from tests.runs.test_interruptions import wait_for

DASK = [sys.executable, "-m", "dask"]
LOCAL = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@pytest.fixture
def cluster():
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    started = [subprocess.Popen([*DASK, "scheduler", *LOCAL, "--port", "0", "--scheduler-file", "s.json"], **quiet)]
    try:
        wait_for(lambda: Path("s.json").exists() and Path("s.json").read_text().strip().endswith("}"))
        address = json.loads(Path("s.json").read_text())["address"]
        for name in ("one", "two"):
            Path(name).mkdir()
            words = [*DASK, "worker", address, *LOCAL, "--nthreads", "1", "--no-nanny"]
            started.append(subprocess.Popen(words, cwd=name, **quiet))
        from distributed import Client

        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)
        yield address, started[1:]
    finally:
        for child in started:
            child.kill()
            child.wait()


@pytest.mark.parametrize("victim", [0, 1])
def test_a_sweep_survives_the_loss_of_a_worker_and_equals_a_local_one(cluster, victim):
    address, workers = cluster
    config = write_config({**MOONS, "regularization": {"keep_prob": 0.8}, "training": {"epochs": 120, "batch_size": 8}})
    values = "[4],[5],[6],[7],[8],[9]"
    running = process("sweep", "hidden", config, "--values", values, "--cluster", address, "--json", "--no-html")
    wait_for(lambda: list(Path("runs").glob("*/*/outcome.json")) or running.poll() is not None)
    workers[victim].kill()
    assert len(list(Path("runs").glob("*/*/outcome.json"))) < 6
    output, errors = running.communicate(timeout=120)
    assert running.returncode == 0, errors
    local = regtool.sweep("hidden", config, values=values, jobs=1, out="local", html=False)
    for remote, own in zip(json.loads(output)["trials"], local["trials"], strict=True):
        assert_same_run(remote["run"], own["run"])


def test_an_unreachable_scheduler_is_a_clear_error(monkeypatch):
    monkeypatch.setattr("regtool.execution.cluster._CONNECT_SECONDS", 0.5)
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unanswered.getsockname()[1]}"
        assert f"Cannot reach a Dask scheduler at {address}" in refusal(regtool.sweep, "lambda", MOONS, cluster=address)
    assert not Path("runs").exists()
