"""How the quick models' error falls as their training rows grow."""

import math

import numpy as np

from regtool.analysis.quick_models import Outputs, brier_scores, quick_outputs
from regtool.array_types import Array
from regtool.data.prepare.dataset import Dataset, Fold, Split
from regtool.diagnosis.intervals import Estimate, paired_gain
from regtool.diagnosis.rivals import LearningCurve
from regtool.model.outputs import EpochJudge

_FOLDS, _ENOUGH_HELD_OUT, _MOST_FOLDS = 4, 6_000, 8
_FEWEST_ROWS = 40
_LEAST_SIGNAL = 0.003
_TAIL = 0.025


def learning_curve(
    dataset: Dataset, judge: EpochJudge, folds: list[Fold], known: dict[str, Outputs]
) -> tuple[LearningCurve | None, bool]:
    """On a quarter and on all of the rows; and whether the models find any signal on all of them.

    `known` are the models' outputs for `folds`. One dev set is too few rows, so then folds are cut from train.
    """
    is_reused = len(folds) > 1
    folds = _enough(folds if is_reused else folds[0].train.cut_into(_FOLDS))
    if not folds or (rows := min(len(fold.train) for fold in folds)) < _FEWEST_ROWS:
        return None, False
    sizes, held_out, best = (rows // 4, rows), Split.joined([fold.dev for fold in folds]), []
    for size in sizes:
        parts = [Fold(fold.train.drawn(size), fold.dev) for fold in folds]
        found = known if is_reused and size == rows else quick_outputs(dataset, judge, parts, {})
        if not found:
            return None, False
        best.append(_best({name: own.held_out[: len(held_out)] for name, own in found.items()}, held_out.truth))
    errors = tuple(float(judge.output_scores(outputs, held_out.truth).mean()) for _, outputs in best)
    curve = LearningCurve(best[-1][0], sizes, errors, _fall(best[0][1], best[-1][1], held_out))
    return curve, shows_signal(best[-1][1], held_out)


def curve_of_leader(
    model: str, points: dict[int, Array], split: Split, judge: EpochJudge, quick: LearningCurve, lead: float
) -> LearningCurve:
    """For a net that leads the quick models, since their curve then says little. `points` are its outputs by rows.

    `lead` is their Brier score over its own. On fewer rows they may well be the best, which bounds the fall.
    """
    before, after = points.values()
    own = _fall(before, after, split)
    excess = max(0.0, own.value - quick.fall.value - math.log(max(lead, 1)))
    errors = tuple(float(judge.output_scores(outputs, split.truth).mean()) for outputs in points.values())
    return LearningCurve(model, tuple(points), errors, own.shifted(-excess))


def disagreement(best: Array, second: Array, truth: Array) -> float:
    """How far apart two models' outputs lie, beyond what the second's worse score accounts for.

    If the best one had learnt all there is, the second would score worse by just their squared distance. The rest is a
    sign of what neither has learnt yet, and one that does not hang on a single draw of fewer rows, as a curve does.
    """
    own, other = (brier_scores(outputs, truth).mean() for outputs in (best, second))
    distance = np.square(best - second).sum() / len(truth)
    return float(np.clip((distance - (other - own)) / (own + 1e-30), 0, 1))


def _fall(before: Array, after: Array, split: Split) -> Estimate:
    """Of the logarithm of the Brier score, between two models' outputs for the same rows."""
    first, last = (brier_scores(outputs, split.truth) for outputs in (before, after))
    floor = 1e-3 * first.mean() + 1e-30
    spread = paired_gain(first[None] / (first.mean() + floor), last[None] / (last.mean() + floor), split.groups)
    return spread.shifted(math.log((first.mean() + floor) / (last.mean() + floor)) - spread.value)


def shows_signal(outputs: Array, split: Split) -> bool:
    """Whether they are better than the best constant for these very rows, beyond chance.

    That constant has seen the targets, so on noise a model loses to it more often than not.
    """
    if _beats_constant(outputs, split.truth, split.groups):
        return True
    if outputs.ndim == 2:
        return False
    # A few extreme targets can hold most of the squares, and then no gain is beyond chance.
    ends = np.quantile(split.truth, (_TAIL, 1 - _TAIL))
    return _beats_constant(outputs.clip(*ends), split.truth.clip(*ends), split.groups)


def _beats_constant(outputs: Array, truth: Array, groups: Array | None) -> bool:
    constant = np.bincount(truth, minlength=outputs.shape[1]) / len(truth) if outputs.ndim == 2 else truth.mean()
    before = brier_scores(np.broadcast_to(constant, outputs.shape), truth)
    gain = paired_gain(before[None], brier_scores(outputs, truth)[None], groups)
    return bool(gain.low > 0 and gain.value > _LEAST_SIGNAL * before.mean())


def _best(outputs: dict[str, Array], truth: Array) -> tuple[str, Array]:
    if len(outputs) > 1:
        outputs = outputs | {f"the average of {' and '.join(outputs)}": np.mean(list(outputs.values()), axis=0)}
    return min(outputs.items(), key=lambda pair: brier_scores(pair[1], truth).mean())


def _enough(folds: list[Fold]) -> list[Fold]:
    held_out = np.cumsum([len(fold.dev) for fold in folds])
    return folds[: min(_MOST_FOLDS, 1 + int(np.searchsorted(held_out, _ENOUGH_HELD_OUT)))]
