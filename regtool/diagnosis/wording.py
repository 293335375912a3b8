"""The headline: the decision in words, or without rivals the verdict."""

from collections.abc import Sequence

from regtool.diagnosis.checks import Check
from regtool.diagnosis.data_checks import SMALL_DEV
from regtool.diagnosis.evidence import Evidence
from regtool.diagnosis.measures import points
from regtool.diagnosis.outlook import Decision, Outlook
from regtool.diagnosis.verdicts import Verdicts

_NAMES = {"bias": "high bias", "variance": "high variance", "mismatch": "data mismatch"}
_MEANINGS = {
    ("bias",): "the model does not fit even its training data",
    ("variance",): "the model fits its training data but does not generalize",
    ("bias", "variance"): "the model fits its training data poorly, and new data worse",
    ("mismatch",): "the model generalizes, but dev is unlike the training data",
    ("bias", "mismatch"): "the model fits its training data poorly, and dev is unlike that data",
    ("variance", "mismatch"): "the model does not generalize, and dev is unlike the training data",
    ("bias", "variance", "mismatch"): "every step from human to dev error costs something",
}
_FAULTS = {  # causes before their effects
    "leakage": "the leak",
    "time_leak": "the leak",
    "group_leak": "the leak",
    "target_leak": "the leak",
    "unscaled_inputs": "the inputs' scale",
    "wild_values": "the wild values",
    "vanishing_gradients": "the vanishing gradients",
    "exploding_gradients": "the exploding gradients",
    "still_improving": "the length of training",
    "human_error_contradicted": "the human error",
    "unseen_class": "the missing classes",
    "imbalance": "the metric",
}


def label(verdicts: Verdicts) -> str:
    """A few words, for a table. A question mark shows what is not firm."""
    parts = verdicts.parts
    if high := [name + ("?" if not part.firm else "") for name, part in parts.items() if part.level == "high"]:
        return " + ".join(high)
    unsure = any(part.level == "low" and not part.firm for part in parts.values())
    return ("low variance" if verdicts.bias.level == "unknown" else "neither") + ("?" if unsure else "")


def headline(verdicts: Verdicts) -> str:
    parts = verdicts.parts
    high = [name for name, part in parts.items() if part.level == "high"]
    if firm := tuple(name for name in high if parts[name].firm):
        sentence = f"{' and '.join(_NAMES[name] for name in firm).capitalize()}: {_MEANINGS[firm]}."
        leaning = " and ".join(_NAMES[name] for name in high if name not in firm)
        return sentence + (f" It leans to {leaning} too." if leaning else "")
    if high:
        return f"Cannot tell yet; it leans to {' and '.join(_NAMES[name] for name in high)}."
    unknown = verdicts.bias.level == "unknown"
    if any(part.level == "low" and not part.firm for part in parts.values()):
        return f"Cannot tell yet; it leans to low variance{', and bias is unknown' if unknown else ' and low bias'}."
    if unknown:
        return "Low variance; whether bias is high depends on the best possible error."
    return "Neither high bias nor high variance: little is left to win."


def decision_headline(
    decision: Decision, outlook: Outlook, verdicts: Verdicts, evidence: Evidence, checks: Sequence[Check]
) -> str:
    start = "" if outlook.beats_constant else "No model beats a constant guess. "
    if decision == "fix_first":
        fault = next(
            name for code, name in _FAULTS.items() if any(own.undermines and own.code == code for own in checks)
        )
        return f"{start}Fix {fault} first: until then, the figures below may mislead."
    if not outlook.has_signal or outlook.constant_wins:
        found = "No model beats a constant guess, beyond chance." if outlook.has_signal else _nothing_learnt(evidence)
        worse = f" This model is {points(outlook.model.value, evidence.digits)} worse than that."
        return found + worse * (decision == "change_model")
    high = " and ".join(_NAMES[name] for name in ("bias", "variance") if verdicts.parts[name].level == "high")
    if decision == "match_dev":
        columns = f", mostly in {' and '.join(evidence.data.drift[:2])}" if evidence.data.drift else ""
        sentence = f"data mismatch: dev is unlike train{columns}. Make train more like dev"
    elif decision == "change_model":
        hedge = "can" if outlook.model.low > 0 else "can probably"
        sentence = (
            f"{high}: " * bool(high) + f"{points(outlook.model.value, evidence.digits)} {hedge} be won on these rows"
        )
        sentence += _who_wins(outlook, evidence)
    elif decision == "more_rows":
        sentence = _more_rows(outlook, high, evidence.digits)
    elif decision == "done":
        sentence = "little is left to win" if high else "neither high bias nor high variance: little is left to win"
    else:
        sentence = _at_the_limit(outlook, high, verdicts.human is not None, evidence)
    return f"{start}{sentence[0].upper()}{sentence[1:]}."


def _has_few_rows(evidence: Evidence) -> bool:
    return evidence.data.rows[evidence.judged] < SMALL_DEV


def _nothing_learnt(evidence: Evidence) -> str:
    source = "these pictures" if evidence.data.images else "these columns"
    few = ", on so few rows" * _has_few_rows(evidence)
    return f"Nothing to learn from {source}{few}: no model beats a constant guess, beyond chance."


def _who_wins(outlook: Outlook, evidence: Evidence) -> str:
    if evidence.estimator:
        return f", by {outlook.best_model}"
    if evidence.probe:
        best = evidence.probe.remedies[0] if evidence.probe.remedies else None
        if not (best and best.helps and best.gain):
            return f", by {outlook.best_model}. No setting that was tried is shown to help"
        name, gain = "the probe's best remedy", best.gain.value
    elif advised := outlook.advised:
        name, gain = advised[0], advised[1].gain.value
    elif outlook.best_model in outlook.rivals and outlook.rivals[outlook.best_model].set:
        return f", by {outlook.best_model}"
    else:
        return f", but only by {outlook.best_model}: no net that was tried is shown to do better"
    part, whole = (points(own, evidence.digits) for own in (min(gain, outlook.model.value), outlook.model.value))
    return f", by {name}" if part == whole else f", {part.split()[0]} of them by {name}"


def _more_rows(outlook: Outlook, high: str, digits: int) -> str:
    win = f"times the rows would win about {points(outlook.rows.value, digits)}"
    if outlook.model_is_worth:
        return (
            f"{high}: " * bool(high) + f"four {win}, and a better model perhaps {points(outlook.model.value, digits)}"
        )
    hedge = "probably " * outlook.model_may_win_much
    if "variance" in high:
        return f"{high} that settings will {hedge}not cure. Four {win}"
    return f"{high}, but " * bool(high) + f"{hedge}no model does much better on these rows. Four {win}"


def _at_the_limit(outlook: Outlook, high: str, by_human: bool, evidence: Evidence) -> str:
    limit = "the limit of these " + ("pictures" if evidence.data.images else "columns")
    if high and by_human:
        return f"{high} that no other model cures: at {limit}, where tuning will not help, and more rows hardly"
    if high:
        return f"near {limit}: neither a better model nor four times the rows would win over {points(outlook.worth)}"
    largest = max(outlook.model.high, evidence.mismatch.high if evidence.mismatch else 0)
    hedge = "probably " * (largest > 2 * outlook.worth or _has_few_rows(evidence))
    return f"{hedge}at {limit}: tuning will not help, and more rows hardly"
