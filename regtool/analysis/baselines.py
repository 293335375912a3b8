"""Models that take no training: one constant guess, and a linear one in closed form."""

import numpy as np

from regtool.array_types import Array
from regtool.data.prepare.dataset import Dataset, Split
from regtool.data.prepare.encoding import dense
from regtool.diagnosis.measures import Results
from regtool.model.calibration import Calibration
from regtool.model.model import split_results
from regtool.model.outputs import predictions_of

_MOST_ROWS = 10_000
_MOST_PRODUCTS = 3e9
_RIDGE = 1e-4


def constant_results(split: Split, dataset: Dataset, costs: tuple[float, ...], probabilities: bool) -> Results:
    """Of the best single guess: the mean, or the class that costs most to miss."""
    if not dataset.classes:
        return split_results(split, np.full(len(split), dataset.preprocessing.target.centre))
    prior = dataset.class_counts / dataset.class_counts.sum()
    guess = np.full(len(split), (prior * (costs or 1)).argmax())
    return split_results(
        split, guess, probabilities=np.broadcast_to(prior, (len(split), len(prior))) if probabilities else None
    )


class LinearModel:
    """Ridge regression, or linear discriminant analysis with shrinkage, on a sample of the training rows."""

    def __init__(self, dataset: Dataset, train: Split, costs: tuple[float, ...]) -> None:
        width, self._calibration = dataset.preprocessing.features.width, Calibration(costs=costs)
        affordable = max(_MOST_PRODUCTS / width**2, min((_MOST_PRODUCTS / width) ** 0.5, 1000))
        rows = np.random.default_rng(0).permutation(len(train.truth))[: int(min(_MOST_ROWS, affordable))]
        X, y = dense(train.inputs, rows), train.truth[rows]
        self._target, self._mean = dataset.preprocessing.target, X.mean(axis=0)
        X -= self._mean
        self._spread = np.sqrt(np.einsum("ij,ij->j", X, X) / len(X))
        # Pixels share a scale, and rarely inked ones must not be blown up.
        self._scale = np.where(
            self._spread > 0, self._spread.max() if dataset.preprocessing.pixels else self._spread, 1
        )
        X /= self._scale
        ridge = _RIDGE + (width / len(X)) ** 2
        if dataset.classes:
            members = (y[:, None] == np.arange(len(dataset.classes))).astype(np.float32)
            counts = members.sum(axis=0)
            means = members.T @ X / np.maximum(counts, 1)[:, None]
            for start in range(0, len(X), 512):
                X[start : start + 512] -= means[y[start : start + 512]]
            self._weights = _solve(X, means.T, ridge)
            priors = np.log(np.maximum(counts, 1e-30))
            self._offsets = priors - np.einsum("cw,wc->c", means, self._weights) / 2
        else:
            scaled = (y - self._target.centre) / self._target.scale
            self._weights = _solve(X, (X.T @ (scaled - scaled.mean()).astype(np.float32) / len(X))[:, None], ridge)
            self._offsets = scaled.mean()

    @property
    def input_sizes(self) -> tuple[float, float]:
        """The smallest spread of an input that varies, and the largest root mean square."""
        return float(self._scale.min()), float(np.hypot(self._mean, self._spread).max())

    def results(self, split: Split, probabilities: bool) -> Results:
        rows, weights = np.arange(len(split)), (self._weights / self._scale[:, None]).astype(np.float32)
        blocks = np.array_split(rows, 1 + len(rows) * len(weights) // 500_000)
        Z = np.vstack([(dense(split.inputs, block) - self._mean) @ weights for block in blocks]) + self._offsets
        found = predictions_of(
            Z.T, "multiclass" if self._target.classes else "regression", self._target, self._calibration, probabilities
        )
        return split_results(split, found.predicted, probabilities=found.probabilities)


def _solve(X: Array, right: Array, ridge: float) -> Array:
    """(XᵀX/n + ridge·I)⁻¹ · right, through whichever of XᵀX and XXᵀ is smaller."""
    n, width = X.shape
    gram = (X.T @ X if width <= n else X @ X.T).astype(np.float64) / n
    gram[np.diag_indices_from(gram)] += ridge
    if width <= n:
        return np.linalg.solve(gram, right)
    return np.asarray((right - X.T @ np.linalg.solve(gram, X @ right / n).astype(np.float32)) / ridge)
