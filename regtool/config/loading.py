"""Configs from and to files."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from regtool import limits
from regtool.config.changes import Changes, as_tree, validated
from regtool.config.keys import canonical
from regtool.config.schema import Config
from regtool.config.yaml_text import parse_yaml, to_yaml
from regtool.exceptions import InputError
from regtool.files import decoded, reading


def load_config(path: Path, changes: Changes | None = None) -> Config:
    with reading(path, "a config"), path.open("rb") as stream:
        raw = stream.read(limits.CONFIG_BYTES + 1)
    if_data = "If this is your data, write a config for it with: regtool init DATA --target COLUMN"
    if len(raw) > limits.CONFIG_BYTES:
        raise InputError(f"{path} is larger than a config may be ({limits.CONFIG_BYTES:,} bytes).\n{if_data}")
    if path.suffix.lower() in (".csv", ".tsv", ".xlsx", ".parquet", ".npz", ".h5", ".mat", ".gz"):
        raise InputError(f"{path} is not a config.\n{if_data}")
    document = parse_yaml(decoded(raw).text.replace("\xa0", " "), str(path))
    if not isinstance(document.value, dict):
        raise InputError(f"{path} holds no settings: a config needs at least a data: block.\n{if_data}")
    return validated(document.value, changes or {}, document.where, path.parent)


def parse_config(settings: Mapping[str, Any], changes: Changes | None = None) -> Config:
    """From a dict shaped like the file. Paths are relative to the working directory."""
    tree = {key: dict(value) if isinstance(value, Mapping) else value for key, value in settings.items()}
    if isinstance(block := tree.get("regularization"), dict) and "lambda" not in block:
        tree["regularization"] = {canonical(key): value for key, value in block.items()}
    return validated(tree, changes or {}, lambda key: "config")


def dump_config(config: Config, brief: bool = False) -> str:
    """With every default written out, so that the file means the same in later versions; or `brief`, for people."""
    tree = as_tree(config)
    if brief:
        changed = config.model_dump(mode="json", by_alias=True, exclude_defaults=True)
        tree |= {block: changed.get(block, {}) for block in ("data", "regularization")}
        # A page gets sent around, and folders' names are nobody else's business.
        tree["data"] = {key: Path(value).name if key.endswith("path") else value for key, value in tree["data"].items()}
    return to_yaml(tree)
