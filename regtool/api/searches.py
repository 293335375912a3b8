"""Commands that train or look at many models."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from regtool.analysis.inspection import inspect
from regtool.api.configs import Location, Settings, announce, find_experiment
from regtool.api.results import Summary
from regtool.config import Config
from regtool.config.changes import Changes
from regtool.data.cache import DatasetCache
from regtool.defaults import BUDGET_SECONDS, RUNS
from regtool.exceptions import InputError
from regtool.report import overviews
from regtool.report.overview import Overview
from regtool.report.publish import publish_overview, publish_run
from regtool.runs.run import PROVENANCE, RunFolder, runs_in
from regtool.search import ablate as ablation
from regtool.search import sweep as sweeping
from regtool.search import tune as tuning
from regtool.search.search import Search, SearchOptions
from regtool.search.trials import Trial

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
    key = sweeping.swept_key(parameter)
    found = sweeping.sweep(_search(*find_experiment(config, set, out, X, y), out, jobs, cluster), key, values, seeds)
    return _published(overviews.of_sweep(found), found.folder, found.trials, found.best, html)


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
    found = tuning.tune(_search(*find_experiment(config, set, out), out, jobs, cluster), deadline, budget)
    path = [step.trial for step in found.steps]
    return _published(overviews.of_tuning(found), found.folder, path, path[-1], html)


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
    found = ablation.ablate(_search(*find_experiment(config, set, out), out, jobs, cluster), seeds)
    return _published(overviews.of_ablation(found), found.folder, list(found.trials.values()), None, html)


def compare(*runs: Location) -> Summary:
    """Lists runs side by side. A folder of runs stands for all in it; with none given, `runs`."""
    if not runs and not runs_in(RUNS, winners=True):
        raise InputError(f"There is no run in {RUNS}.\nName some, or make one with regtool train CONFIG.")
    trials, unreadable = [], {}
    for given in map(Path, runs or [RUNS]):
        for path in runs_in(given, winners=True) or [given]:
            try:
                run = RunFolder.open(path)
                trials.append(Trial({}, [run], run.evidence().data.measure))
            except InputError as fault:
                if not (path / PROVENANCE).exists():  # a mistake in the command, not a damaged run
                    raise
                unreadable[path] = str(fault).partition("\n")[0]
    if not trials:
        raise InputError("\n".join(["No run can be read.", *unreadable.values()]))
    return Summary(**vars(overviews.of_runs(trials, unreadable)))


def check(config: Settings = None, *, set: Changes | None = None) -> Summary:
    """Gradient check, falling cost, and the signal through the layers."""
    found, datasets = find_experiment(config, set)
    announce(found, datasets)
    return Summary(**vars(overviews.of_inspection(inspect(found, datasets.dataset(found)))))


def _search(config: Config, datasets: DatasetCache, out: Location, jobs: int | None, cluster: str | None) -> Search:
    announce(config, datasets)
    return Search(config, datasets, SearchOptions(Path(out), jobs, cluster))


def _published(overview: Overview, folder: Path, trials: Sequence[Trial], winner: Trial | None, html: bool) -> Summary:
    for trial in trials:
        publish_run(trial.diagnosis, trial.run, html and trial is winner)
    publish_overview(overview, folder, html)
    return Summary(**vars(overview))
