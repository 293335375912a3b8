"""From what a caller names (a file, a run, a dict, arrays, or nothing) to a config and its data."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from regtool import feedback
from regtool.config import Config, changed, load_config, parse_config
from regtool.config.changes import Changes
from regtool.data.cache import DatasetCache
from regtool.data.read.in_memory import InMemory
from regtool.defaults import RUNS
from regtool.exceptions import InputError
from regtool.report.understood import understood
from regtool.runs.run import CONFIG, RunFolder, runs_in
from regtool.shell import short_path

Location = str | os.PathLike[str]
Settings = Location | Mapping[str, Any] | None


def find_experiment(
    given: Settings, changes: Changes | None, out: Location = RUNS, X: Any = None, y: Any = None
) -> tuple[Config, DatasetCache]:
    changes, in_memory = dict(changes or {}), None
    if X is not None or y is not None:
        in_memory = InMemory(X, y)
        in_memory.save(Path(out) / "data")  # so that the run can be repeated, probed and resumed like any other
        changes |= in_memory.settings
        given = {"name": "arrays", **(given or {})} if given is None or isinstance(given, Mapping) else given
    if isinstance(given, Mapping):
        return parse_config(given, changes), DatasetCache(in_memory)
    path = _default_config(Path(out)) if given is None else Path(given)
    config = changed(RunFolder.open(path).config, changes) if path.is_dir() else load_config(path, changes)
    return config, DatasetCache(in_memory)


def announce(config: Config, datasets: DatasetCache) -> None:
    dataset = datasets.dataset(config)
    lines = understood(config, dataset)  # which refuses a config that does not suit the data
    feedback.tell([*dataset.notices(), *map(feedback.Notice, lines)])


def _default_config(out: Path) -> Path:
    if Path(CONFIG).is_file():
        feedback.say(f"Using {CONFIG}.")
        return Path(CONFIG)
    if runs := runs_in(out) or runs_in(RUNS):
        feedback.say(f"Using the newest run, {short_path(runs[-1])}.")
        return runs[-1]
    raise InputError(
        f"There is no {CONFIG} here, and no run in {out}.\n"
        "Name a config, or write one with: regtool init DATA --target COLUMN"
    )
