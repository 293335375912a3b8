"""A strong starting point, sized to the data: a dense net for a table, and a conv net for images."""

import math
from typing import Any

from regtool.config.batch_size import even_batch_size
from regtool.config.conv_recipe import RIVAL_PASSES, SMALLEST_SIDE, conv_recipe
from regtool.config.regularizers import switched_off

FOLDS = 4
MANY_ROWS = 200_000  # from here one net varies little, so it trains alone
PLAIN_INPUTS: dict[str, Any] = {"data.normalize": "standard", "data.bins": 0}

_MANY_CLASSES = 10
_ENCODED_WIDTH = 300  # that bins may bring a table to
_MOST_ROWS_FOR_MORE_EPOCHS = 10_000
_FEW_ROWS = 600
# What a recipe leaves at its default.
_FRESH: dict[str, Any] = switched_off("lambda", "l1", "input_keep_prob", "max_norm", "augmentation") | {
    **PLAIN_INPUTS,
    "network.conv": [],
    "network.batch_norm": False,
    "network.activation": "relu",
    "network.init": "auto",
    "network.init_scale": 1,
    "network.output_init_scale": 1,
    "network.input_scale": False,
    "training.beta1": 0.9,
    "training.clip_norm": None,
}


def recipe(rows: int, width: int, side: int, classes: int, folds: bool, usual: bool = True) -> dict[str, Any]:
    """Settings by dotted key, for `rows` training examples of `width` numbers or pixels.

    A table has no `side`, and regression no `classes`. The net that is not the `usual` one is dense, under Adam.
    """
    if usual and side >= SMALLEST_SIDE:
        own = conv_recipe(rows, side)
    elif usual and not side:
        own = _by_muon(rows, classes, smooth=not classes and rows < _FEW_ROWS)
    else:
        own = _by_adam(rows, width, bool(side), classes)
    return {
        **(_for_images(rows, classes) if side else _for_a_table(rows, width, classes)),
        "network.activation": "relu",
        "network.ensemble": 1 if side or folds or rows > MANY_ROWS else FOLDS,
        **own,
        # Patience as long as the schedule: it always runs its course, and the best epoch is delivered.
        **for_epochs(own["training.epochs"]),
        "training.beta2": 0.95,
        "training.schedule": "cosine",
        "training.class_weights": None,
    }


def rival_recipe(rows: int, width: int, side: int, classes: int, alone: bool, flip: bool = False) -> dict[str, Any]:
    """The recipe in place of whatever a config has. Many pictures train briefly, which bounds their cost."""
    settings = _FRESH | recipe(rows, width, side, classes, folds=alone)
    if side >= SMALLEST_SIDE:
        settings |= for_epochs(conv_recipe(rows, side, RIVAL_PASSES)["training.epochs"])
    return with_flips(settings) if flip else settings


def with_flips(settings: dict[str, Any]) -> dict[str, Any]:
    key = "regularization.augmentation"
    return settings | {key: {"flip": True} | (settings.get(key) or {})}


def smooth_recipe(rows: int, classes: int, alone: bool) -> dict[str, Any]:
    """Bins make steps easy to learn and smooth curves hard. This has none, and so affords more epochs."""
    settings = rival_recipe(rows, 0, side=0, classes=classes, alone=alone) | PLAIN_INPUTS
    if rows > _MOST_ROWS_FOR_MORE_EPOCHS:
        return settings
    smoother = _by_muon(rows, classes, smooth=True)
    return settings | smoother | for_epochs(smoother["training.epochs"])


def for_epochs(epochs: int) -> dict[str, Any]:
    return {"training.epochs": epochs, "regularization.early_stopping": {"patience": epochs}}


def flat_recipe(rows: int) -> dict[str, Any]:
    """Logistic or linear regression, in place of whatever a config has."""
    batches = math.ceil(rows / 256)
    return _FRESH | {
        "network.hidden": [],
        "network.ensemble": 1,
        "regularization.lambda": 1,
        "regularization.keep_prob": 1,
        "regularization.weight_decay": 0,
        "regularization.label_smoothing": 0,
        "regularization.early_stopping": None,
        "training.optimizer": "adam",
        "training.learning_rate": 0.1,
        "training.beta2": 0.95,
        "training.schedule": "cosine",
        "training.class_weights": None,
        "training.epochs": max(3, min(60, 300 // batches)),
        "training.batch_size": even_batch_size(rows, max(batches, min(5, rows // 16), 1)),
    }


def _for_a_table(rows: int, width: int, classes: int) -> dict[str, Any]:
    bins = min(16, rows // 25, _ENCODED_WIDTH // max(width, 1))
    return {
        "data.normalize": "squashed",
        "data.bins": bins if bins >= 4 else 0,
        "network.input_scale": True,
        "regularization.label_smoothing": 0.1 if classes >= _MANY_CLASSES else 0,
    }


def _for_images(rows: int, classes: int) -> dict[str, Any]:
    warps = {"regularization.augmentation": {"translate": 0.06, "rotate": 10, "zoom": 0.1}} if rows < 10_000 else {}
    return {"regularization.label_smoothing": 0.1 if classes else 0, **warps}


def _by_muon(rows: int, classes: int, smooth: bool) -> dict[str, Any]:
    """A `smooth` net decays more, over twice the epochs."""
    batches = math.ceil(rows / min(1024, 256 * math.sqrt(max(1, rows / 25_000))))
    many_classes = classes >= _MANY_CLASSES
    steps = max(300 if many_classes else 120, 300 * math.sqrt(rows / 4_000))
    rows_for_128, rows_for_256 = (0, 4_000) if many_classes else (10_000, MANY_ROWS)
    units = 256 if rows > rows_for_256 else 128 if rows > rows_for_128 else 96
    return {
        "network.hidden": [units, units // 2],
        "network.output_init_scale": 0.1,
        "regularization.keep_prob": 1,
        "regularization.weight_decay": 1 if smooth else 0.3 if rows <= MANY_ROWS else 0.1,
        "training.optimizer": "muon",
        "training.learning_rate": 0.03,
        "training.epochs": (2 if smooth else 1) * max(3, round(steps / batches)),
        "training.batch_size": even_batch_size(rows, batches),
    }


def _by_adam(rows: int, width: int, images: bool, classes: int) -> dict[str, Any]:
    batch = min(256, max(32, 2 ** round(math.log2(rows / 64))))
    wide = width < 4_000 if images else classes >= _MANY_CLASSES
    return {
        "network.hidden": [512, 256] if wide else [256, 128],
        "regularization.keep_prob": 0.9,
        "regularization.weight_decay": 0.2,
        "training.optimizer": "adam",
        "training.learning_rate": 1e-3 if images else 5e-3,
        "training.epochs": max(5, min(60, round(6_000 * batch / rows))),
        "training.batch_size": batch,
    }


def round_value(value: float) -> float:
    """The nearest of 1, 3, 10, 30, … on a logarithmic scale."""
    return round_step(round(2 * math.log10(value)))


def round_step(step: int) -> float:
    return float(f"{3 if step % 2 else 1}e{step // 2}")
