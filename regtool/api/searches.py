"""Commands that train or look at many models."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from regtool.api.configs import Location, Settings, find_config
from regtool.config.changes import Changes
from regtool.defaults import BUDGET_SECONDS, RUNS
from regtool.errors import InputError
from regtool.experiments import ablate as ablation
from regtool.experiments import check as inspection
from regtool.experiments import sweep as sweeping
from regtool.experiments import tune as tuning
from regtool.experiments.trials import Trial, Venue
from regtool.report import summaries
from regtool.report.publish import publish_diagnosis, publish_summary
from regtool.report.summary import Summary
from regtool.runs.run import RunFolder, runs_in

# Kept back from a budget, for scoring the winner and writing the reports.
_SECONDS_TO_REPORT, _SECONDS_FOR_PAGES = 0.4, 1.2


def sweep(
    parameter: str,
    config: Settings = None,
    *,
    values: Sequence[Any] | str | None = None,
    seeds: int = 1,
    X: Any = None,
    y: Any = None,
    set: Changes | None = None,
    out: Location = RUNS,
    jobs: int | None = None,
    cluster: str | None = None,
    html: bool = True,
) -> Summary:
    """Trains a config or a run again for each value of one setting."""
    if values is not None and not isinstance(values, str):
        values = [value.tolist() if hasattr(value, "tolist") else value for value in values]
    found = sweeping.sweep(
        parameter, find_config(config, set, out, X, y), values, seeds, Venue(Path(out), jobs, cluster)
    )
    return _published(summaries.of_sweep(found), found.folder, found.trials, found.best, html)


def tune(
    config: Settings = None,
    *,
    budget: float = BUDGET_SECONDS,
    set: Changes | None = None,
    out: Location = RUNS,
    jobs: int | None = None,
    cluster: str | None = None,
    html: bool = True,
) -> Summary:
    """Repeats diagnose, probe and adopt, for at most `budget` seconds."""
    if not 0 < budget < float("inf"):
        raise InputError(f"--budget is {budget:g}.\nGive the seconds that tuning may take, such as 120.")
    deadline = time.time() + budget - min(budget / 3, _SECONDS_TO_REPORT + html * _SECONDS_FOR_PAGES)
    found = tuning.tune(find_config(config, set, out), deadline, Venue(Path(out), jobs, cluster), budget)
    path = [step.trial for step in found.steps]
    return _published(summaries.of_tuning(found), found.folder, path, path[-1], html)


def ablate(
    config: Settings = None,
    *,
    seeds: int = 1,
    set: Changes | None = None,
    out: Location = RUNS,
    jobs: int | None = None,
    cluster: str | None = None,
    html: bool = True,
) -> Summary:
    """Trains with no regularizer, with each of the config's alone, and with all."""
    found = ablation.ablate(find_config(config, set, out), seeds, Venue(Path(out), jobs, cluster))
    return _published(summaries.of_ablation(found), found.folder, list(found.trials.values()), None, html)


def compare(*runs: Location) -> Summary:
    """Lists runs side by side. A folder of runs stands for all in it; with none given, `runs`."""
    folders = [
        run for path in map(Path, runs or [RUNS]) for run in runs_in(path, winners=True) or _single(path, bool(runs))
    ]
    return summaries.of_runs(folders)


def check(config: Settings = None, *, set: Changes | None = None) -> Summary:
    """Gradient check, falling cost, and the signal through the layers."""
    return summaries.of_inspection(inspection.check(find_config(config, set)))


def _single(path: Path, named: bool) -> list[RunFolder]:
    if not named:
        raise InputError(f"There is no run in {path}.\nName some, or make one with regtool train CONFIG.")
    return [RunFolder.open(path)]


def _published(summary: Summary, folder: Path, trials: Sequence[Trial], winner: Trial | None, html: bool) -> Summary:
    for trial in trials:
        publish_diagnosis(trial.diagnosis, trial.run.path, html and trial is winner)
    publish_summary(summary, folder, html)
    return summary
