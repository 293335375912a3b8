"""The ladder human → train → train-dev → dev → test, and the verdict on each of its steps."""

import math
from dataclasses import dataclass, replace
from typing import Literal

from regtool.diagnosis.evidence import Evidence
from regtool.diagnosis.intervals import Estimate
from regtool.diagnosis.outlook import Outlook

Level = Literal["high", "low", "unknown"]


@dataclass(frozen=True)
class Component:
    level: Level
    firm: bool
    value: float | None = None
    low: float | None = None
    high: float | None = None
    rows_to_settle: int | None = None  # if the estimate holds


@dataclass(frozen=True)
class Verdicts:
    bias: Component
    variance: Component
    mismatch: Component | None
    dev_overfit: Component | None
    test_drift: Component | None  # in its place, where test is a later period
    human: float | None  # as a share; None if not given, or contradicted
    beaten_by: str | None  # the model whose held-out error shows the bias

    @property
    def parts(self) -> dict[str, Component]:
        """The steps up to the dev error."""
        return {"bias": self.bias, "variance": self.variance} | ({"mismatch": self.mismatch} if self.mismatch else {})


def judge(gap: Estimate, tolerance: float, rows: int) -> Component:
    """High above τ, firmly if its lower limit is above τ/2; else low, firmly if its upper limit is below 2τ."""
    high = round(gap.value, 12) > tolerance
    reach, room = (
        (gap.value - gap.low, gap.value - tolerance / 2) if high else (gap.high - gap.value, 2 * tolerance - gap.value)
    )
    firm, shown = reach < room, gap.at_least(0)
    needed = None if firm else _rounded_up(rows * (reach / room) ** 2)  # intervals shrink with √rows
    return Component("high" if high else "low", firm, shown.value, shown.low, shown.high, needed)


def usable_human(evidence: Evidence, human: float | None) -> float | None:
    """A floor that the model firmly beats on unseen rows is no floor, and would hide the variance above it."""
    return None if human is None or evidence.corrected.high < human else human


def find_verdicts(evidence: Evidence, human: float | None, outlook: Outlook | None, tolerance: float) -> Verdicts:
    train, test, rows = evidence.errors["train"], evidence.errors.get("test"), evidence.data.rows
    dev_rows, beaten_by = rows.get(evidence.judged, 0), None
    if human is None and outlook:
        bias, variance = _above_best_known(train, evidence.like_train, outlook)
    else:
        bias, beaten_by = _bias(evidence, human, tolerance)
        reachable = train if human is None else train.at_least(human)
        variance = judge(evidence.like_train - reachable, tolerance, rows.get("train_dev") or dev_rows)
    mismatch = evidence.mismatch
    on_test = judge(test - evidence.corrected, tolerance, rows.get("test", 0)) if test else None
    return Verdicts(
        bias=bias,
        variance=variance,
        mismatch=judge(mismatch, tolerance, min(dev_rows, rows.get("train_dev", 0))) if mismatch else None,
        dev_overfit=None if evidence.is_ordered else on_test,
        test_drift=on_test if evidence.is_ordered else None,
        human=human,
        beaten_by=beaten_by,
    )


def _above_best_known(train: Estimate, held_out: Estimate, outlook: Outlook) -> tuple[Component, Component]:
    """Bias and variance share what can be won, which is paired, and so known more closely than either."""
    winnable = outlook.winnable
    bias, variance = train - (outlook.best_known - outlook.rows), held_out - train
    if train.value <= outlook.floor:
        variance = winnable
    bias_part, variance_part = (
        replace(judge(gap.at_most(winnable.high), outlook.worth, 0), rows_to_settle=None) for gap in (bias, variance)
    )
    if train.value > held_out.value:  # the held-out rows are easier by chance, for the rivals too
        shown = judge(winnable, outlook.worth, 0)
        bias_part = Component(shown.level, shown.firm, bias.value, shown.low, max(bias.value, winnable.high))
    return bias_part, variance_part


def _bias(evidence: Evidence, human: float | None, tolerance: float) -> tuple[Component, str | None]:
    train, rows = evidence.errors["train"], evidence.data.rows.get("train", 0)
    if human is not None:
        return judge(train.shifted(-human), tolerance, rows), None
    if round(train.value, 12) <= tolerance:
        return replace(judge(train, tolerance, rows), low=0.0), None
    # No model's held-out error is below the Bayes error, so one that beats the train error proves bias.
    # It must beat this model on the same rows too, or those rows might just be easier.
    own = evidence.errors.get("train_dev", evidence.errors["dev"])
    rivals = evidence.data.baselines | (evidence.probe.rivals if evidence.probe else {})
    gaps = {name: train - error for name, error in rivals.items() if error.value < own.value - tolerance / 2}
    if proofs := {name: gap for name, gap in gaps.items() if gap.low > 0 and gap.value > tolerance}:
        name = max(proofs, key=lambda name: proofs[name].low)
        return replace(judge(proofs[name], tolerance, rows), high=train.high), name
    return Component("unknown", firm=False), None


def _rounded_up(rows: float) -> int:
    step = 10 ** max(0, int(math.log10(max(rows, 1))) - 1)
    return int((rows // step + 1) * step)
