"""scikit-learn's trees, sized to the data by rule."""

import os
from typing import Any

import numpy as np

from regtool import forks
from regtool.array_types import Array
from regtool.blas import one_openmp_thread
from regtool.data.prepare.dataset import Dataset, Fold, Split
from regtool.lazy_imports import import_lightly

_MOST_LEVELS = 250  # the commonest come first, and boosting takes no more
# Boosting grows a tree for each class, and looks at every column for each split.
_MOST_CLASSES_TO_BOOST, _MOST_COLUMNS_TO_BOOST = 5, 200
_CELLS = 5_000_000
_MOST_COLUMNS_TRIED = 30
_LEAST_PROBABILITY = 1e-3


class Trees:
    """Boosted, which stop when the fold's held-out loss does; or for many classes or columns, extra trees."""

    def __init__(self, dataset: Dataset, fold: Fold, seed: int) -> None:
        self._seed, self._classes, table = seed, len(dataset.classes), dataset.preprocessing.table
        self._categories = list(range(len(table.numbers), len(table.columns))) if table else []
        self._target = dataset.preprocessing.target  # scaled, since the stopping rule has an absolute tolerance
        X, y = self._matrix(fold.train), self._target.scaled(fold.train.truth)
        self._known = np.unique(y) if self._classes else np.zeros(0, int)
        if not _can_boost(dataset) or len(self._known) == 1:
            self._model = self._extra(X.shape[1]).fit(X, y)
            return
        judging = fold.dev.subset(np.flatnonzero(np.isin(fold.dev.truth, self._known))) if self._classes else fold.dev
        judging = judging.subset(judging.sample(5_000)) if len(judging) else fold.train
        self._model = self._boosted(*X.shape)
        with one_openmp_thread():
            self._model.fit(X, y, X_val=self._matrix(judging), y_val=self._target.scaled(judging.truth))

    @staticmethod
    def name(dataset: Dataset) -> str:
        return "boosted trees" if _can_boost(dataset) else "extra trees"

    @staticmethod
    def most_rows(dataset: Dataset) -> int:
        """That they can take in a few seconds."""
        columns = dataset.splits["train"].inputs.matrix.shape[1]
        return max(1_000, _CELLS // max(columns, 5 * len(dataset.classes), 50) // (1 if _can_boost(dataset) else 2))

    def outputs(self, split: Split) -> Array:
        """Probabilities, (rows, classes), or values."""
        with one_openmp_thread():
            if not self._classes:
                return self._target.unscaled(self._model.predict(self._matrix(split)))
            P = np.zeros((len(split), self._classes))
            P[:, self._known] = self._model.predict_proba(self._matrix(split))
        P += _LEAST_PROBABILITY
        return np.asarray(P / P.sum(axis=1, keepdims=True))

    def _matrix(self, split: Split) -> Array:
        X = np.nan_to_num(split.inputs.stored(np.arange(len(split))).astype(np.float32)).clip(-1e30, 1e30)
        X[:, self._categories] = X[:, self._categories].clip(max=_MOST_LEVELS)
        return np.asarray(X)

    def _boosted(self, rows: int, columns: int) -> Any:
        from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

        return (HistGradientBoostingClassifier if self._classes else HistGradientBoostingRegressor)(
            learning_rate=0.15,
            max_iter=200 if self._classes <= 2 else 100,
            max_leaf_nodes=int(np.clip(rows**0.5 / 5, 6, 48)),
            min_samples_leaf=min(6, 1 + rows // 20),
            l2_regularization=3,
            max_features=0.5,
            max_bins=255 if columns <= 30 or self._categories else 63,
            categorical_features=self._categories or None,
            early_stopping=True,
            n_iter_no_change=10,
            random_state=self._seed,
        )

    def _extra(self, columns: int) -> Any:
        from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor

        kind, leaf = (ExtraTreesClassifier, 1) if self._classes else (ExtraTreesRegressor, 3)
        tried = int(np.clip(columns // 3, 1, _MOST_COLUMNS_TRIED))
        # Each leaf holds a number for every class.
        leaves = _CELLS // (4 * self._classes) if self._classes > 50 else None
        return kind(40, min_samples_leaf=leaf, max_features=tried, max_leaf_nodes=leaves, random_state=self._seed)


def import_trees() -> None:
    """Ahead of forks, which would each take a second for it."""
    if forks.allowed():  # so the process is regtool's own
        os.environ.setdefault("OMP_NUM_THREADS", "1")  # else it counts the cores anew for every tree
    import_lightly("sklearn.ensemble")
    with one_openmp_thread():  # which finds the library, once
        pass


def _can_boost(dataset: Dataset) -> bool:
    table = dataset.preprocessing.table
    return bool(
        table and len(table.columns) <= _MOST_COLUMNS_TO_BOOST and len(dataset.classes) <= _MOST_CLASSES_TO_BOOST
    )
