"""Turns the schema's refusals into messages that say where, what was found and what to do."""

from collections.abc import Callable
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from regtool.config.keys import all_keys, last_part, section_of
from regtool.config.schema import Conflict
from regtool.exceptions import InputError, listing, nearest

_OTHER_TOOLS = {
    "l2": "regularization.lambda",
    "alpha": "regularization.lambda (for L2) or training.learning_rate",
    "λ": "regularization.lambda",
    "lr": "training.learning_rate",
    "layers": "network.hidden",
    "hidden_layer_sizes": "network.hidden",
    "model": "network",
    "filters": "network.conv",
    "channels": "network.conv",
    "solver": "training.optimizer",
    "max_iter": "training.epochs",
    "label": "data.target",
}
_KINDS = {"int": "a whole number", "float": "a number", "string": "text", "bool": "true or false"}
_KINDS |= {"tuple": "a list", "dict": "a block of keys", "model": "a block of settings", "path": "a path"}


def unknown_key(key: str, value: Any = None) -> str:
    parent, _, name = key.rpartition(".")
    if name.lower() in ("dropout", "dropout_rate", "drop_prob"):
        rate = value if isinstance(value, float) and 0 < value < 1 else 0.2
        return (
            f"{key} is not a setting: as in the course, regtool takes the share that is kept.\n"
            f"For a dropout of {rate:g}, write keep_prob: {1 - rate:g} under regularization."
        )
    siblings = [last_part(known) for known in all_keys() if known.rpartition(".")[0] == parent]
    if not any(last_part(known) == name for known in all_keys()) and (match := nearest(name, siblings)):
        return f"{key} is not a setting.\nDid you mean {match}?"
    match = nearest(name, map(last_part, all_keys()))
    meant = _OTHER_TOOLS.get(name.lower()) or " or ".join(k for k in all_keys() if last_part(k) == match)
    if meant:
        return f"{key} is not a setting.\nDid you mean {meant}?"
    return f"{key} is not a setting.\nChoose from: {listing(siblings or map(last_part, all_keys()), 30)}."


def explain(error: ValidationError, where: Callable[[str], str]) -> InputError:
    # A misspelt key also leaves the right one missing, so it is the cause to name.
    faults = sorted(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
    first, key = faults[0], _key(faults[0])
    if first["type"] == "extra_forbidden":
        key = ".".join(map(str, first["loc"]))
        return InputError(f"{where(key)}: {unknown_key(key, first['input'])}")
    if first["type"] == "missing" and key in ("data", "data.generate.kind"):
        example = "data: {path: data.csv, target: y}" if key == "data" else "kind: moons"
        return InputError(f"{where(key)}: {key} is missing.\nAdd it, such as {example}.")
    # A setting with several forms is refused once for each; the forms that came close say the most.
    forms = [fault for fault in faults if _key(fault) == key]
    closest = [f for f in forms if not f["type"].endswith(("_type", "_parsing", "literal_error"))] or forms
    cause = closest[0].get("ctx", {}).get("error")
    if isinstance(cause, Conflict):
        return InputError(f"{where(cause.key)}: {cause.key} {cause}")
    if cause:
        return InputError(f"{where(key)}: {key} {cause}")
    wanted = " or ".join(dict.fromkeys(map(_wanted, closest)))
    found = "empty" if closest[0]["input"] is None else f"{closest[0]['input']!r:.60}"
    return InputError(f"{where(key)}: {key} is {found}, but must be {wanted}.\n{_meaning(key)}".strip())


def _key(fault: ErrorDetails) -> str:
    key = ""
    for part in fault["loc"]:
        longer = f"{key}.{part}".lstrip(".")
        key = longer if longer in all_keys() else key
    return key


def _wanted(fault: ErrorDetails) -> str:
    kind, bounds = fault["type"], fault.get("ctx", {})
    if kind in ("too_short", "too_long"):
        return f"a list of {'at least' if kind == 'too_short' else 'at most'} " + str(
            bounds.get("min_length", bounds.get("max_length"))
        )
    return _KINDS.get(kind.partition("_")[0]) or fault["msg"].removeprefix("Input should be ")


def _meaning(key: str) -> str:
    if key.endswith("keep_prob"):
        return "It is the share of units kept: above 0 and at most 1, such as 0.8; 1 turns dropout off."
    field = all_keys().get(key)
    if field and (section := section_of(field)):
        return f"It takes: {listing((inner.alias or name for name, inner in section.model_fields.items()), 12)}."
    return f"({last_part(key)}: {field.description})".replace("`", "") if field else ""
