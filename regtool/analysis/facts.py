"""What a diagnosis needs to know about the data, gathered while the data is at hand."""

import numpy as np

from regtool.analysis.baselines import LinearModel, constant_results
from regtool.analysis.errors.drift import find_drift
from regtool.analysis.group_leak import recurring_individuals
from regtool.analysis.repeated_rows import repeated_rows
from regtool.analysis.target_leak import telling_columns
from regtool.analysis.time_leak import time_columns
from regtool.analysis.wild_values import wild_values
from regtool.blas import blas_threads
from regtool.config import Config
from regtool.data.prepare.dataset import Dataset, Split
from regtool.data.spelling import NameIndex
from regtool.diagnosis.evidence import DataFacts
from regtool.diagnosis.intervals import Estimate
from regtool.diagnosis.measures import Results, is_imbalanced
from regtool.model.resolving import resolve


def data_facts(config: Config, dataset: Dataset) -> DataFacts:
    # One thread, so that the baselines do not depend on the machine's cores.
    with blas_threads(1), np.errstate(all="ignore"):
        return _facts(config, dataset)


def _facts(config: Config, dataset: Dataset) -> DataFacts:
    splits, counts, preprocessing = dataset.splits, dataset.class_counts, dataset.preprocessing
    judge = resolve(config, dataset).judge
    measure, costs = judge.measure, judge.calibration.costs
    linear = [LinearModel(dataset, fold.train, costs) for fold in dataset.folds]

    def baselines(split: Split, model: LinearModel) -> dict[str, Results]:
        return {
            "constant": constant_results(split, dataset, costs, measure.needs_probabilities),
            "linear": model.results(split, measure.needs_probabilities),
        }

    def errors(parts: list[dict[str, Results]]) -> dict[str, Estimate]:
        joined = {name: Results.joined([part[name] for part in parts]) for name in parts[0]}
        found = {name: measure.estimate(own) for name, own in joined.items() if np.isfinite(own.predicted).all()}
        return {name: error for name, error in found.items() if np.isfinite(error.value)}

    on_dev = [baselines(fold.dev, model) for fold, model in zip(dataset.folds, linear, strict=True)]
    on_train_dev = [baselines(splits["train_dev"], linear[0])] if "train_dev" in splits else None
    telling, times = telling_columns(dataset), time_columns(dataset)
    match = NameIndex(dataset.raw.schema.columns).match
    order = set(map(match, map(str, config.data.order_columns)))
    individuals = recurring_individuals(dataset, config.data)
    ids = individuals.columns if individuals and individuals.known_by == "id" else ()
    return DataFacts(
        measure=measure,
        rows=dataset.rows,
        classes=dataset.classes,
        class_counts=tuple(counts.tolist()),
        imbalanced=is_imbalanced(dataset.class_counts),
        unseen_classes=tuple(label for label, count in zip(dataset.classes, counts, strict=True) if not count),
        images=preprocessing.pixels is not None,
        image_sides=preprocessing.input_shape[:-1],
        target=preprocessing.schema.target,
        columns=len(preprocessing.schema.columns) if preprocessing.table else 0,
        width=preprocessing.features.width,
        number_inputs=preprocessing.number_inputs,
        input_sizes=tuple(np.nan_to_num(linear[0].input_sizes, nan=1e38, posinf=1e38).tolist()),
        dev_may_differ=dataset.dev_may_differ,
        test_may_differ=dataset.test_may_differ,
        drift=tuple(own.column for own in find_drift(dataset) if own.column not in order)
        if dataset.dev_may_differ
        else (),
        repeated_rows=repeated_rows(dataset, [[own.predicted for own in fold.values()] for fold in on_dev]),
        # Time, or who it is, may well all but give the target.
        telling_columns=() if set(telling) <= {*times, *order, *ids} else telling,
        time_columns=times,
        individuals=individuals,
        wild_values=wild_values(dataset),
        constant_train_error=float(
            measure.row_scores(constant_results(splits["train"], dataset, costs, measure.needs_probabilities)).mean()
        ),
        baselines=errors(on_train_dev or on_dev),
        dev_baselines=errors(on_dev) if on_train_dev else {},
    )
