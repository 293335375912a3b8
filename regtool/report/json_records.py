"""What `--json` prints for each command that looks at many runs. Errors are as users state them."""

from dataclasses import dataclass
from typing import Any

from regtool.diagnosis.checks import Check
from regtool.diagnosis.intervals import Estimate
from regtool.report.overview import Record


@dataclass(frozen=True)
class TrialRecord:
    status: str
    train: float | None
    dev: float | None
    spread: float | None
    verdict: str | None
    run: str
    runs: list[str]


@dataclass(frozen=True)
class Winner:
    run: str
    config: str


@dataclass(frozen=True)
class SweptTrial(TrialRecord):
    value: Any
    ties: bool


@dataclass(frozen=True)
class SweepWinner(Winner):
    value: Any


@dataclass(frozen=True)
class SweepRecord(Record):
    dir: str
    parameter: str
    trials: list[SweptTrial]
    best: SweepWinner | None
    notes: list[str]


@dataclass(frozen=True)
class StepRecord(TrialRecord):
    set: dict[str, Any]
    why: str
    gain: Estimate | None


@dataclass(frozen=True)
class TuningRecord(Record):
    dir: str
    start: TrialRecord
    steps: list[StepRecord]
    best: Winner | None
    trials: int
    ending: str
    headline: str
    outlook: dict[str, Any] | None  # as in the winner's report.json


@dataclass(frozen=True)
class AblatedTrial(TrialRecord):
    value: str
    gain: Estimate | None


@dataclass(frozen=True)
class AblationRecord(Record):
    dir: str
    trials: list[AblatedTrial]


@dataclass(frozen=True)
class ComparedRun(TrialRecord):
    settings: dict[str, Any]
    against: str | None
    gain: Estimate | None
    other_split: bool


@dataclass(frozen=True)
class ComparisonRecord(Record):
    runs: list[ComparedRun]
    differing: list[str]
    unreadable: dict[str, str]  # the cause, by path
    page: str | None = None
    csv: str | None = None


@dataclass(frozen=True)
class InspectionRecord(Record):
    ok: bool
    gradient_difference: float
    costs: list[float]
    activation_sizes: list[float]
    gradient_norms: list[float]
    checks: list[Check]
