"""Whether probed remedies and `tune` truly help, judged on fresh rows; and `tune` beside Optuna's TPE.

python benchmarks/advice_study.py probe|tune|tpe EVERY [FIRST_SEED]

It takes every EVERY-th net of the diagnosis study. Each search gets one core.
"""

import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from problems import Case, cases

import regtool
from regtool.config import changed
from regtool.data.cache import DatasetCache
from regtool.search.search import Search, SearchOptions
from regtool.search.trials import Trial

BUDGET = 12.0
BADLY_SET = 0.04

Figures = dict[str, Any]


def probe(case: Case, run: regtool.Run, folder: Path, error: float, bayes: float) -> Figures:
    report = regtool.diagnose(run, probe=True, out=folder, jobs=1, html=False)
    trials = {repr(trial.config): trial for trial in map(regtool.load_run, _trial_folders(folder))}
    helping = [remedy for remedy in report.remedies if remedy.helps]
    after = [case.true_error(trials[repr(changed(run.config, remedy.set))]) for remedy in helping]
    figures = {
        "get a remedy that helps": [bool(helping)],
        "of those marked so, truly help": [own < error for own in after],
        "excess won back by the top one (0 if none)": [(error - after[0]) / (error - bayes) if after else 0],
    }
    if report.errors["train"].value - bayes > BADLY_SET:
        figures["bias found with no human error"] = [report.bias.level == "high"]
    return figures


def tune(case: Case, run: regtool.Run, folder: Path, error: float, bayes: float) -> Figures:
    started = time.time()
    best = regtool.tune(run, budget=BUDGET, out=folder, jobs=1, html=False)["best"]["run"]
    took, after = time.time() - started, case.true_error(best)
    within = {"within the budget + 20%": [took <= 1.2 * BUDGET]}
    if error - bayes <= BADLY_SET:
        return within | {"cost on healthy nets": [after - error]}
    return within | {"excess won back": [(error - after) / (error - bayes)]}


def tpe(case: Case, run: regtool.Run, folder: Path, error: float, bayes: float) -> Figures:
    """TPE gets the time that `tune` took, and then as much again twice."""
    started = time.time()
    best = regtool.tune(run, budget=BUDGET, out=folder, jobs=1, html=False)["best"]["run"]
    took = time.time() - started
    leaders = _tpe_leaders(run, folder, 3 * took)
    figures = {"tune: error above Bayes": [case.true_error(best) - bayes]}
    for times in (1, 2, 3):
        leader = [trial for seconds, trial in leaders if seconds <= times * took][-1]
        figures[f"TPE at {times}× the time: error above Bayes"] = [case.true_error(str(leader.run.path)) - bayes]
    return figures


def _tpe_leaders(run: regtool.Run, folder: Path, seconds: float) -> list[tuple[float, Trial]]:
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    started, search = time.time(), Search(run.config, DatasetCache(), SearchOptions(folder, jobs=1))
    with search.opened("tpe"):
        leaders = [(0.0, search.train([{}])[0])]

        def objective(draw: optuna.Trial) -> float:
            settings = {
                "hidden": [draw.suggest_int("width", 16, 256, log=True)] * draw.suggest_int("depth", 1, 2),
                "lambda": draw.suggest_float("lambda", 0.01, 100, log=True),
                "l1": draw.suggest_float("l1", 0.01, 10, log=True) if draw.suggest_int("use l1", 0, 1) else 0,
                "keep_prob": draw.suggest_float("keep_prob", 0.5, 1),
                "learning_rate": draw.suggest_float("learning_rate", 3e-4, 3e-2, log=True),
                "epochs": draw.suggest_int("epochs", 10, 200, log=True),
                "early_stopping": {"patience": 100} if draw.suggest_int("stop early", 0, 1) else None,
                "bins": draw.suggest_categorical("bins", [0, 24]),
                "ensemble": draw.suggest_categorical("ensemble", [1, 4]),
            }
            (trial,) = search.train([settings], deadline=started + seconds)
            if trial.completed and trial.rank < leaders[-1][1].rank:
                leaders.append((time.time() - started, trial))
            return trial.dev if trial.completed else 1.0

        sampler = optuna.samplers.TPESampler(seed=run.config.seed)
        optuna.create_study(sampler=sampler).optimize(objective, timeout=seconds)
    return leaders


def _trial_folders(folder: Path) -> list[Path]:
    return [mark.parent for mark in folder.glob("*-probe-*/*/run.json")]


def measure(method: Callable[..., Figures], case: Case) -> Figures:
    with tempfile.TemporaryDirectory() as folder:
        run, bayes = case.train(Path(folder)), case.bayes_error()
        error = case.true_error(run)
        badly_set = error - bayes > BADLY_SET
        wanted = badly_set if case.condition != "healthy" else method is tune and not badly_set
        return method(case, run, Path(folder), error, bayes) if wanted else {}


if __name__ == "__main__":
    chosen, every, first_seed = (
        {"probe": probe, "tune": tune, "tpe": tpe}[sys.argv[1]],
        *map(int, [*sys.argv[2:], 0][:2]),
    )
    nets = [case for case in cases(repeats=2, first_seed=first_seed) if case.condition != "shifted"][::every]
    results = Parallel(-1, batch_size=1)(delayed(measure)(chosen, case) for case in nets)
    for name in dict.fromkeys(name for figures in results for name in figures):
        values = [value for figures in results for value in figures.get(name, ())]
        print(f"{name:48}{np.mean(values):8.2%}  (n = {len(values)})")
