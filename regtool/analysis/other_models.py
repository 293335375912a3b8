"""Evidence about a model that regtool did not train: bare error rates, or a table of its predictions."""

import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from regtool.analysis.errors.slices import find_slices
from regtool.array_types import Array
from regtool.config import Config, parse_config
from regtool.config.changes import Changes
from regtool.config.values import given_error
from regtool.data.columns import Column, Table, TextColumn, as_text, gaps, spell_number
from regtool.data.prepare.column_use import why_constant, why_identifying
from regtool.data.spelling import find_column, level_key, loose_key, split_named
from regtool.data.targets import choose_task, class_numbers, natural_order, require_shared_labels
from regtool.diagnosis.error_findings import ErrorFindings
from regtool.diagnosis.evidence import DataFacts, Evidence
from regtool.diagnosis.intervals import Estimate, wilson
from regtool.diagnosis.measures import Measure, Results, choose_measure, class_costs, is_imbalanced
from regtool.exceptions import InputError, listing

_COLUMNS = ("split", "target", "prediction")
# Errors gather where a model is unsure, which tells nothing about the rows.
_ABOUT_THE_MODEL = re.compile(
    r"p_.*|(y_?)?(prob|pred|logit).*|confidence|score|loss|error|residual|(is_)?correct", re.I
)


def from_rates(rates: Mapping[str, float | str | None], rows: Mapping[str, int | None]) -> Evidence:
    """Both by split. Train-dev and test are taken to be of dev's size."""
    given = {
        split: given_error(rate, f"--{split.replace('_', '-')}-error")
        for split, rate in rates.items()
        if rate is not None
    }
    if not {"train", "dev"} <= set(given):
        raise InputError("Name a run, or a file of predictions, or give both --train-error and --dev-error.")
    if any(count is not None for count in rows.values()) and not all(count and count > 0 for count in rows.values()):
        raise InputError("Intervals need both sizes, above 0.\nGive --train-rows and --dev-rows, or neither.")
    sizes = {split: count for split in given if (count := rows["train" if split == "train" else "dev"])}
    errors = {split: wilson(rate, sizes[split]) if sizes else Estimate.exact(rate) for split, rate in given.items()}
    return Evidence(DataFacts(Measure("error"), sizes), errors)


def from_predictions(origin: Any, changes: Changes) -> tuple[Evidence, dict[str, Results]]:
    """`origin` is a path, or a table in memory."""
    name = str(origin) if isinstance(origin, Path) else "The predictions"
    config = parse_config({"data": {"path": name}}, changes)
    (split, truth, predicted), further, kinds = _read(origin, name, config)
    rows, classes = _rows_by_split(split, name), tuple[str, ...]()
    task, reading = choose_task(truth, config.data.task, "target")
    are_scores = not isinstance(predicted, TextColumn) and not _are_labels(predicted, as_text(truth), config)
    if task == "classification" and are_scores and len(as_text(truth).levels) == 2:
        predicted, reading = _cut_scores(np.asarray(predicted), as_text(truth), rows["train"])
    elif (
        are_scores
        and config.data.task == "auto"
        and not isinstance(truth, TextColumn)
        and (np.asarray(predicted) % 1).any()
    ):
        task, reading = "regression", "The predictions have decimals, so this is regression (data.task)."
    if task == "classification":
        classes, truth, predicted = _numbered(as_text(truth), as_text(predicted), config.data.labels, name)
    elif isinstance(truth, TextColumn) or isinstance(predicted, TextColumn) or not truth[rows["train"]].var():
        raise InputError(
            f"{name}: regression needs numbers, and a target that varies.\nCheck the columns target and prediction."
        )
    results = {split: Results(truth[at], predicted[at], at) for split, at in rows.items()}
    facts = _facts(results, classes, config)
    errors, found = {split: facts.measure.estimate(own) for split, own in results.items()}, None
    if further:
        on_dev = {name: column[rows["dev"]] for name, column in further.items()}
        found = ErrorFindings(find_slices(on_dev, kinds, results["dev"], classes, "target"))
    return Evidence(facts, errors, reading=reading, error_findings=found), results


def _read(origin: Any, name: str, config: Config) -> tuple[list[Column], Table, dict[str, str]]:
    """The three columns; and the further ones that describe the rows, with their kinds."""
    from regtool.data.read.tables.formats import open_table
    from regtool.data.read.tables.typed import TypedTable, as_arrow
    from regtool.data.read.tables.whole_table import WholeTable

    file = (
        open_table(origin, config.data, _COLUMNS) if isinstance(origin, Path) else TypedTable.of(name, as_arrow(origin))
    )
    names = [find_column(wanted, file.columns, f"it needs {listing(_COLUMNS)}", name) for wanted in _COLUMNS]
    whole = WholeTable(file, config.data, as_text=())
    columns = whole.read(dict.fromkeys(names))[1]
    for own, column in columns.items():
        if gaps(column).any():
            raise InputError(
                f"{whole.locate(int(gaps(column).argmax()))}: {own} is empty.\nFill it in, or remove the row."
            )
    further, kinds = {}, {}
    for own in (own for own in file.columns if own not in names and not _ABOUT_THE_MODEL.fullmatch(own)):
        with suppress(InputError):  # the verdict does not need it
            types, table = whole.read({own: None})
            if not (why_constant(table[own]) or why_identifying(own, table[own], table[own], own == "column 1")):
                further[own], kinds[own] = table[own], str(types[own].kind)
    return list(columns.values()), further, kinds


