"""Dev rows that are copies of training rows."""

import numpy as np

from regtool.array_types import Array
from regtool.data.columns import Table
from regtool.data.examples import Examples
from regtool.data.prepare.copies import is_common, row_keys
from regtool.data.prepare.dataset import Dataset, Split

_FEWEST_ERRORS = 5


def repeated_rows(dataset: Dataset, guesses: list[list[Array]]) -> int:
    """0 unless there are more than chance gives, and they flatter: they beat the baselines' `guesses` for each fold."""
    keys = {
        id(own): _keys(dataset, own) for own in {id(own.examples): own.examples for own in dataset.folds[0]}.values()
    }
    count, errors = 0, np.zeros(1 + len(guesses[0]))
    for (train, dev), baselines in zip(dataset.folds, guesses, strict=True):
        copies, originals = _copies(*(keys[id(split.examples)][split.inputs.rows] for split in (train, dev)))
        said = np.array([train.truth[originals], *(guess[copies] for guess in baselines)])
        count += len(copies)
        errors += (said != dev.truth[copies] if dataset.classes else np.square(said - dev.truth[copies])).sum(axis=1)
    # Rows that merely coincide, as people of one age and town do, agree in their target no more than a model does.
    if not count or errors[0] > np.nanmin(errors[1:]) / 2:
        return 0
    by_chance, random = 0, np.random.default_rng(0)
    if dataset.preprocessing.table:
        shuffled = (row_keys(_shuffled(dataset, split, random)) for split in dataset.folds[0])
        by_chance = len(_copies(*shuffled)[0]) * len(dataset.folds)
    is_shown = not by_chance or not dataset.classes or np.nanmin(errors[1:]) >= _FEWEST_ERRORS
    return count if count > 2 * by_chance and is_shown else 0


def _keys(dataset: Dataset, examples: Examples) -> Array:
    table = examples.table
    return row_keys({name: table[name] for name in dataset.preprocessing.schema.columns} if table else examples.inputs)


def _shuffled(dataset: Dataset, split: Split, random: np.random.Generator) -> Table:
    return {name: split.column(name)[random.permutation(len(split))] for name in dataset.preprocessing.schema.columns}


def _copies(train: Array, dev: Array) -> tuple[Array, Array]:
    """The dev rows whose key is in train, and a training row for each."""
    in_dev = np.sort(dev)
    candidates = np.flatnonzero(in_dev.take(np.searchsorted(in_dev, train), mode="clip") == train)  # lean, unlike isin
    keys, firsts, counts = np.unique(train[candidates], return_index=True, return_counts=True)
    copies = np.flatnonzero(np.isin(dev, keys))
    of_key = np.searchsorted(keys, dev[copies])
    kept = ~is_common(counts + np.bincount(of_key, minlength=len(keys)), len(train) + len(dev))[of_key]
    return copies[kept], candidates[firsts[of_key[kept]]]
