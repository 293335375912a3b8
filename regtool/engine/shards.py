"""A batch cut into shards of examples, each with its own thread or fork.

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
from regtool.engine.arrays import zeros

_FEWEST_EXAMPLES = 8


@dataclass(frozen=True)
class Shard:
    rows: slice
    whole_batch: int
    number: int = 0
    meet: Callable[[int], object] | None = None  # takes the number, and waits for all the batch's shards
    offered: Array = field(default_factory=lambda: np.zeros(0))  # (turns, shards, values)
    turn: list[int] = field(default_factory=lambda: [0])

    @property
    def size(self) -> int:
        return int(self.rows.stop - self.rows.start)

    def total(self, own: Array) -> Array:
        """The sum of what each shard gives here. It waits for them all."""
        if self.meet is None:
            return own
        # Two turns alternate, so that a shard that runs ahead overwrites nothing that another has yet to read.
        turn = self.turn[0] = 1 - self.turn[0]
        self.offered[turn, self.number, : own.size] = own.ravel()
        self.meet(self.number)
        return np.asarray(self.offered[turn, :, : own.size].sum(axis=0).reshape(own.shape))


def shard_count(batch: int, threads: int) -> int:
    return max(1, min(threads, batch // _FEWEST_EXAMPLES))


def cut_batch(batch: int, count: int, meet: Callable[[int], object], most_offered: int) -> list[Shard]:
    offered = zeros((2, count, most_offered), np.float64, shared=True)
    edges = [batch * number // count for number in range(count + 1)]
    return [Shard(slice(*edges[at : at + 2]), batch, at, meet, offered) for at in range(count)]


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
