"""Winograd's F(4, 3): a filter of three taps down the rows, in half the multiplications (Lavin and Gray 2016).

    Z = OUT · [(TAPS · W) ∘ (IN · A)]

A band of four rows of Z depends on six of A. Directly it takes twelve products, one for each row of Z and of W. Here IN
mixes the six rows, TAPS mixes the three of W into six, each pair takes one product, and OUT mixes those into the four.
All three are linear, so the backward pass goes the same way with their transposes.
"""

from functools import partial

import numpy as np
from numpy.typing import DTypeLike

from regtool.array_types import Array
from regtool.engine.layer import Call

ROWS, MIXES = 4, 6
TAPS = np.array([[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]]) / 24
_IN = [
    [4, 0, -5, 0, 1, 0],
    [0, -4, -4, 1, 1, 0],
    [0, 4, -4, -1, 1, 0],
    [0, -2, -1, 2, 1, 0],
    [0, 2, -1, -2, 1, 0],
    [0, 4, 0, -5, 0, 1],
]
OUT = np.array([[1, 1, 1, 1, 1, 0], [0, 1, -1, 2, -2, 0], [0, 1, 1, 4, 4, 0], [0, 1, -1, 8, -8, 1]])


def into_mixes(height: int, dtype: DTypeLike) -> Array:
    """IN for a whole picture, band after band, without the rows of zeros beyond its border."""
    bands = -(-height // ROWS)
    matrix = np.zeros((bands, MIXES, ROWS * bands + 2), dtype)
    for band in range(bands):
        matrix[band, :, ROWS * band : ROWS * band + MIXES] = _IN
    return matrix.reshape(bands * MIXES, -1)[:, 1 : height + 1]


def mixing(matrix: Array, rows: Array, out: Array) -> Call:
    """The call that makes out = matrix · rows along their second axis. It reads only the rows that it needs."""
    rows, out = (own.reshape(*own.shape[:2], -1, copy=False) for own in (rows, out))
    nonzero = np.flatnonzero(matrix.any(axis=0))
    used = slice(nonzero[0], nonzero[-1] + 1)
    return partial(np.matmul, matrix[:, used].copy(), rows[:, used], out)
