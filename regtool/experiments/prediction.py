"""Applies a run's model to new data, a chunk at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from regtool import feedback
from regtool.config import changed
from regtool.config.changes import Changes
from regtool.data.examples import Examples, TextColumn, gaps
from regtool.data.prepare.encoding import encode
from regtool.data.read.loading import read_by_schema
from regtool.data.targets import class_numbers, labels_in, require_shared_labels
from regtool.engine import losses
from regtool.engine.arrays import Array
from regtool.engine.evaluation import Evaluator
from regtool.errors import InputError
from regtool.experiments.job import blas_threads
from regtool.runs.run import RunFolder

# These describe how one file was saved, and a new one may be saved another way.
_LAYOUT = {"data.separator": "auto", "data.decimal": "auto", "data.sheet": None}


@dataclass(frozen=True)
class Predictions:
    ids: list[str] | None
    predicted: Array  # class numbers, or values
    probabilities: Array | None  # (rows, classes)
    truth: Array | None  # NaN where a row has none


def predict(run: RunFolder, data: Any, changes: Changes | None = None) -> Iterator[Predictions]:
    """`data` is a path, an array, or a table in memory. `changes` settle how it is read."""
    model, config = run.model, changed(run.config, _LAYOUT | dict(changes or {}))
    preprocessing, loss = model.preprocessing, model.architecture.loss
    evaluator = Evaluator(model.architecture)
    source = None
    for source in read_by_schema(data, config.data, preprocessing.schema):
        inputs = encode(preprocessing.features, source.inputs, model.theta.dtype.name)
        with blas_threads(config.training.threads), np.errstate(all="ignore"):
            Z = evaluator.logits(model.theta, inputs)
            predicted = preprocessing.target.unscaled(losses.predictions(loss, Z)[0])
            losses.output(loss, Z := Z.astype(np.float64))
        probabilities = {"binary": np.vstack([1 - Z[0], Z[0]]).T, "multiclass": Z[0].T, "regression": None}[loss]
        truth = _truth(source, preprocessing.target.classes, config.data.labels)
        yield Predictions(source.ids.spelled() if source.ids else None, predicted, probabilities, truth)
    if source is None:
        raise InputError("The data has no rows to predict.\nGive a file that has some below its header.")


def _truth(source: Examples, classes: tuple[str, ...], renamed: dict[str, str]) -> Array | None:
    target = source.target
    if target is None or gaps(target).all():
        return None
    if not isinstance(target, TextColumn):
        return target
    numbers = class_numbers(target, classes, renamed)
    try:
        require_shared_labels(classes, labels_in(source, renamed), source.name, renamed)
    except InputError as mismatch:  # the predictions are sound all the same
        if source.positions[0] == 0:
            feedback.say(f"No error is given. {mismatch} (Here, with --set.)")
        return None
    return np.where(numbers < 0, np.nan, numbers)
