"""Which regularizers a config has on, and the changes that turn each one off."""

from typing import Any

from regtool.config.schema import Config
from regtool.config.yaml_text import inline

_OFF = {
    "lambda": 0,
    "l1": 0,
    "keep_prob": 1,
    "input_keep_prob": 1,
    "max_norm": None,
    "weight_decay": 0,
    "label_smoothing": 0,
    "augmentation": None,
    "early_stopping": None,
}


def active_regularizers(config: Config) -> dict[str, Any]:
    """Their values by name."""
    values = config.regularization.model_dump(by_alias=True)
    values["augmentation"] = config.regularization.augmentation.active or None
    if min(config.keep_probs, default=1) == 1:
        values["keep_prob"] = 1
    return {name: value for name, value in values.items() if value != _OFF[name]}


def switched_off(*names: str) -> dict[str, Any]:
    return {f"regularization.{name}": _OFF[name] for name in names}


def describe_regularizers(values: dict[str, Any]) -> str:
    return ", ".join(f"{name} {inline(value)}" for name, value in values.items()) or "none"
