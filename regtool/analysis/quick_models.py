"""A linear model and trees on every fold: quick enough to be fitted again and again."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from regtool import forks, limits
from regtool.analysis.baselines import LinearModel
from regtool.analysis.trees import Trees, import_trees
from regtool.array_types import Array
from regtool.data.prepare.dataset import Dataset, Fold, Split
from regtool.diagnosis.rivals import LINEAR
from regtool.model.calibration import Calibration
from regtool.model.outputs import EpochJudge

UNSEEN = "unseen"

_CELLS_FOR_THREADS = 20_000  # smaller trees spend their time in Python, which threads share


@dataclass(frozen=True)
class Outputs:
    """One model's probabilities, (rows, classes), or values."""

    held_out: Array  # of the folds' held-out rows, one fold after another
    others: dict[str, Array]  # for further splits by name, with the folds in front

    def on(self, split: str) -> Array:
        """Dev, or train-dev."""
        return self.held_out if split == "dev" else np.asarray(self.others[split].mean(axis=0))

    def averaged_with(self, other: Outputs) -> Outputs:
        others = {name: (own + other.others[name]) / 2 for name, own in self.others.items()}
        return Outputs((self.held_out + other.held_out) / 2, others)


def further_splits(dataset: Dataset) -> dict[str, Split]:
    """Beside dev, those that a rival is applied to."""
    splits = {"train_dev": dataset.splits.get("train_dev"), UNSEEN: dataset.unseen}
    return {name: split for name, split in splits.items() if split}


def quick_outputs(
    dataset: Dataset, judge: EpochJudge, folds: Sequence[Fold], others: Mapping[str, Split]
) -> dict[str, Outputs]:
    """By the model's name. They are calibrated on the held-out rows, as a net is."""

    def of_fold(number: int, fold: Fold) -> list[list[Array]]:
        with np.errstate(all="ignore"):
            linear, trees = LinearModel(dataset, fold.train, ()), Trees(dataset, fold, number)
            splits = fold.dev, *others.values()
            return [[linear.results(own, True).outputs for own in splits], [trees.outputs(own) for own in splits]]

    cells = len(folds[0].train) * folds[0].train.inputs.matrix.shape[1]
    works = [partial(of_fold, number, fold) for number, fold in enumerate(folds)]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The number of unique classes")  # as a part of the rows may well have
        import_trees()
        by_fold = list(forks.in_order(works, limits.cores(), threads_gain=cells > _CELLS_FOR_THREADS))
    truth, found = np.concatenate([fold.dev.truth for fold in folds]), {}
    for name, own in zip((LINEAR, Trees.name(dataset)), zip(*by_fold, strict=True), strict=True):
        held_out, *further = zip(*own, strict=True)
        outputs = Outputs(np.concatenate(held_out), dict(zip(others, map(np.array, further), strict=True)))
        if all(np.isfinite(part).all() for part in (outputs.held_out, *outputs.others.values())):
            found[name] = _calibrated(outputs, truth, judge) if dataset.classes else outputs
    return found


def brier_scores(outputs: Array, truth: Array) -> Array:
    """Of each row; in regression its squared error. Far less noisy than whether it is wrong."""
    if outputs.ndim == 1:
        return np.asarray(np.square(outputs - truth))
    return np.asarray(np.square(outputs).sum(axis=1) - 2 * outputs[np.arange(len(truth)), truth] + 1)


def _calibrated(outputs: Outputs, truth: Array, judge: EpochJudge) -> Outputs:
    def logits(P: Array) -> Array:
        return np.asarray(np.log(np.maximum(P, 1e-12)).reshape(-1, P.shape[-1]).T)

    def probabilities(P: Array) -> Array:
        return np.asarray(np.exp(calibration.log_probabilities(logits(P))).T.reshape(P.shape), np.float32)

    calibration = Calibration().fitted(logits(outputs.held_out), truth, by_class=bool(judge.calibration.costs))
    return Outputs(probabilities(outputs.held_out), {name: probabilities(own) for name, own in outputs.others.items()})
