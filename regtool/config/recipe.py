"""A strong starting point, sized to the data. One rule for tables and one for images."""

import math
from typing import Any


def recipe(rows: int, width: int, images: bool, classes: int) -> dict[str, Any]:
    """Settings by dotted key, for `rows` training examples of `width` inputs. No classes is regression."""
    batch = int(min(256, max(32, 2 ** round(math.log2(max(rows / 64, 1))))))
    steps_an_epoch = math.ceil(rows / batch)
    settings: dict[str, Any] = {
        "data.bins": 0 if images or width > 200 else 12,
        "network.hidden": [512, 256] if images else [256, 128],
        "network.activation": "relu",
        "network.ensemble": 1 if images else 3,
        "regularization.keep_prob": 0.9 if images else 0.85,
        "regularization.weight_decay": 0.1,
        "regularization.label_smoothing": 0.1 if classes else 0,
        "training.optimizer": "adam",
        "training.learning_rate": 1e-3 if images else 3e-3,
        "training.beta2": 0.95,
        "training.schedule": "cosine",
        "training.epochs": max(5, min(60, round(6000 / steps_an_epoch))),
        "training.batch_size": batch,
    }
    # Patience as long as the schedule: it always runs its course, and the best epoch is delivered.
    return settings | {"regularization.early_stopping": {"patience": settings["training.epochs"]}}


def round_value(value: float) -> float:
    """The nearest of 1, 3, 10, 30, … on a logarithmic scale."""
    return round_step(round(2 * math.log10(value)))


def round_step(step: int) -> float:
    return float(f"{3 if step % 2 else 1}e{step // 2}")
