"""Repeats the course's regularization assignment from its own starting weights.

python benchmarks/course_assignment.py DATA
"""

import sys
from collections import deque
from itertools import pairwise
from pathlib import Path

import numpy as np

from regtool.config import parse_config
from regtool.data.cache import DatasetCache
from regtool.data.prepare.dataset import ScaledRows
from regtool.engine import training
from regtool.engine.penalties import penalty
from regtool.engine.state import SCORES
from regtool.model.resolving import resolve

# By λ: the cost before steps 0, 10,000 and 20,000, then train and dev accuracy.
PUBLISHED = {
    0: (0.6557412523, 0.1632998753, 0.1385164242, 200 / 211, 0.915),
    0.7: (0.6974484493, 0.2684918873, 0.2680916337, 198 / 211, 0.93),
}


def repeat(data: Path, lambd: float) -> list[float]:
    settings = {"optimizer": "sgd", "learning_rate": 0.3, "epochs": 30_000, "batch_size": "full", "dtype": "float64"}
    config = parse_config(
        {"data": {"path": data / "football/data.mat", "normalize": "none"}, "training": settings},
        {"hidden": [20, 3], "lambda": lambd},
    )
    dataset = DatasetCache().dataset(config)
    resolved = resolve(config, dataset)
    train, dev = (ScaledRows.of(split, resolved.judge.target) for split in dataset.folds[0])
    stack, net = resolved.stack, resolved.model
    random, sizes = np.random.RandomState(3), stack.architecture.widths
    layers = [np.vstack([random.randn(out, n).T / np.sqrt(n), np.zeros(out)]) for n, out in pairwise(sizes)]
    theta = np.concatenate([layer.ravel() for layer in layers])[None]
    start = training.start(stack, [net], train, theta)
    trained = deque(training.epochs(stack, [net], train, dev, resolved.judge, start), maxlen=1)[0].models[0]
    history = dict(zip(SCORES, trained.history.T, strict=False))
    costs = [
        trained.starting_loss + penalty(theta, stack.architecture, net.penalties, 211),
        *(history["train_loss"] + history["penalty"]),
    ]
    return [*costs[:30_000:10_000], 1 - history["train_error"][-1], 1 - history["dev_error"][-1]]


if __name__ == "__main__":
    worst = 0.0
    for strength, published in PUBLISHED.items():
        measured = repeat(Path(sys.argv[1]), strength)
        worst = max(worst, np.abs(np.subtract(measured, published)).max())
        print(f"λ = {strength:<4}", *(f"{value:.10f}" for value in measured))
    print(f"Largest difference from the published figures: {worst:.1e}")
    sys.exit(bool(worst > 5e-9))
