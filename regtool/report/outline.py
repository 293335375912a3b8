"""What stands around the ladder in every view: what is predicted, what can be won, and what a probe measured."""

from dataclasses import astuple, dataclass

from regtool.diagnosis.diagnose import Diagnosis
from regtool.diagnosis.evidence import Remedy
from regtool.diagnosis.intervals import Estimate
from regtool.diagnosis.measures import gain_text
from regtool.diagnosis.outlook import THIS_MODEL
from regtool.exceptions import counted
from regtool.report import errors_text


@dataclass(frozen=True)
class Gain:
    name: str
    size: Estimate | None  # none for a remedy that diverged
    stands_out: bool
    text: str


def subject(diagnosis: Diagnosis) -> str:
    data, config = diagnosis.evidence.data, diagnosis.evidence.config
    if estimator := diagnosis.evidence.estimator:
        return f"{estimator.name}, from {'the pictures' if data.images else counted(data.columns, 'column')} of X"
    if config is None:
        return ""
    path, generated = config.data.path, config.data.generate
    source = f"generated {generated.kind}" if generated else path.name if path and config.name != "estimator" else "X"
    target = data.target or config.data.target or "The target"
    inputs = "the pictures" if data.images else counted(data.columns, "column") if data.columns else "the columns"
    return f"{target}, from {inputs} of {source}"


def gains(diagnosis: Diagnosis) -> list[Gain]:
    """What each step would win."""
    if not (outlook := diagnosis.outlook):
        return []
    steps = {"A better model": outlook.model, "Four times the rows": outlook.rows}
    if mismatch := diagnosis.evidence.mismatch:
        steps["Train rows like dev's"] = mismatch.at_least(0)
    found = []
    for name, gain in steps.items():
        value, low, high = (f"{100 * share:z.{diagnosis.evidence.digits}f}" for share in astuple(gain))
        found.append(Gain(name, gain, gain.value > outlook.worth, f"{value} points ({low} to {high})"))
    return found


def probed(diagnosis: Diagnosis) -> list[Gain]:
    return [
        Gain(own.title.partition(";")[0], own.gain, own.helps, gain_text(own.gain) if own.gain else "")
        for own in diagnosis.remedies
        if own.helps is not None
    ]


def error_sections(diagnosis: Diagnosis) -> dict[str, list[str]]:
    found = diagnosis.evidence.error_findings
    return errors_text.sections(found, diagnosis.evidence.data.measure) if found else {}


def next_steps(diagnosis: Diagnosis) -> list[Remedy]:
    """Without what a probe has refuted."""
    return [remedy for remedy in diagnosis.remedies if remedy.helps is not False]


def step_text(remedy: Remedy) -> str:
    return f"{remedy.title}." + (f" It helps: {gain_text(remedy.gain)}." if remedy.gain else "")


def ranking(diagnosis: Diagnosis) -> list[tuple[str, str]]:
    """This model and its rivals with their errors, the best first."""
    if not diagnosis.outlook:
        return []
    own, text = diagnosis.evidence.like_train.value, diagnosis.evidence.data.measure.text
    errors = {THIS_MODEL: own} | {
        name: max(0, own - rival.gain.value) for name, rival in diagnosis.outlook.rivals.items()
    }
    return [(name, text(errors[name])) for name in sorted(errors, key=errors.__getitem__)]


def other_models(diagnosis: Diagnosis) -> str:
    """The rivals' errors, or without them the baselines'."""
    data = diagnosis.evidence.data
    if errors := [f"{name} {error}" for name, error in ranking(diagnosis) if name != THIS_MODEL]:
        return f"Rivals, on the {_rows(data.rows[data.baselines_split], data.baselines_split)}: {'; '.join(errors)}."
    if not diagnosis.verdicts:
        return ""
    names = {"constant": "a constant guess", "linear": "a linear model"}
    sentences = [
        f"on the {_rows(data.rows[split], split)}, "
        + " and ".join(f"{names.get(name, name)} has {data.measure.text(own.value)}" for name, own in baselines.items())
        for split, baselines in data.baselines_by_split.items()
    ]
    return f"For comparison: {'; '.join(sentences)}." if sentences else ""


def _rows(count: int, split: str) -> str:
    return counted(count, f"{split.replace('_', '-')} row")
