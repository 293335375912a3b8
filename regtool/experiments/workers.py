"""Where jobs run: in this process, or in one process a core."""

import os
import signal
import threading
import time
from collections.abc import Iterator, Sequence

from regtool import feedback, limits
from regtool.data.read.loading import Loaded
from regtool.engine.state import SCORES, State
from regtool.experiments.job import Job, blas_threads, run_job
from regtool.experiments.workbench import Workbench
from regtool.runs.run import Outcome

Done = Iterator[tuple[int, list[Outcome] | None]]
"""Each job's place in the list, with its outcomes, as the jobs end."""

_SECONDS_WORTH_PROCESSES = 1.0
_MOST_MAPPED_ARRAYS = 200  # each takes a file handle


class Cores:
    def __init__(self, count: int | None = None) -> None:
        self.count, self._asked_for, self._started = count or limits.cores(), count is not None, False

    def run(self, jobs: Sequence[Job], bench: Workbench) -> Done:
        worth_it = self._asked_for or self._started or sum(job.rough_seconds for job in jobs) > _SECONDS_WORTH_PROCESSES
        return self._in_processes(jobs, bench) if min(self.count, len(jobs)) > 1 and worth_it else _here(jobs, bench)

    def close(self) -> None:
        pass

    def _in_processes(self, jobs: Sequence[Job], bench: Workbench) -> Done:
        from joblib import Parallel, delayed, parallel_config

        self._started = True
        data = [bench.loaded(job.configs[0]) for job in jobs]
        mapped = all(len(loaded.reading.schema.columns) <= _MOST_MAPPED_ARRAYS for loaded in data)
        count = max(1, min(self.count, limits.free_memory() // max(1, *(job.memory for job in jobs))))
        with parallel_config("loky", inner_max_num_threads=1, initializer=_follow, initargs=(os.getpid(),)):
            parallel = Parallel(
                count, return_as="generator_unordered", batch_size=1, max_nbytes="1M" if mapped else None
            )
            calls = (delayed(numbered_job)(index, job, data[index]) for index, job in enumerate(jobs))
            yield from with_progress(parallel(calls), jobs)


def numbered_job(index: int, job: Job, loaded: Loaded) -> tuple[int, list[Outcome] | None]:
    blas_threads(1)  # for good: on a worker with several threads, one job's end must not lift another's limit
    return index, run_job(job, loaded)


def with_progress(done: Done, jobs: Sequence[Job]) -> Done:
    finished = 0
    with feedback.progress("Models", sum(len(job.configs) for job in jobs)) as advance:
        for index, outcomes in done:
            finished += len(jobs[index].configs)
            advance(finished, "")
            yield index, outcomes


def _here(jobs: Sequence[Job], bench: Workbench) -> Done:
    before = 0
    with feedback.progress("Epochs", sum(job.configs[0].training.epochs for job in jobs)) as advance:

        def show(state: State) -> None:
            track = state.tracks[0]
            train, dev = (track.log[track.epochs - 1, SCORES.index(name)] for name in ("train_loss", "dev_loss"))
            advance(before + state.epoch, f"loss: train {train:.3g}, dev {dev:.3g}")

        for index, job in enumerate(jobs):
            config = job.configs[0]
            yield (index, run_job(job, bench.dataset(config) if job.fold is None else bench.loaded(config), show))
            before += config.training.epochs


def _follow(parent: int) -> None:
    """A worker leaves Ctrl-C to its parent, and ends when that does, even by `kill -9`."""
    import psutil

    def watch() -> None:
        while os.getppid() == parent and psutil.pid_exists(parent):
            time.sleep(0.1)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
