"""Aligned buffers, and values that differ along a stack."""

import math
import mmap
from collections.abc import Sequence

import numpy as np
from numpy.typing import DTypeLike

from regtool.array_types import Array

_CACHE_LINE = 64


def zeros(shape: tuple[int, ...], dtype: DTypeLike, shared: bool = False) -> Array:
    """Starts on a cache line: numpy promises only 16 bytes, and vector stores that straddle lines are slow.

    What is `shared` stays one array across a fork.
    """
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = (
        np.frombuffer(mmap.mmap(-1, size + _CACHE_LINE), np.uint8) if shared else np.zeros(size + _CACHE_LINE, np.uint8)
    )
    start = -raw.ctypes.data % _CACHE_LINE
    return raw[start : start + size].view(dtype).reshape(shape)


def zeros_together(count: int, shape: tuple[int, ...], dtype: DTypeLike, shared: bool = False) -> Array:
    """(count, *shape), each on a cache line. From 4 MB numpy asks for huge pages, which one block reaches sooner."""
    size = math.prod(shape)
    return zeros((count, size + -size % _CACHE_LINE), dtype, shared)[:, :size].reshape(count, *shape)


def per_net(values: Sequence[float] | Array, dtype: DTypeLike, axes: int) -> Array:
    """Shape (K, 1, …) with `axes` axes, or a scalar where all agree, which numpy applies faster."""
    column = np.asarray(values, dtype)
    if (column == column[0]).all():
        return column[:1].reshape(())
    return column.reshape(-1, *[1] * (axes - 1))
