"""What a reader must know beside the headline and the ladder."""

from collections.abc import Iterator

from regtool.config.recipe import round_value
from regtool.diagnosis.evidence import Evidence
from regtool.diagnosis.measures import points
from regtool.diagnosis.outlook import Outlook
from regtool.diagnosis.remedies import main_problem
from regtool.diagnosis.training_checks import stopped_in_first_epochs
from regtool.diagnosis.verdicts import Verdicts

ONE_SEED = "Each setting had one seed, so the luck of training is unmeasured, and no interval includes it."

_SHOWN, _AS_GOOD_AS_NONE = 0.0005, 1e-5


def notes(evidence: Evidence, verdicts: Verdicts, outlook: Outlook | None, tolerance: float) -> Iterator[str]:
    data, text = evidence.data, evidence.data.measure.text
    if evidence.reading:
        yield evidence.reading
    yield from _on_outlook(evidence, verdicts, outlook) if outlook else _on_bias(evidence, verdicts, tolerance)
    if outlook and verdicts.human is None:
        yield from _on_small_gains(evidence, outlook)
    parts = verdicts.parts
    all_low = not outlook and all(part.level == "low" for part in parts.values())
    if all_low and (larger := parts[name := main_problem(verdicts)].value):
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
    if corrections := list(_corrections(evidence)):
        yield f"{' '.join(corrections)} The verdict uses {text(evidence.corrected.value)}."
    if (overfit := verdicts.dev_overfit) and overfit.level == "high" and overfit.firm:
        shift = ", or the test set is unlike it" if data.test_may_differ else ", or test is harder by chance"
        yield f"Test is firmly worse than dev: choices have overfitted the dev set{shift}. Get a bigger dev set."
    if (drift := verdicts.test_drift) and drift.level == "high" and drift.firm:
        yield "Test, a later period, is firmly worse than dev: the data drifts. Train again as new rows arrive."
    if not data.rows:
        yield "The rates are taken as exact. For intervals, give --train-rows and --dev-rows."
    if data.measure.regression:
        yield "Gaps are in points of the target's variance, since only squared errors add."
    if probe := evidence.probe:
        if not any(remedy.helps for remedy in probe.remedies):
            yield f"Nothing helps: none of the {len(probe.remedies)} remedies lowered the dev error beyond chance."
        yield from filter(None, [probe.more_data])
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


def _on_small_gains(evidence: Evidence, outlook: Outlook) -> Iterator[str]:
    """Next to no error is left, yet much of it could be won."""
    error, measure = evidence.like_train.value, evidence.data.measure
    largest = max(outlook.model.value, outlook.rows.value)
    if _AS_GOOD_AS_NONE < error < 4 * largest and largest <= outlook.worth and outlook.winnable.low > 0:
        yield (
            f"What is left is little, yet a better model and more rows would take the {measure.name} from "
            f"{measure.text(error)} to about {measure.text(outlook.floor)}. "
            f"If that matters, give --tolerance {100 * round_value(error / 2):g}%."
        )


def _corrections(evidence: Evidence) -> Iterator[str]:
    if evidence.optimism >= _SHOWN:
        chose = "trial" if evidence.search_optimism else "epoch"
        yield f"Dev chose the {chose}, which flatters it by about {points(evidence.optimism)}."
    if (gain := evidence.training.averaging) >= _SHOWN:
        yield f"Dev judges single nets; their average, which is delivered, is about {points(gain)} better."


def _on_outlook(evidence: Evidence, verdicts: Verdicts, outlook: Outlook) -> Iterator[str]:
    assert evidence.comparison
    train, rows = evidence.errors["train"].value, evidence.data.rows["train"]
    if verdicts.human is None and verdicts.bias.level == "low":
        yield "Low bias means that no rival does much better than the train error. If people do, give --human-error."
    if verdicts.human is None and train > evidence.like_train.value + outlook.worth / 2:
        yield (
            "The held-out rows are easier than the training rows, for the rivals too. "
            f"Of the bias, only {points(outlook.winnable.value)} are shown."
        )
    if verdicts.human is not None and verdicts.human + outlook.worth < outlook.floor:
        yield (
            f"No model comes within {points(outlook.floor - verdicts.human)} of the human error. The labels may "
            "be noisy, or people know more than these inputs; fitting train more closely would not help."
        )
    if outlook.has_signal and not outlook.beats_constant and not evidence.data.measure.regression:
        yield "The probabilities do tell something, but too little to change a decision. Judge by auc, or give costs."
    if evidence.comparison.rows < rows:
        yield f"The rivals learnt from {evidence.comparison.rows:,} of the {rows:,} rows, so more may be possible."
    if evidence.comparison.curve is None:
        yield "There are too few rows for a learning curve, so what more would win is unknown."
    if stopped_in_first_epochs(evidence) and not (outlook.model_is_worth and train > outlook.best_known.value):
        yield f"Early stopping delivered epoch {evidence.training.best_epoch}: later ones were no better on dev."
