"""Generated problems whose class probabilities are known, and nets set well or badly on them."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

import regtool

FRESH_ROWS = 100_000
DEV_ROWS = 2_000
FAMILIES = {"plane": 30, "sphere": 8, "checker": 6, "wave": 4, "clusters": 12}  # with their inputs
SHARPNESS = {"clean": 12.0, "noisy": 3.0}
SIZES = (1_000, 2_500, 6_000)
CONDITIONS = ("healthy", "too small", "over-regularized", "under-trained", "overfit", "shifted")


@dataclass(frozen=True)
class Case:
    family: str
    noise: str
    rows: int
    condition: str
    seed: int

    def sample(self, rows: int, stream: int, shifted: bool = False) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Inputs, labels, and each class's true probability."""
        random = np.random.default_rng([self.seed, stream])
        X = random.standard_normal((rows, FAMILIES[self.family]))
        logits = SHARPNESS[self.noise] * self._scores(X)
        P = np.exp(logits - logits.max(axis=1, keepdims=True))
        P /= P.sum(axis=1, keepdims=True)
        y = (random.random((rows, 1)) > P.cumsum(axis=1)[:, :-1]).sum(axis=1)
        # As from a miscalibrated instrument: the same Bayes error, but another rule.
        return X + shifted * np.random.default_rng([self.seed, 9]).normal(0, 0.6, X.shape[1]), y, P

    def _scores(self, X: np.ndarray) -> np.ndarray:
        own = np.random.default_rng([self.seed, 8])
        if self.family == "clusters":
            return (X[:, :5] @ own.standard_normal((5, 8)) / 2).reshape(len(X), 4, 2).max(axis=2)
        margin = {
            "plane": lambda: X @ own.standard_normal(X.shape[1]) / np.sqrt(X.shape[1]),
            "sphere": lambda: (np.square(X[:, :3]).sum(axis=1) - 2.4) / 2,
            "checker": lambda: 2 * X[:, 0] * X[:, 1],
            "wave": lambda: X[:, 1] - 1.2 * np.sin(2.5 * X[:, 0]),
        }[self.family]()
        return np.column_stack([np.zeros(len(X)), margin])

    def settings(self, m: int) -> dict[str, Any]:
        sound = {"hidden": [48, 48], "lambda": 2, "learning_rate": 0.01, "schedule": "cosine", "batch_size": 64}
        sound |= {"epochs": 90_000 // max(m, 1_500), "patience": 100, "seed": self.seed}
        spoilt = {
            "too small": {"hidden": [[], [1], [2]][self.seed % 3]},
            "over-regularized": {"lambda": m * (0.06, 0.15, 0.5)[self.seed % 3]},
            "under-trained": {"epochs": 3, "learning_rate": (1e-4, 3e-4, 1e-3)[self.seed % 3]},
            "overfit": {"hidden": [96, 96], "lambda": 0, "early_stopping": None, "epochs": 3 * sound["epochs"]},
        }
        return sound | spoilt.get(self.condition, {})

    def train(self, folder: Path, small: bool = False, folds: int | None = None, rivals: bool = True) -> regtool.Run:
        """With 2,000 dev rows; or `small`, on 900 rows split by the usual rule."""
        shifted, path = self.condition == "shifted", folder / "data.npz"
        X, y, _ = self.sample(900 if small else self.rows + DEV_ROWS, stream=0)
        data: dict[str, Any] = {"path": path, "folds": folds}
        arrays = {"X": X, "y": y}
        if shifted:
            arrays["X_dev"], arrays["y_dev"], _ = self.sample(DEV_ROWS, stream=1, shifted=True)
            data["train_dev"] = DEV_ROWS / len(X)
        elif not small:
            data["split"] = [self.rows / len(X), DEV_ROWS / len(X)]
        np.savez(path, **arrays)
        settings = self.settings(540 if small else self.rows) | {"threads": 1, "rivals": rivals}
        return regtool.train({"data": data}, set=settings, out=folder, html=False)

    def bayes_error(self) -> float:
        return float(1 - self.sample(FRESH_ROWS, stream=2)[2].max(axis=1).mean())

    def true_error(self, run: regtool.Run | str, shifted: bool = False) -> float:
        X, _, P = self.sample(FRESH_ROWS, stream=2, shifted=shifted)
        return float(1 - P[np.arange(len(X)), regtool.load_run(run).predict(X)].mean())


def cases(repeats: int, first_seed: int) -> Iterator[Case]:
    grid = product(range(repeats), FAMILIES, SHARPNESS, SIZES, CONDITIONS)
    for number, (_, *fields) in enumerate(grid):
        yield Case(*fields, seed=first_seed + number + number // len(CONDITIONS))
