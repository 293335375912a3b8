"""A net's work on several cores, each with its own thread or fork.

BLAS's threads speed up only the products. Conv nets and large dense ones spend much time between them.
"""

import threading
import weakref
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import partial

import numpy as np

from regtool import forks
from regtool.blas import blas_thread_count, blas_threads
from regtool.engine.arrays import zeros

Work = Callable[[int], object]  # takes the core's number; the first is the caller's


def core_count(divides_work: bool) -> int:
    """As many as BLAS may use now; or one, for a net that leaves them to BLAS."""
    return blas_thread_count() if divides_work else 1


class Cores:
    """As threads."""

    def __init__(self, count: int) -> None:
        self.count = count
        self._pool = ThreadPoolExecutor(max(1, self.count - 1), initializer=lambda: np.seterr(all="ignore"))
        self._barriers: list[threading.Barrier] = []

    def in_place_of_blas(self) -> AbstractContextManager[object]:
        return blas_threads(1) if self.count > 1 else nullcontext()

    def meeting(self, count: int) -> Work:
        """What each of the first cores calls to wait for the others."""
        self._barriers.append(barrier := threading.Barrier(count))
        return lambda number: barrier.wait()

    def task(self, work: Work) -> Callable[[], None]:
        """The call that has every core do the work, side by side."""
        return partial(self._guarded, partial(self._on_all, work))

    def in_background(self, action: Callable[[int], object]) -> Callable[[int], object]:
        """The call that begins the action, which has ended after `wait`. A thread would only slow its caller."""
        return action

    def wait(self) -> None:
        pass

    def _on_all(self, work: Work) -> None:
        others = [self._pool.submit(self._guarded, partial(work, number)) for number in range(1, self.count)]
        with suppress(threading.BrokenBarrierError):  # another core failed, and its own error follows
            work(0)
        for other in others:
            with suppress(threading.BrokenBarrierError):
                other.result()

    def _guarded(self, action: Callable[[], object]) -> None:
        """One that fails or is interrupted releases those that wait for it."""
        try:
            action()
        except BaseException:
            for barrier in self._barriers:
                barrier.abort()
            raise


class _Forks(Cores):
    """They give the same numbers as threads, which wait for Python's lock between all their short calls.

    What a work reads anew or writes lies in shared memory.
    """

    def __init__(self, count: int) -> None:
        super().__init__(count)
        self._team, self._works = forks.Team(self.count), list[Work]()
        self._chosen, self._argument = (zeros((), np.intp, shared=True) for _ in range(2))
        self._known_to_forks, self._is_busy = 0, False
        weakref.finalize(self, self._team.end)

    def meeting(self, count: int) -> Work:
        return self._team.meeting(count)

    def task(self, work: Work) -> Callable[[], None]:
        self._works.append(work)
        return partial(self._run, len(self._works) - 1)

    def in_background(self, action: Callable[[int], object]) -> Callable[[int], object]:
        argument = self._argument  # a work that held `self` would keep the forks alive
        self._works.append(lambda number: action(int(argument)) if number == 1 else None)
        return partial(self._begin, len(self._works) - 1)

    def wait(self) -> None:
        if self._is_busy:
            self._is_busy = False
            self._meet(0)

    def _run(self, chosen: int) -> None:
        self._begin(chosen)
        self._works[chosen](0)
        self.wait()

    def _begin(self, chosen: int, argument: int = 0) -> None:
        if chosen >= self._known_to_forks:
            self._meet, self._known_to_forks = self.meeting(self.count), len(self._works)
            self._team.start(self._serve)
        self._chosen[...], self._argument[...], self._is_busy = chosen, argument, True
        self._meet(0)

    def _serve(self, number: int) -> None:
        while True:
            self._meet(number)
            self._works[self._chosen](number)
            self._meet(number)


def lasting_cores(count: int) -> Cores:
    """For tasks that are run many times, which is worth a fork where that is allowed."""
    return _Forks(count) if count > 1 and forks.allowed() else Cores(count)
