"""Reading and changing settings by their dotted keys, as `--set`, sweeps and remedies do."""

import copy
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from regtool.config.keys import all_keys, canonical, last_part, section_of
from regtool.config.messages import explain, unknown_key
from regtool.config.schema import Config, NetworkConfig
from regtool.config.values import absolute, listed
from regtool.config.yaml_text import inline, parse_yaml
from regtool.exceptions import InputError, counted, listing

Changes = Mapping[str, Any]

_BY_LAYER = ("regularization.keep_prob", "network.hidden", "network.conv")
_BY_NAME = ("data.types", "data.labels", "diagnosis.costs")
_PATHS = ("data.path", "data.dev_path", "data.test_path")


def resolve_key(name: str, value: Any = None) -> str:
    """The whole key for a dotted key or its unambiguous end. `keep_prob.1` is the first block's or hidden layer's."""
    for mapping in _BY_NAME:
        section = mapping.partition(".")[0]
        if (whole := f"{section}.{name.removeprefix(f'{section}.')}").startswith(f"{mapping}."):
            return whole
    stem, dot, layer = name.rpartition(".")
    stem, layer = (stem, dot + layer) if stem and layer.isdecimal() else (name, "")
    stem = ".".join(map(canonical, stem.split(".")))
    matches = _ending_in(stem)
    if not matches:
        raise InputError(unknown_key(stem, value))
    if layer and matches[0] not in _BY_LAYER:
        raise InputError(f"{name}: only {listing(_BY_LAYER)} take a layer's number.\nWrite {stem} alone.")
    return matches[0] + layer


def _ending_in(end: str) -> list[str]:
    """The likelier first: `noise` is the augmentation, not the generated data's. No other end is shared."""
    return [key for key in reversed(all_keys()) if f".{key}".endswith(f".{end}")]


def parse_assignments(assignments: Iterable[str]) -> dict[str, Any]:
    changes = {}
    for assignment in assignments:
        name, equals, text = assignment.partition("=")
        if not equals:
            raise InputError(f"--set {assignment} has no value.\nWrite KEY=VALUE, such as --set lambda=0.7.")
        if f"data.{name.removeprefix('data.')}" in _PATHS and text != "null":
            changes[name] = text  # a file's name is no YAML
            continue
        text = inline(text) if text in (",", "|") else text
        changes[name.strip()] = parse_yaml(text, f"--set {name}", tuple(name.split("."))).value
    return changes


def validated(tree: Any, changes: Changes, where: Callable[[str], str], folder: Path | None = None) -> Config:
    """The config for parsed YAML with `changes` made. `where` tells where a key was written."""
    tree, keys = copy.deepcopy(tree), []
    for name, value in changes.items():
        key = resolve_key(name, value)
        _assign(tree, key, absolute(str(value)) if key in _PATHS and value else copy.deepcopy(value))
        keys.append(key)

    def origin(key: str) -> str:
        was_set = any(f"{key}.".startswith(f"{own}.") or own.rpartition(".")[0] == key in _BY_LAYER for own in keys)
        return "--set" if was_set else where(key)

    try:
        return Config.model_validate(tree, context={"folder": folder})
    except ValidationError as error:
        raise explain(error, origin) from None


def _assign(tree: dict[str, Any], key: str, value: Any) -> None:
    stem, _, layer = key.rpartition(".")
    if stem in _BY_LAYER:
        values = _by_layer(tree, stem)
        if not 1 <= int(layer) <= len(values):
            kind = "block" if stem == "network.conv" else "hidden layer"
            raise InputError(f"{key}: the network has {counted(len(values), kind)}.\nCount them from 1.")
        values[int(layer) - 1] = value
        key, value = stem, values
    *parents, name = key.split(".", 2 if key.startswith(_BY_NAME) else -1)
    _block(tree, parents)[name] = value


def _by_layer(tree: dict[str, Any], key: str) -> list[Any]:
    given = {name: field.default for name, field in NetworkConfig.model_fields.items()} | _block(tree, ["network"])
    sizes = {name: listed(given[name]) for name in ("conv", "hidden")}
    if key.startswith("network"):
        return list(sizes[last_part(key)])
    kept = _block(tree, ["regularization"]).get("keep_prob", 1)
    return list(
        NetworkConfig.model_construct(None, **sizes).keep_probs(tuple(kept) if isinstance(kept, list) else kept)
    )


def _block(tree: dict[str, Any], parents: list[str]) -> dict[str, Any]:
    for parent in parents:
        if not isinstance(tree.get(parent), dict):
            tree[parent] = {}
        tree = tree[parent]
    return tree


def as_tree(config: Config) -> dict[str, Any]:
    return config.model_dump(mode="json", by_alias=True)


def changed(config: Config, changes: Changes) -> Config:
    return validated(as_tree(config), changes, lambda key: f"With {describe(changes)}")


def effective(config: Config, changes: Changes) -> dict[str, Any]:
    """Those that change anything."""
    before, after = (as_tree(config), as_tree(changed(config, changes))) if changes else ({}, {})
    return {key: value for key, value in changes.items() if _look_up(before, key) != _look_up(after, key)}


def flatten(config: Config) -> dict[str, Any]:
    """Every setting by its dotted key; those of a section that is off are None."""
    tree = as_tree(config)
    return {key: _look_up(tree, key) for key, field in all_keys().items() if not section_of(field)}


def value_at(config: Config, key: str) -> Any:
    stem, _, layer = key.rpartition(".")
    if stem in _BY_LAYER:
        return (config.keep_probs if stem.endswith("keep_prob") else _look_up(as_tree(config), stem))[int(layer) - 1]
    return _look_up(as_tree(config), key)


def _look_up(tree: Any, key: str) -> Any:
    for part in key.split("."):
        tree = tree and tree.get(part)
    return tree


def short_key(key: str) -> str:
    """The shortest end of a key that `resolve_key` still takes."""
    stem, _, layer = key.rpartition(".")
    if stem in _BY_LAYER:
        return f"{short_key(stem)}.{layer}"
    parts = key.split(".")
    ends = (".".join(parts[start:]) for start in reversed(range(len(parts))))
    return next((end for end in ends if _ending_in(end)[:1] == [key]), key)


def describe(changes: Changes) -> str:
    return ", ".join(f"{short_key(key)}={inline(value)}" for key, value in changes.items())


def as_options(changes: Changes) -> list[str]:
    return [word for key, value in changes.items() for word in ("--set", f"{short_key(key)}={_compact(key, value)}")]


def _compact(key: str, value: Any) -> str:
    if key in _PATHS and value:
        return str(value)
    return inline(value).replace(" ", "") if key in _BY_LAYER else inline(value)
