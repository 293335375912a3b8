"""What a diagnosis needs to know about the data, gathered while the data is at hand."""

import numpy as np

from regtool.analysis.baselines import LinearModel, constant_guess
from regtool.analysis.repeated_rows import repeated_rows
from regtool.analysis.target_leak import telling_columns
from regtool.analysis.time_leak import time_columns
from regtool.analysis.wild_values import wild_values
from regtool.array_types import Array
from regtool.blas import blas_threads
from regtool.config import Config
from regtool.data.prepare.dataset import Dataset, Split
from regtool.data.spelling import NameIndex
from regtool.diagnosis.evidence import DataFacts
from regtool.diagnosis.intervals import Estimate
from regtool.diagnosis.measures import is_imbalanced
from regtool.model.model import split_results
from regtool.model.resolving import resolve


def data_facts(config: Config, dataset: Dataset) -> DataFacts:
    # One thread, so that the baselines do not depend on the machine's cores.
    with blas_threads(1), np.errstate(all="ignore"):
        return _facts(config, dataset)


def _facts(config: Config, dataset: Dataset) -> DataFacts:
    splits, counts, preprocessing = dataset.splits, dataset.class_counts, dataset.preprocessing
    measure, guess = resolve(config, dataset).measure, constant_guess(dataset)
    linear = LinearModel(dataset, measure.metric == "balanced_error")

    def guesses(split: Split) -> dict[str, Array]:
        found = {"constant": np.full(len(split), guess), "linear": linear.predict(split)}
        return {name: predicted for name, predicted in found.items() if np.isfinite(predicted).all()}

    def errors(split: Split, found: dict[str, Array]) -> dict[str, Estimate]:
        return {name: measure.estimate(split_results(split, predicted)) for name, predicted in found.items()}

    on_dev, train_dev = guesses(splits["dev"]), splits.get("train_dev")
    telling, times = telling_columns(dataset), time_columns(dataset)
    order = map(NameIndex(telling).match, map(str, config.data.order_columns))
    return DataFacts(
        measure=measure,
        rows={name: len(split) for name, split in splits.items()}
        | ({"folds": dataset.pooled_rows} if config.data.folds else {}),
        classes=dataset.classes,
        class_counts=tuple(counts.tolist()),
        imbalanced=is_imbalanced(dataset.class_counts),
        unseen_classes=tuple(label for label, count in zip(dataset.classes, counts, strict=True) if not count),
        images=preprocessing.pixels is not None,
        width=preprocessing.features.width,
        number_inputs=preprocessing.number_inputs,
        input_sizes=tuple(np.nan_to_num(linear.input_sizes, nan=1e38, posinf=1e38).tolist()),
        dev_may_differ=dataset.dev_may_differ,
        test_may_differ=dataset.test_may_differ,
        repeated_rows=repeated_rows(dataset, list(on_dev.values())),
        telling_columns=() if set(telling) <= {*times, *order} else telling,  # time may well all but give it
        time_columns=times,
        wild_values=wild_values(dataset),
        constant_train_error=float(measure.row_scores(splits["train"].truth, np.array(guess)).mean()),
        baselines=errors(train_dev, guesses(train_dev)) if train_dev else errors(splits["dev"], on_dev),
        dev_baselines=errors(splits["dev"], on_dev) if train_dev else {},
    )
