"""Whether individuals recur: then a random split puts each in both train and dev, and flatters dev."""

import re
from collections.abc import Iterator
from dataclasses import replace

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
from regtool.analysis.panels import find_panel
from regtool.array_types import Array
from regtool.config import DataConfig
from regtool.data.examples import RawData
from regtool.data.prepare.copies import copy_groups, row_keys
from regtool.data.prepare.dataset import Dataset, Split
from regtool.data.prepare.splits import group_codes
from regtool.data.spelling import NameIndex
from regtool.diagnosis.evidence import Individuals
from regtool.parts import random_parts

_FEWEST_INDIVIDUALS = 20
_LARGEST_SHARE = 0.2  # of the rows: a larger group, such as all guests, would fill a split by itself
_STANDARD_ERRORS = 2  # enough, since without any effect the gain is negative

# Not a store or a product: new rows will have the same ones, so those are honest inputs.
_INDIVIDUAL = re.compile(
    r"id|nr|pid|u?subjid|(animal|child|client|customer|employee|household|individual|member|participant|pat|patient"
    r"|person|respondent|speaker|student|subj|subject|user)[\W_]*(id|no|nr|nbr|num|number|code|key|name|#)?",
    re.I,
)


def recurring_individuals(dataset: Dataset, settings: DataConfig) -> Individuals | None:
    """What to group the rows by, if an individual's other rows tell much about a row's target."""
    if dataset.dev_may_differ or settings.is_grouped or not dataset.preprocessing.table:
        return None
    insisted = set(map(NameIndex(dataset.raw.schema.columns).match, settings.types))
    candidates = (own for own in _candidates(dataset) if own.columns[0] not in insisted)
    who = next((own for own in candidates if _gains_by_knowing(own, dataset)), None)
    return who and replace(who, in_test_file=_are_in_test_file(who, dataset.raw))


def _are_in_test_file(who: Individuals, raw: RawData) -> bool:
    """Dev should be like test, so an own test file says whom the predictions are for."""
    if raw.test is None:
        return False
    known, tested = (row_keys({name: own.table[name] for name in who.columns}) for own in (raw.main, raw.test))
    return bool(np.isin(tested, known).mean() > 0.5)


def _candidates(dataset: Dataset) -> Iterator[Individuals]:
    yield from (Individuals("id", (name,)) for name in dataset.raw.schema.columns if _INDIVIDUAL.fullmatch(name))
    if panel := find_panel(dataset.raw.main.table, dataset.preprocessing.schema):
        yield panel


def _gains_by_knowing(who: Individuals, dataset: Dataset) -> bool:
    """On what the inputs leave unexplained in new individuals."""
    train = dataset.splits["train"]
    table = {name: train.column(name) for name in who.columns}
    codes = copy_groups(table) if who.known_by == "traits" else group_codes(table[who.columns[0]])
    everyone = np.unique(codes, return_inverse=True)[1]
    if np.bincount(everyone).max() > _LARGEST_SHARE * len(train):
        return False
    sample, individuals = _whole_individuals(train, everyone)
    rows = np.bincount(individuals)
    no_inputs = who.columns if who.known_by == "id" else ()
    others = [name for name in dataset.preprocessing.schema.columns if name not in no_inputs][:MOST_COLUMNS]
    if not others or np.count_nonzero(rows > 1) < _FEWEST_INDIVIDUALS:
        return False
    columns = [binned(sample.column(own), BINS) for own in others]
    targets = as_numbers(sample.truth, bool(dataset.classes))
    in_first_half = random_parts(len(sample), individuals, 2) == 0
    by_first, by_second = (
        additive_residuals(columns, targets, np.flatnonzero(half)) for half in (in_first_half, ~in_first_half)
    )
    residuals = np.where(in_first_half, by_second, by_first)
    # The mean of the individual's other rows and one of 0, which keeps a single row from counting in full.
    guesses = np.array([np.bincount(individuals, own)[individuals] - own for own in residuals]) / rows[individuals]
    before, after = (np.square(left).sum(axis=0) for left in (residuals, residuals - guesses))
    gain = float((before - after).mean())
    standard_error = float(np.linalg.norm(np.bincount(individuals, before - after - gain))) / len(sample)
    return gain > _STANDARD_ERRORS * standard_error and is_large_gain(gain, after.mean(), targets)


def _whole_individuals(train: Split, individuals: Array) -> tuple[Split, Array]:
    """A sample, and each of its rows' individual. Rows drawn singly would seldom meet another of theirs."""
    parts = max(1, min(len(train) // MODELLED_ROWS, (int(individuals.max()) + 1) // (2 * _FEWEST_INDIVIDUALS)))
    rows = np.flatnonzero(random_parts(len(train), individuals, parts) == 0)
    rows = rows[:: 1 + len(rows) // (2 * MODELLED_ROWS)]  # of few individuals with very many rows
    return train.subset(rows), np.unique(individuals[rows], return_inverse=True)[1]
