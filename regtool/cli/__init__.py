"""Arguments and exit codes. Everything else is imported only once a command runs."""

import gc
import io
import os
import signal
import sys

from regtool import feedback, forks, lazy_imports


def main() -> None:
    from regtool.cli.commands import app
    from regtool.cli.exits import stdout_watched

    gc.set_threshold(200_000)  # imports make many objects and no garbage
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")  # it would search every installed package for them
    # Idle threads then spin for 2²⁴ cycles. By default they take a core for 0.1 s, and again after each fork.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "24")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    forks.allow()
    lazy_imports.allow()
    try:
        with feedback.shown(), stdout_watched():
            app(prog_name="regtool")
    finally:
        gc.freeze()  # nothing is left to collect that the end of the process will not
