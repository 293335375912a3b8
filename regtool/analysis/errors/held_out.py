"""A prediction for every train and dev row, from nets that did not learn from it."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from regtool.config import Config, changed
from regtool.data.prepare.dataset import Dataset, Split
from regtool.data.prepare.encoding import encode
from regtool.diagnosis.measures import Results
from regtool.exceptions import InputError
from regtool.model.averaging import fold_models
from regtool.model.fit import Fit
from regtool.model.model import Model

TrainOn = Callable[[Config, Dataset], Fit]


@dataclass(frozen=True)
class Judged:
    """One split's rows, with their results."""

    split: Split
    results: Results


def unseen_by(model: Model, dataset: Dataset) -> list[tuple[Model, Split]]:
    """Dev's rows, each part with the nets that never saw it."""
    members = fold_models(model, len(dataset.folds))
    return [(member, _encoded_for(model, fold.dev)) for member, fold in zip(members, dataset.folds, strict=True)]


def judge_rows(config: Config, model: Model, dataset: Dataset, train_on: TrainOn) -> tuple[dict[str, Judged], Dataset]:
    """By split, dev first; and the folds by which the training rows were judged."""
    dev = Results.joined([member.score(rows) for member, rows in unseen_by(model, dataset)])
    judged = {"dev": Judged(dataset.splits["dev"], dev)}
    if train_dev := dataset.splits.get("train_dev"):
        judged["train_dev"] = Judged(train_dev, model.score(_encoded_for(model, train_dev)))
    if len(dataset.folds) > 1:
        return judged, dataset
    # As many folds as take under two runs' time.
    count = 4 if config.network.ensemble > 1 else 3 if config.training.threads == 1 else 2
    folds = dataset.splits["train"].cut_into(count)
    if len(folds) < 2:
        raise InputError("The training rows are too few, or all of one group, to be judged in folds.\nGive more rows.")
    held_out = Split.joined([fold.dev for fold in folds])
    folded = replace(dataset, splits={"train": dataset.splits["train"], "dev": held_out}, folds=folds)
    fit = train_on(_for_folds(config, len(folds)), folded)
    if fit.model is None:
        raise InputError("The run's config diverges on a part of its rows.\nTrain it with a lower learning_rate.")
    return judged | {"train": Judged(held_out, fit.results["dev"])}, folded


def _for_folds(config: Config, count: int) -> Config:
    """With early stopping, since a net that learns wrong labels by heart cannot point them out."""
    stopping = config.regularization.early_stopping
    patience = stopping.patience if stopping else max(5, config.training.epochs // 5)
    own = changed(config, {"ensemble": 1, "threads": 1, "patience": patience, "examples": False})
    return own.model_copy(update={"data": own.data.model_copy(update={"folds": count})})  # also beside order_by


def _encoded_for(model: Model, split: Split) -> Split:
    """A run from another version may have encoded its columns another way."""
    if model.preprocessing.features == split.inputs.features:
        return split
    rows = split.examples.take(split.inputs.rows)
    inputs = encode(model.preprocessing.features, rows.inputs, model.theta.dtype.name)
    return replace(split, examples=rows, inputs=inputs.subset(np.arange(len(rows))))
