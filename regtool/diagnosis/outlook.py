"""What a better model would win, what more rows would, and the decision that follows."""

import math
from dataclasses import astuple, dataclass
from typing import Literal

from regtool.diagnosis.evidence import DataFacts, Evidence
from regtool.diagnosis.intervals import Estimate
from regtool.diagnosis.rivals import CONSTANT, Comparison, Rival

Decision = Literal["fix_first", "match_dev", "change_model", "more_rows", "done", "better_inputs"]

THIS_MODEL = "this model"
MORE_ROWS = 4  # times as many
# Above its floor, error falls as a power of the rows, so each quadrupling wins a share of what the last one did.
_REPEATED = Estimate(0.48, 0.1, 1.3)
# Of the signs, which are in the Brier score. The more boundaries between classes, the more errors a gain in it turns.
_WEIGHT_IN_REGRESSION, _WEIGHT_OF_TWO_CLASSES, _WEIGHT_OF_MORE_CLASSES = 0.9, 0.8, 1.3
_STEEPEST, _MOST_WON = 1.0, 0.75
_CLEARLY = 1.5  # times as much
_MISMATCH_CLOSED = 0.3  # smaller gains on one period often turn into losses on the next
_LUCK_OF_THE_DRAW = 0.03  # of the error: a curve is of one draw of its rows


@dataclass(frozen=True)
class Outlook:
    """Errors and gains as shares, on held-out rows that are like train's."""

    best_model: str
    best_known: Estimate
    model: Estimate  # what the best known model wins over this one
    rows: Estimate  # what four times the rows would win beyond that
    worth: float  # a gain above this is worth having
    rivals: dict[str, Rival]  # the best first
    has_signal: bool
    beats_constant: bool

    @property
    def floor(self) -> float:
        """The stand-in for the Bayes error."""
        return self.best_known.value - self.rows.value

    @property
    def winnable(self) -> Estimate:
        return self.model + self.rows

    @property
    def model_is_worth(self) -> bool:
        return self.model.value > self.worth

    @property
    def model_may_win_much(self) -> bool:
        return self.model.high > 2 * self.worth

    @property
    def constant_wins(self) -> bool:
        """Whether all that a better model would win is what a constant guess would."""
        return self.model_is_worth and not self.beats_constant

    @property
    def rows_go_first(self) -> bool:
        """A better model is the cheaper step, unless it may well not be worth it and rows would win clearly more."""
        is_in_doubt = self.model.low <= self.worth and self.model.value < _CLEARLY * self.worth
        return is_in_doubt and self.rows.value > _CLEARLY * self.model.value

    def underfits(self, train_error: float) -> bool:
        """Against the best known error, never a human one: a train error between the two is the labels' noise."""
        return train_error - self.best_known.value > min(self.worth, self.model.value / 2)

    @property
    def advised(self) -> tuple[str, Rival] | None:
        """The best net among the rivals, if it is shown to win a part worth having, on dev too."""
        for name, rival in self.rivals.items():
            gain = rival.gain
            # A one-sided bound of about 90%: a wrong bet costs one run.
            if (
                rival.set
                and gain.value > max(self.worth / 2, 0.65 * (gain.value - gain.low))
                and rival.dev_gain.value > 0
            ):
                return name, rival
        return None

    def less_mismatched(self, mismatch: Estimate) -> tuple[str, Rival] | None:
        """The rival that is best on dev, a net if possible, where it firmly closes much of the mismatch."""
        least = _MISMATCH_CLOSED * mismatch.value
        closing = [(name, rival) for name, rival in self.rivals.items() if rival.dev_gain.low > least]
        return max(closing, key=lambda pair: (bool(pair[1].set), pair[1].dev_gain.value), default=None)


def find_outlook(evidence: Evidence, human: float | None, tolerance: float) -> Outlook | None:
    if (comparison := evidence.comparison) is None:
        return None
    own, rivals = evidence.like_train, _rivals(evidence, comparison)
    has_signal = comparison.has_signal or rivals[CONSTANT].gain.high < -tolerance
    name = next(iter(rivals)) if has_signal else CONSTANT
    model = rivals[name].gain.shifted(-min(comparison.luck, max(rivals[name].gain.value, 0)))
    if has_signal and (probed := _probed(evidence)) and probed[1].value > model.value:
        name, model = probed
    if model.value <= 0:
        name, model = THIS_MODEL, Estimate(0, min(model.low, 0), max(model.high, 0))
    model = model.at_most(own.high) if model.value <= own.value else model.at_most(own.value)
    best_known = _scaled(own, own.value - model.value)
    rows = _forecast(best_known, evidence.data, comparison)
    if human is not None:
        rows = rows.at_most(max(0, best_known.value - human))
    over_constant = rivals[CONSTANT].gain - (Estimate.exact(0) if name == THIS_MODEL else model)
    worth = min(tolerance, max(evidence.corrected.value / 5, tolerance / 10))
    if not has_signal:
        rows = Estimate(0, 0, rows.high)
    beats_constant = has_signal and (over_constant.high < 0 or -over_constant.value > worth)
    return Outlook(name, best_known, model, rows, worth, rivals, has_signal, beats_constant)


