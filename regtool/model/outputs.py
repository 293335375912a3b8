"""What a net's logits say about rows: a decision with probabilities, or a value."""

from dataclasses import dataclass

import numpy as np

from regtool.array_types import Array
from regtool.data.targets import Target
from regtool.diagnosis.measures import Measure
from regtool.engine import losses
from regtool.engine.losses import Loss
from regtool.model.calibration import Calibration


@dataclass(frozen=True)
class Predictions:
    predicted: Array  # class numbers, or values in the target's units
    probabilities: Array | None  # (rows, classes)
    finite: Array  # of each row: False where its inputs were too large to compute with


def predictions_of(
    Z: Array, loss: Loss, target: Target, calibration: Calibration, probabilities: bool = True
) -> Predictions:
    """From one model's logits, (outputs, rows)."""
    if not target.classes:
        values = target.unscaled(losses.values(loss, Z[0]))
        return Predictions(values, None, np.isfinite(values) & np.isfinite(Z[0]))
    P = np.exp(calibration.log_probabilities(Z)).T if probabilities else None
    return Predictions(calibration.decisions(Z), P, np.asarray(np.isfinite(Z).all(axis=0)))


@dataclass(frozen=True)
class EpochJudge:
    """The engine's `Judge`: the run's metric after each epoch, before there is a temperature."""

    measure: Measure
    loss: Loss
    target: Target
    calibration: Calibration

    def error(self, Z: Array, targets: Array) -> tuple[float, Array]:
        """And what `row_scores` needs later: decisions or scaled values, or else the scores themselves."""
        if not self.target.classes:
            kept = losses.values(self.loss, Z[0])
        elif self.measure.needs_probabilities:
            P = np.exp(self.calibration.log_probabilities(Z)).T
            kept = self.measure.probability_scores(targets, P).astype(np.float32)
        else:
            kept = self.calibration.decisions(Z).astype(np.int16)
        return float(self.row_scores(kept, targets).mean(dtype=np.float64)), kept

    def row_scores(self, kept: Array, targets: Array) -> Array:
        if self.measure.needs_probabilities:
            return kept
        truth = targets if self.target.classes else targets * self.target.scale + self.target.centre
        return self.measure.decision_scores(truth, self.target.unscaled(kept))

    def output_scores(self, outputs: Array, truth: Array) -> Array:
        """For any model's calibrated probabilities, (rows, classes), or its values in the target's units."""
        if self.measure.needs_probabilities:
            return self.measure.probability_scores(truth, outputs)
        if self.target.classes:
            return self.measure.decision_scores(truth, (outputs * (self.calibration.costs or 1)).argmax(axis=1))
        return self.measure.decision_scores(truth, np.maximum(outputs, 0) if self.target.never_negative else outputs)
