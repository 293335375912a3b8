"""The columns by which two sets of rows can be told apart."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from regtool.array_types import Array
from regtool.data.columns import Table, TextColumn, gaps, rounded_cut, spell_value

_FALSE_ALARMS = 0.01  # over all columns together
_LEAST_DISTANCE = 0.08
_CUTS = 50
_FEWEST_OF_A_LEVEL = 10  # rarer ones tell nothing, and may name a person


@dataclass(frozen=True)
class Drift:
    column: str
    text: str
    distance: float  # the largest difference in the share of rows that meet one condition


def drifted_columns(train: Table, dev: Table, kinds: Mapping[str, str], units: tuple[int, int]) -> list[Drift]:
    """The largest difference first. `units` are the rows of each that are independent: their groups, if any."""
    weight, level = units[0] * units[1] / sum(units), _FALSE_ALARMS / max(1, len(train))
    found = []
    for name in train:
        ours, theirs = train[name], dev[name]
        differences = [_in_shares(name, "is empty", gaps(ours).mean(), gaps(theirs).mean(), weight, level / 2)]
        if isinstance(ours, TextColumn) and isinstance(theirs, TextColumn):
            differences.append(_in_levels(name, ours, theirs, weight, level / 2))
        elif not isinstance(ours, TextColumn) and not isinstance(theirs, TextColumn):
            differences.append(_in_numbers(name, ours, theirs, kinds.get(name, "number"), weight, level / 2))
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

    def above(cuts: Array) -> Array:
        return np.array([1 - np.searchsorted(own, cuts, "right") / len(own) for own in filled])

    least = max(_LEAST_DISTANCE, math.sqrt(math.log(2 / level) / (2 * weight)))
    # Most columns are cleared at a few cuts: between two of them, neither share moves by more than 1 / _CUTS.
    few_cuts = np.concatenate([own[:: max(1, len(own) // _CUTS)] for own in filled])
    if np.ptp(above(few_cuts), axis=0).max() + 1 / _CUTS <= least:
        return None
    distances = np.ptp(above(values), axis=0)
    if (distance := float(distances.max())) <= least:
        return None
    place = values[distances.argmax()]
    cut = rounded_cut(place, float(np.ptp(np.quantile(values, (0.1, 0.9)))), kind)
    if np.ptp(above(np.array([cut]))) < distance / 2:  # rounding has passed a value that many rows share
        cut = place
    in_train, in_dev = above(np.array([cut])).ravel()
    condition = f"{'over' if kind == 'number' else 'after'} {spell_value(cut, kind, digits=10)}"
    return Drift(name, f"{name} is {condition} in {in_dev:.0%} of dev and {in_train:.0%} of train", distance)
