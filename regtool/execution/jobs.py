"""One stack's work. It runs the same here, in a worker process, or on a cluster."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from regtool.config import Config, DataConfig
from regtool.data.cache import DatasetCache
from regtool.data.examples import RawData
from regtool.data.prepare.dataset import Dataset, prepare
from regtool.engine import costs
from regtool.engine.settings import StackSettings
from regtool.engine.state import StackState
from regtool.model.fit import Fit, FoldNets, deliver, train_fold
from regtool.model.resolving import resolve
from regtool.runs.checkpoints import Checkpoint


@dataclass(frozen=True)
class Job:
    configs: tuple[Config, ...]  # that stack
    fold: int
    rough_seconds: float
    memory: int
    products: int  # of one step
    score_test: bool = False
    checkpoint: Path | None = None
    deadline: float | None = None  # by time.time(); past it the job gives up


JobResult = list[Fit] | list[FoldNets]
"""For each config: its fit, or with folds its part of that. Empty if the deadline came first."""

JobResults = Iterator[tuple[int, JobResult]]
"""Each job's place in its list, with its result, as the jobs end."""


class _Overdue(Exception):
    pass


def stacked_jobs(configs: Sequence[Config], datasets: DatasetCache, workers: int) -> Iterator[Job]:
    by_data: dict[DataConfig, list[Config]] = defaultdict(list)  # so that each dataset is prepared once
    for config in configs:
        by_data[config.data].append(config)
    stackable: dict[tuple[DataConfig, StackSettings, int], list[Config]] = defaultdict(list)
    for data, own in by_data.items():
        for config in own:
            dataset = datasets.dataset(config)
            stackable[data, resolve(config, dataset).stack, dataset.rows["train"]].append(config)
    for (data, settings, rows), group in stackable.items():
        folds = range(data.folds or 1)
        stacks = math.ceil(len(group) / costs.stack_size(settings))
        if len(stackable) * len(folds) < workers or len(stackable) == 1 == len(folds):  # an equal share for each
            stacks = min(len(group), math.ceil(stacks / workers) * workers)
        group.sort(key=lambda config: config.seed)  # nets of one seed share their batches and random bits
        for part in np.array_split(np.arange(len(group)), stacks):
            seconds, memory = costs.seconds(settings, rows, len(part)), costs.memory(settings) * len(part)
            yield from (
                Job(tuple(group[at] for at in part), fold, seconds, memory, costs.products(settings)) for fold in folds
            )


def run_job(job: Job, data: RawData | Dataset, show: Callable[[StackState], None] = lambda state: None) -> JobResult:
    first, checkpoint = job.configs[0], Checkpoint(job.checkpoint)

    def on_epoch(state: StackState) -> None:
        checkpoint.note(state)
        show(state)
        if state.active and _is_overdue(job):
            raise _Overdue

    if _is_overdue(job):
        return []
    dataset = data if isinstance(data, Dataset) else prepare(data, first.data, first.training.dtype)
    try:
        trained = train_fold(job.configs, dataset, job.fold, checkpoint.restore, on_epoch)
        if not first.data.folds:
            return [
                deliver(config, dataset, [nets], job.score_test)
                for config, nets in zip(job.configs, trained, strict=True)
            ]
    except _Overdue:
        return []
    except KeyboardInterrupt:
        checkpoint.save()
        raise
    checkpoint.save()  # since the run is written only with all its folds
    return trained


def _is_overdue(job: Job) -> bool:
    return job.deadline is not None and time.time() > job.deadline
