"""A trained model: its preprocessing, its layers and their weights."""

from dataclasses import dataclass

import numpy as np

from regtool.array_types import Array
from regtool.data.columns import Table
from regtool.data.examples import Images
from regtool.data.prepare.dataset import Split
from regtool.data.prepare.encoding import encode
from regtool.data.prepare.preprocessing import Preprocessing
from regtool.diagnosis.measures import Results
from regtool.engine import losses
from regtool.engine.architecture import Architecture
from regtool.engine.evaluation import Evaluator


@dataclass(frozen=True)
class Predictions:
    predicted: Array  # class numbers, or values in the target's units
    probabilities: Array | None  # (rows, classes)
    finite: Array  # of each row: False where its inputs were too large to compute with


@dataclass(frozen=True)
class Model:
    architecture: Architecture
    preprocessing: Preprocessing
    theta: Array  # (ensemble, size)

    def predict(self, inputs: Table | Images) -> Predictions:
        """Of rows as they were read.

        BLAS rounds by a row's place in its batch, so this computes in float64 and rounds that away.
        """
        encoded = encode(self.preprocessing.features, inputs, self.theta.dtype.name)
        with np.errstate(all="ignore"):
            Z = Evaluator(self.architecture, "float64").logits(self.theta, encoded)[0]
            return self._predictions(Z.astype(self.theta.dtype))

    def score(self, split: Split, with_probabilities: bool = True) -> Results:
        """Without probabilities, which a large training set would not have room for, rows go a block at a time."""
        if with_probabilities:
            Z = self.evaluator().logits(self.theta, split.inputs)[0]
            found, lost = self._predictions(Z), losses.row_losses(self.architecture.loss, Z[None], split.targets)
            probabilities = None if found.probabilities is None else found.probabilities.astype(np.float32)
            return split_results(split, found.predicted, lost[0], probabilities)
        scored = self.evaluator().score(self.theta, split)
        return split_results(split, self.preprocessing.target.unscaled(scored.predictions[0]), scored.losses[0])

    def evaluator(self) -> Evaluator:
        """A new one each time, so that threads can share the model."""
        return Evaluator(self.architecture, self.theta.dtype.name)

    def _predictions(self, Z: Array) -> Predictions:
        loss = self.architecture.loss
        with np.errstate(all="ignore"):
            predicted = self.preprocessing.target.unscaled(losses.predictions(loss, Z[None])[0])
            return Predictions(predicted, losses.probabilities(loss, Z), np.asarray(np.isfinite(Z).all(axis=0)))


def split_results(
    split: Split, predicted: Array, row_losses: Array | None = None, probabilities: Array | None = None
) -> Results:
    places = split.examples.positions[split.inputs.rows]
    return Results(split.truth, predicted, places, row_losses, split.groups, probabilities)
