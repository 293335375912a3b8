"""Dev rows that are copies of training rows."""

import numpy as np

from regtool.array_types import Array
from regtool.data.columns import Table
from regtool.data.examples import Examples
from regtool.data.prepare.copies import is_common, row_keys
from regtool.data.prepare.dataset import Dataset, Split

_FEWEST_ERRORS = 5


def repeated_rows(dataset: Dataset, guesses: list[Array]) -> int:
    """0 unless there are more than chance gives, and they flatter: they beat the baselines' `guesses` for dev."""
    train, dev = dataset.splits["train"], dataset.splits["dev"]
    copies, originals = _copies(*_keys(dataset, train, dev))
    if not len(copies):
        return 0
    by_chance = 0
    if dataset.preprocessing.table:
        random = np.random.default_rng(0)
        by_chance = len(_copies(*(row_keys(_shuffled(dataset, split, random)) for split in (train, dev)))[0])

    def error(predicted: Array) -> float:
        wrong = predicted != dev.truth[copies] if dataset.classes else np.square(predicted - dev.truth[copies])
        return float(wrong.sum())

    # Rows that merely coincide, as people of one age and town do, agree in their target no more than a model does.
    baseline = min(error(guess[copies]) for guess in guesses)
    is_shown = not by_chance or not dataset.classes or baseline >= _FEWEST_ERRORS
    return (
        len(copies) if len(copies) > 2 * by_chance and is_shown and error(train.truth[originals]) <= baseline / 2 else 0
    )


def _keys(dataset: Dataset, train: Split, dev: Split) -> tuple[Array, Array]:
    def of_file(examples: Examples) -> Array:
        table = examples.table
        return row_keys(
            {name: table[name] for name in dataset.preprocessing.schema.columns} if table else examples.inputs
        )

    main = of_file(train.examples)
    return main[train.inputs.rows], (main if dev.examples is train.examples else of_file(dev.examples))[dev.inputs.rows]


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
