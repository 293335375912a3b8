"""The three speed workloads, and their generated data."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

KEEP_PROB = 0.8
LAMBDA = 0.7
RATE = 1e-3
SWEPT = [0.0, *np.round(np.geomspace(0.01, 100, 15), 4).tolist()]


class Workload(NamedTuple):
    sizes: tuple[int, ...]
    batch: int
    rows: int
    epochs: int
    dev_rows: int


WORKLOADS = {
    "small": Workload((20, 64, 64, 2), 32, 2_000, 100, 500),
    "medium": Workload((100, 256, 256, 2), 256, 30_000, 20, 5_000),
    "large": Workload((784, 512, 256, 10), 128, 60_000, 10, 10_000),
}


def write_data(workload: Workload, path: Path) -> None:
    """Two overlapping Gaussian clusters a class, along 12 directions of the input space, standardized."""
    random = np.random.default_rng(0)
    width, classes, rows = workload.sizes[0], workload.sizes[-1], workload.rows + workload.dev_rows
    cluster = random.integers(2 * classes, size=rows)
    latent = random.standard_normal((2 * classes, 12))[cluster] + random.standard_normal((rows, 12))
    X = (latent @ random.standard_normal((12, width))).astype(np.float32)
    X += random.standard_normal(X.shape, np.float32)
    X, y, m = (X - X.mean(0)) / X.std(0), cluster % classes, workload.rows
    np.savez(path, X=X[:m], y=y[:m], X_dev=X[m:], y_dev=y[m:])
