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
from regtool.report import comparison, overviews
from regtool.report.overview import Overview
from regtool.report.publish import publish_run
from regtool.report.publish_many import publish_comparison, publish_search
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
    """Trains a config or a run again for each value of one setting.

    Two settings, as in "lambda,keep_prob", make a grid, and `values` then has a list for each.
    """
    keys = sweeping.swept_keys(parameter)
    search = _search(*find_experiment(config, set, out, X, y), out, jobs, cluster)
    found = sweeping.sweep(search, keys, values, seeds)
    return _published(overviews.of_sweep(found), search, found.trials, found.best, html)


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
    search = _search(*find_experiment(config, set, out), out, jobs, cluster)
    found = tuning.tune(search, deadline, budget)
    path = [step.trial for step in found.steps]
    return _published(overviews.of_tuning(found), search, path, path[-1], html)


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
    search = _search(*find_experiment(config, set, out), out, jobs, cluster)
    found = ablation.ablate(search, seeds)
    return _published(overviews.of_ablation(found), search, list(found.trials.values()), None, html)


def compare(*runs: Location, human_error: float | str | None = None, out: Location | None = None) -> Summary:
    """Lists runs side by side. A folder of runs stands for all in it; with none given, `runs`.

    `human_error` judges them all alike. Into `out` go a page and a CSV.
    """
    if not runs and not runs_in(RUNS, winners=True):
        raise InputError(f"There is no run in {RUNS}.\nName some, or make one with regtool train CONFIG.")
    trials, unreadable = [], {}
    for given in map(Path, runs or [RUNS]):
        for path in runs_in(given, winners=True) or [given]:
            try:
                run = RunFolder.open(path)
                trials.append(Trial({}, [run], run.evidence().data.measure, human_error))
            except InputError as fault:
                if not (path / PROVENANCE).exists():  # a mistake in the command, not a damaged run
                    raise
                unreadable[path] = str(fault).partition("\n")[0]
    if not trials:
        raise InputError("\n".join(["No run can be read.", *unreadable.values()]))
    overview = comparison.of_runs(trials, unreadable)
    return Summary(**vars(overview if out is None else publish_comparison(overview, trials, Path(out))))


def check(config: Settings = None, *, set: Changes | None = None) -> Summary:
    """Gradient check, falling cost, and the signal through the layers."""
    found, datasets = find_experiment(config, set)
    announce(found, datasets)
    return Summary(**vars(overviews.of_inspection(inspect(found, datasets.dataset(found)))))


def _search(config: Config, datasets: DatasetCache, out: Location, jobs: int | None, cluster: str | None) -> Search:
    announce(config, datasets)
    return Search(config, datasets, SearchOptions(Path(out), jobs, cluster))


def _published(
    overview: Overview, search: Search, trials: Sequence[Trial], winner: Trial | None, html: bool
) -> Summary:
    for trial in trials:
        publish_run(trial.diagnosis, trial.run, html and trial is winner)
    publish_search(overview, search, html)
    return Summary(**vars(overview))
