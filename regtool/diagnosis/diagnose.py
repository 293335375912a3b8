"""Puts verdicts, checks and remedies together into the one object that every report shows."""

from dataclasses import asdict, dataclass, field
from typing import Any

from regtool.config import schema
from regtool.config.values import given_error
from regtool.diagnosis import refit, wording
from regtool.diagnosis.checks import Check
from regtool.diagnosis.data_checks import data_checks
from regtool.diagnosis.evidence import Evidence, Remedy, Status
from regtool.diagnosis.intervals import Estimate
from regtool.diagnosis.notes import notes
from regtool.diagnosis.outlook import Decision, Outlook, decide, find_outlook
from regtool.diagnosis.remedies import suggest
from regtool.diagnosis.training_checks import training_checks
from regtool.diagnosis.verdicts import Component, Verdicts, find_verdicts, usable_human
from regtool.exceptions import InputError
from regtool.shell import short_path
from regtool.version import FORMAT

SPLITS = ("train", "train_dev", "dev", "test")
COMPONENTS = ("bias", "variance", "mismatch", "dev_overfit", "test_drift")


@dataclass(frozen=True)
class Diagnosis:
    evidence: Evidence = field(repr=False)
    human_error: float | None
    tolerance: float
    verdicts: Verdicts | None  # a run that did not complete has none
    outlook: Outlook | None  # nor has one without rivals
    decision: Decision | None
    headline: str
    notes: list[str]
    checks: list[Check]
    remedies: list[Remedy]

    @property
    def status(self) -> Status:
        return self.evidence.training.status

    @property
    def label(self) -> str:
        return wording.label(self.verdicts) if self.verdicts else self.status

    @property
    def errors(self) -> dict[str, Estimate]:
        """By split, as plain measurements: a rate, or an RMSE."""
        return {
            split: self.evidence.data.measure.plain_estimate(error) for split, error in self.evidence.errors.items()
        }

    @property
    def bias(self) -> Component | None:
        return self.verdicts.bias if self.verdicts else None

    @property
    def variance(self) -> Component | None:
        return self.verdicts.variance if self.verdicts else None

    @property
    def mismatch(self) -> Component | None:
        return self.verdicts.mismatch if self.verdicts else None

    @property
    def dev_overfit(self) -> Component | None:
        return self.verdicts.dev_overfit if self.verdicts else None

    @property
    def test_drift(self) -> Component | None:
        return self.verdicts.test_drift if self.verdicts else None

    def firmly_high(self, name: str) -> bool:
        part = getattr(self, name)
        return bool(part and part.level == "high" and part.firm)

    def to_json(self) -> dict[str, Any]:
        evidence, data, found = self.evidence, self.evidence.data, self.evidence.error_findings
        return {
            "format": FORMAT,
            "run": evidence.run and short_path(evidence.run),
            "status": self.status,
            "task": "regression" if data.measure.regression else "classification",
            "metric": data.measure.metric,
            "human_error": self.human_error,
            "tolerance": self.tolerance,
            "rows": dict.fromkeys(SPLITS, 0) | data.rows,
            "errors": dict.fromkeys(SPLITS) | {split: asdict(error) for split, error in self.errors.items()},
            **{name: (part := getattr(self, name)) and asdict(part) for name in COMPONENTS},
            "outlook": self._outlook_json(),
            "dev_corrected": self.verdicts and data.measure.plain(evidence.corrected.value),
            "baselines": self._plain_json(data.baselines),
            "baselines_split": data.baselines_split,
            "dev_baselines": self._plain_json(data.baselines_by_split.get("dev", {})),
            "epochs": evidence.training.epochs,
            "best_epoch": evidence.training.best_epoch,
            "slices": found and [asdict(own) for own in found.slices],
            "error_analysis": found and asdict(found),
            "refit_of": data.refit_of and data.refit_of.name,
            "headline": self.headline,
            "notes": self.notes,
            "checks": [asdict(check) for check in self.checks],
            "remedies": [asdict(remedy) for remedy in self.remedies],
        }

    def _outlook_json(self) -> dict[str, Any] | None:
        if not (outlook := self.outlook):
            return None
        measure, own, comparison = self.evidence.data.measure, self.evidence.like_train.value, self.evidence.comparison
        curve = comparison and comparison.curve
        return {
            "decision": self.decision,
            "best_known": {"model": outlook.best_model, **asdict(measure.plain_estimate(outlook.best_known))},
            "model": asdict(outlook.model),
            "rows": asdict(outlook.rows),
            "worth": outlook.worth,
            "floor": measure.plain(outlook.floor),
            "rivals": [
                {"model": name, "error": measure.plain(own - rival.gain.value), "gain": asdict(rival.gain)}
                for name, rival in outlook.rivals.items()
            ],
            "curve": curve
            and {"model": curve.model, "rows": list(curve.rows), "errors": list(map(measure.plain, curve.errors))},
        }

    def _plain_json(self, errors: dict[str, Estimate]) -> dict[str, dict[str, float]]:
        return {name: asdict(self.evidence.data.measure.plain_estimate(error)) for name, error in errors.items()}


def diagnose(
    evidence: Evidence, human_error: float | str | None = None, tolerance: float | str | None = None
) -> Diagnosis:
    """The arguments, where given, stand in for the run's own settings."""
    own = settings.diagnosis if (settings := evidence.config or evidence.estimator) else None
    measure, judging = evidence.data.measure, {}
    human = None
    if human_error is not None:
        human = judging["diagnosis.human_error"] = given_error(human_error, "--human-error", measure.regression)
    elif own and own.human_error is not None:
        human = given_error(own.human_error, "diagnosis.human_error", measure.regression)
    allowed = own.tolerance if own else schema.DiagnosisConfig.model_fields["tolerance"].default
    if tolerance is not None:
        allowed = judging["diagnosis.tolerance"] = given_error(tolerance, "--tolerance")
        if not 0 < allowed < 1:
            raise InputError(f"--tolerance is {tolerance}.\nGive one above 0 and below 100%, such as 2%.")
    floor, training = None if human is None else measure.share(human), evidence.training
    if (source := evidence.data.refit_of) and training.status == "completed":
        return Diagnosis(evidence, human, allowed, None, None, None, *refit.statement(evidence, source))
    verdicts = outlook = decision = None
    if training.status == "completed":
        usable = usable_human(evidence, floor)
        outlook = find_outlook(evidence, usable, allowed)
        verdicts = find_verdicts(evidence, usable, outlook, allowed)
        decision = decide(outlook, evidence, usable, allowed) if outlook else None
    checks = [*training_checks(evidence, verdicts, outlook, allowed), *(() if source else data_checks(evidence, floor))]
    checks = [check.after(evidence.probe) for check in checks]
    remedies = suggest(evidence, verdicts, outlook, decision, checks, judging)
    if verdicts and outlook and decision:
        decision = "fix_first" if any(check.undermines for check in checks) else decision
        headline = wording.decision_headline(decision, outlook, verdicts, evidence, checks)
    elif verdicts:
        headline = wording.headline(verdicts)
    elif training.status == "diverged":
        headline = f"Training diverged in epoch {training.epochs}, so there is no verdict."
    else:
        headline = "Training has not finished, so there is no verdict."
    remarks = list(notes(evidence, verdicts, outlook, allowed)) if verdicts else []
    return Diagnosis(evidence, human, allowed, verdicts, outlook, decision, headline, remarks, checks, remedies)
