"""Evidence about a model that regtool did not train: bare error rates, or a file of its predictions."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from regtool import feedback
from regtool.config import parse_config
from regtool.config.changes import Changes
from regtool.config.values import given_error
from regtool.data.examples import Array, Column, TextColumn, gaps
from regtool.data.prepare.dataset import is_imbalanced
from regtool.data.prepare.splits import split_named
from regtool.data.spelling import level_key
from regtool.data.targets import choose_task, class_numbers, numbers_as_text, require_shared_labels
from regtool.diagnosis.evidence import DataFacts, Evidence
from regtool.diagnosis.intervals import Estimate, wilson
from regtool.diagnosis.measures import Measure, Results
from regtool.errors import InputError

_COLUMNS = ("split", "target", "prediction")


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


def from_predictions(path: Path, changes: Changes) -> tuple[Evidence, dict[str, Results]]:
    from regtool.data.read.tables.training_table import read_columns

    config = parse_config({"data": {"path": path}}, changes)
    (split, truth, predicted), locate = read_columns(path, config.data, _COLUMNS)
    for name, column in zip(_COLUMNS, (split, truth, predicted), strict=True):
        if gaps(column).any():
            raise InputError(f"{locate(int(gaps(column).argmax()))}: {name} is empty.\nFill it in, or remove the row.")
    rows = _rows_by_split(split, path)
    task, reason = choose_task(truth, config.data.task, "target")
    if (
        task == "classification"
        and not isinstance(truth, TextColumn)
        and not isinstance(predicted, TextColumn)
        and (predicted % 1).any()
    ):
        if np.isin(truth, (0, 1)).all() and ((predicted >= 0) & (predicted <= 1)).all():
            predicted, reason = (
                (predicted > 0.5).astype(float),
                "The predictions are probabilities, and are cut at 0.5.",
            )
        elif config.data.task == "auto":
            task, reason = "regression", "The predictions have decimals, so this is regression."
    feedback.say(reason)
    classes, counts = tuple[str, ...](), np.zeros(0, int)
    if task == "classification":
        classes, truth, predicted = _numbered(truth, predicted, config.data.labels, path)
        counts = np.bincount(truth[rows["train"]], minlength=len(classes))
        balanced = (
            is_imbalanced(counts) if config.diagnosis.metric == "auto" else config.diagnosis.metric == "balanced_error"
        )
        measure, guess = Measure("balanced_error" if balanced else "error"), float(counts.argmax())
    elif isinstance(truth, TextColumn) or isinstance(predicted, TextColumn) or not truth[rows["train"]].var():
        raise InputError(
            f"{path}: regression needs numbers, and a target that varies.\nCheck the columns target and prediction."
        )
    else:
        measure, guess = (Measure("rmse", float(truth[rows["train"]].var())), float(truth[rows["train"]].mean()))
    results = {name: Results(truth[at], predicted[at], at) for name, at in rows.items()}
    held_out = results.get("train_dev", results["dev"])
    facts = DataFacts(
        measure,
        {name: len(at) for name, at in rows.items()},
        classes,
        tuple(counts.tolist()),
        is_imbalanced(counts),
        unseen_classes=tuple(classes[number] for number in np.unique(truth) if classes and not counts[number]),
        constant_train_error=float(measure.row_scores(results["train"].truth, np.array(guess)).mean()),
        baselines={
            "constant": measure.estimate(Results(held_out.truth, np.full(len(held_out.rows), guess), held_out.rows))
        },
    )
    return Evidence(facts, {name: measure.estimate(own) for name, own in results.items()}), results


def _rows_by_split(column: Column, path: Path) -> dict[str, Array]:
    words = _as_words(column)
    named = [split_named(level) for level in words.levels]
    if None in named or not {"train", "dev"} <= set(named):
        raise InputError(
            f"{path}: the column split has {', '.join(words.levels[:6])}.\n"
            "It needs train and dev, and may have train_dev and test."
        )
    return {split: np.flatnonzero(words.mapped([name == split for name in named], 0)) for split in filter(None, named)}


def _numbered(
    truth: Column, predicted: Column, renamed: dict[str, str], path: Path
) -> tuple[tuple[str, ...], Array, Array]:
    both = _as_words(truth), _as_words(predicted)
    true_labels, predicted_labels = ([renamed.get(level, level) for level in words.levels] for words in both)
    require_shared_labels(true_labels, predicted_labels, f"The column prediction of {path}", renamed)
    classes = tuple({level_key(label): label for label in sorted([*predicted_labels, *true_labels])}.values())
    return classes, class_numbers(both[0], classes, renamed), class_numbers(both[1], classes, renamed)


def _as_words(column: Column) -> TextColumn:
    return column if isinstance(column, TextColumn) else numbers_as_text(column)
