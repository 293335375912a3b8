"""Which rows are train, train-dev, dev and test: seeded, stratified, and true to groups and time."""

from typing import NamedTuple

import numpy as np

from regtool.array_types import Array
from regtool.config import DataConfig
from regtool.data.columns import Column, TextColumn, gaps
from regtool.data.examples import RawData
from regtool.exceptions import InputError, counted

_SHARE, _MOST_HELD_OUT = 0.2, 10_000
_TRAIN_DEV_SHARE, _FEWEST_FOR_TRAIN_DEV = 0.1, 1_000


class SplitRows(NamedTuple):
    origin: str  # main, dev or test: the file that they index
    indices: Array


def split_rows(
    raw: RawData, labels: Array | None, groups: Array | None, settings: DataConfig
) -> tuple[dict[str, SplitRows], list[tuple[Array, Array]]]:
    """Each split's rows, and each fold's train and dev rows. `labels` and `groups` are the main file's.

    With folds, train is every row that some net learns from, and dev is the folds one after another.
    """
    main, random = raw.main, np.random.default_rng(settings.split_seed)
    ordering = _RowOrder(np.zeros(len(main)) if labels is None else labels, groups, random)
    order = ordering.by_time(main.order) if main.order is not None else ordering.shuffled(np.arange(len(main)))
    dev_count, test_count = _held_out(len(main), raw, settings)
    if raw.dev and settings.folds:
        raise InputError(
            f"data.folds mixes train and dev rows, but {main.name} has its own dev set.\nRemove data.folds."
        )
    pool, test = ordering.cut(order, test_count)
    train, dev = ordering.cut(pool, 0 if settings.folds else dev_count)
    if main.order is not None:
        train = ordering.shuffled(train)
    train, train_dev = ordering.cut(train, _train_dev_count(len(train), raw, settings))
    folds = _folds(train, ordering, settings.folds) if settings.folds else [(train, dev)]
    if (settings.train_rows or 0) > (most := min(len(own) for own, _ in folds)):
        raise InputError(
            f"data.train_rows is {settings.train_rows:,}, but the split leaves {most:,} training rows.\n"
            "Lower it, or remove it to use them all."
        )
    folds = [(np.sort(own[: settings.train_rows]), np.sort(held)) for own, held in folds]
    train, dev = folds[0] if len(folds) == 1 else map(np.concatenate, zip(*folds, strict=True))
    parts = {
        "train": np.unique(train) if settings.folds else train,
        "train_dev": np.sort(train_dev),
        "dev": dev,
        "test": np.sort(test),
    }
    rows = {name: SplitRows("main", indices) for name, indices in parts.items() if len(indices)} | _own_rows(
        raw, settings, random
    )
    if lacking := sorted({"train", "dev", *(["test"] if test_count else [])} - set(rows)):
        grouped = groups is not None or main.order is not None
        fix = "Use a column with more different values" if grouped else "Give more rows, or change data.split"
        cause = "data.group_by, group_copies or order_by leaves" if grouped else f"{counted(len(main), 'row')} leave"
        raise InputError(f"{cause} no rows for {' and '.join(lacking)}.\n{fix}.")
    return rows, folds if settings.folds else []


def _folds(rows: Array, ordering: _RowOrder, count: int) -> list[tuple[Array, Array]]:
    fold_of_row = ordering.folds(rows, count)
    if 2 * count > len(rows) or len(np.unique(fold_of_row)) < count:
        raise InputError(
            f"data.folds is {count}, too many for {counted(len(rows), 'row')} or their groups.\nUse fewer folds."
        )
    return [(rows[fold_of_row != fold], rows[fold_of_row == fold]) for fold in range(count)]


def _held_out(rows: int, raw: RawData, settings: DataConfig) -> tuple[int, int]:
    """How many of the main file's rows become dev and test."""
    if raw.dev:
        return 0, 0
    if settings.split == "auto":
        count = min(round(_SHARE * rows), _MOST_HELD_OUT)
        return count, 0 if raw.test else count
    train, dev, test = (*settings.split, 0)[:3]
    test = 0 if raw.test else test
    return max(1, round(rows * dev / (train + dev + test))), round(rows * test / (train + dev + test))