def _rows_by_split(column: Column, name: str) -> dict[str, Array]:
    text = as_text(column)
    named = [split_named(level) for level in text.levels]
    if None in named or not {"train", "dev"} <= set(named):
        raise InputError(
            f"{name}: the column split has {', '.join(text.levels[:6])}.\n"
            "It needs train and dev, and may have train_dev and test."
        )
    return {split: np.flatnonzero(text.mapped([own == split for own in named], 0)) for split in filter(None, named)}


def _are_labels(predicted: Array, truth: TextColumn, config: Config) -> bool:
    values, renamed = np.unique(predicted), config.data.labels
    known = {level_key(renamed.get(level, level)) for level in truth.levels}
    return len(values) <= len(known) and all(renamed.get(own, own) in known for own in map(spell_number, values))


def _cut_scores(scores: Array, truth: TextColumn, train: Array) -> tuple[TextColumn, str]:
    """Probabilities, logits or 0 and 1, for one of two classes. Which one, and where to cut, train shows."""
    low, high = sorted(range(2), key=lambda code: natural_order(loose_key(truth.levels[code])))
    if scores.min() >= 0 and scores.max() <= 1:
        cuts = {0.5: "probabilities of"}
    else:
        values = [natural_order(level)[0] for level in truth.levels]
        cuts = {0.0: "logits of", 0.5: "scores for", 50.0: "percentages for"}
        cuts.setdefault(sum(values) / 2 if np.isfinite(values).all() else 0.0, "scores for")
    is_high = truth.codes[train] == high
    highs, lows = max(int(is_high.sum()), 1), max(int((~is_high).sum()), 1)

    def agreement(cut: float) -> float:
        above = scores[train] > cut
        return float(np.sum(above & is_high) / highs - np.sum(above & ~is_high) / lows)

    cut = max(cuts, key=lambda cut: abs(agreement(cut)))
    if agreement(cut) < -2 / min(highs, lows) ** 0.5:  # beyond chance
        low, high = high, low
    reading = f"The predictions are taken as {cuts[cut]} the class {truth.levels[high]}, and cut at {cut:g}."
    return TextColumn(np.where(scores > cut, high, low), truth.levels), reading


def _numbered(
    truth: TextColumn, predicted: TextColumn, renamed: dict[str, str], name: str
) -> tuple[tuple[str, ...], Array, Array]:
    true_labels = [renamed.get(level, level) for level in truth.levels]
    # True for 1, and YES for Yes, are the target's own classes.
    spellings = {loose_key(label): label for label in true_labels}
    if len(spellings) == len(true_labels):
        predicted = TextColumn(predicted.codes, [spellings.get(loose_key(level), level) for level in predicted.levels])
    predicted_labels = [renamed.get(level, level) for level in predicted.levels]
    require_shared_labels(true_labels, predicted_labels, f"The column prediction of {name}", renamed)
    classes = tuple({level_key(label): label for label in sorted([*predicted_labels, *true_labels])}.values())
    return classes, class_numbers(truth, classes, renamed), class_numbers(predicted, classes, renamed)


def _facts(results: Mapping[str, Results], classes: tuple[str, ...], config: Config) -> DataFacts:
    trained = results["train"].truth
    counts = np.bincount(trained, minlength=len(classes)) if classes else np.zeros(0, int)
    costs = class_costs(config.diagnosis.costs, classes)
    measure = choose_measure(config.diagnosis.metric, counts, float(trained.var()), costs)
    if measure.needs_probabilities:
        raise InputError(f"diagnosis.metric: {measure.metric} is for regtool's own runs.\nLeave it out.")
    guess = (counts * (costs or 1)).argmax() if classes else trained.mean()

    def constant(own: Results) -> dict[str, Estimate]:
        return {"constant": measure.estimate(Results(own.truth, np.full(len(own.rows), guess), own.rows))}

    held_out = np.unique(np.concatenate([own.truth for own in results.values()])) if classes else ()
    return DataFacts(
        measure,
        {split: len(own.rows) for split, own in results.items()},
        classes,
        tuple(counts.tolist()),
        is_imbalanced(counts),
        unseen_classes=tuple(classes[number] for number in held_out if not counts[number]),
        constant_train_error=float(measure.decision_scores(trained, np.array(guess)).mean()),
        baselines=constant(results.get("train_dev", results["dev"])),
        dev_baselines=constant(results["dev"]) if "train_dev" in results else {},
    )
