"""The ladder's rows, in words, for every view."""

from dataclasses import dataclass

from regtool.diagnosis.diagnose import Diagnosis
from regtool.diagnosis.evidence import Remedy
from regtool.diagnosis.measures import gain_text, points
from regtool.diagnosis.verdicts import Component
from regtool.errors import counted


@dataclass(frozen=True)
class Rung:
    name: str
    error: str
    interval: str = ""
    gap: str = ""  # the name of the step up from the rung before
    size: str = ""
    verdict: str = ""
    high: bool = False
    bar: float = 0.0  # the gap as a share of the longest bar
    reach: tuple[float, float, float] = (0, 0, 0)  # value, low and high as shares of the largest error


def rungs(diagnosis: Diagnosis) -> list[Rung]:
    evidence, verdicts = diagnosis.evidence, diagnosis.verdicts
    if verdicts is None:
        return []
    measure, errors = evidence.data.measure, evidence.errors
    steps: dict[str, tuple[str, Component | None]] = {"train": ("bias", verdicts.bias)}
    steps["train_dev" if verdicts.mismatch else evidence.judged] = "variance", verdicts.variance
    if verdicts.mismatch:
        steps[evidence.judged] = "mismatch", verdicts.mismatch
    steps["test"] = "dev overfit", verdicts.dev_overfit
    longest = max(5 * diagnosis.tolerance, *(part.value or 0 for _, part in steps.values() if part))
    largest = max(1e-12, verdicts.human or 0, *(error.high for error in errors.values()))
    found = []
    if verdicts.human is not None:
        found.append(Rung("human", measure.text(verdicts.human), reach=(verdicts.human / largest,) * 3))
    for split in ("train", "train_dev", evidence.judged, "test"):
        if error := errors.get(split):
            gap, part = steps.get(split, ("", None))
            found.append(
                Rung(
                    name={"train_dev": "train-dev", "folds": "dev (folds)"}.get(split, split),
                    error=measure.text(error.value),
                    interval=(
                        f"({measure.text(error.low).rstrip('%')}–{measure.text(error.high).rstrip('%')})"
                        if evidence.data.rows
                        else ""
                    ),
                    gap=gap,
                    size=_size(part, at_least=split == "train" and bool(verdicts.beaten_by)),
                    verdict="" if not part or part.level == "unknown" else part.level + ("?" if not part.firm else ""),
                    high=bool(part and part.level == "high"),
                    bar=((part and part.value) or 0) / longest,
                    reach=(error.value / largest, error.low / largest, error.high / largest),
                )
            )
    return found


def _size(part: Component | None, at_least: bool) -> str:
    if part is None or part.value is None:
        return "unknown" if part else ""
    return ("≥" if at_least else "") + points(part.value) if part.value >= 0.0005 else "none"


def baselines(diagnosis: Diagnosis) -> str:
    data = diagnosis.evidence.data
    names = {"constant": "a constant guess", "linear": "a linear model"}
    sentences = [
        f"on the {counted(data.rows[split], split.replace('_', '-') + ' row')}, "
        + " and ".join(
            f"{names.get(name, name)} has {data.measure.text(error.value)}" for name, error in errors.items()
        )
        for split, errors in data.baselines_by_split.items()
    ]
    return f"For comparison: {'; '.join(sentences)}." if sentences and diagnosis.verdicts else ""


def outcome(remedy: Remedy) -> str:
    """What the probe showed; empty if there was none."""
    if remedy.helps is None:
        return ""
    shown = "It helps" if remedy.helps else "It hurts" if remedy.hurts else "No difference shown"
    return f"{shown}: {gain_text(remedy.gain)}." if remedy.gain else f"{shown}."


def advice_heading(diagnosis: Diagnosis) -> str:
    return "Remedies, as measured" if diagnosis.evidence.probe else "Try next"
