"""All of error analysis for one run. It needs the data, and looks at no test row."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from regtool import feedback
from regtool.analysis.errors.drift import columns_of, find_drift
from regtool.analysis.errors.held_out import Judged, judge_rows, unseen_by
from regtool.analysis.errors.importance import importance
from regtool.analysis.errors.row_names import row_names
from regtool.analysis.errors.slices import find_slices
from regtool.analysis.errors.suspects import best_guesses, label_noise, suspicion
from regtool.analysis.errors.tags import Tagged, count_tags
from regtool.array_types import Array
from regtool.blas import blas_threads
from regtool.config import Config, changed
from regtool.data.cache import DatasetCache
from regtool.data.prepare.dataset import Dataset, Split
from regtool.diagnosis.error_findings import ErrorFindings, Slice
from regtool.diagnosis.measures import Measure, Results
from regtool.execution.local import LocalWorkers
from regtool.execution.runner import fit_all
from regtool.model.fit import Fit
from regtool.model.resolving import resolve
from regtool.runs.run import RunFolder

_MOST_ROWS_FOR_SLICES, _MOST_CELLS_FOR_SLICES = 200_000, 20_000_000
_NOTHING = 0.005


@dataclass(frozen=True)
class ErrorAnalysis:
    findings: ErrorFindings
    config: Config
    dataset: Dataset
    measure: Measure
    # The rest is by split, dev first.
    judged: dict[str, Judged]
    suspicion: dict[str, Array]
    guesses: dict[str, Array]  # of the models that the suspicion comes from
    names: dict[str, list[str]]  # empty if the rows have none


def analyse(run: RunFolder, tagged: Tagged, scratch: Path) -> ErrorAnalysis:
    """`scratch` is for checkpoints."""
    run.require_held_out_rows()
    model, datasets, measure = run.model, DatasetCache(), run.provenance.data.measure
    run.require_same_data(datasets.raw(run.config).digest)
    # The model of a run with folds was once a single net, on the plain split.
    config = run.config if run.results["dev"].folds is not None else changed(run.config, {"data.folds": None})
    dataset = datasets.dataset(config)

    def train_on(own: Config, folded: Dataset) -> Fit:
        feedback.say(
            f"Training {len(folded.folds)} nets, so that each training row is judged by one that never saw it."
        )
        datasets.pin(own, folded)
        (fit,) = fit_all([own], datasets, LocalWorkers(), scratch)
        return fit

    with np.errstate(all="ignore"), blas_threads(1):
        judged, folded = judge_rows(config, model, dataset, train_on)
        ranked = importance(unseen_by(model, dataset), measure)
        with feedback.progress("Analysis", 3) as advance:
            advance(0, "suspect labels")
            guesses = best_guesses(judged, folded, resolve(config, dataset).judge)
            alike = [name for name in judged if name != "dev" or not dataset.dev_may_differ]
            truth = np.concatenate([judged[name].split.truth for name in alike])
            noise = label_noise(np.concatenate([guesses[name] for name in alike]), truth)
            advance(1, "slices")
            slices = _slices(dataset, [judged["dev"]] if dataset.dev_may_differ else list(judged.values()))
            advance(2, "drift")
            drift = find_drift(dataset)
    findings = ErrorFindings(
        slices=slices,
        importance=ranked,
        useless=[own.column for own in reversed(ranked) if own.low <= 0 and own.value < _NOTHING],
        drift=drift,
        label_noise=noise,
        tags=count_tags(tagged, {name: own.results for name, own in judged.items()}, measure),
    )
    suspicions = {name: suspicion(guesses[name], own.split.truth) for name, own in judged.items()}
    names = row_names({name: own.split for name, own in judged.items()}, datasets.raw(config), config.data)
    return ErrorAnalysis(findings, config, dataset, measure, judged, suspicions, guesses, names)


def _slices(dataset: Dataset, judged: list[Judged]) -> list[Slice]:
    schema, split = dataset.preprocessing.schema, Split.joined([own.split for own in judged])
    results = Results.joined([own.results.bare for own in judged])
    rows = split.sample(min(_MOST_ROWS_FOR_SLICES, _MOST_CELLS_FOR_SLICES // max(1, len(schema.columns))))
    kinds = {name: own.kind for name, own in schema.columns.items()}
    return find_slices(
        columns_of(dataset, split.subset(rows)), kinds, results.subset(rows), dataset.classes, schema.target
    )
