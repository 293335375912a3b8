"""The settings that `init` chooses for a data set."""

from dataclasses import dataclass
from typing import Any

from regtool.analysis.facts import data_facts
from regtool.analysis.wild_values import likely_gap_mark
from regtool.config import Config, changed
from regtool.config.changes import Changes
from regtool.config.recipe import recipe
from regtool.data.cache import DatasetCache
from regtool.data.prepare.dataset import Dataset
from regtool.diagnosis.checks import SMALL_DEV, has_leaky_copies
from regtool.diagnosis.evidence import DataFacts
from regtool.diagnosis.measures import is_imbalanced
from regtool.errors import counted, listing
from regtool.model.resolving import resolve

_PLAIN = {"training.schedule", "training.learning_rate", "training.epochs", "training.batch_size", "network.hidden"}
_FEWEST_FOR_FOLDS = 25


@dataclass(frozen=True)
class StartingConfig:
    config: Config
    keys: list[str]  # that are worth writing
    findings: list[str]
    dataset: Dataset


def recipe_for(dataset: Dataset) -> dict[str, Any]:
    preprocessing = dataset.preprocessing
    rows, images = len(dataset.splits["train"]), preprocessing.pixels is not None
    return recipe(rows, preprocessing.number_inputs, images, len(dataset.classes), is_imbalanced(dataset.class_counts))


def starting_config(config: Config, given: Changes, plain: bool) -> StartingConfig:
    """`config` names the data, and has the `given` changes, by whole keys, already. They win over every choice."""
    datasets = DatasetCache()
    facts = data_facts(config, datasets.dataset(config))
    split, reasons = _honest_split(config, facts, given)
    dataset = datasets.dataset(changed(config, split))
    facts = data_facts(changed(config, split), dataset) if split else facts
    findings = [
        *(notice.text for notice in dataset.notices()),
        *reasons,
        *_description(dataset),
        *_warnings(dataset, facts),
    ]
    settings = _data_settings(config, dataset) | split
    if (
        len(dataset.splits["dev"]) < SMALL_DEV
        and not dataset.dev_may_differ
        and dataset.pooled_rows >= _FEWEST_FOR_FOLDS
    ):
        settings["data.folds"] = 5
    for key, value in recipe_for(dataset).items():
        if (key in _PLAIN or key == "training.class_weights" or not plain) and value not in (0, 1, "relu", None):
            settings[key] = value
    settings = {**given, **settings, **{key: value for key, value in given.items() if key != "data.drop"}}
    final = changed(config, settings)
    resolve(final, datasets.dataset(final))
    return StartingConfig(final, ["data.path", *settings], findings, dataset)


def _honest_split(config: Config, facts: DataFacts, given: Changes) -> tuple[dict[str, Any], list[str]]:
    """Settings under which dev tells how new data will fare, and why they are needed."""
    if (columns := facts.time_columns) and not {"data.order_by", "data.folds"} & set(given):
        reason = f"Later rows by {listing(columns)} are harder to predict, so they become dev and test (data.order_by)."
        return {"data.order_by": columns[0] if len(columns) == 1 else list(columns)}, [reason]
    may_group = config.data.group_by is None and not facts.dev_may_differ and "data.group_copies" not in given
    if has_leaky_copies(facts) and may_group:
        return {"data.group_copies": True}, [
            "Some rows are copies of others, so they stay in one split (data.group_copies)."
        ]
    return {}, []


def _data_settings(config: Config, dataset: Dataset) -> dict[str, Any]:
    """What was guessed and should stay so, even if the file grows."""
    raw, table, target = dataset.raw, dataset.preprocessing.table, config.data.target
    if raw.found_keys:
        return {f"data.{setting}": key for setting, key in raw.found_keys.items()}
    settings: dict[str, Any] = {}
    if target is not None:
        settings["data.target"] = (
            int(target) if raw.schema.file_order and str(target).isdecimal() else raw.schema.target
        )
    if table and (ids := [name for name, why in table.left_out.items() if why != "constant"]):
        settings["data.drop"] = [*config.data.drop, *ids]
    return settings


def _description(dataset: Dataset) -> list[str]:
    rows = f"{sum(map(len, dataset.splits.values())):,} rows: {dataset.describe_rows()}."
    classes = f"{counted(len(dataset.classes), 'class')}: {listing(dataset.classes, 30)}."
    return [classes, rows] if dataset.classes else [rows]


def _warnings(dataset: Dataset, facts: DataFacts) -> list[str]:
    found = [
        f"Beware: {wild.describe()}. If it marks a gap, add missing: [{wild.spelled}]." for wild in facts.wild_values
    ]
    if (mark := likely_gap_mark(dataset.raw.main)) and all(wild.spelled != mark for wild in facts.wild_values):
        found.append(f"Beware: {mark} recurs far below the other values. If it marks a gap, add missing: [{mark}].")
    if columns := facts.telling_columns:
        found.append(
            f"Beware: the target all but follows from {' and '.join(columns)}. If that is a leak, use data.drop."
        )
    return found
