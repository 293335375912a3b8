"""`fit` for many configs: stacks what can be stacked, and spreads the stacks over the workers."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Protocol

from regtool.config import Config
from regtool.data.cache import DatasetCache
from regtool.execution.jobs import Job, JobResults, stacked_jobs
from regtool.model.fit import Fit, FoldNets, deliver
from regtool.runs.checkpoints import checkpoint_path


class Workers(Protocol):
    @property
    def count(self) -> int: ...

    def run(self, jobs: Sequence[Job], datasets: DatasetCache) -> JobResults: ...

    def close(self) -> None: ...


def fit_all(
    configs: Sequence[Config],
    datasets: DatasetCache,
    workers: Workers,
    folder: Path,
    score_test: bool = False,
    deadline: float | None = None,
) -> Iterator[Fit]:
    """Of resolved configs, as they end. Checkpoints go to `folder`. Past the deadline, some are left out."""
    jobs = [
        replace(
            job, score_test=score_test, deadline=deadline, checkpoint=checkpoint_path(folder, job.configs, job.fold)
        )
        for job in stacked_jobs(configs, datasets, workers.count if len(configs) > 1 else 1)
    ]
    # The longest first keeps every worker busy to the end; against a deadline, the shortest first gets most done.
    jobs.sort(key=lambda job: job.rough_seconds, reverse=deadline is None)
    parts: dict[Config, dict[int, FoldNets]] = defaultdict(dict)
    for index, results in workers.run(jobs, datasets) if jobs else ():
        for config, result in zip(jobs[index].configs, results, strict=False):
            if isinstance(result, Fit):
                yield result
                continue
            assert isinstance(result, FoldNets)
            parts[config][jobs[index].fold] = result
            if len(parts[config]) == config.data.folds:
                folds = [nets for _, nets in sorted(parts.pop(config).items())]
                yield deliver(config, datasets.dataset(config), folds, score_test)
