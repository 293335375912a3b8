"""Look-up tables over binned columns: models quick enough to measure what a column gives away."""

from collections.abc import Sequence

import numpy as np

from regtool.array_types import Array
from regtool.data.columns import Column, TextColumn

MODELLED_ROWS, MOST_COLUMNS, BINS = 6_000, 60, 24

_MOST_CLASSES = 10
_ROUNDS = 4
_PRIOR_ROWS = 5
_OF_ERROR, _OF_VARIANCE = 0.15, 0.02


def binned(column: Column, most: int, known: Array | slice = slice(None)) -> Array:
    """Each row's bin, from 0: its level, or its quantile among the `known` rows. Gaps have a bin of their own."""
    if isinstance(column, TextColumn):
        return np.unique(column.codes, return_inverse=True)[1]
    ordered = np.sort(column[known])
    ordered = ordered[: np.searchsorted(ordered, np.nan)]
    values = ordered[np.diff(ordered, append=np.inf) > 0]
    edges = values[:-1] if len(values) <= most else ordered[np.arange(1, most) * len(ordered) // most]
    return np.where(np.isnan(column), len(edges) + 1, np.searchsorted(edges, column))


def left_out_error(bins: Array, truth: Array, is_class: bool) -> float:
    """Of predicting each row from the others in its bin: wrong rows, or the sum of squares."""
    if not is_class:
        centred = truth - truth.mean()
        others = (np.bincount(bins, centred)[bins] - centred) / np.maximum(np.bincount(bins)[bins] - 1, 1)
        return float(np.square(others - centred).sum())
    classes = truth.max() + 1
    votes = np.bincount(bins * classes + truth, minlength=(bins.max() + 1) * classes).reshape(-1, classes)
    tied = votes + votes.sum(axis=0) / len(truth) / 2  # the commoner class wins a tie
    runner_up, best = np.partition(tied, -2, axis=1)[:, -2:].T if classes > 1 else (tied[:, 0] * 0, tied[:, 0])
    own = tied[bins, truth]
    return float(((own < best[bins]) | (own - 1 < runner_up[bins])).sum())


def impurity(bins: Array, truth: Array) -> float:
    """Gini's, which falls with every column that helps, also where the error does not yet."""
    pairs, counts = np.unique(bins * (truth.max() + 1) + truth, return_counts=True)
    return float(len(truth) - (counts**2 / np.bincount(bins)[pairs // (truth.max() + 1)]).sum())


def as_numbers(truth: Array, is_class: bool) -> Array:
    """(targets, rows), centred: the values, or whether a row has each of the commonest classes."""
    commonest = np.argsort(-np.bincount(truth))[:_MOST_CLASSES, None] if is_class else None
    targets = truth[None] if commonest is None else (truth == commonest) * 1.0
    return np.asarray(targets - targets.mean(axis=1, keepdims=True))


def additive_residuals(columns: Sequence[Array], targets: Array, known: Array) -> Array:
    """What is left of the targets, in all rows, after a sum of one table a column is fitted to the `known` ones."""
    residuals = targets - targets[:, known].mean(axis=1, keepdims=True)
    for _ in range(_ROUNDS):
        for bins in columns:
            own, size = bins[known], bins.max() + 1
            counts = np.bincount(own, minlength=size) + _PRIOR_ROWS
            for left in residuals:
                left -= 0.5 * (np.bincount(own, left[known], size) / counts)[bins]
    return np.asarray(residuals)


def is_large_gain(gain: float, left: float, targets: Array) -> bool:
    """In the mean square: beside what is left of it, and beside the targets' variance."""
    return bool(gain > max(_OF_ERROR * left, _OF_VARIANCE * targets.var(axis=1).sum()))
