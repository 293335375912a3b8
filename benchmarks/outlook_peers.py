"""What a user would decide by instead: a fixed rule on the gap, or skore's checks.

Neither gives regtool's decisions, so each of their answers is taken for the decision that suits it best in hindsight.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

import regtool

SKORE_CHECKS = ("SKD001", "SKD002", "SKD009")  # overfitting, underfitting, worse than boosted trees


def right_at_best(answers: Iterable[Hashable], truths: Sequence[str]) -> float:
    by_answer = defaultdict(Counter)
    for answer, truth in zip(answers, truths, strict=True):
        by_answer[answer][truth] += 1
    return sum(max(counts.values()) for counts in by_answer.values()) / len(truths)


def best_gap_rule(trains: Sequence[float], devs: Sequence[float], truths: Sequence[str]) -> float:
    """Variance is high where dev − train is over one bound, and bias where train is over another."""
    bounds = np.arange(0, 0.8, 0.01)
    return max(
        right_at_best(((dev - train > gap, train > bias) for train, dev in zip(trains, devs, strict=True)), truths)
        for gap, bias in product(bounds, bounds)
    )


class _Trained(BaseEstimator):
    def __init__(self, run: str = "") -> None:
        self.run = run

    def fit(self, X: pd.DataFrame, y: pd.Series) -> Any:
        self.classes_ = np.unique(y)
        return self

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        return regtool.load_run(self.run).predict(X)


class _Regressor(RegressorMixin, _Trained):
    pass


class _Classifier(ClassifierMixin, _Trained):
    def predict_proba(self, X: pd.DataFrame) -> np.ndarray:
        run = regtool.load_run(self.run)
        return run.predict_proba(X)[:, [run.classes.index(str(label)) for label in self.classes_]]


def skore_answer(run: regtool.Run, train: pd.DataFrame, held_out: pd.DataFrame) -> list[bool]:
    from skore import EstimatorReport

    X, y = train.drop(columns="y"), train["y"]
    estimator = (_Classifier if run.classes else _Regressor)(str(run.path))
    held_out = held_out[held_out["y"].isin(y)] if run.classes else held_out
    y, y_test = (own if run.classes else own.astype(float) for own in (y, held_out["y"]))
    report = EstimatorReport(estimator, X_train=X, y_train=y, X_test=held_out.drop(columns="y"), y_test=y_test)
    others = [code for code in map("SKD{:03}".format, range(1, 17)) if code not in SKORE_CHECKS]
    found = report.checks.summarize(ignore=others).frame().set_index("code")
    if unanswered := [code for code in SKORE_CHECKS if found.section[code] not in ("issue", "tip", "passed")]:
        raise RuntimeError(f"skore could not run {unanswered}: {found.explanation[unanswered[0]]}")
    return [
        found.section[code] == "issue" or "significantly worse" in str(found.explanation[code]) for code in SKORE_CHECKS
    ]
