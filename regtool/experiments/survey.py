"""What a diagnosis needs to know about the data, gathered while the data is at hand."""

from dataclasses import replace

import numpy as np

from regtool.config import Config
from regtool.config.schema import Metric
from regtool.data.leaks import best_single_column, repeated_rows
from regtool.data.prepare.dataset import Dataset, Part
from regtool.diagnosis.evidence import DataFacts
from regtool.diagnosis.measures import Measure, Results
from regtool.engine.arrays import Array
from regtool.experiments.baselines import LinearModel, constant_guess

_TELLING_COLUMN = 0.03  # of the constant guess's error
_EXACT_FORMULA = 1e-4


def results_of(part: Part, predicted: Array, losses: Array | None = None) -> Results:
    return Results(part.truth, predicted, part.source.positions[part.inputs.rows], losses, part.groups)


def measure_of(metric: Metric | str, dataset: Dataset) -> Measure:
    if not dataset.classes:
        return Measure("rmse", dataset.preprocessing.target.scale**2)
    balanced = dataset.imbalanced if metric == "auto" else metric == "balanced_error"
    return Measure("balanced_error" if balanced else "error")


def survey(config: Config, dataset: Dataset) -> DataFacts:
    parts, counts = dataset.parts, dataset.class_counts
    measure = measure_of(config.diagnosis.metric, dataset)
    rows = {name: len(part.truth) for name, part in parts.items()}
    if config.data.folds:
        rows["folds"] = dataset.pooled_rows
    held_out, guess = parts.get("train_dev", parts["dev"]), constant_guess(dataset)
    with np.errstate(all="ignore"):
        linear = LinearModel(dataset, measure.metric == "balanced_error")
        guesses = {"constant": np.full(len(held_out.truth), guess), "linear": linear.predict(held_out)}
    finite = {name: predicted for name, predicted in guesses.items() if np.isfinite(predicted).all()}
    facts = DataFacts(
        measure=measure,
        rows=rows,
        classes=dataset.classes,
        class_counts=tuple(counts.tolist()),
        imbalanced=dataset.imbalanced,
        unseen_classes=tuple(label for label, count in zip(dataset.classes, counts, strict=True) if not count),
        images=dataset.preprocessing.pixels is not None,
        width=dataset.preprocessing.features.width,
        input_sizes=tuple(np.nan_to_num(linear.input_sizes, nan=1e38, posinf=1e38).tolist()),
        dev_may_differ=dataset.dev_may_differ,
        test_may_differ=dataset.test_may_differ,
        repeated_rows=repeated_rows(dataset),
        constant_train_error=float(measure.row_scores(parts["train"].truth, np.array(guess)).mean()),
        baselines={name: measure.estimate(results_of(held_out, predicted)) for name, predicted in finite.items()},
    )
    return replace(facts, telling_columns=_telling_columns(dataset, facts, linear))


def _telling_columns(dataset: Dataset, facts: DataFacts, linear: LinearModel) -> tuple[str, ...]:
    """One column that all but gives the target, or a few of which it is the sum."""
    if (single := best_single_column(dataset)) and single[1] < _TELLING_COLUMN:
        return (single[0],)
    table, fit = dataset.preprocessing.table, facts.baselines.get("linear")
    if table and facts.measure.regression and fit and fit.value < _EXACT_FORMULA:
        weights = zip(table.numbers, linear.influence, strict=False)
        terms = tuple(dict.fromkeys(feature.column for feature, weight in weights if weight > 0.02))
        return terms if len(terms) <= 3 and len(terms) < len(set(table.columns)) else ()
    return ()
