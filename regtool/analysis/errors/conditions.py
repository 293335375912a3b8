"""The conditions on one column that a slice may have, each as a set of that column's bins."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from regtool.array_types import Array
from regtool.data.columns import Column, Table, TextColumn, rounded_cut, spell_value
from regtool.data.spelling import MONTHS

_BINS, _SAMPLE = 20, 20_000
_MOST_LEVELS, _FEWEST_OF_A_LEVEL = 30, 10
_MOST_LEVELS_TO_PAIR = 8
_DAY = 86_400
_WEEKDAYS = ("Thursday", "Friday", "Saturday", "Sunday", "Monday", "Tuesday", "Wednesday")  # as from 1970-01-01


@dataclass(frozen=True)
class Conditions:
    column: str
    bins: Array  # of each row
    members: Array  # (conditions, bins): 1 where the bin meets the condition
    texts: list[str]
    choices: Array  # for each condition, how many of its kind there were to choose from

    def rows(self, condition: int) -> Array:
        return np.asarray(self.members[condition, self.bins] > 0)


def conditions_of(table: Table, kinds: Mapping[str, str]) -> list[Conditions]:
    found = []
    for column, values in table.items():
        for name, own, kind in _views(column, values, kinds.get(column, "number")):
            bins, sets = _of_levels(name, own) if isinstance(own, TextColumn) else _of_numbers(name, own, kind)
            if texts := [text for group in sets for text in group]:
                members = np.array([np.isin(np.arange(bins.max() + 1), at) for group in sets for at in group.values()])
                choices = np.array([len(group) for group in sets for _ in group])
                found.append(Conditions(column, bins.astype(np.int8), members.astype(float), texts, choices))
    return found


def _views(name: str, values: Column, kind: str) -> Iterator[tuple[str, Column, str]]:
    """A date also has its hour, weekday and month."""
    yield name, values, kind
    if kind == "date" and not isinstance(values, TextColumn):
        known, days = ~np.isnan(values), np.nan_to_num(values // _DAY).astype(int)
        months = days.astype("datetime64[D]").astype("datetime64[M]").astype(int) % 12
        yield f"the hour of {name}", values % _DAY // 3600, "number"
        yield f"the weekday of {name}", TextColumn(np.where(known, days % 7, -1), _WEEKDAYS), "category"
        yield (
            f"the month of {name}",
            TextColumn(np.where(known, months, -1), [own.title() for own in MONTHS]),
            "category",
        )


def _of_levels(name: str, text: TextColumn) -> tuple[Array, list[dict[str, list[int]]]]:
    """The commonest levels have a bin each, and the others share the last."""
    counts = np.bincount(text.codes + 1)
    commonest = np.argsort(-counts, kind="stable")[:_MOST_LEVELS].tolist()
    common = [code for code in commonest if counts[code] >= _FEWEST_OF_A_LEVEL]
    bin_of = np.full(len(counts), len(common))
    bin_of[common] = np.arange(len(common))
    bins, levels = bin_of[text.codes + 1], [text.levels[code - 1] if code else "empty" for code in common]
    everything = range(bins.max() + 1)
    single = {f"{name} is {level}": [at] for at, level in enumerate(levels)} if len(everything) > 1 else {}
    if len(everything) > 2:
        single |= {
            f"{name} is not {level}": [own for own in everything if own != at] for at, level in enumerate(levels)
        }
    pairs = combinations(range(len(levels)), 2) if 3 < len(everything) <= _MOST_LEVELS_TO_PAIR else ()
    return bins, [single, {f"{name} is {levels[a]} or {levels[b]}": [a, b] for a, b in pairs}]


def _of_numbers(name: str, values: Array, kind: str) -> tuple[Array, list[dict[str, list[int]]]]:
    """A bin ends at its cut, which is round, so that the text is exact. Gaps have the last bin."""
    sample = np.sort(values[:: 1 + len(values) // _SAMPLE])
    sample = sample[~np.isnan(sample)]
    if not len(sample):
        return np.zeros(len(values), int), []
    distinct = np.unique(sample)
    places = distinct if len(distinct) <= 24 else sample[np.arange(1, _BINS) * len(sample) // _BINS]
    spread = float(sample[len(sample) * 9 // 10] - sample[len(sample) // 10])
    cuts = places if places is distinct else np.unique([rounded_cut(place, spread, kind) for place in places])
    cuts = cuts[(cuts >= sample[0]) & (cuts < sample[-1])]
    bins, last = np.where(np.isnan(values), len(cuts) + 1, np.searchsorted(cuts, values)), len(cuts)
    spelled = [spell_value(cut, kind, digits=10) for cut in cuts.tolist()]
    below, above = ("at most", "over") if kind == "number" else ("up to", "after")
    sides = {f"{name} is {below} {cut}": list(range(at + 1)) for at, cut in enumerate(spelled)}
    sides |= {f"{name} is {above} {cut}": list(range(at + 1, last + 1)) for at, cut in enumerate(spelled)}
    if len(distinct) == 2 == last + 1:
        sides = {f"{name} is {spell_value(value, kind)}": [at] for at, value in enumerate(distinct.tolist())}
    if bins.max() > last:
        sides[f"{name} is empty"] = [last + 1]
    ends = combinations(range(0, last, 1 if places is distinct else 2), 2)
    ranges = {
        f"{name} is {spell_value(distinct[b], kind)}"
        if places is distinct and b == a + 1
        else f"{name} is {above} {spelled[a]} and {below} {spelled[b]}": list(range(a + 1, b + 1))
        for a, b in ends
    }
    return bins, [sides, ranges]
