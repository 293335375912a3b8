"""Jobs on this machine: one after another, or in one thread or process a core."""

import os
import threading
from collections.abc import Sequence
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor, as_completed
from functools import cached_property, partial

from regtool import feedback, forks, limits
from regtool.blas import blas_threads
from regtool.data.cache import DatasetCache
from regtool.data.examples import RawData
from regtool.data.prepare.dataset import Dataset
from regtool.engine.state import SCORES, StackState
from regtool.exceptions import worker_killed
from regtool.execution.jobs import Job, JobResult, JobResults, run_job

_SECONDS_WORTH_FORKS, _SECONDS_WORTH_PROCESSES = 0.1, 1.0
# Threads start at once, but share Python's lock: they suit short work that is mostly large products.
_SECONDS_FOR_THREADS, _PRODUCTS_FOR_THREADS = 6.0, 5_000_000
_MOST_MAPPED_ARRAYS = 50  # each takes a file handle, in a worker for two jobs at once, and there may be only 256


class LocalWorkers:
    def __init__(self, count: int | None = None) -> None:
        self._asked_for, self._started = count, False

    @cached_property
    def count(self) -> int:
        return self._asked_for or limits.cores()

    def run(self, jobs: Sequence[Job], datasets: DatasetCache) -> JobResults:
        seconds, free_to_choose = sum(job.rough_seconds for job in jobs), not (self._asked_for or self._started)
        threads_gain = all(job.products >= _PRODUCTS_FOR_THREADS for job in jobs) and seconds < _SECONDS_FOR_THREADS
        is_short = seconds < (_SECONDS_WORTH_FORKS if forks.allowed() else _SECONDS_WORTH_PROCESSES)
        if len(jobs) == 1 or (free_to_choose and not threads_gain and is_short) or self.count == 1:
            return _here(jobs, datasets)
        if forks.allowed():
            works = [partial(_run_on_cached, job, datasets) for job in jobs]
            return with_progress(forks.each(works, self._that_fit(jobs)), jobs)
        if free_to_choose and threads_gain:
            return with_progress(_in_threads(jobs, datasets, self.count), jobs)
        return self._in_processes(jobs, datasets)

    def close(self) -> None:
        pass

    def _that_fit(self, jobs: Sequence[Job]) -> int:
        return max(1, min(self.count, limits.free_memory() // max(1, *(job.memory for job in jobs))))

    def _in_processes(self, jobs: Sequence[Job], datasets: DatasetCache) -> JobResults:
        from joblib import Parallel, delayed, parallel_config

        self._started = True
        data = [datasets.for_worker(job.configs[0]) for job in jobs]
        raws = (own.raw if isinstance(own, Dataset) else own for own in data)
        arrays = max(sum(len(examples.table) for examples in raw.files.values()) for raw in raws)
        count = self._that_fit(jobs)
        _start_trackers()
        with parallel_config("loky", inner_max_num_threads=1, initializer=forks.follow, initargs=(os.getpid(),)):
            mapped_from = "1M" if arrays <= _MOST_MAPPED_ARRAYS else None
            parallel = Parallel(count, return_as="generator_unordered", batch_size=1, max_nbytes=mapped_from)
            try:
                with forks.interrupts_held_back():
                    done = parallel(delayed(numbered_job)(index, job, data[index]) for index, job in enumerate(jobs))
                yield from with_progress(done, jobs)
            except BrokenExecutor:
                raise worker_killed() from None


def numbered_job(index: int, job: Job, data: RawData | Dataset) -> tuple[int, JobResult]:
    return index, run_job(job, data)


def _run_on_cached(job: Job, datasets: DatasetCache) -> JobResult:
    return run_job(job, datasets.dataset(job.configs[0]))


def with_progress(done: JobResults, jobs: Sequence[Job]) -> JobResults:
    finished = 0
    with feedback.progress("Models", sum(len(job.configs) for job in jobs)) as advance:
        for index, fits in done:
            finished += len(jobs[index].configs)
            advance(finished, "")
            yield index, fits


def _here(jobs: Sequence[Job], datasets: DatasetCache) -> JobResults:
    before = 0
    with feedback.progress("Epochs", sum(job.configs[0].training.epochs for job in jobs)) as advance:

        def show(state: StackState) -> None:
            train, dev = (state.models[0].history[-1, SCORES.index(name)] for name in ("train_loss", "dev_loss"))
            advance(before + state.epoch, f"loss: train {train:.3g}, dev {dev:.3g}")

        for index, job in enumerate(jobs):
            config = job.configs[0]
            yield index, run_job(job, datasets.dataset(config), show)
            before += config.training.epochs


def _in_threads(jobs: Sequence[Job], datasets: DatasetCache, count: int) -> JobResults:
    stopping = threading.Event()

    def stop_if_told(state: StackState) -> None:
        if stopping.is_set():
            raise KeyboardInterrupt  # on which the job saves its checkpoint

    pool = ThreadPoolExecutor(count)
    try:
        with blas_threads(1):
            places = {
                pool.submit(run_job, job, datasets.dataset(job.configs[0]), stop_if_told): at
                for at, job in enumerate(jobs)
            }
            yield from ((places[future], future.result()) for future in as_completed(places))
    finally:
        stopping.set()
        pool.shutdown(cancel_futures=True)


def _start_trackers() -> None:
    """Ahead of the workers, since starting one lifts a block on Ctrl-C."""
    from multiprocessing import resource_tracker

    from joblib.externals.loky.backend import resource_tracker as loky_tracker

    for tracker in (resource_tracker, loky_tracker) if os.name == "posix" else ():
        tracker.ensure_running()
