"""The number of BLAS threads, which is one setting for the whole process."""

from contextlib import AbstractContextManager
from functools import cache

from threadpoolctl import ThreadpoolController


@cache
def _pools() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


def blas_threads(count: int) -> AbstractContextManager[object]:
    """While one Python thread is inside such a block, its count holds for all."""
    limit: AbstractContextManager[object] = _pools().limit(limits=count)
    return limit
