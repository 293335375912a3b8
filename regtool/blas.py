"""The threads of native libraries."""

from contextlib import AbstractContextManager, nullcontext
from functools import cache

from threadpoolctl import ThreadpoolController


@cache
def _pools(kind: str) -> ThreadpoolController:
    return ThreadpoolController().select(user_api=kind)


def blas_threads(count: int) -> AbstractContextManager[object]:
    """While one Python thread is inside such a block, its count holds for all."""
    if all(pool.num_threads == count for pool in _pools("blas").lib_controllers):
        return nullcontext()  # in a fork, setting it would start the threads anew
    limit: AbstractContextManager[object] = _pools("blas").limit(limits=count)
    return limit


def blas_thread_count() -> int:
    """That BLAS may use now."""
    return int(min((pool.num_threads for pool in _pools("blas").lib_controllers), default=1))


def is_fast_when_small() -> bool:
    """Whether BLAS has kernels of their own for small matrices."""
    kinds = {getattr(pool, "architecture", None) for pool in _pools("blas").lib_controllers}
    return bool(kinds & {"SkylakeX", "Cooperlake", "SapphireRapids"})


def one_openmp_thread() -> AbstractContextManager[object]:
    """For the calling thread, once scikit-learn is imported: its sums would round by the number of cores."""
    limit: AbstractContextManager[object] = _pools("openmp").limit(limits=1)
    return limit
