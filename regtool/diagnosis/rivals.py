"""Other models on the same rows: what they scored, and how one run stands against them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from regtool.array_types import Array
from regtool.diagnosis.intervals import Z_95, Estimate, paired_gain

CONSTANT, LINEAR, RECIPE, FLAT = "a constant guess", "a linear model", "init's net", "a net with no hidden layer"
SMOOTH, CONV = "a net on plain inputs", "a small conv net"
LONGER = {name: f"{name} trained three times as long" for name in (RECIPE, CONV)}

_DOUBTED_ERRORS = 2.5


@dataclass(frozen=True)
class LearningCurve:
    model: str
    rows: tuple[int, ...]
    errors: tuple[float, ...]
    fall: Estimate  # of the logarithm of the Brier score or mean square, from the first point to the last


@dataclass(frozen=True)
class Corrections:
    """To a model's dev error."""

    optimism: float = 0.0  # from choosing the epoch on dev
    averaging: float = 0.0  # what the average of the folds' models wins over each alone

    def applied(self, split: str) -> Estimate:
        """The averaging gain is itself an estimate, taken to be right within a half."""
        if split != "dev":
            return Estimate.exact(0)
        return Estimate(-self.averaging, -1.5 * self.averaging, -0.5 * self.averaging).shifted(self.optimism)


@dataclass(frozen=True)
class RivalFacts:
    """What holds for the data and its split, whatever the run."""

    rows: int  # that the rivals trained on
    has_signal: bool  # whether any predicts better than a constant, beyond chance
    curve: LearningCurve | None
    corrections: dict[str, Corrections]  # by name
    settings: dict[str, dict[str, Any]]  # of those that regtool can train
    disagreement: float = 0.0  # between the best two, as a share of the best Brier score or mean square


@dataclass(frozen=True)
class Rivals:
    facts: RivalFacts
    scores: dict[str, Array]  # by held-out split: (rivals, rows), in the order of the facts' corrections


@dataclass(frozen=True)
class Rival:
    gain: Estimate  # over the run, on held-out rows that are like train's
    dev_gain: Estimate  # the same, unless there is a train-dev set
    set: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Comparison:
    rivals: dict[str, Rival]  # the best first
    luck: float  # what the best one's gain owes to chance, having been the best of several
    rows: int
    has_signal: bool
    curve: LearningCurve | None
    disagreement: float = 0.0


def compare(
    rivals: Rivals, own: Mapping[str, Array], corrections: Corrections, groups: Mapping[str, Array | None]
) -> Comparison:
    """`own` is the run's score for each row, by split. A rival that scores every row alike is the run itself."""
    facts, like_train = rivals.facts, "train_dev" if "train_dev" in rivals.scores else "dev"

    def gain(at: int, name: str, split: str) -> Estimate:
        paired = paired_gain(own[split][None], rivals.scores[split][at : at + 1], groups[split])
        return paired - (facts.corrections[name].applied(split) - corrections.applied(split))

    found, scores = {}, dict(zip(facts.corrections, rivals.scores[like_train], strict=True))
    for at, (name, theirs) in enumerate(facts.corrections.items()):
        if name not in facts.settings or not np.allclose(own["dev"], rivals.scores["dev"][at]) or theirs != corrections:
            found[name] = Rival(gain(at, name, like_train), gain(at, name, "dev"), facts.settings.get(name, {}))
    ranked = dict(sorted(found.items(), key=lambda pair: -pair[1].gain.value))
    name, best = next(iter(ranked.items()))
    luck = luck_of_gain(best.gain, scores[name])
    return Comparison(ranked, luck, facts.rows, facts.has_signal, facts.curve, facts.disagreement)


def luck_of_gain(gain: Estimate, scores: Array) -> float:
    """How much of the best rival's gain to doubt, given that rival's score for each row. At most a standard error.

    A gain that rests on a few errors is mostly luck, so it shrinks as if some more of them had fallen evenly. Where a
    few rows hold most of the error, as with a long-tailed target, it is their errors that count.
    """
    noise, scores = (gain.high - gain.low) / (2 * Z_95), scores.astype(np.float64)
    if gain.value <= 0 or scores.sum() <= 0:
        return 0.0
    one_error = float(scores @ scores / scores.sum()) / len(scores)
    return min(noise, gain.value / (1 + (noise / (_DOUBTED_ERRORS * one_error)) ** 2))
