"""Whether time matters: then a random split puts each row's neighbours in train, and flatters dev."""

import re
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from regtool.analysis.lookup import (
    BINS,
    MODELLED_ROWS,
    MOST_COLUMNS,
    additive_residuals,
    as_numbers,
    binned,
    is_large_gain,
)
from regtool.array_types import Array
from regtool.data.columns import Column, TextColumn
from regtool.data.prepare.dataset import Dataset, Split
from regtool.data.read.roles import order_of
from regtool.data.schema import Schema
from regtool.exceptions import InputError

_FEWEST_ROWS, _MOST_CANDIDATES = 100, 5
_DAY = 86_400
_CYCLES = (_DAY, 7 * _DAY, 365.2425 * _DAY)
_LATE = 0.25
_STANDARD_ERRORS = 4

_CALENDAR = (r"year|yr|yyyy", r"month|mnth|mon|mm", r"day|dd|day_?of_?month|mday", r"hour|hr|hh")
_STAMP = re.compile(r"date|time|(^|[\W_])(ts|day|at)$", re.I)
_BIRTH = re.compile(r"birth|born|(^|[\W_])dob$", re.I)  # which tells an age, and not when the row was made
_NO_YEAR = re.compile(rf"{_BIRTH.pattern}|(^|[\W_])(of|in|per)[\W_]", re.I)  # such as day_of_year


def time_columns(dataset: Dataset) -> tuple[str, ...]:
    """What to order the rows by, if a quick model does clearly worse on later rows than among them."""
    train, schema = dataset.splits["train"], dataset.preprocessing.schema
    if dataset.dev_may_differ or dataset.preprocessing.table is None or len(train) < _FEWEST_ROWS:
        return ()
    sample, gains = train.subset(train.sample(MODELLED_ROWS)), {}
    for names in list(_candidates(sample, dataset.raw.schema))[:_MOST_CANDIDATES]:
        with suppress(InputError):  # months in words that are not known
            order = order_of({name: sample.column(name) for name in names})
            assert order is not None
            gains[names] = _gain_from_mixing(sample, schema, np.nan_to_num(order, nan=-np.inf), bool(dataset.classes))
    return max((names for names in gains if gains[names]), key=gains.__getitem__, default=())


def _candidates(sample: Split, schema: Schema) -> Iterator[tuple[str, ...]]:
    """Dates, also as Unix times or as 20240131; and columns for year, month, day and hour."""
    for name, own in schema.columns.items():
        stamped = own.kind == "number" and _STAMP.search(name) and (np.asarray(sample.column(name)) > 1e7).mean() > 0.9
        if (own.kind == "date" or stamped) and not _BIRTH.search(name):
            yield (name,)
    for name in schema.columns:
        if (year := re.fullmatch(rf"(.*[\W_])?(?:{_CALENDAR[0]})", name, re.I)) and not _NO_YEAR.search(name):
            prefix, parts = re.escape(year[1] or ""), [name]
            for part in _CALENDAR[1:]:
                if not (found := [own for own in schema.columns if re.fullmatch(rf"{prefix}(?:{part})", own, re.I)]):
                    break
                parts.append(found[0])
            if len(parts) > 1:
                yield tuple(parts)


def _gain_from_mixing(sample: Split, schema: Schema, order: Array, is_class: bool) -> float:
    """On the latest rows: how much better a model is that saw others of them, than one that saw only earlier rows.

    In the mean square; 0 unless that is large and beyond chance.
    """
    is_late = order > np.sort(order)[int((1 - _LATE) * len(order))]
    random, targets = np.random.default_rng(0), as_numbers(sample.truth, is_class)
    early, late = np.flatnonzero(~is_late), random.permutation(np.flatnonzero(is_late))
    if len(late) < _LATE * _FEWEST_ROWS / 2:
        return 0.0
    columns = list(_inputs(sample, schema))

    def losses(known: Array, scored: Array) -> Array:
        residuals = additive_residuals([binned(column, BINS, known) for column in columns], targets, known)
        return np.asarray(np.square(residuals[:, scored]).sum(axis=0))

    halves = np.array_split(late, 2)
    # As many rows as the earlier model has, so that only their dates differ.
    mixed = [np.concatenate([random.permutation(early)[len(seen) :], seen]) for seen in reversed(halves)]
    among = np.concatenate([losses(known, scored) for known, scored in zip(mixed, halves, strict=True)])
    gains = losses(early, late) - among
    gain, chance = float(gains.mean()), _STANDARD_ERRORS * gains.std() / len(gains) ** 0.5
    return gain if gain > chance and is_large_gain(gain, among.mean(), targets) else 0.0


def _inputs(sample: Split, schema: Schema) -> Iterator[Column]:
    """The cycles come first and the dates last, so that what recurs is not put down to the passing of time."""
    dates = [name for name, own in schema.columns.items() if own.kind == "date"][:_MOST_CANDIDATES]
    for column in map(sample.column, dates):
        assert not isinstance(column, TextColumn)
        yield from (column % cycle for cycle in _CYCLES)
    yield from map(sample.column, [name for name in schema.columns if name not in dates][:MOST_COLUMNS] + dates)
