"""The ladder's rows, in words, for every view. Each gap is the difference of two figures as they are printed."""

from dataclasses import dataclass, replace

from regtool.diagnosis.diagnose import Diagnosis
from regtool.diagnosis.intervals import Estimate
from regtool.diagnosis.verdicts import Component


@dataclass(frozen=True)
class Rung:
    name: str
    error: str
    reach: tuple[float, float, float]  # value, low and high as shares of the largest error
    interval: str = ""
    share: str = ""  # in regression, of the target's variance
    remark: str = ""
    gap: str = ""  # the name of the step up to this rung
    size: str = ""
    verdict: str = ""
    high: bool = False
    bar: float = 0.0  # the gap as a share of the longest bar


def rungs(diagnosis: Diagnosis) -> list[Rung]:
    evidence, verdicts, outlook = diagnosis.evidence, diagnosis.verdicts, diagnosis.outlook
    if verdicts is None:
        return []
    measure, errors, digits = evidence.data.measure, evidence.errors, evidence.digits
    top = verdicts.human if verdicts.human is not None else outlook.floor if outlook else None
    largest = max(1e-12, top or 0, evidence.corrected.high, *(error.high for error in errors.values()))
    longest = max(5 * diagnosis.tolerance, *(part.value or 0 for part in verdicts.parts.values()))

    def printed(share: float) -> float:
        return round(100 * share, digits)

    def rung(name: str, error: Estimate) -> Rung:
        percent = f"{printed(error.value):.{digits}f}%"
        limits = (measure.text(limit).rstrip("%") for limit in (error.low, error.high))
        return Rung(
            name,
            measure.text(error.value) if measure.regression else percent,
            (error.value / largest, error.low / largest, error.high / largest),
            f"({'–'.join(limits)})" if evidence.data.rows and error.low < error.high else "",
            percent if measure.regression else "",
        )

    def step(own: Rung, gap: str, part: Component | None, upper: float, lower: float | None) -> Rung:
        if part is None or part.value is None:
            return replace(own, gap=gap, size="unknown") if part else own
        size = printed(part.value) if lower is None else printed(upper) - printed(lower)
        return replace(
            own,
            gap=gap,
            size="≥" * bool(gap == "bias" and verdicts.beaten_by) + f"{size:.{digits}f} points" if size > 0 else "none",
            verdict=part.level + "?" * (not part.firm),
            high=part.level == "high",
            bar=min(1, part.value / longest),
        )

    train, dev, corrected = errors["train"], errors[evidence.judged], evidence.corrected
    found = []
    if top is not None:
        name, remark = (
            ("best known", "an estimate, at four times the rows") if verdicts.human is None else ("human error", "")
        )
        found.append(replace(rung(name, Estimate.exact(top)), remark=remark))
    found.append(step(rung("train error", train), "bias", verdicts.bias, train.value, top))
    gap, part, lower = "variance", verdicts.variance, max(train.value, top or 0)
    if (train_dev := errors.get("train_dev")) and verdicts.mismatch:
        found.append(step(rung("train-dev error", train_dev), gap, part, train_dev.value, lower))
        gap, part, lower = "mismatch", verdicts.mismatch, train_dev.value
    found.append(rung("dev error", dev))
    if printed(corrected.value) != printed(dev.value):
        found.append(rung("dev, corrected", corrected))
    found[-1] = step(found[-1], gap, part, corrected.value, lower)
    if test := errors.get("test"):
        gap, on_test = ("drift", verdicts.test_drift) if verdicts.test_drift else ("dev overfit", verdicts.dev_overfit)
        found.append(step(rung("test error", test), gap, on_test, test.value, corrected.value))
        # Mostly there is no such gap, so one that chance explains is no cause for alarm.
        if on_test and on_test.level == "high" and on_test.low == 0:
            found[-1] = replace(found[-1], verdict="within noise", high=False)
    return found


def unit(diagnosis: Diagnosis) -> str:
    """What the ladder's errors are, unless they are plain."""
    measure = diagnosis.evidence.data.measure
    if measure.regression:
        return "Errors are RMSE, and beside it the share of the target's variance."
    return "" if measure.name == "error" else f"Errors are {measure.name}."
