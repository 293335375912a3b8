"""How the average of the folds' models differs from each alone, which no held-out row of the folds can show."""

from dataclasses import replace

import numpy as np

from regtool.array_types import Array
from regtool.data.prepare.dataset import Split
from regtool.model.model import Model
from regtool.model.outputs import EpochJudge

_DRAWS = 8  # of a label for each row
_USUAL_INPUTS = 0.99
_MOST_WON = 0.5  # of the error, since the models share most of their rows
_ROWS_TO_MATCH, _CELLS_TO_MATCH = 4_000, 400_000


def fold_models(model: Model, folds: int) -> list[Model]:
    architecture = replace(model.architecture, ensemble=len(model.theta) // folds)
    return [replace(model, architecture=architecture, theta=theta) for theta in np.split(model.theta, folds)]


def fold_outputs(model: Model, folds: int, split: Split) -> Array:
    """Each fold's probabilities or values, (folds, rows, …)."""
    return np.array([member.score(split).outputs for member in fold_models(model, folds)])


def as_likely_as_members(model: Model, folds: int, rows: Split) -> Model:
    """The members are calibrated. But the mean of their logits makes a rare class rarer still, which this undoes."""
    sample = rows.subset(rows.sample(min(_ROWS_TO_MATCH, _CELLS_TO_MATCH // model.architecture.widths[-1])))
    each = np.array([member.logits(sample) for member in fold_models(model, folds)])
    if not np.isfinite(each).all():
        return model
    shares = np.mean([np.exp(model.calibration.log_probabilities(Z)).mean(axis=1) for Z in each], axis=0)
    return replace(model, calibration=model.calibration.matched(each.mean(axis=0), shares))


def averaging_gain(judge: EpochJudge, each: Array, average: Array, error: float) -> float:
    """From outputs for inputs that none of the models saw. It needs no targets: the average stands in for them.

    For squared error that is exact (Krogh and Vedelsby 1995). For classes it holds as far as the average is calibrated.
    `error` is the models' own on held-out rows.
    """
    rows, truth = np.arange(len(average)), average
    if average.ndim == 2:
        rows = np.repeat(rows, _DRAWS)
        quantiles = (np.arange(_DRAWS) + np.random.default_rng(0).random((len(average), 1))) / _DRAWS
        truth = (quantiles[..., None] > average.cumsum(axis=1)[:, None, :-1]).sum(axis=2).ravel()
    *alone, together = (judge.output_scores(outputs[rows], truth) for outputs in (*each, average))
    gains = np.nan_to_num(np.mean(alone, axis=0) - together, posinf=0, neginf=0)
    if average.ndim == 1:  # on one odd input, values can differ without bound
        gains = np.minimum(gains, np.quantile(gains, _USUAL_INPUTS, method="lower"))
    return max(0.0, min(float(gains.mean()), _MOST_WON * error))
