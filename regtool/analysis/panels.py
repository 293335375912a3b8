"""Finds a panel: a table with a set number of rows for each person, firm or sample, whether or not it names them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from regtool.analysis.lookup import MOST_COLUMNS
from regtool.array_types import Array
from regtool.data.columns import Column, Table, TextColumn, is_whole
from regtool.data.schema import Schema
from regtool.diagnosis.evidence import Individuals

_FIRST_ROWS, _SEARCHED_ROWS, _PAIRS = 20_000, 3_000, 1_000
_STARTS, _MOST_TRAITS = 3, 12
_FEWEST_VALUES, _FEWEST_GROUPS = 10, 20
_MOST_ALONE, _MOST_NEWLY_ALONE = 0.2, 0.05  # shares of the rows that have no other in their group
_CONSTANT = 0.95
_ERRORS_OF_AGREEMENT, _ERRORS_OF_SIZE = 4, 5  # standard errors
_KEY_SHARE = 0.8  # of the number of groups

_TIME = re.compile(r"(^|[\W_])(year|yr|month|week|day|date|time|hour|quarter|period|season|wave|t)($|[\W_])", re.I)


class _Grouping(NamedTuple):
    evidence: float
    columns: tuple[str, ...]  # that make it
    constant: list[str]  # all that are the same throughout a group
    keys: list[str]  # those with a value for each group


def find_panel(table: Table, schema: Schema) -> Individuals | None:
    """From the inputs of the file's first rows, since a sample from all over would thin out each group."""
    first = {name: table[name][:_FIRST_ROWS] for name in list(schema.columns)[:MOST_COLUMNS]}
    values = {name: _comparable(column) for name, column in first.items()}
    counts = {name: np.unique_counts(own).counts for name, own in values.items()}
    chance = {name: _chance_of_agreeing(own) for name, own in counts.items() if len(own) > 1}
    starts = [name for name in chance if len(counts[name]) >= _FEWEST_VALUES and _alone(counts[name]) < _MOST_ALONE]
    found = [own for name in sorted(starts, key=chance.__getitem__)[:_STARTS] for own in _narrow(name, values, chance)]
    for grouping in sorted(found, key=lambda own: -own.evidence):
        if len(grouping.constant) == len(chance):  # mere copies, which have a check of their own
            return None
        if any(_is_time(name, schema) for name in (*grouping.columns, *grouping.keys)):
            continue
        if named := [name for name in grouping.keys if isinstance(own := first[name], TextColumn) or is_whole(own)]:
            return Individuals("key", (named[0],))
        if len(grouping.constant) > 1 and not isinstance(first[grouping.columns[0]], TextColumn):
            return Individuals("traits", grouping.columns)
    return None


def _narrow(start: str, values: dict[str, Array], chance: dict[str, float]) -> Iterator[_Grouping]:
    """Adds the column in which a group's rows agree most, until that parts them. Yields the steps that look planned."""
    groups = _codes(values[start])
    # Shuffled, since neighbours in a sorted file agree for other reasons.
    rows = np.random.default_rng(0).permutation(np.flatnonzero(groups % -(-len(groups) // _SEARCHED_ROWS) == 0))
    names, sample = list(chance), np.column_stack([values[name][rows] for name in chance])
    by_chance, columns, groups = np.array(list(chance.values())), [start], _codes(groups[rows])
    most_alone = _MOST_ALONE
    while (alone := _alone(sizes := np.bincount(groups))) <= most_alone and len(columns) <= _MOST_TRAITS:
        order = np.argsort(groups.astype(np.int16), kind="stable")  # numpy sorts such small numbers by counting
        pairs = np.flatnonzero(np.diff(groups[order]) == 0)
        pairs = pairs[:: 1 + len(pairs) // _PAIRS]
        agreement = ((sample[order[pairs]] == sample[order[pairs + 1]]).mean(axis=0) - by_chance) / (1 - by_chance)
        is_constant = agreement >= _CONSTANT
        if len(sizes) >= _FEWEST_GROUPS and (evidence := _excess_of_one_size(sizes)) > _ERRORS_OF_SIZE:
            constant = np.flatnonzero(is_constant)
            keys = [at for at in constant if len(np.unique(sample[:, at])) >= _KEY_SHARE * len(sizes)]
            yield _Grouping(evidence, tuple(columns), [names[at] for at in constant], [names[at] for at in keys])
        is_shown = agreement > _ERRORS_OF_AGREEMENT * np.sqrt(by_chance / (1 - by_chance) / len(pairs))
        if not (useful := is_shown & ~is_constant).any():
            return
        columns.append(names[best := int((agreement * useful).argmax())])
        groups = _codes(groups * len(groups) + _codes(sample[:, best]))
        most_alone = min(_MOST_ALONE, alone + _MOST_NEWLY_ALONE)


def _excess_of_one_size(sizes: Array) -> float:
    """In standard errors. Rows that are drawn one by one, as from postcodes, favour no size of group.

    With nₖ groups of k rows, k!·nₖ is then log-convex, as for any mixture of Poisson counts.
    """
    n = np.append(np.bincount(sizes, minlength=3), 0)
    k = np.arange(2, len(n) - 1)
    most = np.sqrt((k + 1) / k * (n[k - 1] + 1) * (n[k + 1] + 1))
    return float(2 * (np.sqrt(n[k]) - np.sqrt(most)).max())


def _is_time(name: str, schema: Schema) -> bool:
    return schema.columns[name].kind in ("date", "time") or bool(_TIME.search(name))


def _comparable(column: Column) -> Array:
    """Numbers in which one gap equals another."""
    return column.codes if isinstance(column, TextColumn) else np.nan_to_num(column, nan=-np.pi)


def _codes(values: Array) -> Array:
    return np.unique(values, return_inverse=True)[1]


def _chance_of_agreeing(sizes: Array) -> float:
    return float(sizes @ (sizes - 1) / sizes.sum() / (sizes.sum() - 1))


def _alone(sizes: Array) -> float:
    return float(np.count_nonzero(sizes == 1) / sizes.sum())
