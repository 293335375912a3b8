"""Work in a copy of this process, which starts at once, with all that has been imported and read.

Only the command forks, and only on Linux: a copy of someone else's program may inherit locks that its threads held.
"""

import os
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from functools import partial
from operator import call
from typing import TYPE_CHECKING, Any

from regtool.exceptions import worker_killed

if TYPE_CHECKING:
    from multiprocessing.connection import Connection
    from multiprocessing.synchronize import Semaphore

_SPINS = 5_000  # some milliseconds: falling asleep and waking would take longer than most waits
_SECONDS_BETWEEN_CHECKS = 0.1

_allowed = False
_helper: ContextVar[_Fork[Any] | None] = ContextVar("helper", default=None)


def allow() -> None:
    global _allowed
    _allowed = sys.platform == "linux"


def allowed() -> bool:
    return _allowed


@contextmanager
def meanwhile[T](work: Callable[[], T]) -> Iterator[Callable[[], T]]:
    """Gives a function that waits for the result; or, where nothing forks, that does the work."""
    if not _allowed:
        yield work
        return
    with ExitStack() as ending:
        fork = _Fork([work], ending)
        fork.begin(0)
        yield fork.result


@contextmanager
def helper(warm_up: Callable[[], object]) -> Iterator[None]:
    """Inside, `by_helper` works in a fork that began with `warm_up`, while this process had other things to do."""
    with ExitStack() as ending:
        if _allowed:
            fork = _Fork([warm_up], ending)
            fork.begin(0)
            ending.callback(_helper.reset, _helper.set(fork))
        yield


def ahead(work: Callable[[], object]) -> None:
    """The helper, if there is one, begins this work. `catch_up` waits for it."""
    catch_up()
    if fork := _helper.get():
        fork.begin(work)


def catch_up() -> None:
    if (fork := _helper.get()) and fork.is_busy:
        fork.result()


def by_helper[T](work: Callable[[], T], while_waiting: Callable[[], object] = lambda: None) -> T:
    """`work` can be pickled. Without a helper it is done here, and there is no waiting."""
    fork: _Fork[T] | None = _helper.get()
    if not fork:
        return work()
    catch_up()
    fork.begin(work)
    while_waiting()
    return fork.result()


def each[T](works: Sequence[Callable[[], T]], at_once: int) -> Iterator[tuple[int, T]]:
    """Each work's place with its result, as they end."""
    from multiprocessing.connection import wait

    from regtool.blas import blas_threads

    waiting, running = iter(range(len(works))), dict[object, tuple[int, _Fork[T]]]()

    def give_next(fork: _Fork[T]) -> None:
        if (at := next(waiting, None)) is not None:
            fork.begin(at)
            running[fork.pipe] = at, fork

    with ExitStack() as ending:
        with blas_threads(1):  # else each would start threads of its own, which spin
            for _ in range(min(at_once, len(works))):
                give_next(_Fork(works, ending))
        while running:
            at, fork = running.pop(wait([own.pipe for _, own in running.values()])[0])
            result = fork.result()
            give_next(fork)
            yield at, result


def in_order[T](works: Sequence[Callable[[], T]], at_once: int, threads_gain: bool = True) -> Generator[T]:
    """The results of works that run side by side: in forks where that is allowed, and else in threads."""
    if _allowed and min(at_once, len(works)) > 1:
        ended, due = dict[int, T](), 0
        for at, result in each(works, at_once):
            ended[at] = result
            while due in ended:
                yield ended.pop(due)
                due += 1
        return
    from concurrent.futures import ThreadPoolExecutor

    pool = ThreadPoolExecutor(at_once if threads_gain else 1)
    try:
        yield from pool.map(call, works)
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def interrupts_held_back() -> Iterator[None]:
    """Workers started here inherit a blocked Ctrl-C, so none dies of it while it starts."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def follow(parent: int) -> None:
    """A worker leaves Ctrl-C to its parent, and ends when that does, even by `kill -9`."""

    def is_alive() -> bool:
        if sys.platform == "win32":  # where an orphan keeps its parent's number
            import psutil

            return psutil.pid_exists(parent)
        return os.getppid() == parent

    def watch() -> None:
        while is_alive():
            time.sleep(_SECONDS_BETWEEN_CHECKS)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=watch, daemon=True).start()


class Team:
    """This process as number 0, and forks that work in step with it."""

    def __init__(self, count: int) -> None:
        self._count, self._ending, self._forks = count, ExitStack(), list[_Fork[None]]()

    def start(self, work: Callable[[int], None]) -> None:
        """Each fork does the work, given its number. They take the place of any earlier ones."""
        self.end()
        self._forks = [_Fork([partial(work, number)], self._ending) for number in range(1, self._count)]
        for fork in self._forks:
            fork.begin(0)

    def end(self) -> None:
        self._ending.close()

    def meeting(self, count: int) -> Callable[[int], None]:
        """What each of the first numbers calls to wait for the others. Only forks that start later know it."""
        from multiprocessing import get_context

        return partial(self._meet, [get_context("fork").Semaphore(0) for _ in range(count)])

    def _meet(self, signals: list[Semaphore], number: int) -> None:
        others = signals[:number] + signals[number + 1 :]
        for other in others:
            other.release()
        for _ in others:
            self._await(signals[number], watched=self._forks if number == 0 else ())

    @staticmethod
    def _await(own: Semaphore, watched: Sequence[_Fork[None]]) -> None:
        for _ in range(_SPINS):
            if own.acquire(False):
                return
            os.sched_yield()
        while not own.acquire(timeout=_SECONDS_BETWEEN_CHECKS):
            for fork in watched:
                if fork.pipe.poll():  # it has failed, or was killed
                    fork.result()


class _Fork[T]:
    """It lasts until `ending` closes."""

    def __init__(self, inherited: Sequence[Callable[[], T]], ending: ExitStack) -> None:
        from multiprocessing.connection import Pipe

        (self.pipe, theirs), self._parent, self.is_busy = Pipe(), os.getpid(), False
        with theirs, interrupts_held_back():
            self._pid = os.fork()
            if not self._pid:
                try:
                    _serve(inherited, theirs, self._parent)
                finally:
                    os._exit(1)
            ending.callback(self._end)

    def begin(self, work: int | Callable[[], T]) -> None:
        """An inherited work by its place, or one that can be pickled."""
        self.is_busy = True
        with suppress(OSError):  # `result` tells of its death
            self.pipe.send(work)

    def result(self) -> T:
        try:
            result: T
            result, fault = self.pipe.recv()
        except EOFError, OSError:
            raise worker_killed() from None
        self.is_busy = False
        if fault:
            raise fault
        return result

    def _end(self) -> None:
        if os.getpid() == self._parent:  # and not another fork, which collects its copy of this one
            with suppress(ProcessLookupError, ChildProcessError):  # under a launcher that ignores SIGCHLD
                os.kill(self._pid, signal.SIGKILL)
                os.waitpid(self._pid, 0)
        self.pipe.close()


def _serve(inherited: Sequence[Callable[[], object]], pipe: Connection, parent: int) -> None:
    follow(parent)
    sys.stdout, sys.stderr = sys.__stdout__, sys.__stderr__  # a progress bar's thread may have held the lock of its own
    while True:
        work = pipe.recv()
        try:
            pipe.send(((inherited[work] if isinstance(work, int) else work)(), None))
        except Exception as fault:
            fault.add_note(traceback.format_exc())
            pipe.send((None, fault))
