"""`init`: looks at the data and writes a short, commented config for it."""

import os
import textwrap
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np

from regtool.config import Config, changed, parse_config, resolve_key, value_at
from regtool.config.changes import Changes
from regtool.config.recipe import recipe
from regtool.config.yaml_text import inline
from regtool.data.examples import Examples, Images, spell_number
from regtool.data.prepare.dataset import Dataset
from regtool.diagnosis.checks import SMALL_DEV
from regtool.errors import InputError, suggestion
from regtool.experiments.workbench import Workbench
from regtool.feedback import printable

_COMMENTS = {
    "data.folds": "dev alone would be too small to judge by",
    "data.bins": "each number also as a staircase, so that sharp steps are easy to learn",
    "network.ensemble": "nets, averaged",
    "regularization.augmentation": "add flip: true if a mirrored image keeps its class",
    "regularization.keep_prob": "dropout",
    "regularization.early_stopping": "deliver the best epoch",
    "training.class_weights": "the largest class is over ten times the smallest",
}
_PLAIN = {"training.schedule", "training.learning_rate", "training.epochs", "training.batch_size", "network.hidden"}


def starter_config(
    data: Path, target: str | None, plain: bool, changes: Changes, destination: Path
) -> tuple[str, list[str]]:
    """The file's text, and what was found."""
    given = {resolve_key(key, value): value for key, value in changes.items()}
    config = parse_config({"data": {"path": data, "target": target}}, given)
    bench = Workbench()
    reading, dataset = bench.loaded(config).reading, bench.dataset(config)
    found = [*reading.notices, *dataset.notices(), _rows(dataset)]
    if columns := bench.facts(bench.resolve(config)).telling_columns:
        found.append(
            f"Beware: the target all but follows from {' and '.join(columns)}. If that is a leak, use data.drop."
        )
    if mark := _likely_gap_mark(reading.main):
        found.append(f"Beware: {mark} recurs far below the other values. If it marks a gap, add missing: [{mark}].")
    settings: dict[str, Any] = {"data.path": None}
    if reading.found_keys:
        settings |= {f"data.{setting}": key for setting, key in reading.found_keys.items()}
    elif target is not None:
        numbered = reading.schema.file_order and target.isdecimal()
        settings["data.target"] = int(target) if numbered else reading.schema.target
    table = dataset.preprocessing.table
    if (
        table
        and not reading.found_keys
        and (ids := [name for name, why in table.left_out.items() if why != "constant"])
    ):
        settings["data.drop"] = [*value_at(config, "data.drop"), *ids]
    if len(dataset.parts["dev"].truth) < SMALL_DEV and not dataset.dev_may_differ and dataset.pooled_rows >= 25:
        settings["data.folds"] = 5
    width = len(table.numbers) if table else dataset.preprocessing.features.width
    strong = recipe(len(dataset.parts["train"].truth), width, table is None, len(dataset.classes))
    settings |= {
        key: value for key, value in strong.items() if (key in _PLAIN or not plain) and value not in (0, 1, "relu")
    }
    if dataset.imbalanced:
        settings["training.class_weights"] = "balanced"
    settings = given | settings | {key: value for key, value in given.items() if key != "data.drop"}
    final = changed(config, {key: value for key, value in settings.items() if key != "data.path"})
    bench.resolve(final)
    return "\n".join([*_comment(found), *_blocks(final, settings, destination), *_hints(final, dataset), ""]), found


def example_config(name: str) -> str:
    examples = {
        entry.name.removesuffix(".yaml"): entry
        for entry in files("regtool.examples").iterdir()
        if entry.name.endswith(".yaml")
    }
    if name not in examples:
        raise InputError(f"There is no example named {name}.\n{suggestion(name, sorted(examples))}")
    return examples[name].read_text(encoding="utf-8")


def _likely_gap_mark(source: Examples) -> str | None:
    """A round negative number, such as -200 or -999, that stands apart in a column."""
    columns = [] if isinstance(source.inputs, Images) else [source.target, *source.inputs.values()]
    for column in columns[:200]:
        if isinstance(column, np.ndarray):
            values, counts = np.unique(column[:5000][~np.isnan(column[:5000])], return_counts=True)
            if len(values) > 10 and counts[0] > 2 and values[0] % 1 == 0 and values[0] <= -9 < values[1]:
                return spell_number(values[0])
    return None


def _rows(dataset: Dataset) -> str:

    return f"{sum(len(part.truth) for part in dataset.parts.values()):,} rows: {dataset.describe_rows()}."


def _comment(sentences: list[str]) -> Iterator[str]:
    for sentence in sentences:
        yield from textwrap.wrap(
            printable(" ".join(sentence.split())), 100, initial_indent="# ", subsequent_indent="#   "
        )


def _blocks(config: Config, settings: dict[str, Any], destination: Path) -> Iterator[str]:
    keys = dict.fromkeys(".".join(key.split(".")[:2]) for key in settings)
    for block in Config.model_fields:
        own = [key for key in keys if key.partition(".")[0] == block]
        if own and own != [block]:
            yield from ("", f"{block}:")
        for key in own:
            value = config.regularization.augmentation.active if key.endswith("augmentation") else value_at(config, key)
            text = inline(_relative(str(value), destination) if key.endswith("path") and value else value)
            line = f"{'  ' if '.' in key else ''}{key.rpartition('.')[2]}: {text}"
            yield f"{line:34} # {_COMMENTS[key]}" if key in _COMMENTS else line


def _relative(path: str, destination: Path) -> str:
    """So that config and data can move together; absolute where they have no folder in common."""
    folder = destination.absolute().parent.resolve()
    nearby = any(Path(path).is_relative_to(parent) for parent in (folder, folder.parent) if parent != parent.parent)
    return Path(os.path.relpath(path, folder) if nearby else path).as_posix()


def _hints(config: Config, dataset: Dataset) -> Iterator[str]:
    if config.diagnosis.human_error is None:
        example = "2%" if dataset.classes else f"{dataset.preprocessing.target.scale / 4:.2g}"
        yield from (
            "",
            "# With the best possible error, bias can be judged too:",
            f"# diagnosis: {{human_error: {example}}}",
        )
