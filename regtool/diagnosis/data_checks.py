"""Faults of the data, of its split, and of what the user said about it."""

from collections.abc import Iterator

from regtool.config import Config
from regtool.diagnosis.checks import Check
from regtool.diagnosis.evidence import DataFacts, Evidence, Individuals
from regtool.exceptions import counted, listing

SMALL_DEV = 500

_LEAKY_SHARE = 0.02


def data_checks(evidence: Evidence, human: float | None) -> list[Check]:
    checks = [*_scale(evidence), *_wild_values(evidence, evidence.config)] if evidence.config else []
    if evidence.training.status == "completed":
        checks += [*_human(evidence, human), *_leaks(evidence), *_sample(evidence)]
    return checks


def _scale(evidence: Evidence) -> Iterator[Check]:
    smallest, largest = evidence.data.input_sizes
    if (
        evidence.config
        and evidence.config.data.normalize == "none"
        and (largest > 10 or largest > 100 * smallest or largest < 0.01)
    ):
        yield Check(
            "unscaled_inputs",
            f"The inputs range in size from {smallest:.3g} to {largest:.3g}, which makes descent slow or unstable.",
            "Normalize them.",
            undermines=True,
            set={"data.normalize": "standard"},
        )


def _wild_values(evidence: Evidence, config: Config) -> Iterator[Check]:
    if found := evidence.data.wild_values:
        marks = list(dict.fromkeys([*config.data.missing, *(wild.spelled for wild in found)]))
        yield Check(
            "wild_values",
            f"{'; '.join(wild.describe() for wild in found)}. Beside that, the others look all alike once scaled.",
            "If that marks a gap, say so with data.missing; else correct it.",
            undermines=not config.data.bins,  # bins still tell the other values apart
            set={"data.missing": marks},
        )


def _human(evidence: Evidence, human: float | None) -> Iterator[Check]:
    text = evidence.data.measure.text
    if human is not None and evidence.corrected.high < human:
        yield Check(
            "human_error_contradicted",
            f"The dev error, {text(evidence.corrected.value)}, is firmly below the human error of {text(human)}, "
            "so that is not the best possible. The verdict is made without it.",
            "Give a lower human error, or look for a leak.",
            undermines=True,
        )


def has_leaky_copies(data: DataFacts) -> bool:
    return data.repeated_rows > max(1, _LEAKY_SHARE * data.rows.get("dev", 0))


def _leaks(evidence: Evidence) -> Iterator[Check]:
    data, config = evidence.data, evidence.config
    if has_leaky_copies(data):
        can_group = config and not config.data.is_grouped and not data.dev_may_differ
        yield Check(
            "leakage",
            f"{data.repeated_rows:,} of {data.rows['dev']:,} dev rows have the same inputs as a training row, "
            "so the dev error may be too low.",
            "Keep copies in one split." if can_group else "Remove the copies.",
            undermines=True,
            set={"data.group_copies": True} if can_group else {},
        )
    if columns := data.time_columns:
        yield Check(
            "time_leak",
            f"Later rows by {listing(columns)} are harder to predict than rows among the training rows, "
            "so a random split flatters the dev error.",
            "Hold out the latest rows, unless new rows will come from the same period.",
            undermines=True,
            set={"data.order_by": columns[0] if len(columns) == 1 else list(columns), "data.folds": None},
        )
    if data.individuals:
        yield _recurring(data.individuals, config)
    if columns := data.telling_columns:
        yield Check(
            "target_leak",
            f"{' and '.join(columns)} all but {'give' if len(columns) > 1 else 'gives'} the target, with no network.",
            "If that is not known before the target is, leave it out with data.drop.",
            undermines=True,
        )


def _recurring(who: Individuals, config: Config | None) -> Check:
    (key, value), column = who.grouping, who.columns[0]
    if who.may_return:
        return Check(
            "recurring_groups",
            f"{who.describe()}. The errors hold for those that train has, and may be too low for new ones.",
            f"If you will predict for new ones, set {who.grouping_line}.",
        )
    return Check(
        "group_leak",
        f"{who.describe()}. They lie in both train and dev, so the dev error is too low for new individuals.",
        "Keep each one's rows in one split. "
        f"If new rows will be of the same ones, name {column} under data.types instead.",
        undermines=True,
        set=({"data.group_copies": False} if config and config.data.group_copies else {}) | {key: value},
    )


def _sample(evidence: Evidence) -> Iterator[Check]:
    data = evidence.data
    if data.unseen_classes:
        yield Check(
            "unseen_class",
            f"No training row has these held-out classes, so they are always wrong: {listing(data.unseen_classes, 5)}.",
            "Add training rows of these classes, or check their spelling.",
            undermines=True,
        )
    if data.imbalanced:
        present = [count for count in data.class_counts if count]
        plain = data.measure.metric == "error" and not data.measure.costs
        judged = "Errors here are averaged over the classes." if data.measure.metric == "balanced_error" else ""
        yield Check(
            "imbalance",
            f"The largest class has {counted(max(present), 'training row')} and the smallest {min(present):,}. "
            f"{'Plain error hides how the rare ones fare.' if plain else judged}".strip(),
            "Judge by balanced error." if plain else "More rows of the rare classes would narrow the intervals.",
            undermines=plain and not evidence.comparison,  # among the rivals, a constant guess shows what it hides
            set={"diagnosis.metric": "balanced_error"} if plain else {},
        )
    if 0 < (rows := data.rows.get(evidence.judged, 0)) < SMALL_DEV:
        dev = evidence.errors[evidence.judged]
        yield Check(
            "small_dev",
            f"With {counted(rows, 'held-out row')} the dev error could be anywhere from {data.measure.text(dev.low)} "
            f"to {data.measure.text(dev.high)}.",
            _for_more_held_out_rows(evidence),
        )


def _for_more_held_out_rows(evidence: Evidence) -> str:
    if can_fold(evidence):
        return "Cross-validate with data.folds."
    return "Only more rows would narrow that." if evidence.judged == "folds" else "Hold out more rows."


def can_fold(evidence: Evidence) -> bool:
    return bool(evidence.config and not evidence.config.data.folds and not evidence.data.dev_may_differ)
