"""Aligned buffers, and values that differ along a stack."""

import math
import mmap
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from numpy.typing import DTypeLike

from regtool import forks
from regtool.array_types import Array

_CACHE_LINE = 64
_LEAST_MAPPED, _LEAST_FOR_HUGE_PAGES = 2**17, 2**22


def zeros(shape: tuple[int, ...], dtype: DTypeLike, shared: bool = False) -> Array:
    """Starts on a cache line: numpy promises only 16 bytes, and vector stores that straddle lines are slow.

    What is `shared` stays one array across a fork.
    """
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = _zero_bytes(size + _CACHE_LINE, shared)
    start = -raw.ctypes.data % _CACHE_LINE
    return raw[start : start + size].view(dtype).reshape(shape)


def _zero_bytes(size: int, shared: bool) -> Array:
    """Fresh pages cost only the process that writes to them. Recycled ones are copied for a fork and its parent."""
    if not forks.allowed() or (size < _LEAST_MAPPED and not shared):
        return np.zeros(size, np.uint8)
    try:
        pages = mmap.mmap(-1, size, mmap.MAP_SHARED if shared else mmap.MAP_PRIVATE)
    except OSError:
        raise MemoryError from None
    if size >= _LEAST_FOR_HUGE_PAGES:
        with suppress(OSError):  # a kernel without them
            pages.madvise(mmap.MADV_HUGEPAGE)
    return np.frombuffer(pages, np.uint8)


def zeros_together(count: int, shape: tuple[int, ...], dtype: DTypeLike, shared: bool = False) -> Array:
    """(count, *shape), each on a cache line. From 4 MB it gets huge pages, which one block reaches sooner."""
    size = math.prod(shape)
    return zeros((count, size + -size % _CACHE_LINE), dtype, shared)[:, :size].reshape(count, *shape)


def per_net(values: Sequence[float] | Array, dtype: DTypeLike, axes: int) -> Array:
    """Shape (K, 1, …) with `axes` axes, or a scalar where all agree, which numpy applies faster."""
    column = np.asarray(values, dtype)
    if (column == column[0]).all():
        return column[:1].reshape(())
    return column.reshape(-1, *[1] * (axes - 1))
