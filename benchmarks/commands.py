"""Runs a whole command, and measures it."""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import psutil

REGTOOL = [sys.executable, "-m", "regtool"]


def python_for(tool: str) -> str:
    """A peer may need an environment of its own, for a CPU build or an older library: PYTHON_FOR_PYTORCH names it."""
    return os.environ.get(f"PYTHON_FOR_{tool.upper().replace('-', '_')}", sys.executable)


class Measured(NamedTuple):
    seconds: float
    megabytes: float  # the peak, with what its child processes add
    busy: float  # the share of all cores
    output: str

    @property
    def json(self) -> Any:
        return json.loads(self.output)


def _megabytes_with_children(pid: int) -> float:
    with suppress(psutil.Error):
        main = psutil.Process(pid)
        return (main.memory_info().rss + sum(own.memory_full_info().uss for own in main.children(True))) / 2**20
    return 0


def measure(*command: object, cwd: Path | None = None) -> Measured:
    """Linux only, for the peak: a child's `ru_maxrss` would start from this process's own."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        psutil.cpu_percent()
        started, peak, last_census = time.perf_counter(), 0.0, 0.0
        process = subprocess.Popen(list(map(str, command)), stdout=output, stderr=errors, cwd=cwd)
        while process.poll() is None:
            status = Path(f"/proc/{process.pid}/status").read_text().partition("VmHWM:")[2].split()
            peak = max(peak, int(status[0]) / 1024 if status else 0)
            if (seconds := time.perf_counter() - started) > last_census + 1:  # which takes milliseconds
                peak, last_census = max(peak, _megabytes_with_children(process.pid)), seconds
            time.sleep(min(0.05, 0.002 + seconds / 200))
        seconds, busy = time.perf_counter() - started, psutil.cpu_percent() / 100
        for stream in (output, errors):
            stream.seek(0)
        if process.returncode:
            raise RuntimeError(f"{command} failed:\n{errors.read()}")
        return Measured(seconds, peak, busy, output.read())
