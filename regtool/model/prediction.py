"""Applies a model to new data, a chunk at a time, and says what in it is unlike training."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from regtool import feedback
from regtool.array_types import Array
from regtool.blas import blas_threads
from regtool.config import Config, changed
from regtool.config.changes import Changes
from regtool.data.columns import TextColumn, gaps
from regtool.data.examples import Examples
from regtool.data.prepare.unlike_training import TrainingComparison
from regtool.data.read.loading import read_by_schema
from regtool.data.targets import class_numbers, labels_in, require_shared_labels
from regtool.exceptions import InputError
from regtool.model.model import Model
from regtool.model.outputs import Predictions

# These describe how one file was saved, and a new one may be saved another way.
_LAYOUT = {"data.separator": "auto", "data.decimal": "auto", "data.sheet": None}
_OUTPUTS_AT_ONCE = 500_000


@dataclass(frozen=True)
class PredictedChunk:
    predictions: Predictions
    ids: list[str] | None
    truth: Array | None  # NaN where a row has none


class Predicting:
    """Iterate for the chunks. `data` is a path, an array or a table in memory, and `changes` settle how it is read."""

    def __init__(self, model: Model, config: Config, data: Any, changes: Changes | None = None) -> None:
        self._model, self._data, self._config = model, data, changed(config, _LAYOUT | dict(changes or {}))
        self._comparison, self._unscored = TrainingComparison(model.preprocessing), ""

    @property
    def notices(self) -> list[str]:
        """On the rows so far."""
        return [*self._comparison.notices(), *filter(None, [self._unscored])]

    def __iter__(self) -> Iterator[PredictedChunk]:
        try:
            yield from self._chunks()
        except InputError:  # they may well explain the refusal
            feedback.tell(feedback.Notice(text, is_warning=True) for text in self.notices)
            raise
        feedback.tell(feedback.Notice(text, is_warning=True) for text in self.notices)

    def _chunks(self) -> Iterator[PredictedChunk]:
        at_once, examples = max(1, _OUTPUTS_AT_ONCE // self._model.architecture.widths[-1]), None
        for examples in read_by_schema(self._data, self._config.data, self._model.preprocessing.schema):
            self._comparison.add(examples.table)
            truth = self._truth(examples)
            for start in range(0, len(examples), at_once):
                rows = slice(start, start + at_once)
                part = examples.take(rows)
                ids = part.ids.spelled() if part.ids else None
                yield PredictedChunk(self._predict(part), ids, None if truth is None else truth[rows])
        if examples is None:
            raise InputError("The data has no rows to predict.\nGive a file that has some below its header.")

    def _predict(self, examples: Examples) -> Predictions:
        threads = self._config.training.threads
        with blas_threads(1 if threads == "auto" else threads):
            predictions = self._model.predict(examples.inputs)
        if not predictions.finite.all():
            row = int(predictions.finite.argmin())
            sizes = {name: abs(own[row]) for name, own in examples.table.items() if isinstance(own, np.ndarray)}
            name = max(sizes, key=lambda name: np.nan_to_num(sizes[name]), default=None)
            cause = f"{name} is {examples.table[name][row]:g}, too large" if name else "the pixels are too large"  # type: ignore[index]
            raise InputError(
                f"{examples.name}, row {examples.positions[row] + 1}: {cause} to compute with.\n"
                "Correct the value, or empty it."
            )
        return predictions

    def _truth(self, examples: Examples) -> Array | None:
        target, classes, renamed = examples.target, self._model.preprocessing.target.classes, self._config.data.labels
        if target is None or gaps(target).all():
            return None
        if not isinstance(target, TextColumn):
            return target
        try:
            require_shared_labels(classes, labels_in(examples, renamed), examples.name, renamed)
        except InputError as mismatch:  # the predictions are sound all the same
            self._unscored = f"No error is given. {mismatch} (Here, with --set.)"
            return None
        numbers = class_numbers(target, classes, renamed)
        return np.where(numbers < 0, np.nan, numbers)
