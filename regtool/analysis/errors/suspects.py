"""Labels that may be wrong: those that models which never saw them find least likely."""

import numpy as np

from regtool.analysis.errors.held_out import Judged
from regtool.analysis.quick_models import brier_scores, quick_outputs
from regtool.analysis.trees import Trees
from regtool.array_types import Array
from regtool.data.prepare.dataset import Dataset, Fold
from regtool.diagnosis.intervals import Estimate, wilson
from regtool.model.outputs import EpochJudge

_SUREST = 0.5
_MOST_ROWS_FOR_TREES = 50_000  # beyond it they would take longer than all the rest
_MIXING_ROUNDS, _MIXING_ROWS = 8, 20_000
_SCALE_BINS, _ROWS_A_BIN = 10, 100
_WILD = 5  # times the usual miss
_MEDIAN_TO_DEVIATION = 1.4826


def best_guesses(judged: dict[str, Judged], folded: Dataset, judge: EpochJudge) -> dict[str, Array]:
    """By split: the nets' outputs, mixed with a linear model's and trees' as far as that predicts better."""
    nets = {name: own.results.outputs for name, own in judged.items()}
    if folded.preprocessing.pixels or sum(map(len, nets.values())) > _MOST_ROWS_FOR_TREES:
        return nets
    in_folds = "train" if "train" in judged else "dev"
    folds = [Fold(fold.train.drawn(Trees.most_rows(folded)), fold.dev) for fold in folded.folds]
    others = {name: own.split for name, own in judged.items() if name != in_folds}
    models = [nets] + [
        {in_folds: own.held_out} | {name: each.mean(axis=0) for name, each in own.others.items()}
        for own in quick_outputs(folded, judge, folds, others).values()
    ]
    rows = judged[in_folds].split.sample(_MIXING_ROWS)
    weights = _mixture([own[in_folds][rows] for own in models], judged[in_folds].split.truth[rows])
    return {name: np.tensordot(weights, [own[name] for own in models], 1) for name in judged}


def _mixture(outputs: list[Array], truth: Array) -> Array:
    """Adds, again and again, the model that most improves the average (Caruana et al. 2004)."""
    counts, total = np.zeros(len(outputs)), np.zeros(outputs[0].shape)
    for taken in range(1, _MIXING_ROUNDS + 1):
        best = int(np.argmin([brier_scores((total + own) / taken, truth).mean() for own in outputs]))
        counts[best] += 1
        total += outputs[best]
    return counts / _MIXING_ROUNDS


def suspicion(guess: Array, truth: Array) -> Array:
    """For classes, from 0 to 1. In regression, the miss as a multiple of what is usual for such a guess."""
    if guess.ndim == 2:
        given, others = guess[np.arange(len(truth)), truth], guess.copy()
        others[np.arange(len(truth)), truth] = 0
        return np.asarray((1 - given + others.max(axis=1)) / 2)
    misses, usual = np.abs(guess - truth), np.zeros(len(truth))
    for rows in np.array_split(np.argsort(guess), int(np.clip(len(truth) // _ROWS_A_BIN, 1, _SCALE_BINS))):
        usual[rows] = _MEDIAN_TO_DEVIATION * np.median(misses[rows])
    return np.asarray(misses / np.maximum(usual, misses.mean() / 2 + 1e-300))


def label_noise(guess: Array, truth: Array) -> Estimate:
    """How often labels disagree where the models are surest. In regression, the share that is wildly off.

    The value takes the surer half of each class, since one class may be mislabelled more than another. Where classes
    truly overlap that counts too much, so the lower limit is from the surest rows of all.
    """
    if guess.ndim == 1:
        return wilson(float((suspicion(guess, truth) > _WILD).mean()), len(truth))
    said, sureness = guess.argmax(axis=1), guess.max(axis=1)
    by_class, counts = np.lexsort((-sureness, said)), np.bincount(said)
    rank = np.arange(len(said)) - np.repeat(np.cumsum(counts) - counts, counts)
    of_each = by_class[rank < _SUREST * counts[said[by_class]]]
    of_all = np.argsort(-sureness, kind="stable")[: max(1, len(of_each) // 2)]
    each, surest = (wilson(float((said[rows] != truth[rows]).mean()), len(rows)) for rows in (of_each, of_all))
    return Estimate(each.value, min(each.low, surest.low), each.high)
