"""Winograd's F(r, 3): a filter of three taps down the rows, in under half the multiplications (Lavin and Gray 2016).

    Z = out · [(taps · W) ∘ (into · A)]

A band of r rows of Z depends on r + 2 of A. Directly it takes 3r products, one for each row of Z and of W. Here `into`
mixes those rows, `taps` mixes the three of W into as many, each pair takes one product, and `out` mixes those into the
r. All three are linear, so the backward pass goes the same way with their transposes.
"""

import math
from functools import partial

import numpy as np
from numpy.typing import DTypeLike

from regtool.array_types import Array
from regtool.engine.layer import Call

# The matrices evaluate and interpolate polynomials at these points, which keep float32 right to about 2e-6.
_POINTS = 0, 3 / 4, -3 / 4, 4 / 3, -4 / 3, 3 / 8, -3 / 8, 8 / 3, -8 / 3
_MOST_ROWS = len(_POINTS) - 1


def band_rows(height: int) -> int:
    """For the fewest bands. It is even, for the pooling."""
    return 2 * math.ceil(height / math.ceil(height / _MOST_ROWS) / 2)


def matrices(rows: int, height: int, dtype: DTypeLike) -> tuple[Array, Array, Array]:
    """`taps`, `into` and `out`. `into` is for a whole picture, band after band, without the zeros beyond its border."""
    mixes, bands = rows + 2, math.ceil(height / rows)

    def powers(count: int) -> Array:
        """The last point is infinity, where only the highest power counts."""
        return np.vstack([np.vander(_POINTS[: mixes - 1], count, increasing=True), np.eye(count)[-1]])

    one_band = np.linalg.inv(powers(mixes)).T
    into = np.zeros((bands, mixes, rows * bands + 2), dtype)
    for band in range(bands):
        into[band, :, rows * band : rows * band + mixes] = one_band
    return powers(3).astype(dtype), into.reshape(bands * mixes, -1)[:, 1 : height + 1], powers(rows).T.astype(dtype)


def mixing(matrix: Array, rows: Array, out: Array) -> Call:
    """The call that makes out = matrix · rows along their second axis. It reads only the rows that it needs."""
    rows, out = (own.reshape(*own.shape[:2], -1, copy=False) for own in (rows, out))
    nonzero = np.flatnonzero(matrix.any(axis=0))
    used = slice(nonzero[0], nonzero[-1] + 1)
    return partial(np.matmul, matrix[:, used].copy(), rows[:, used], out)
