"""The values that a sweep tries when none are given."""

import math
from typing import Any

from regtool.config import Config
from regtool.config.changes import short_key
from regtool.config.conv_recipe import SMALLEST_SIDE, blocks
from regtool.config.recipe import round_step
from regtool.config.yaml_text import parse_yaml
from regtool.diagnosis.evidence import DataFacts
from regtool.exceptions import InputError

ROWS = "data.train_rows"

_KEPT = [1, 0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3]
_FIXED: dict[str, list[Any]] = {
    "keep_prob": _KEPT,
    "input_keep_prob": _KEPT[:6],
    "max_norm": [None, 8, 4, 3, 2, 1, 0.5],
    "label_smoothing": [0, 0.02, 0.05, 0.1, 0.2],
    "patience": [2, 5, 10, 20, 50],
    "flip": [False, True],
    "batch_norm": [False, True],
    "translate": [0, 0.03, 0.06, 0.1, 0.15, 0.2],
    "rotate": [0, 5, 10, 15, 20, 30],
    "zoom": [0, 0.05, 0.1, 0.15, 0.2],
    "crop": [1, 0.95, 0.9, 0.8, 0.7],
    "distort": [0, 0.5, 1, 1.5, 2],
    "noise": [0, 0.05, 0.1, 0.2, 0.4, 0.8],
    "activation": ["relu", "tanh", "sigmoid"],
    "init": ["he", "xavier", "small"],
    "init_scale": [0.25, 0.5, 1, 1.5, 2],
    "ensemble": [1, 2, 4, 8],
    "optimizer": ["muon", "adam", "rmsprop", "momentum", "sgd"],
    "schedule": ["constant", "cosine"],
    "batch_size": [16, 32, 64, 128, 256, 512],
    "bins": [0, 4, 8, 16, 32],
}
_WIDTHS = [4, 16, 64, 256, 512]
_CHANNELS = [8, 16, 32, 64, 128]
_SIDES = [16, 24, 32, 48, 64]


def usual_values(key: str, config: Config, data: DataFacts) -> list[Any]:
    name, layers = short_key(key).partition(".")[0], len(config.network.hidden)
    if "keep_prob" in name and name != "input_keep_prob" and not config.keep_probs:
        raise InputError("The network has no hidden layer for keep_prob to act on.\nSweep input_keep_prob, or add one.")
    if span := _span(key, config, data):
        values = [
            round_step(step) for step in range(round(2 * math.log10(span[0])), round(2 * math.log10(span[1])) + 1)
        ]
        return values if name == "learning_rate" else [0, *values]
    if key == ROWS:
        return halvings(data)
    if name == "hidden":
        return [[units] * max(layers, 1) for units in _WIDTHS] if key == "network.hidden" else _WIDTHS
    if name == "conv" and data.side >= SMALLEST_SIDE:
        return [[], *(blocks(data.side, first) for first in (4, 8, 16, 32))] if key == "network.conv" else _CHANNELS
    if name == "image_size" and data.images:
        return [side for side in _SIDES if side >= 2 ** len(config.network.conv)]
    if name == "epochs":
        return sorted({max(1, round(config.training.epochs * factor)) for factor in (0.25, 0.5, 1, 2, 4)})
    if name not in _FIXED:
        raise InputError(f"{key} has no usual values to sweep.\nGive your own, as in --values 1,2,3.")
    return _FIXED[name]


def halvings(data: DataFacts) -> list[int]:
    rows = data.rows["train"]
    return [
        rows // 2**times
        for times in range(4, -1, -1)
        if times < 1 or rows // 2**times >= max(10, 2 * len(data.classes))
    ]


def beyond_the_edge(key: str, values: list[Any], best: Any, config: Config, data: DataFacts) -> list[float]:
    """Two more round values, if the best one ends a logarithmic grid."""
    positive = sorted(filter(None, values)) if _span(key, config, data) else []
    if not positive or best not in (positive[0], positive[-1]):
        return []
    step, way = round(2 * math.log10(best)), 1 if best == positive[-1] else -1
    return [round_step(step + way), round_step(step + 2 * way)]


def parse_values(text: str, key: str) -> list[Any]:
    """A YAML list whose outer brackets may be left off."""
    values = parse_yaml(f"[{text}]", "--values", tuple(key.split("."))).value
    if not isinstance(values, list):
        raise InputError(f"--values {text} is no list.\nWrite it as 0.1,1,10.")
    if len(values) == 1 and isinstance(values[0], list):
        inner = values[0]
        # For `hidden`, [64,64] is one network; [[64],[64,64]] is two.
        if key not in ("network.hidden", "network.conv") or any(isinstance(item, list) for item in inner):
            return inner
    return values


def _span(key: str, config: Config, data: DataFacts) -> tuple[float, float] | None:
    m, plain = data.rows["train"], config.training.optimizer in ("sgd", "momentum")
    return {
        "regularization.lambda": (1e-6 * m, 1e-1 * m),
        "regularization.l1": (1e-6 * m, 1e-2 * m),
        "regularization.weight_decay": (1e-2, 10),
        "training.learning_rate": (1e-3, 1) if plain else (1e-4, 1e-1),
    }.get(key)
