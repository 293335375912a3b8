"""Evidence on any scikit-learn estimator: copies of it are fitted on the rows that the rivals get."""

import contextlib
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.utils import _safe_indexing

from regtool import feedback, limits
from regtool.analysis.facts import data_facts
from regtool.analysis.rivals import fit_rivals
from regtool.analysis.standing import standing
from regtool.analysis.starting_config import recipe_for
from regtool.array_types import Array
from regtool.config import Config, changed, parse_config, resolve_key
from regtool.config.changes import Changes
from regtool.data.cache import DatasetCache
from regtool.data.prepare.dataset import Dataset, Split
from regtool.data.read.in_memory import InMemory
from regtool.diagnosis.evidence import EstimatorFacts, Evidence, TrainingFacts
from regtool.diagnosis.measures import Results
from regtool.exceptions import InputError
from regtool.model.fit import fit
from regtool.model.model import split_results
from regtool.model.outputs import EpochJudge
from regtool.model.resolving import resolve

_CUT_MOVED = (
    "The classes are weighted, so the estimator is judged with its cut moved to suit that, as the rivals are. "
    "Its own predict does not do so; scikit-learn's FixedThresholdClassifier can."
)


def from_estimator(estimator: Any, X: Any, y: Any, changes: Changes) -> tuple[Evidence, dict[str, Results]]:
    """With the results by split. The estimator itself is left as it is."""
    task = _task_of(estimator)
    given = {resolve_key(key, value): value for key, value in changes.items()}
    if other := next((key for key in given if not key.startswith(("data.", "diagnosis."))), None):
        raise InputError(f"{other} is a setting of regtool's own nets.\nChange the estimator with its set_params.")
    if issparse(X):
        limits.require_memory(8.0 * X.shape[0] * X.shape[1], "X, as the rivals need it,", "Use fewer columns.")
    in_memory = InMemory(X.toarray() if issparse(X) else X, y)
    config = parse_config(
        {"name": "estimator"}, {"data.task": task, "data.split": [80, 20]} | given | in_memory.settings
    )
    datasets = DatasetCache(in_memory)
    config = changed(config, recipe_for(datasets.dataset(config), given))
    dataset = datasets.dataset(config)
    if dataset.raw.dev or dataset.raw.test:
        raise InputError("The estimator can be given only rows of X.\nRemove data.dev_path and data.test_path.")
    feedback.tell(dataset.notices())
    resolved, facts = resolve(config, dataset), data_facts(config, dataset)
    results = _Judged(X.tocsr() if issparse(X) else X, np.ravel(y), dataset, resolved.judge).results(estimator)
    training, errors = TrainingFacts("completed"), {name: facts.measure.estimate(own) for name, own in results.items()}
    evidence = Evidence(facts, errors, training, estimator=_facts_of(estimator, config))
    if resolved.judge.calibration.costs and hasattr(estimator, "predict_proba"):
        evidence = replace(evidence, reading=_CUT_MOVED)
    if config.diagnosis.rivals:
        rivals = fit_rivals(resolved.written, facts, datasets, lambda own: fit(own, datasets.dataset(own)))
        evidence = replace(evidence, comparison=standing(rivals, results, training, facts.measure))
    return evidence, results


def _task_of(estimator: Any) -> str:
    with contextlib.suppress(AttributeError, TypeError):
        if is_classifier(estimator) or is_regressor(estimator):
            return "classification" if is_classifier(estimator) else "regression"
    raise InputError(
        f"{type(estimator).__name__} is no scikit-learn classifier or regressor.\n"
        "Give one, such as RandomForestClassifier(); or for any other model, a table of its predictions."
    )


def _facts_of(estimator: Any, config: Config) -> EstimatorFacts:
    last, prefix = estimator, ""
    while hasattr(last, "steps"):
        prefix, last = f"{prefix}{last.steps[-1][0]}__", last.steps[-1][1]
    plain = {name: own for name, own in last.get_params(deep=False).items() if isinstance(own, int | float | None)}
    return EstimatorFacts(type(last).__name__, prefix, plain, config.data, config.diagnosis)


@dataclass(frozen=True)
class _Judged:
    """The estimator gets the caller's own rows and labels, never regtool's encoding of them."""

    X: Any
    y: Array
    dataset: Dataset
    judge: EpochJudge

    def results(self, estimator: Any) -> dict[str, Results]:
        trained, held_out = [], []
        for fold in self.dataset.folds:
            fitted = clone(estimator).fit(self._inputs(fold.train), self._labels(fold.train))
            trained.append(self._scored(fitted, fold.train))
            held_out.append(self._scored(fitted, fold.dev))
        others = {name: own for name, own in self.dataset.splits.items() if name not in ("train", "dev")}
        if len(trained) == 1:
            return {"train": trained[0], "dev": held_out[0]} | {
                n: self._scored(fitted, own) for n, own in others.items()
            }
        train, dev = Results.joined(trained), Results.pooled(held_out)
        return {"train": train.counted_once, "dev": dev, "folds": dev}

    def _scored(self, fitted: Any, split: Split) -> Results:
        X, classes, measure = self._inputs(split), len(self.dataset.classes), self.judge.measure
        if not classes:
            values = np.ravel(fitted.predict(X)).astype(float)
            if not np.isfinite(values).all():
                raise InputError("The estimator predicts values that are not finite.\nCheck that its fit converges.")
            return split_results(split, values)
        if not hasattr(fitted, "predict_proba"):
            if measure.needs_probabilities:
                raise InputError(f"The metric {measure.metric} needs predict_proba.\nJudge this estimator by error.")
            return split_results(split, self._numbers(fitted.predict(X)))
        P = np.zeros((len(split), classes), np.float32)
        P[:, self._numbers(fitted.classes_)] = fitted.predict_proba(X)
        costs = self.judge.calibration.costs
        return split_results(split, (P * costs).argmax(axis=1) if costs else self._numbers(fitted.predict(X)), None, P)

    def _numbers(self, labels: Array) -> Array:
        train = self.dataset.splits["train"]
        number_of = dict(zip(self._labels(train).tolist(), train.truth.tolist(), strict=True))
        return np.array([number_of[label] for label in np.ravel(labels).tolist()])

    def _labels(self, split: Split) -> Array:
        return np.asarray(self.y[split.examples.positions[split.inputs.rows]])

    def _inputs(self, split: Split) -> Any:
        rows = split.examples.positions[split.inputs.rows]
        if isinstance(self.X, dict):
            return {name: _safe_indexing(column, rows) for name, column in self.X.items()}
        return _safe_indexing(self.X, rows)
