"""Columns that give the target away."""

from collections.abc import Iterator

import numpy as np

from regtool.analysis.lookup import binned, impurity, left_out_error
from regtool.array_types import Array
from regtool.data.columns import Table, TextColumn, gaps
from regtool.data.prepare.dataset import Dataset

_CELLS = 500_000  # that are looked at
_ROWS = (500, 4_000)
_BINS = 40
_MOST_FLAGS, _FLAG_VALUES, _FLAGS_TRIED = 5, 5, 12
_MOST_TERMS = 3
_FEWEST_ERRORS = 10  # of the constant guess; fewer are explained by chance

# The share of a constant guess's error that is left. Honest inputs can be strong too, so the more freedom a model
# has, the less may be left. Whether a cell is filled at all is hardly ever an honest input.
_BY_GAPS, _BY_FLAGS, _BY_ONE_COLUMN, _BY_FORMULA = 0.25, 0.06, 0.03, 1e-4


def telling_columns(dataset: Dataset) -> tuple[str, ...]:
    """The few columns from which a look-up table or a formula all but gives the target, if others are left."""
    names, train = list(dataset.preprocessing.schema.columns), dataset.splits["train"]
    if len(names) < 2 or dataset.preprocessing.table is None:
        return ()
    sample = train.subset(train.sample(int(np.clip(_CELLS // len(names), *_ROWS))))
    table, truth, is_class = {name: sample.column(name) for name in names}, sample.truth, bool(dataset.classes)
    constant = left_out_error(np.zeros(len(truth), int), truth, is_class)
    if constant <= (_FEWEST_ERRORS if is_class else 0):
        return ()
    bins = {name: binned(column, min(_BINS, len(truth) // 4)) for name, column in table.items()}
    left = {name: left_out_error(own, truth, is_class) / constant for name, own in bins.items()}
    if is_class:
        for name, changes in _needless_changes(table, truth):
            left[name] = min(left[name], changes / constant)
    if left[best := min(left, key=left.__getitem__)] < _BY_ONE_COLUMN:
        return (best,)
    if not is_class:
        return _formula(table, truth)
    filled = {name: lacking * 1 for name, column in table.items() if (lacking := gaps(column)).any()}
    if by_gaps := [name for name, own in filled.items() if left_out_error(own, truth, True) < _BY_GAPS * constant]:
        return tuple(by_gaps[:_MOST_FLAGS])
    flags = filled | {name: own for name, own in bins.items() if own.max() < _FLAG_VALUES}
    together = _flags_together(flags, truth, _BY_FLAGS * constant, min(_MOST_FLAGS, len(names) - 1))
    return together or _one_hot_fellows(bins, truth)


def _one_hot_fellows(bins: dict[str, Array], truth: Array) -> tuple[str, ...]:
    """Flags of which just one is on where the target is off, and none where it is on."""
    if truth.max() != 1:
        return ()
    fellows = {name: own for name, own in bins.items() if own.max() == 1 and not own[truth == 1].any()}
    if not 0 < len(fellows) < len(bins):
        return ()
    # A rare flag may miss the target by chance, and then overlaps with true fellows in all its rows.
    on = np.sum(list(fellows.values()), axis=0)
    fellows = {name: own for name, own in fellows.items() if (on[own == 1] == 1).any()}
    return tuple(fellows) if (sum(fellows.values(), truth) == 1).all() else ()


def _needless_changes(table: Table, truth: Array) -> Iterator[tuple[str, int]]:
    """Of class, along each sorted column of numbers. 0 if the classes were cut from it, which bins would blur."""
    shuffled = np.random.default_rng(0).permutation(len(truth))  # or a file sorted by class would decide the ties
    classes, needed = truth[shuffled], np.count_nonzero(np.bincount(truth)) - 1
    for name, column in table.items():
        if not isinstance(column, TextColumn):
            yield name, int(np.count_nonzero(np.diff(classes[np.argsort(column[shuffled])])) - needed)


def _flags_together(flags: dict[str, Array], truth: Array, allowed: float, most: int) -> tuple[str, ...]:
    left = sorted(flags, key=lambda name: impurity(flags[name], truth))[:_FLAGS_TRIED]
    chosen, cells = list[str](), np.zeros(len(truth), int)
    while left and len(chosen) < most:
        joined = {name: cells * _FLAG_VALUES + flags[name] for name in left}
        chosen.append(min(left, key=lambda name: impurity(joined[name], truth)))
        left.remove(chosen[-1])
        cells = np.unique(joined[chosen[-1]], return_inverse=True)[1]
        if left_out_error(cells, truth, is_class=True) < allowed:
            return tuple(name for name in flags if name in chosen)
    return ()


def _formula(table: Table, truth: Array) -> tuple[str, ...]:
    """A weighted sum of a few columns; or, as a sum of their logarithms, a product or a ratio."""
    numbers = {name: own for name, own in table.items() if not isinstance(own, TextColumn) and not gaps(own).any()}
    most, positive = min(_MOST_TERMS, len(table) - 1), truth > 0
    logarithms = {name: np.log(own[positive]) for name, own in numbers.items() if (own[positive] > 0).all()}
    by_product = 2 * positive.sum() > len(truth) and _terms(logarithms, np.log(truth[positive]), most)
    return _terms(numbers, truth, most) or by_product or ()


def _terms(columns: dict[str, Array], y: Array, most: int) -> tuple[str, ...]:
    """Forward selection, with two spare steps, since an early choice may turn out to be no term."""
    if not columns or len(y) < 10 * most:
        return ()
    X, y = np.array(list(columns.values()), float), y - y.mean()
    X -= X.mean(axis=1, keepdims=True)
    X /= np.maximum(np.linalg.norm(X, axis=1, keepdims=True), 1e-300)
    rest, residual, chosen = X.copy(), y.copy(), []
    for _ in range(most + 2):
        sizes = np.maximum(np.linalg.norm(rest, axis=1), 1e-6)
        chosen.append(int(np.argmax(np.abs(rest @ residual) / sizes)))
        direction = rest[chosen[-1]] / sizes[chosen[-1]]
        residual -= direction * (direction @ residual)
        rest -= np.outer(rest @ direction, direction)
        if residual @ residual < _BY_FORMULA * (y @ y):
            weights = np.linalg.lstsq(X[chosen].T, y)[0] / np.linalg.norm(y)
            terms = sorted(at for at, weight in zip(chosen, weights, strict=True) if abs(weight) > 0.02)
            return tuple(list(columns)[at] for at in terms) if len(terms) <= most else ()
    return ()
