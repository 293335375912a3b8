"""A matrix product as many small ones, where BLAS is faster at those.

With AVX-512, OpenBLAS multiplies small matrices where they lie. Larger ones it first copies into its own order, which
is a third of the time for a convolution's narrow products.
"""

from functools import partial

import numpy as np

from regtool import blas
from regtool.array_types import Array
from regtool.engine.layer import Call

_SMALL = 1_000_000  # multiplications
_COLUMNS, _FEWEST_ROWS = (64, 32), 16


def tile(rows: int, inner: int, columns: int) -> tuple[int, int] | None:
    """The largest small part that evenly divides a product's result, if that gains anything."""
    if not blas.is_fast_when_small():
        return None
    fitting = (
        (height, width)
        for height in range(rows, min(rows, _FEWEST_ROWS) - 1, -1)
        for width in _COLUMNS
        if rows % height == columns % width == 0 and height * inner * width <= _SMALL
    )
    return next(fitting, None)


def product(left: Array, right: Array, out: Array) -> Call:
    """The call that makes out = left · right."""
    if not (found := tile(left.shape[-2], left.shape[-1], out.shape[-1])):
        return partial(np.matmul, left, right, out)
    height, width = found
    # In front of the matrices stand the tile's column, and then its row.
    return partial(
        np.matmul,
        _rows(left, height)[..., None, :, :, :],
        _columns(right, width)[..., None, :, :],
        _rows(_columns(out, width), height),
    )


def _rows(matrices: Array, height: int) -> Array:
    return matrices.reshape(*matrices.shape[:-2], -1, height, matrices.shape[-1], copy=False)


def _columns(matrices: Array, width: int) -> Array:
    return matrices.reshape(*matrices.shape[:-1], -1, width, copy=False).swapaxes(-2, -3)
