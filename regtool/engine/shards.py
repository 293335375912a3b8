"""A batch cut into shards of examples, each with its own thread.

BLAS's threads speed up only the products. A conv net spends as long between them, so it divides the whole pass.
"""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, field

import numpy as np

from regtool.array_types import Array
from regtool.blas import blas_thread_count, blas_threads

_FEWEST_EXAMPLES = 8


@dataclass(frozen=True)
class Shard:
    rows: slice
    whole_batch: int
    number: int = 0
    barrier: threading.Barrier | None = None  # of all the batch's shards
    offered: dict[tuple[int, int], Array] = field(default_factory=dict)  # by turn and shard
    turn: list[int] = field(default_factory=lambda: [0])

    @property
    def size(self) -> int:
        return int(self.rows.stop - self.rows.start)

    def total(self, own: Array) -> Array:
        """The sum of what each shard gives here. It waits for them all."""
        if self.barrier is None:
            return own
        # Two turns alternate, so that a shard that runs ahead overwrites nothing that another has yet to read.
        turn = self.turn[0] = 1 - self.turn[0]
        self.offered[turn, self.number] = own
        self.barrier.wait()
        return np.asarray(np.sum([self.offered[turn, number] for number in range(self.barrier.parties)], axis=0))


def cut_batch(batch: int, threads: int) -> list[Shard]:
    count = max(1, min(threads, batch // _FEWEST_EXAMPLES))
    barrier, offered = threading.Barrier(count) if count > 1 else None, dict[tuple[int, int], Array]()
    edges = [batch * number // count for number in range(count + 1)]
    return [Shard(slice(*edges[at : at + 2]), batch, at, barrier, offered) for at in range(count)]


class Threads:
    """For a conv net, as many as BLAS may use now; else one. The first is the caller's."""

    def __init__(self, convolves: bool) -> None:
        self.count = blas_thread_count() if convolves else 1
        self._pool = ThreadPoolExecutor(max(1, self.count - 1), initializer=lambda: np.seterr(all="ignore"))

    def in_place_of_blas(self) -> AbstractContextManager[object]:
        return blas_threads(1) if self.count > 1 else nullcontext()

    def run(self, tasks: Sequence[Callable[[], object]], barrier: threading.Barrier | None = None) -> None:
        """Side by side. One that fails or is interrupted releases those that wait for it at the barrier."""

        def guarded(task: Callable[[], object]) -> None:
            try:
                task()
            except BaseException:
                if barrier:
                    barrier.abort()
                raise

        def all_tasks() -> None:
            others = [self._pool.submit(guarded, task) for task in tasks[1:]]
            with suppress(threading.BrokenBarrierError):  # another task failed, and its own error follows
                tasks[0]()
            for other in others:
                other.result()

        guarded(all_tasks)
