"""scikit-learn estimators. They work in memory, and write nothing."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_consistent_length, check_is_fitted, validate_data

from regtool import feedback, limits
from regtool.analysis.facts import data_facts
from regtool.analysis.rivals import fit_rivals
from regtool.analysis.standing import reusing, standing
from regtool.analysis.starting_config import recipe_for
from regtool.api.results import Report
from regtool.array_types import Array
from regtool.config import Config, changed, parse_config, resolve_key
from regtool.config.changes import Changes
from regtool.data.cache import DatasetCache
from regtool.data.read.in_memory import InMemory
from regtool.diagnosis.diagnose import diagnose
from regtool.diagnosis.evidence import DataFacts, Evidence
from regtool.diagnosis.measures import class_costs
from regtool.exceptions import InputError
from regtool.model.fit import Fit, fit
from regtool.model.outputs import Predictions
from regtool.model.prediction import Predicting
from regtool.report.publish import page_of

_DEV_SHARE, _MOST_DEV_ROWS = 0.2, 10_000
_SETTINGS = (
    *("hidden", "conv", "batch_norm", "activation", "ensemble", "lambd", "l1", "keep_prob", "weight_decay", "max_norm"),
    *("optimizer", "learning_rate", "epochs", "batch_size", "patience", "folds", "human_error"),
)


class EstimatorError(InputError, ValueError):
    """Bad input, as scikit-learn expects it too."""


def _report(found: Fit, facts: DataFacts, datasets: DatasetCache | None = None) -> Report:
    """With the data, it has an outlook."""
    evidence = Evidence.of_training(facts, found.results, found.training, found.history, found.config)
    if datasets:
        train = reusing(found, lambda config: fit(config, datasets.dataset(config)))
        rivals = fit_rivals(found.config, facts, datasets, train)
        evidence = replace(evidence, comparison=standing(rivals, found.results, found.training, facts.measure))
    return Report.of(diagnose(evidence), partial(page_of, dev=found.results.get("dev"), shown=found.illustrations))


class _Estimator(BaseEstimator):  # type: ignore[misc]
    """A parameter left at None takes the value of `regtool init`'s recipe. `settings` has any others, by key."""

    def __init__(
        self,
        hidden: Any = None,
        *,
        conv: Any = None,
        batch_norm: bool | None = None,
        activation: str | None = None,
        ensemble: int | None = None,
        lambd: float | None = None,
        l1: float | None = None,
        keep_prob: Any = None,
        weight_decay: float | None = None,
        max_norm: float | None = None,
        optimizer: str | None = None,
        learning_rate: float | None = None,
        epochs: int | None = None,
        batch_size: int | str | None = None,
        patience: int | None = None,
        folds: int | None = None,
        human_error: float | str | None = None,
        settings: Changes | None = None,
        random_state: Any = 0,
    ) -> None:
        self.hidden = hidden
        self.conv = conv
        self.batch_norm = batch_norm
        self.activation = activation
        self.ensemble = ensemble
        self.lambd = lambd
        self.l1 = l1
        self.keep_prob = keep_prob
        self.weight_decay = weight_decay
        self.max_norm = max_norm
        self.optimizer = optimizer
        self.learning_rate = learning_rate
        self.epochs = epochs
        self.batch_size = batch_size
        self.patience = patience
        self.folds = folds
        self.human_error = human_error
        self.settings = settings
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _fit(self, X: Any, y: Array, classes: tuple[str, ...]) -> Self:
        X = self._checked(X, reset=True)
        check_consistent_length(y, *X.values() if isinstance(X, Mapping) else [X])
        try:
            in_memory = InMemory(X, y)
            datasets, given = DatasetCache(in_memory), self._given()
            if costs := given.get("diagnosis.costs"):  # the net knows the classes by their numbers
                by_label = {str(label): cost for label, cost in costs.items()}
                given["diagnosis.costs"] = {str(at): cost for at, cost in enumerate(class_costs(by_label, classes))}
            config = self._config(in_memory, len(y), "classification" if classes else "regression", given)
            config = changed(config, recipe_for(datasets.dataset(config), given) | given)
            dataset = datasets.dataset(config)
            feedback.tell(dataset.notices())
            found = fit(config, dataset)
        except InputError as fault:
            raise EstimatorError(str(fault)) from None
        facts = data_facts(config, dataset)
        facts = replace(facts, classes=classes, unseen_classes=tuple(classes[int(own)] for own in facts.unseen_classes))
        report = _report(found, facts)
        if found.model is None:
            raise EstimatorError(" ".join([report.headline, *(check.fix for check in report.checks[:1])]))
        self.model_, self.config_, self.history_ = found.model, found.config, dict(found.history)
        self._report: Report = report
        self._with_rivals = partial(_report, found, facts, datasets) if found.config.diagnosis.rivals else None
        return self

    @property
    def report_(self) -> Report:
        """The rivals are fitted when it is first read, so that a grid search does not wait for them."""
        if self._with_rivals:
            self._report, self._with_rivals = self._with_rivals(), None
        return self._report

    def __getstate__(self) -> dict[str, Any]:
        """With its whole report, and so without the training rows that the rivals need."""
        if hasattr(self, "model_"):
            _ = self.report_
        state: dict[str, Any] = super().__getstate__()
        return state

    def _given(self) -> dict[str, Any]:
        given = {name: getattr(self, name) for name in _SETTINGS if getattr(self, name) is not None}
        seed = self.random_state
        given["seed"] = seed if isinstance(seed, int | np.integer) else check_random_state(seed).randint(2**31)
        given |= self.settings or {}
        # A grid's values are often numpy's.
        return {resolve_key(key): value.tolist() if hasattr(value, "tolist") else value for key, value in given.items()}

    @staticmethod
    def _config(in_memory: InMemory, rows: int, task: str, given: Changes) -> Config:
        dev = round(min(_DEV_SHARE, _MOST_DEV_ROWS / rows), 6)  # and no test set: that is the caller's to keep
        own = {"data.task": task, "data.split": [1 - dev, dev]}
        return parse_config({"name": "estimator"}, own | dict(given) | in_memory.settings)

    def _targets(self, y: Any, dtype: Any) -> Array:
        if y is None:
            raise EstimatorError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        y = check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=dtype, input_name="y")
        return np.asarray(y)

    def _checked(self, X: Any, reset: bool) -> Any:
        """A DataFrame stays as it is, with its text and gaps; its names and width are checked all the same."""
        if isinstance(X, Mapping) and not issparse(X):
            return X
        if hasattr(X, "columns"):
            validate_data(self, X, reset=reset, skip_check_array=True)
            return X if hasattr(self, "feature_names_in_") else self._as_array(X)
        X = self._as_array(X, limits.FEWEST_ROWS if reset else 1)
        validate_data(self, X, reset=reset, skip_check_array=True)
        return X

    @staticmethod
    def _as_array(X: Any, fewest: int = 1) -> Array:
        return np.asarray(check_array(X, dtype=None, ensure_all_finite=False, allow_nd=True, ensure_min_samples=fewest))

    def _predictions(self, X: Any) -> list[Predictions]:
        check_is_fitted(self)
        X = self._checked(X, reset=False)
        try:
            return [chunk.predictions for chunk in Predicting(self.model_, self.config_, X)]
        except InputError as fault:
            raise EstimatorError(str(fault)) from None


