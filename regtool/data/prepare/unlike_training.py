"""Counts, by column, the new cells that are unlike the training rows."""

from collections import Counter, defaultdict
from collections.abc import Iterator

import numpy as np

from regtool.array_types import Array
from regtool.data.columns import Column, Table, as_text, gaps
from regtool.data.prepare.features import CategoryFeature, NumberFeature
from regtool.data.prepare.preprocessing import Preprocessing
from regtool.exceptions import counted, listing

_FAR_SMALLER = 30
_FEWEST_TO_COMPARE = 5
_MOST_NOTICES = 50


class TrainingComparison:
    def __init__(self, preprocessing: Preprocessing) -> None:
        table, self._types = preprocessing.table, preprocessing.schema.columns
        self._numbers = [own for own in table.numbers if own.part == "value"] if table else []
        self._categories = table.categories if table else ()
        self._had_gaps = {own.column for own in table.numbers if own.part == "missing"} if table else set()
        self._had_gaps |= {own.column for own in self._categories if "" in own.levels or "" in own.rare}
        self._rows = 0
        self._counts: dict[str, Counter[str]] = defaultdict(Counter)
        self._unseen: dict[str, dict[str, None]] = defaultdict(dict)

    def add(self, table: Table) -> None:
        self._rows += len(next(iter(table.values()), ()))
        for name, column in table.items():
            self._counts[name]["gaps"] += int(gaps(column).sum())
        for number in self._numbers:
            self._add_numbers(number, np.asarray(table[number.column]))
        for category in self._categories:
            self._add_levels(category, table[category.column])

    def notices(self) -> list[str]:
        found = list(self._notices())
        rest = [f"And {len(found) - _MOST_NOTICES:,} more notices like these."] if found[_MOST_NOTICES:] else []
        return found[:_MOST_NOTICES] + rest

    def _add_numbers(self, feature: NumberFeature, values: Array) -> None:
        counts, margin, sizes = self._counts[feature.column], (feature.high - feature.low) / 2, np.abs(values)
        counts["outside"] += int(((values < feature.low - margin) | (values > feature.high + margin)).sum())
        counts["nonzero"] += int((sizes > 0).sum())
        counts["tiny"] += int(((sizes > 0) & (sizes < feature.usual_size / _FAR_SMALLER)).sum())

    def _add_levels(self, feature: CategoryFeature, column: Column) -> None:
        text = as_text(column)
        rows = np.bincount(text.codes[text.codes >= 0], minlength=len(text.levels))
        for level, count in zip(text.levels, rows.tolist(), strict=True):
            if count and feature.trained_level(level) is None:
                self._counts[feature.column]["unseen"] += count
                self._unseen[feature.column][level] = None

    def _notices(self) -> Iterator[str]:
        numbers = {own.column: own for own in self._numbers}
        for name, counts in self._counts.items():
            of_all = f"of {counted(self._rows, 'row')}"
            if counts["gaps"] == self._rows and (name not in self._had_gaps or self._rows >= _FEWEST_TO_COMPARE):
                yield f"{name} is empty in {self._rows:,} {of_all}, so the model goes without it."
            elif counts["gaps"] and name not in self._had_gaps:
                yield f"{name} is empty in {counts['gaps']:,} {of_all}, and never was in training."
            if counts["unseen"]:
                levels = listing((f"{level!r:.40}" for level in self._unseen[name]), 3)
                yield f"{name} has a level that training had not in {counts['unseen']:,} {of_all}: {levels}."
            if counts["outside"]:
                span = self._span(numbers[name])
                yield f"{name} lies far outside the training range, {span}, in {counts['outside']:,} {of_all}."
            elif counts["tiny"] >= max(_FEWEST_TO_COMPARE, 0.9 * counts["nonzero"]):
                yield (
                    f"{name} is far smaller than in training, where it was about {numbers[name].usual_size:.3g}, "
                    f"in {counts['tiny']:,} {of_all}. Is it in another unit?"
                )

    def _span(self, feature: NumberFeature) -> str:
        if self._types[feature.column].kind == "date":
            return " to ".join(str(np.datetime64(int(end), "s"))[:10] for end in (feature.low, feature.high))
        return f"{feature.low:.4g} to {feature.high:.4g}"
