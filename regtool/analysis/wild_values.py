"""Values that stand for something else, such as 999999 or -200 for a gap."""

import numpy as np

from regtool.array_types import Array
from regtool.data.columns import spell_number
from regtool.data.examples import Examples
from regtool.data.prepare.dataset import Dataset
from regtool.diagnosis.evidence import WildValue

_SAMPLE = 2_000
_MOST_NAMED = 5
_FEWEST_VALUES = 10
_ERASING = 10  # times the spread of the other values


def wild_values(dataset: Dataset) -> tuple[WildValue, ...]:
    """Those so far out that scaling by the standard deviation leaves the column's other values all but equal."""
    train, table = dataset.splits["train"], dataset.preprocessing.table
    sample, found = train.subset(train.sample(_SAMPLE)), []
    for feature in table.numbers if table else ():
        name, ends = feature.column, (feature.low, feature.high)
        if feature.part == "value" and (spread := _erased_spread(np.asarray(sample.column(name)), ends)):
            found += _erasing(name, np.asarray(train.column(name)), spread)
    if not dataset.classes and (spread := _erased_spread(sample.truth, (train.truth.min(), train.truth.max()))):
        found += _erasing(dataset.preprocessing.schema.target, train.truth, spread)
    return tuple(found[:_MOST_NAMED])


def likely_gap_mark(examples: Examples) -> str | None:
    """A round negative number, such as -200 or -999, that stands apart in a column."""
    for column in [examples.target, *examples.table.values()][:200] if examples.table else ():
        if isinstance(column, np.ndarray):
            values, counts = np.unique(column[:5000][~np.isnan(column[:5000])], return_counts=True)
            if len(values) > _FEWEST_VALUES and counts[0] > 2 and values[0] % 1 == 0 and values[0] <= -9 < values[1]:
                return spell_number(values[0])
    return None


def _erased_spread(sample: Array, ends: tuple[float, float]) -> float | None:
    """The spread of the values between the ends, if an end lies far outside them."""
    inner = sample[(sample > ends[0]) & (sample < ends[1])]
    if len(inner) < max(_FEWEST_VALUES, len(sample) / 20):
        return None
    reach = max(ends[1] - inner.max(), inner.min() - ends[0])
    return float(inner.std()) if reach > _ERASING * np.ptp(inner) and len(np.unique(inner)) >= _FEWEST_VALUES else None


def _erasing(name: str, column: Array, spread: float) -> list[WildValue]:
    value = float(column[np.nanargmax(np.abs(column - np.nanmedian(column)))])
    rows = int((column == value).sum())
    return [WildValue(name, value, rows)] if np.nanstd(column) > _ERASING * spread else []
