"""Signs that whole numbers are a score or a count, and not the numbers of classes."""

from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np

from regtool.array_types import Array
from regtool.data.columns import Column, TextColumn

_ROWS, _COLUMNS, _LEVELS = 3_000, 60, 3
_ON_THE_LINE, _TOLD_APART = 0.7, 0.9
_STANDARD_ERRORS = 5


def ordered_shape(values: Array, counts: Array) -> str | None:
    """Counts that rise to a single peak and fall again are a sign that the values' order means something."""
    if len(values) < 5 or np.ptp(values) >= 2 * len(values) or (np.diff(values[:4]) != 1).any():
        return None
    peak, steps = int(counts.argmax()), np.diff(counts)
    against = np.where(np.arange(len(steps)) < peak, -steps, steps)
    if (against > 2 * np.sqrt(counts[1:] + counts[:-1])).any():  # beyond chance
        return None
    if 5 * max(counts[[0, -1]]) < counts[peak]:
        return "a score {}, rare at both ends"
    # Classes numbered by how common they are fall too, but seldom to a few rows.
    is_count = values[0] in (0, 1) and 20 * counts[-1] < counts[peak] and 100 * counts[-1] < counts.sum()
    return "a count {}, ever rarer as it grows" if is_count else None


def changes_steadily(inputs: Iterable[Column], target: Array) -> bool:
    """Whether the inputs' means for the target's values lie mostly on a line, and no input tells the values apart."""
    rows = np.flatnonzero(~np.isnan(target))
    rows = np.random.default_rng(0).permutation(rows)[:_ROWS]
    _, value_of_row, counts = np.unique(target[rows], return_inverse=True, return_counts=True)
    varying = [own for column in islice(inputs, _COLUMNS) for own in _as_numbers(column[rows]) if np.ptp(own)]
    if not varying or len(counts) < 2:
        return False
    X, y = _standardized(np.array(varying)), _standardized(target[rows])
    # Each input's sum of squares between the values, and the part of it on a line. Chance gives 1 for each freedom.
    between = np.array([np.sum(np.bincount(value_of_row, x) ** 2 / counts) for x in X])
    on_line, freedom = (X @ y) ** 2 / len(rows), len(counts) - 1
    excess = (between - freedom).sum()
    is_shown = excess > _STANDARD_ERRORS * (2 * freedom * len(X)) ** 0.5
    return bool(is_shown and (on_line - 1).sum() > _ON_THE_LINE * excess and between.max() < _TOLD_APART * len(rows))


def _as_numbers(column: Column) -> Iterator[Array]:
    """Ranks, or whether a row has each of the commonest levels."""
    if isinstance(column, TextColumn):
        levels, counts = np.unique(column.codes, return_counts=True)
        commonest = levels[np.argsort(-counts, kind="stable")][: min(_LEVELS, len(levels) - 1)]
        yield from ((column.codes == level) * 1 for level in commonest)
    else:
        yield np.searchsorted(np.sort(column), column)


def _standardized(values: Array) -> Array:
    return np.asarray((values - values.mean(axis=-1, keepdims=True)) / values.std(axis=-1, keepdims=True))
