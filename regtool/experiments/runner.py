"""The one runner: stacks what can be stacked, spreads the stacks over the workers, and saves each run."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Protocol

import numpy as np

from regtool.config import Config
from regtool.diagnosis.measures import Results
from regtool.engine.settings import Plan
from regtool.experiments.job import Job
from regtool.experiments.translation import memory_needed, plan_of, rough_seconds, stack_size
from regtool.experiments.workbench import Workbench
from regtool.experiments.workers import Done
from regtool.runs.run import Outcome, RunFolder, checkpoints_in
from regtool.runs.search import fingerprint


class Workers(Protocol):
    count: int

    def run(self, jobs: Sequence[Job], bench: Workbench) -> Done: ...

    def close(self) -> None: ...


def train_all(
    wanted: Sequence[tuple[RunFolder, Config]],
    bench: Workbench,
    workers: Workers,
    folder: Path,
    score_test: bool = False,
    deadline: float | None = None,
) -> None:
    """Trains each resolved config into its run, unless that is finished. Checkpoints go to `folder`."""
    waiting = {config.model_dump_json(): (run, config) for run, config in wanted if not run.finished}
    jobs = [
        replace(job, score_test=score_test, deadline=deadline, checkpoint=checkpoints_in(folder) / f"{_name(job)}.npz")
        for job in _jobs([config for _, config in waiting.values()], bench, workers.count)
    ]
    # The longest first keeps every worker busy to the end; against a deadline, the shortest first gets most done.
    jobs.sort(key=lambda job: job.rough_seconds, reverse=deadline is None)
    fits: dict[str, dict[int | None, Outcome]] = defaultdict(dict)
    for index, outcomes in workers.run(jobs, bench) if jobs else ():
        for config, outcome in zip(jobs[index].configs, outcomes or (), strict=False):
            key = config.model_dump_json()
            fits[key][jobs[index].fold] = outcome
            if len(fits[key]) > (config.data.folds or 0):
                run = waiting[key][0]
                if not run.begun:
                    run.begin(config, bench.loaded(config).digest, bench.facts(config))
                run.finish(_pooled(fits.pop(key)))


def _name(job: Job) -> str:
    return fingerprint(job.fold, *(config.model_dump_json() for config in job.configs))


def _jobs(configs: Sequence[Config], bench: Workbench, workers: int) -> Iterator[Job]:
    stackable: dict[tuple[str, Plan, int], list[Config]] = defaultdict(list)
    for config in sorted(configs, key=lambda config: config.data.model_dump_json()):
        rows = bench.facts(config).rows["train"]
        stackable[config.data.model_dump_json(), plan_of(config, bench.dataset(config)), rows].append(config)
    for (_, plan, rows), group in stackable.items():
        folds = [None, *range(group[0].data.folds or 0)]
        stacks = math.ceil(len(group) / stack_size(plan))
        if len(stackable) * len(folds) < workers or len(stackable) == 1 == len(folds):  # an equal share for each
            stacks = min(len(group), math.ceil(stacks / workers) * workers)
        group.sort(key=lambda config: config.seed)  # nets of one seed share their batches and random bits
        for part in np.array_split(np.arange(len(group)), stacks):
            seconds, memory = rough_seconds(plan, rows, len(part)), memory_needed(plan) * len(part)
            for fold in folds:
                yield Job(tuple(group[at] for at in part), fold, rough_seconds=seconds, memory=memory)


def _pooled(fits: dict[int | None, Outcome]) -> Outcome:
    """The delivered model's outcome, with the held-out rows of all folds beside it."""
    main = fits.pop(None)
    if not fits or main.facts.status == "diverged":
        return main
    folds = [fits[fold] for fold in range(len(fits))]
    if diverged := next((fold for fold in folds if fold.facts.status == "diverged"), None):
        return diverged
    held = [fold.results["dev"] for fold in folds]
    fields = {
        name: np.concatenate([vars(own)[name] for own in held])
        for name, array in vars(held[0]).items()
        if array is not None
    }
    luck = float(np.average([fold.facts.optimism for fold in folds], weights=[len(own.truth) for own in held]))
    return replace(main, facts=replace(main.facts, optimism=luck), results=main.results | {"folds": Results(**fields)})
