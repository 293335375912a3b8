"""The settings that `init` chooses for a data set."""

from dataclasses import dataclass
from typing import Any

from regtool.analysis.facts import data_facts
from regtool.analysis.mirroring import try_mirroring
from regtool.analysis.wild_values import likely_gap_mark
from regtool.config import Config, changed
from regtool.config.changes import Changes
from regtool.config.conv_recipe import smaller_size
from regtool.config.keys import all_keys
from regtool.config.recipe import FOLDS, MANY_ROWS, recipe, with_flips
from regtool.data.cache import DatasetCache
from regtool.data.prepare.dataset import Dataset
from regtool.data.targets import is_in_doubt
from regtool.diagnosis.data_checks import SMALL_DEV, has_leaky_copies
from regtool.diagnosis.evidence import DataFacts
from regtool.exceptions import counted, listing
from regtool.model.resolving import resolve

_PLAIN = {"training.schedule", "training.learning_rate", "training.epochs", "training.batch_size", "network.hidden"}
_FEWEST_FOR_FOLDS = 25
_CONV_RATE_OF_ADAM = 3e-3


@dataclass(frozen=True)
class StartingConfig:
    config: Config
    keys: list[str]  # that are worth writing
    findings: list[str]
    dataset: Dataset


def recipe_for(dataset: Dataset, given: Changes, plain: bool = False) -> dict[str, Any]:
    """The `given` settings are not among those returned, but the others suit them."""
    preprocessing, rows = dataset.preprocessing, dataset.rows["train"]
    images = preprocessing.pixels is not None
    folds = given.get("data.folds", FOLDS if _gains_by_folds(dataset, is_quick=not (images or plain)) else None)
    if folds and len(dataset.folds) == 1:
        rows = (rows + dataset.rows["dev"]) * (folds - 1) // folds
    # A rate that someone gives is Adam's, as everywhere else, unless they name Muon too.
    optimizer = given.get("training.optimizer", "adam" if plain or "training.learning_rate" in given else "muon")
    usual = bool(given.get("network.conv", not plain)) if images else optimizer == "muon"
    side = min(preprocessing.input_shape[:-1], default=0)
    settings = recipe(rows, preprocessing.number_inputs, side, len(dataset.classes), bool(folds), usual)
    if optimizer != settings["training.optimizer"] == "muon":
        settings |= {"training.optimizer": optimizer, "training.learning_rate": _CONV_RATE_OF_ADAM}
    chosen = {"data.folds": folds} | {key: value for key, value in settings.items() if key in _PLAIN or not plain}
    return {key: value for key, value in chosen.items() if key not in given}


def _gains_by_folds(dataset: Dataset, is_quick: bool) -> bool:
    if len(dataset.folds) > 1:
        return True
    train, dev = dataset.splits["train"], dataset.splits["dev"]
    if dataset.dev_may_differ or train.units + dev.units < _FEWEST_FOR_FOLDS:
        return False
    return len(train) <= MANY_ROWS if is_quick else len(dev) < SMALL_DEV


def starting_config(config: Config, given: Changes, plain: bool) -> StartingConfig:
    """`config` names the data, and has the `given` changes, by whole keys, already. They win over every choice."""
    datasets = DatasetCache()
    resized, on_size = _image_size(datasets.dataset(config), given, plain)
    config = changed(config, resized)
    split, reasons, folded, facts = _checked_split(config, datasets, given, plain)
    settings = _data_settings(config, folded) | resized | split
    # Sized to the folds' own rows, as the rivals' net is: then a run of this config need not be trained twice.
    chosen = recipe_for(folded, given, plain)
    flip_is_open = not {"regularization.augmentation", "regularization.augmentation.flip"} & set(given)
    if folded.preprocessing.pixels and flip_is_open and not plain:
        mirroring = try_mirroring(config, datasets.dataset(changed(config, split)))
        chosen, reasons = with_flips(chosen) if mirroring.is_harmless else chosen, [*reasons, mirroring.finding]
    settings |= {key: value for key, value in chosen.items() if not _is_default(key, value)}
    settings = {**given, **settings, **{key: value for key, value in given.items() if key != "data.drop"}}
    final = changed(config, settings)
    resolve(final, datasets.dataset(final))
    notices = [notice.text for notice in folded.notices()]
    findings = [*notices, *on_size, *reasons, *_description(datasets.dataset(final)), *_warnings(folded, facts)]
    return StartingConfig(final, ["data.path", *settings], findings, folded)


