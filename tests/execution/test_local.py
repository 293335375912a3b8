import os
import shlex
import signal
import subprocess
from pathlib import Path

import numpy as np
import psutil
import pytest

from regtool import limits
from tests.helpers import REGTOOL, cli, process, refusal, write, write_config
from tests.runs.test_interruptions import EVERYTHING, WITHOUT_FORKS, posix, slow_process, wait_for

SWEEP = ["sweep", "lambda", "config.yaml", "--values", "0,1", "--jobs", "2", "--no-html"]


def workers_of(running):
    return [own for own in psutil.Process(running.pid).children() if "resource_tracker" not in " ".join(own.cmdline())]


@posix
@pytest.mark.parametrize("start", ["", WITHOUT_FORKS], ids=["forks", "fresh processes"])
def test_a_killed_worker_gives_the_cause_and_the_command_that_continues(start):
    write_config(EVERYTHING)
    running = slow_process(*SWEEP, start=start)
    wait_for(lambda: list(Path("runs").glob("*/checkpoints/*.npz")))
    workers_of(running)[0].kill()
    errors = running.communicate(timeout=60)[1]
    assert running.returncode == 2 and "was killed" in errors and "Traceback" not in errors
    cli(*shlex.split(errors.splitlines()[-1])[1:], "--jobs", 1)


@posix
def test_ctrl_c_while_the_workers_start():
    write_config(EVERYTHING)
    script = "import sys, time\nif 'popen_loky' in ' '.join(sys.orig_argv): open('starting', 'w'); time.sleep(2)"
    slow_start = str(write("slow/sitecustomize.py", WITHOUT_FORKS + script).parent.resolve())
    running = process(*SWEEP, env=os.environ | {"PYTHONPATH": slow_start}, start_new_session=True)
    wait_for(Path("starting").exists)
    os.killpg(running.pid, signal.SIGINT)
    errors = running.communicate(timeout=60)[1]
    assert running.returncode == 130 and "Traceback" not in errors and "KeyboardInterrupt" not in errors


@posix
def test_a_sweep_of_many_long_columns_needs_few_file_handles():
    X = np.random.default_rng(0).standard_normal((132_000, 45))  # each column is over 1 MB
    np.savez("d.npz", X=X, y=X[:, 0] > 0, X_dev=X[::-1] + 1, y_dev=X[::-1, 0] > 0)
    data = {"path": "d.npz", "train_rows": 500}
    write_config({"data": data, "network": {"hidden": []}, "training": {"epochs": 1}, "diagnosis": {"rivals": False}})
    start = write("start/sitecustomize.py", WITHOUT_FORKS).parent.resolve()
    line = f"ulimit -n 80; PYTHONPATH={shlex.join([str(start), *REGTOOL, *SWEEP])}"
    done = subprocess.run(line, shell=True, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


GROUPS = {
    "0::/pod/job": {
        "pod/memory.max": 10**9,
        "pod/memory.current": 7 * 10**8,
        "pod/memory.stat": "inactive_file 100000000",
        "pod/job/memory.max": "max",
    },
    "4:memory:/docker/1": {
        "memory/memory.limit_in_bytes": 10**9,
        "memory/memory.usage_in_bytes": 6 * 10**8,
        "memory/memory.stat": "rss 1",
    },
}


@pytest.mark.parametrize("line", GROUPS)
def test_memory_is_sized_by_the_containers_limit(line, monkeypatch):
    for name, content in GROUPS[line].items():
        write(f"groups/{name}", str(content))
    monkeypatch.setattr(limits, "_CONTROL_GROUPS", Path("groups"))
    monkeypatch.setattr(limits, "_OWN_GROUPS", write("own", f"1:cpu:/\n{line}\n"))
    assert "0.4 GB is free" in refusal(limits.require_memory, 5e8, "This", "")


def test_cores_are_counted_by_joblib_which_knows_the_containers_quota(monkeypatch):
    monkeypatch.setattr("joblib.externals.loky.backend.context._cpu_count_cgroup", lambda host: 1)
    assert limits.cores() == 1
