"""The columns by which two sets of rows can be told apart."""

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from regtool.array_types import Array
from regtool.data.columns import Table, TextColumn, gaps, spell_value
from regtool.data.schema import Schema

_FALSE_ALARMS = 0.01  # over all columns together
_LEAST_DISTANCE = 0.08
_FEWEST_OF_A_LEVEL = 10  # rarer ones tell nothing, and may name a person


@dataclass(frozen=True)
class Drift:
    column: str
    text: str
    distance: float  # the largest difference in the share of rows that meet one condition


def drifted_columns(train: Table, dev: Table, schema: Schema, units: tuple[int, int]) -> list[Drift]:
    """The largest difference first. `units` are the rows of each that are independent: their groups, if any."""
    weight, level = units[0] * units[1] / sum(units), _FALSE_ALARMS / max(1, len(train))
    found = []
    for name in train:
        ours, theirs = train[name], dev[name]
        differences = [_in_shares(name, "is empty", gaps(ours).mean(), gaps(theirs).mean(), weight, level / 2)]
        if isinstance(ours, TextColumn) and isinstance(theirs, TextColumn):
            differences.append(_in_levels(name, ours, theirs, weight, level / 2))
        elif not isinstance(ours, TextColumn) and not isinstance(theirs, TextColumn):
            differences.append(_in_numbers(name, ours, theirs, schema.columns[name].kind, weight, level / 2))
        found += sorted(filter(None, differences), key=lambda own: own.distance)[-1:]
    return sorted(found, key=lambda own: -own.distance)


def _in_shares(name: str, what: str, ours: float, theirs: float, weight: float, level: float) -> Drift | None:
    distance, pooled = abs(ours - theirs), (ours + theirs) / 2
    spread = math.sqrt(max(own * (1 - own) for own in (ours, theirs, pooled)) / weight)
    if distance <= max(_LEAST_DISTANCE, NormalDist().inv_cdf(1 - level / 2) * spread):
        return None
    return Drift(name, f"{name} {what} in {theirs:.0%} of dev and {ours:.0%} of train", float(distance))


def _in_levels(name: str, ours: TextColumn, theirs: TextColumn, weight: float, level: float) -> Drift | None:
    in_train, in_dev = _counts(ours), _counts(theirs)
    levels = [own for own in in_train | in_dev if in_train.get(own, 0) + in_dev.get(own, 0) >= _FEWEST_OF_A_LEVEL]
    found = (
        _in_shares(
            name,
            f"is {own}",
            in_train.get(own, 0) / len(ours),
            in_dev.get(own, 0) / len(theirs),
            weight,
            level / len(levels),
        )
        for own in levels
    )
    return max(filter(None, found), key=lambda own: own.distance, default=None)


def _counts(text: TextColumn) -> dict[str, int]:
    codes, counts = np.unique(text.codes[text.codes >= 0], return_counts=True)
    return {text.levels[code]: count for code, count in zip(codes.tolist(), counts.tolist(), strict=True)}


def _in_numbers(name: str, ours: Array, theirs: Array, kind: str, weight: float, level: float) -> Drift | None:
    """Kolmogorov and Smirnov's test. The text gives the value at which the two differ most."""
    filled = [np.sort(own[~np.isnan(own)]) for own in (ours, theirs)]
    if not all(map(len, filled)):
        return None
    weight *= min(len(filled[0]) / len(ours), len(filled[1]) / len(theirs))
    values = np.concatenate(filled)
    above_ours, above_theirs = (1 - np.searchsorted(own, values, "right") / len(own) for own in filled)
    at = int(np.abs(above_ours - above_theirs).argmax())
    distance = float(abs(above_ours[at] - above_theirs[at]))
    if distance <= max(_LEAST_DISTANCE, math.sqrt(math.log(2 / level) / (2 * weight))):
        return None
    side = "over" if kind == "number" else "after"
    shares = f"{above_theirs[at]:.0%} of dev and {above_ours[at]:.0%} of train"
    return Drift(name, f"{name} is {side} {spell_value(values[at], kind)} in {shares}", distance)
