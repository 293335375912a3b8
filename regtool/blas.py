"""The number of BLAS threads, which is one setting for the whole process."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

_lock = threading.Lock()
_wanted: list[int] = []  # by each block that is running, in any thread
_first_limit: list[Any] = []  # which knows the count to go back to


@cache
def _pools() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def blas_threads(count: int) -> Iterator[None]:
    """Where Python threads ask for different counts at once, the lowest holds."""
    with _lock:
        _wanted.append(count)
        limit = _pools().limit(limits=min(_wanted))
        _first_limit[:] = _first_limit or [limit]
    try:
        yield
    finally:
        with _lock:
            _wanted.remove(count)
            if _wanted:
                _pools().limit(limits=min(_wanted))
            else:
                _first_limit.pop().restore_original_limits()
