"""Training on unusual shapes: how much of the time is matrix products?

python benchmarks/wide.py
"""

import statistics
import tempfile
import time
import timeit
from pathlib import Path
from typing import Any

import numpy as np
import step
from threadpoolctl import threadpool_limits
from workloads import Workload

import regtool

# Rows, inputs, classes (0 is regression), and settings.
SHAPES: dict[str, tuple[int, int, int, dict[str, Any]]] = {
    "tiny, full batch": (300, 2, 2, {"hidden": [20, 3], "batch_size": "full", "epochs": 5000}),
    "full batch": (20_000, 50, 2, {"batch_size": "full", "epochs": 30}),
    "2,000 columns": (10_000, 2000, 2, {"epochs": 10}),
    "100 classes": (30_000, 100, 100, {"epochs": 10}),
    "20 layers": (10_000, 30, 2, {"hidden": [128] * 20, "epochs": 8}),
    "tanh": (30_000, 100, 2, {"activation": "tanh", "keep_prob": 0.8, "epochs": 15}),
    "regression": (30_000, 100, 0, {"epochs": 15}),
    "1,000,000 rows": (1_000_000, 20, 2, {"batch_size": 512, "epochs": 2}),
}


def through_the_api(folder: Path, rows: int, inputs: int, classes: int, settings: dict[str, Any]) -> str:
    random = np.random.default_rng(0)
    X = random.standard_normal((rows, inputs), np.float32)
    y = random.permutation(rows) % classes if classes else X[:, 0] ** 2
    started = time.perf_counter()
    run = regtool.train(X=X, y=y, set=settings | {"rivals": False}, out=folder, html=False)
    seconds, config, m = time.perf_counter() - started, run.config, run.report["rows"]["train"]
    batch = m if config.training.batch_size == "full" else config.training.batch_size
    products = step.floor(Workload((inputs, *config.network.hidden, max(classes, 1)), batch, 0, 0, 0), steps=10)
    with threadpool_limits(config.training.threads):
        ten_steps = statistics.median(timeit.repeat(products, number=1, repeat=15))
    floor = ten_steps / 10 * config.training.epochs * m / batch
    training = run.report.evidence.training.seconds
    return (
        f"{seconds:6.2f} s: the steps' products {floor / seconds:4.0%}, outside training {1 - training / seconds:4.0%}"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        for title, shape in SHAPES.items():
            print(f"{title:18}{through_the_api(Path(temporary), *shape)}", flush=True)
