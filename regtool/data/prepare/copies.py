"""Rows with the same inputs."""

import numpy as np

from regtool.array_types import Array
from regtool.data.columns import Table, TextColumn
from regtool.data.examples import Images

_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_MOST_COPIES, _MOST_SHARE = 20, 0.01


def row_keys(inputs: Table | Images) -> Array:
    """A 64-bit hash of each row. It is equal across files, but not across processes."""
    if isinstance(inputs, Images):
        return np.array([hash(picture.tobytes()) for picture in inputs.pixels], np.int64)
    rows = len(next(iter(inputs.values())))
    keys, scratch = np.zeros(rows, np.uint64), np.empty(rows, np.uint64)
    for column in inputs.values():
        if isinstance(column, TextColumn):
            column = column.mapped(list(map(hash, column.levels)), 0.5)
        keys += np.add(column, 0.0, out=scratch.view(np.float64)).view(np.uint64)  # adding 0 makes -0 equal 0
        keys ^= np.right_shift(keys, np.uint64(32), out=scratch)
        keys *= _MULTIPLIER
    return keys


def is_common(counts: Array, rows: int) -> Array:
    """Inputs that recur this often, such as all zeros, will recur in new data too: they are no copies."""
    return np.asarray(counts > max(_MOST_COPIES, _MOST_SHARE * rows))


def copy_groups(inputs: Table | Images) -> Array:
    """For each row, the first row that it is a copy of."""
    _, firsts, group, counts = np.unique(row_keys(inputs), return_index=True, return_inverse=True, return_counts=True)
    return np.where(is_common(counts, len(group))[group], np.arange(len(group)), firsts[group])