def _is_default(key: str, value: Any) -> bool:
    """Of those settings whose default is to do nothing."""
    return value in (0, 1, "relu", None) and value == all_keys()[key].default


def _image_size(dataset: Dataset, given: Changes, plain: bool) -> tuple[dict[str, Any], list[str]]:
    pixels = dataset.preprocessing.pixels
    if not pixels or plain or "data.image_size" in given or not (size := smaller_size(*pixels.shape[:2])):
        return {}, []
    return {"data.image_size": size}, [
        f"They are scaled down from {pixels.shape[0]}×{pixels.shape[1]}, to train in seconds."
    ]


def _checked_split(
    config: Config, datasets: DatasetCache, given: Changes, plain: bool
) -> tuple[dict[str, Any], list[str], Dataset, DataFacts]:
    """Each split is checked on the rows that `train` will check, so that it finds no leak that was missed here."""
    split, reasons = dict[str, Any](), list[str]()
    while True:
        folds = recipe_for(datasets.dataset(changed(config, split)), given, plain).get("data.folds", config.data.folds)
        checked = changed(config, split | {"data.folds": folds})
        facts = data_facts(checked, dataset := datasets.dataset(checked))
        stricter, why = _honest_split(checked, facts, given)
        if stricter in ({}, split):
            return split, reasons, dataset, facts
        split, reasons = stricter, why


def _honest_split(config: Config, facts: DataFacts, given: Changes) -> tuple[dict[str, Any], list[str]]:
    """Settings under which dev tells how new data will fare, and why they are needed."""
    if (columns := facts.time_columns) and not {"data.order_by", "data.folds"} & set(given):
        reason = f"Later rows by {listing(columns)} are harder to predict, so they become dev and test (data.order_by)."
        return {"data.order_by": columns[0] if len(columns) == 1 else list(columns)}, [reason]
    if (who := facts.individuals) and not who.may_return and not {"data.group_by", "data.group_copies"} & set(given):
        key, value = who.grouping
        return {key: value}, [
            f"{who.describe()}, so they stay in one split ({key}). "
            f"If new rows will be of the same individuals, remove that, and name {who.columns[0]} under data.types."
        ]
    may_group = not (config.data.is_grouped or facts.dev_may_differ or "data.group_copies" in given)
    if has_leaky_copies(facts) and may_group:
        return {"data.group_copies": True}, [
            "Some rows are copies of others, so they stay in one split (data.group_copies)."
        ]
    return {}, []


def _data_settings(config: Config, dataset: Dataset) -> dict[str, Any]:
    """What was guessed and should stay so, even if the file grows."""
    raw, table, target = dataset.raw, dataset.preprocessing.table, config.data.target
    settings: dict[str, Any] = {}
    if table and raw.schema.target_type.kind == "number" and is_in_doubt(dataset.splits["train"].truth):
        settings["data.task"] = raw.schema.task
    if raw.found_keys:
        return {f"data.{setting}": key for setting, key in raw.found_keys.items()} | settings
    if target is not None:
        settings["data.target"] = (
            int(target) if raw.schema.file_order and str(target).isdecimal() else raw.schema.target
        )
    if table and (ids := [name for name, why in table.left_out.items() if why != "constant"]):
        settings["data.drop"] = [*config.data.drop, *ids]
    return settings


def _description(dataset: Dataset) -> list[str]:
    rows = f"{sum(map(len, dataset.raw.files.values())):,} rows: {dataset.describe_rows()}."
    classes = f"{counted(len(dataset.classes), 'class')}: {listing(dataset.classes, 30)}."
    return [classes, rows] if dataset.classes else [rows]


def _warnings(dataset: Dataset, facts: DataFacts) -> list[str]:
    found = [
        f"Beware: {wild.describe()}. If it marks a gap, add missing: [{wild.spelled}]." for wild in facts.wild_values
    ]
    if (mark := likely_gap_mark(dataset.raw.main)) and all(wild.spelled != mark for wild in facts.wild_values):
        found.append(f"Beware: {mark} recurs far below the other values. If it marks a gap, add missing: [{mark}].")
    if (who := facts.individuals) and who.may_return:
        found.append(f"Beware: {who.describe()}. To predict for new ones, set {who.grouping_line}.")
    if columns := facts.telling_columns:
        found.append(
            f"Beware: the target all but follows from {' and '.join(columns)}. If that is a leak, use data.drop."
        )
    return found