class Classifier(ClassifierMixin, _Estimator):  # type: ignore[misc]
    """A regularized network for classes. After `fit`, `report_` is its diagnosis. See docs/python.md."""

    def fit(self, X: Any, y: Any) -> Self:
        labels = self._targets(y, dtype=None)
        check_classification_targets(labels)
        self.classes_, numbers = np.unique(labels, return_inverse=True)
        if len(self.classes_) < 2:
            raise EstimatorError("y has only one class, so there is nothing to learn.\nAdd rows of another class.")
        return self._fit(X, numbers, tuple(map(str, self.classes_)))

    def predict(self, X: Any) -> Array:
        numbers = np.concatenate([chunk.predicted for chunk in self._predictions(X)])
        return np.asarray(self.classes_[numbers])

    def predict_proba(self, X: Any) -> Array:
        return np.concatenate([np.asarray(chunk.probabilities) for chunk in self._predictions(X)])


class Regressor(RegressorMixin, _Estimator):  # type: ignore[misc]
    """A regularized network for a number. After `fit`, `report_` is its diagnosis. See docs/python.md."""

    def fit(self, X: Any, y: Any) -> Self:
        return self._fit(X, self._targets(y, dtype=np.float64), classes=())

    def predict(self, X: Any) -> Array:
        return np.concatenate([chunk.predicted for chunk in self._predictions(X)])
