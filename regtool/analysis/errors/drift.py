"""How dev differs from train, in a table's columns or in the properties of pictures."""

from regtool.analysis.errors import pictures
from regtool.data.columns import Table
from regtool.data.drift import drifted_columns
from regtool.data.prepare.dataset import Dataset, Split
from regtool.diagnosis.error_findings import DriftedColumn

_PICTURES = 1_000


def columns_of(dataset: Dataset, split: Split) -> Table:
    if dataset.preprocessing.pixels:
        return pictures.properties(split)
    return {name: split.column(name) for name in dataset.preprocessing.schema.columns}


def find_drift(dataset: Dataset) -> list[DriftedColumn]:
    if len(dataset.folds) > 1:  # train and dev are the same rows
        return []
    if dataset.preprocessing.pixels:
        train, dev = (dataset.splits[name].drawn(_PICTURES) for name in ("train", "dev"))
        found = drifted_columns(pictures.properties(train), pictures.properties(dev), {}, (train.units, dev.units))
    else:
        found = dataset.drift("dev")
    return [DriftedColumn(own.column, own.text) for own in found]
