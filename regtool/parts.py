"""Rows dealt into parts."""

import numpy as np

from regtool.array_types import Array


def even_part(rows: int, number: int, count: int) -> slice:
    return slice(rows * number // count, rows * (number + 1) // count)


def random_parts(rows: int, groups: Array | None, count: int) -> Array:
    """Each row's part: at random, always the same, and one for all the rows of a group."""
    units = np.arange(rows) if groups is None else np.unique(groups, return_inverse=True)[1]
    return np.asarray(np.random.default_rng(0).permutation(units.max() + 1)[units] % count)
