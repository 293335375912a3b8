"""A strong starting point, sized to the data. One rule for tables and one for images."""

import math
from typing import Any

_ENCODED_WIDTH = 1_500  # that bins may bring a table to


def recipe(rows: int, width: int, images: bool, classes: int, imbalanced: bool) -> dict[str, Any]:
    """Settings by dotted key, for `rows` training examples of `width` numbers or pixels. No classes is regression."""
    batch = min(256, max(32, 2 ** round(math.log2(rows / 64))))
    epochs = max(5, min(60, round(6_000 * batch / rows)))
    # Telling many classes apart takes more units; with plenty of rows, one net varies little.
    wide = width < 4_000 if images else classes >= 10
    ensemble = 1 if images or rows > 200_000 else 2 if wide else 4
    bins = min(24, rows // 25, _ENCODED_WIDTH // max(width, 1))
    warps = {"translate": 0.06, "rotate": 10, "zoom": 0.1} if images and rows < 10_000 else None
    return {
        "data.bins": bins if bins >= 4 and not images else 0,
        "network.hidden": [512, 256] if wide else [256, 128],
        "network.activation": "relu",
        "network.ensemble": ensemble,
        "regularization.keep_prob": 0.9,
        "regularization.weight_decay": 0.2,
        "regularization.label_smoothing": 0.1 if classes else 0,
        **({"regularization.augmentation": warps} if warps else {}),
        # Patience as long as the schedule: it always runs its course, and the best epoch is delivered.
        "regularization.early_stopping": {"patience": epochs},
        "training.optimizer": "adam",
        "training.learning_rate": 1e-3 if images else 5e-3,
        "training.beta2": 0.95,
        "training.schedule": "cosine",
        "training.epochs": epochs,
        "training.batch_size": batch,
        "training.class_weights": "balanced" if imbalanced else None,
    }


def round_value(value: float) -> float:
    """The nearest of 1, 3, 10, 30, … on a logarithmic scale."""
    return round_step(round(2 * math.log10(value)))


def round_step(step: int) -> float:
    return float(f"{3 if step % 2 else 1}e{step // 2}")
