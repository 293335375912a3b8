"""Training one model."""

from pathlib import Path
from typing import Any

from regtool.api.configs import Location, Settings, find_config
from regtool.api.results import Run
from regtool.config.changes import Changes
from regtool.defaults import RUNS
from regtool.errors import Interrupted
from regtool.experiments import train as training
from regtool.report.publish import publish_diagnosis
from regtool.runs.run import RunFolder
from regtool.shell import command


def train(
    config: Settings = None,
    *,
    X: Any = None,
    y: Any = None,
    set: Changes | None = None,
    out: Location = RUNS,
    html: bool = True,
) -> Run:
    """Trains a config (a path or a dict), on `X` and `y` if given. `set` changes settings by dotted key."""
    return _reported(training.train(find_config(config, set, out, X, y), Path(out).absolute()), html)


def resume(run: Location, *, html: bool = True) -> Run:
    """Continues an interrupted run, to the same result as if it had never stopped."""
    return _reported(training.resume(RunFolder.open(Path(run).absolute())), html)


def _reported(folder: RunFolder, html: bool) -> Run:
    run = Run(folder)
    try:
        publish_diagnosis(run.report, folder.path, html)
    except KeyboardInterrupt:
        raise Interrupted(command("train", "--resume", folder.path)) from None
    return run