def decide(outlook: Outlook, evidence: Evidence, human: float | None, tolerance: float) -> Decision:
    """Given that no fault comes first."""
    if not outlook.has_signal or outlook.constant_wins:
        # Even so, a net that learns noise by heart can be far worse than a constant.
        # In regression whatever it predicts adds to the error, so a large gain there is no luck.
        is_large = evidence.data.measure.regression and outlook.model.value > 5 * outlook.worth
        # The gain includes what choosing the epoch is thought to flatter, which is right only within a half.
        is_firm = is_large or outlook.model.low - evidence.optimism / 2 > outlook.model.value / 5
        return "change_model" if outlook.model_is_worth and is_firm else "better_inputs"
    if mismatch := evidence.mismatch:
        is_shown = mismatch.low > 0 or evidence.data.drift
        if is_shown and mismatch.value > max(tolerance, outlook.model.value, outlook.rows.value):
            return "match_dev"
    if human is not None and evidence.corrected.value - human <= outlook.worth:
        return "done"
    if outlook.model_is_worth and not outlook.rows_go_first:
        return "change_model"
    if outlook.rows.value > outlook.worth:
        return "more_rows"
    return "done" if evidence.corrected.value - (human or 0) <= tolerance else "better_inputs"


def _rivals(evidence: Evidence, comparison: Comparison) -> dict[str, Rival]:
    """The winner of a search was flattered on dev, and its rivals were not."""
    luck = evidence.search_optimism
    return {
        name: Rival(
            own.gain.shifted(0 if "train_dev" in evidence.errors else luck), own.dev_gain.shifted(luck), own.set
        )
        for name, own in comparison.rivals.items()
    }


def _probed(evidence: Evidence) -> tuple[str, Estimate] | None:
    """The probe's best remedy, whose error is already corrected for having been chosen."""
    if not (evidence.probe and evidence.probe.rivals and (gain := evidence.probe.remedies[0].gain)):
        return None
    ((name, error),) = evidence.probe.rivals.items()
    return name, gain.shifted(evidence.like_train.value - error.value - gain.value)


def _scaled(error: Estimate, value: float) -> Estimate:
    """At another value on the same rows. The width goes with the root of the error, as a rate's does."""
    factor = max(0.5, math.sqrt(max(value, 0) / error.value)) if error.value > 0 else 1
    low, high = value - factor * (error.value - error.low), value + factor * (error.high - error.value)
    return Estimate(value, low, high).at_least(0)


def _forecast(best_known: Estimate, data: DataFacts, comparison: Comparison) -> Estimate:
    error = best_known.value
    at_stake = max(error, best_known.high / 4)  # where no row is wrong, about one could have been
    if (curve := comparison.curve) is None:
        return Estimate(0, 0, at_stake)
    # A curve on fewer rows than the run's flattens further on the way there.
    skipped = max(0, math.log(data.rows["train"] / curve.rows[-1], MORE_ROWS) - 0.25)
    # What the last quadrupling won, as a multiple of the error that it left.
    won = Estimate(*(math.expm1(min(own, _STEEPEST)) for own in astuple(curve.fall.at_least(0))))
    signs = (own + comparison.disagreement for own in astuple(won))
    weight = {0: _WEIGHT_IN_REGRESSION, 2: _WEIGHT_OF_TWO_CLASSES}.get(len(data.classes), _WEIGHT_OF_MORE_CLASSES)
    # A steep fall is the more likely to have come near its floor.
    won = Estimate(*(weight * own / (1 + own / 2) for own in signs))
    value, low, high = (share ** (1 + skipped) * won.value for share in astuple(_REPEATED))
    low = value - math.hypot(value - low, _REPEATED.value * (won.value - won.low))
    high = value + math.hypot(high - value, _REPEATED.value * (won.high - won.value), _LUCK_OF_THE_DRAW)
    share = Estimate(value, low, high).at_least(0).at_most(_MOST_WON)
    return Estimate(error * share.value, error * share.low, at_stake * share.high)
