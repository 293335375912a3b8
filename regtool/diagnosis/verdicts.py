"""The ladder human → train → train-dev → dev → test, and the verdict on each of its steps."""

import math
from dataclasses import dataclass, replace
from typing import Literal

from regtool.diagnosis.evidence import Evidence
from regtool.diagnosis.intervals import Estimate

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
    human: float | None  # as a share; None if not given, or contradicted
    beaten_by: str | None  # the model whose held-out error shows the bias


def judge(gap: Estimate, tolerance: float, rows: int) -> Component:
    """High above τ, firmly if its lower limit is above τ/2; else low, firmly if its upper limit is below 2τ."""
    high = round(gap.value, 12) > tolerance
    reach, room = (
        (gap.value - gap.low, gap.value - tolerance / 2) if high else (gap.high - gap.value, 2 * tolerance - gap.value)
    )
    firm, shown = reach < room, gap.at_least(0)
    needed = None if firm else _rounded_up(rows * (reach / room) ** 2)  # intervals shrink with √rows
    return Component("high" if high else "low", firm, shown.value, shown.low, shown.high, needed)


def find_verdicts(evidence: Evidence, human: float | None, tolerance: float) -> Verdicts:
    errors, rows, dev = evidence.errors, evidence.data.rows, evidence.corrected
    train, train_dev, test = errors["train"], errors.get("train_dev"), errors.get("test")
    dev_rows = rows.get(evidence.judged, 0)
    # A floor that the model firmly beats on unseen rows is no floor, and would hide the variance above it.
    if human is not None and dev.high < human:
        human = None
    bias, beaten_by = _bias(evidence, human, tolerance)
    reachable = train if human is None else train.at_least(human)
    return Verdicts(
        bias=bias,
        variance=judge((train_dev or dev) - reachable, tolerance, rows.get("train_dev") or dev_rows),
        mismatch=judge(dev - train_dev, tolerance, min(dev_rows, rows.get("train_dev", 0))) if train_dev else None,
        dev_overfit=judge(test - dev, tolerance, rows.get("test", 0)) if test else None,
        human=human,
        beaten_by=beaten_by,
    )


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
