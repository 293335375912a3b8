"""Signs that dev's error flatters: rows repeated from train, or a column that gives the target away."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain

import numpy as np

from regtool.data.examples import Array
from regtool.data.prepare.dataset import Dataset, Part
from regtool.data.prepare.encoding import TableInputs

_SAMPLE = 2_000
_BINS = 40
_BYTES_AT_ONCE = 500_000


def repeated_rows(dataset: Dataset) -> int:
    """Dev rows whose inputs are also in train; 0 where the inputs take so few values that chance explains it."""
    train, dev = dataset.parts["train"], dataset.parts["dev"]
    if train.inputs.matrix.dtype != dev.inputs.matrix.dtype:
        return 0
    in_dev = Counter(_hashes(dev))
    repeated = sum(in_dev[row] for row in in_dev.keys() & _hashes(train))
    if repeated and isinstance(train.inputs, TableInputs):
        sample = train.inputs.stored(train.sample(_SAMPLE))
        agree = [np.square(np.unique(column, return_counts=True)[1] / len(sample)).sum() for column in sample.T]
        # Real columns agree more often than independent ones would, hence the margin.
        if 100 * np.prod(agree) * len(train.truth) > repeated / len(dev.truth):
            return 0
    return repeated


def best_single_column(dataset: Dataset) -> tuple[str, float] | None:
    """The column whose look-up table predicts dev best, and its error as a share of a constant guess's."""
    train, dev = dataset.parts["train"], dataset.parts["dev"]
    if not isinstance(train.inputs, TableInputs) or len(set(names := train.inputs.features.columns)) < 2:
        return None
    rows = _SAMPLE if len(names) <= 200 else _SAMPLE // 4
    known, new = (part.inputs.stored(part.sample(rows)) for part in (train, dev))
    y, truth = (part.truth[part.sample(rows)] for part in (train, dev))

    def error(bins: Array, new_bins: Array) -> float:
        size, classes = max(bins.max(), new_bins.max()) + 1, len(dataset.classes)
        if classes:
            votes = np.bincount(bins * classes + y, minlength=size * classes).reshape(size, classes)
            return float(np.mean((votes + votes.sum(axis=0) / len(y) / 2).argmax(axis=1)[new_bins] != truth))
        sums, counts = np.bincount(bins, y - y.mean(), size), np.bincount(bins, minlength=size)
        return float(np.mean((y.mean() + (sums / np.maximum(counts, 1))[new_bins] - truth) ** 2))

    constant = error(np.zeros(len(y), int), np.zeros(len(truth), int))
    if constant == 0:
        return None
    errors = []
    for column, new_column in zip(known.T.copy(), new.T, strict=True):
        ordered = np.sort(column)
        values = ordered[np.diff(ordered, append=np.inf) > 0]
        edges = values if len(values) <= 5 * _BINS and 4 * len(values) < len(y) else ordered[:: max(4, len(y) // _BINS)]
        errors.append(error(np.searchsorted(edges, column), np.searchsorted(edges, new_column)))
    return names[int(np.argmin(errors))], min(errors) / constant


def _hashes(part: Part) -> Iterator[int]:
    row_bytes, rows = part.inputs.matrix[0].nbytes, len(part.truth)
    at_once = max(1, _BYTES_AT_ONCE // row_bytes)
    blocks = (part.inputs.stored(np.arange(start, min(start + at_once, rows))) for start in range(0, rows, at_once))
    return map(hash, chain.from_iterable(block.view(f"V{row_bytes}").ravel().tolist() for block in blocks))