def _own_rows(raw: RawData, settings: DataConfig, random: np.random.Generator) -> dict[str, SplitRows]:
    own = {
        name: SplitRows(name, np.arange(len(examples)))
        for name, examples in (("dev", raw.dev), ("test", raw.test))
        if examples
    }
    if raw.dev and not raw.test and settings.split != "auto" and sum(settings.split[2:]):
        # Dev and test should share a distribution, so a test share that is asked for comes out of dev's file.
        order = random.permutation(len(raw.dev))
        count = int(len(order) * settings.split[2] / sum(settings.split[1:]))
        parts = {"dev": order[count:], "test": order[:count]}
        return {name: SplitRows("dev", np.sort(indices)) for name, indices in parts.items() if len(indices)}
    return own


def _train_dev_count(rows: int, raw: RawData, settings: DataConfig) -> int:
    if settings.train_dev != "auto":
        return round(settings.train_dev * rows)
    may_differ = raw.dev is not None or raw.main.order is not None
    return min(round(_TRAIN_DEV_SHARE * rows), _MOST_HELD_OUT) if may_differ and rows >= _FEWEST_FOR_TRAIN_DEV else 0


def group_codes(column: Column) -> Array:
    """A number for each group. A row with a gap is a group of its own."""
    codes = column.codes if isinstance(column, TextColumn) else np.unique(column, return_inverse=True)[1]
    return np.where(gaps(column), codes.max() + 1 + np.arange(len(codes)), codes)


class _RowOrder:
    """Orders rows so that any run of them is a fair sample, and cuts only between groups."""

    def __init__(self, labels: Array, groups: Array | None, random: np.random.Generator) -> None:
        self._labels, self._groups, self._together, self._random = labels.astype(np.int16), groups, groups, random

    def shuffled(self, rows: Array) -> Array:
        """Each class is spread evenly along the order, and has its first row in front, where train is."""
        self._together = self._groups
        rows = self._random.permutation(rows)
        if self._groups is None:
            return rows[_spread(self._labels[rows])]
        _, firsts, member_of = np.unique(self._groups[rows], return_index=True, return_inverse=True)
        drawn = self._random.permutation(len(firsts))
        place = np.argsort(drawn[_spread(self._labels[rows[firsts[drawn]]])])
        return rows[np.argsort(place[member_of], kind="stable")]

    def by_time(self, times: Array) -> Array:
        times = np.nan_to_num(times, nan=np.nan_to_num(np.fmin.reduce(times)))  # undated rows go to train
        if self._groups is None:
            self._together = times
            return np.argsort(times, kind="stable")
        latest = np.full(self._groups.max() + 1, -np.inf)
        np.maximum.at(latest, self._groups, times)
        return np.lexsort((self._groups, latest[self._groups]))

    def cut(self, order: Array, count: int) -> tuple[Array, Array]:
        """The front, and about `count` rows from the end."""
        at = max(0, len(order) - count)
        if self._together is not None and count and len(edges := np.flatnonzero(np.diff(self._together[order])) + 1):
            at = int(edges[np.abs(edges - at).argmin()])
        elif self._together is not None:
            at = len(order)
        return order[:at], order[at:]

    def folds(self, order: Array, folds: int) -> Array:
        """Each row's fold: equal stretches of the order, so each has the classes in proportion."""
        starts = np.arange(len(order))
        if self._groups is not None:
            is_first = np.diff(self._groups[order], prepend=-1) != 0
            starts = np.maximum.accumulate(np.where(is_first, starts, 0))
        return starts * folds // len(order)


def _spread(labels: Array) -> Array:
    by_class, counts = np.argsort(labels, kind="stable"), np.bincount(labels)
    rank = np.empty(len(labels))
    rank[by_class] = np.arange(len(labels)) - np.repeat(np.cumsum(counts) - counts, counts)
    place = np.where(rank == 0, 0, (rank + 0.5) / counts[labels])
    return np.argsort(place, kind="stable")
