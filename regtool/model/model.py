"""A trained model: its preprocessing, its layers and their weights, and its calibration."""

from dataclasses import dataclass, field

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
from regtool.model.calibration import Calibration
from regtool.model.outputs import Predictions, predictions_of

_OUTPUTS_AT_ONCE = 1_000_000


@dataclass(frozen=True)
class Model:
    architecture: Architecture
    preprocessing: Preprocessing
    theta: Array  # (ensemble, size)
    calibration: Calibration = field(default_factory=Calibration)

    def predict(self, inputs: Table | Images) -> Predictions:
        """Of rows as they were read.

        BLAS rounds by a row's place in its batch, so this computes in float64 and rounds that away.
        """
        encoded = encode(self.preprocessing.features, inputs, self.theta.dtype.name)
        with np.errstate(all="ignore"):
            Z = Evaluator(self.architecture, "float64").logits(self.theta, encoded)[0].astype(self.theta.dtype)
            return predictions_of(Z, self.architecture.loss, self.preprocessing.target, self.calibration)

    def logits(self, split: Split) -> Array:
        """(outputs, rows). Each call has its own buffers, so that threads can share the model."""
        return np.asarray(Evaluator(self.architecture, self.theta.dtype.name).logits(self.theta, split.inputs)[0])

    def score(self, split: Split, probabilities: bool = True) -> Results:
        """A piece at a time, since a large training set's logits may not fit in memory."""
        pieces = np.array_split(
            np.arange(len(split)), 1 + len(split) * self.architecture.widths[-1] // _OUTPUTS_AT_ONCE
        )
        parts = (split.subset(rows) for rows in pieces if len(rows))
        return Results.joined([self.results(part, self.logits(part), probabilities) for part in parts])

    def results(self, split: Split, Z: Array, probabilities: bool = True) -> Results:
        loss, target = self.architecture.loss, self.preprocessing.target
        found = predictions_of(Z, loss, target, self.calibration, probabilities)
        if (P := found.probabilities) is not None:
            row_losses = -np.log(np.maximum(P[np.arange(len(P)), split.truth], np.finfo(P.dtype).tiny))
            return split_results(split, found.predicted, row_losses.astype(np.float32), P.astype(np.float32))
        return split_results(split, found.predicted, losses.row_losses(loss, Z[None], target.scaled(split.truth))[0])


def split_results(
    split: Split, predicted: Array, row_losses: Array | None = None, probabilities: Array | None = None
) -> Results:
    places = split.examples.positions[split.inputs.rows]
    return Results(split.truth, predicted, places, row_losses, split.groups, probabilities)
