"""The verdict in words."""

from collections.abc import Iterator

from regtool.diagnosis.evidence import Evidence
from regtool.diagnosis.measures import points
from regtool.diagnosis.remedies import main_problem
from regtool.diagnosis.verdicts import Component, Verdicts

ONE_SEED = "Each setting had one seed, so the luck of training is unmeasured, and no interval includes it."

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


def _parts(verdicts: Verdicts) -> dict[str, Component]:
    return {name: part for name in _NAMES if (part := getattr(verdicts, name))}


def label(verdicts: Verdicts) -> str:
    """A few words, for a table. A question mark shows what is not firm."""
    parts = _parts(verdicts)
    if high := [name + ("?" if not part.firm else "") for name, part in parts.items() if part.level == "high"]:
        return " + ".join(high)
    unsure = any(part.level == "low" and not part.firm for part in parts.values())
    return ("low variance" if verdicts.bias.level == "unknown" else "neither") + ("?" if unsure else "")


def headline(verdicts: Verdicts) -> str:
    parts = _parts(verdicts)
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


def notes(evidence: Evidence, verdicts: Verdicts, tolerance: float) -> Iterator[str]:
    data, text = evidence.data, evidence.data.measure.text
    if evidence.reading:
        yield evidence.reading
    yield from _on_bias(evidence, verdicts, tolerance)
    parts = _parts(verdicts)
    if all(part.level == "low" for part in parts.values()) and (larger := parts[name := main_problem(verdicts)].value):
        yield f"The larger part is {name}, at {points(larger)}; the advice would shrink that."
    for name, part in parts.items():
        if part.rows_to_settle:
            rows = {"bias": "held-out" if verdicts.beaten_by else "training", "mismatch": "train-dev and dev"}
            kind = rows.get(name, "train-dev" if verdicts.mismatch else "dev")
            yield f"About {part.rows_to_settle:,} {kind} rows would settle the {name}."
    if data.dev_may_differ and not verdicts.mismatch:
        yield (
            "Dev may be unlike train, and without a train-dev set (data.train_dev) variance and mismatch "
            "cannot be told apart."
        )
    if evidence.optimism >= 0.0005:
        chose = "trial" if evidence.search_optimism else "epoch"
        yield (
            f"Dev chose the {chose}, which flatters it by about {points(evidence.optimism)}. "
            f"The verdict uses {text(evidence.corrected.value)}."
        )
    if (overfit := verdicts.dev_overfit) and overfit.level == "high" and overfit.firm:
        shift = ", or the test set is unlike it" if data.test_may_differ else ""
        yield f"Test is firmly worse than dev: choices have overfitted the dev set{shift}. Get a bigger dev set."
    if not data.rows:
        yield "The rates are taken as exact. For intervals, give --train-rows and --dev-rows."
    if data.measure.regression:
        yield "Errors are RMSE; the gaps are in points of the target's variance, since only squared errors add."
    if probe := evidence.probe:
        if not any(remedy.helps for remedy in probe.remedies):
            yield f"Nothing helps: none of the {len(probe.remedies)} remedies lowered the dev error beyond chance."
        yield probe.more_data
        yield ONE_SEED


def _on_bias(evidence: Evidence, verdicts: Verdicts, tolerance: float) -> Iterator[str]:
    text, train = evidence.data.measure.text, evidence.errors["train"].value
    if verdicts.beaten_by:
        yield (
            f"Another model ({verdicts.beaten_by}) does better on unseen rows than this one on its training rows, "
            f"so the bias is at least {points(verdicts.bias.value or 0)}."
        )
    elif verdicts.bias.level == "unknown":
        edge = text(train - tolerance)
        tried = " No model that the probe trained shows that it can." if evidence.probe else ""
        yield (
            f"Bias is unknown. If the task can be done with an error below {edge}, it is high; if the data is "
            f"too noisy for that, it is low.{tried} If you know the best possible error, give it with --human-error."
        )
