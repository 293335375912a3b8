"""How a table's columns become inputs, fitted on the training rows alone."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np

from regtool.array_types import Array
from regtool.config import DataConfig
from regtool.data.columns import Column, Table, TextColumn, as_text
from regtool.data.prepare.column_use import JUDGED_ROWS, are_codes, tell_target, why_constant, why_identifying
from regtool.data.prepare.copies import row_keys
from regtool.data.schema import Schema
from regtool.data.spelling import NameIndex, by_unique_key, level_key, loose_key
from regtool.exceptions import InputError, listing

NumberPart = Literal["value", "missing", "year_sin", "year_cos", "week_sin", "week_cos", "day_sin", "day_cos"]

_DAY = 86_400
PERIODS = {"year": 365.2425 * _DAY, "week": 7 * _DAY, "day": _DAY}
_CYCLES: dict[str, tuple[NumberPart, ...]] = {
    "number": (),
    "date": ("year_sin", "year_cos", "week_sin", "week_cos", "day_sin", "day_cos"),
    "time": ("day_sin", "day_cos"),
}
_USUAL_LEVELS, _MOST_LEVELS = 200, 2_000
_RARE_LEVELS_KEPT = 10_000
_SIZE_SAMPLE, _QUANTILE_SAMPLE = 1_000, 20_000
_NORMAL_IQR = 1.349


@dataclass(frozen=True)
class NumberFeature:
    column: str
    part: NumberPart = "value"
    fill: float = 0.0
    centre: float = 0.0
    scale: float = 1.0
    edges: tuple[float, ...] = ()  # of its bins, in scaled units
    low: float = 0.0  # this and the next two describe the training values, to tell new ones that are unlike them
    high: float = 0.0
    usual_size: float = 0.0
    squashed: bool = False

    def scaled(self, column: Array) -> Array:
        """In float64: centring after a cast to float32 would merge close values, such as Unix times."""
        values = _part(column, self.part)
        values = np.where(np.isnan(values), self.fill, values)
        values -= self.centre
        values /= self.scale
        return _squashed(values) if self.squashed else values


@dataclass(frozen=True)
class CategoryFeature:
    column: str
    levels: tuple[str, ...]  # "" is a gap
    pooled: bool  # whether one more input stands for all rare and unseen levels
    rare: tuple[str, ...] = ()  # the commonest of those that training had
    rare_count: int = 0

    @property
    def width(self) -> int:
        return len(self.levels) + self.pooled

    @property
    def other(self) -> int:
        """The code of any other level. -1 sets no input."""
        return len(self.levels) if self.pooled else -1

    def codes(self, column: Column) -> Array:
        text, other = as_text(column), self.other
        codes = [self._codes.get(self.trained_level(level), other) for level in text.levels]
        return text.mapped(codes, self._codes.get("", other))

    def trained_level(self, text: str) -> str | None:
        """The level itself; or the only one that is spelled nearly so."""
        key = level_key(text)
        return key if key in self._known else self._loosely.get(loose_key(text))

    @cached_property
    def _codes(self) -> dict[str | None, int]:
        return {level: code for code, level in enumerate(self.levels)}

    @cached_property
    def _known(self) -> set[str]:
        return {*self.levels, *self.rare}

    @cached_property
    def _loosely(self) -> dict[str, str]:
        return by_unique_key(self._known, loose_key)


@dataclass(frozen=True)
class TableFeatures:
    numbers: tuple[NumberFeature, ...]
    categories: tuple[CategoryFeature, ...]
    left_out: dict[str, str] = field(default_factory=dict)  # each column's reason

    @property
    def columns(self) -> list[str]:
        """The source column of each column of the matrix."""
        return [feature.column for feature in self.numbers] + [feature.column for feature in self.categories]

    @property
    def width(self) -> int:
        numbers = sum(max(len(feature.edges), 1) for feature in self.numbers)
        return numbers + sum(feature.width for feature in self.categories)

    @property
    def bin_inputs(self) -> slice:
        return slice(len(self.numbers), self.width - sum(feature.width for feature in self.categories))


def unused_columns(table: Table, schema: Schema, rows: Array, settings: DataConfig) -> dict[str, str]:
    """Each with its reason."""
    insisted, unused = set(map(NameIndex(table).match, settings.types)), {}
    for name, whole in table.items():
        if reason := _why_unused(name, whole, whole[rows], schema, name in insisted):
            unused[name] = reason
    return unused


def fit_features(table: Table, schema: Schema, rows: Array, truth: Array, settings: DataConfig) -> TableFeatures:
    numbers: list[NumberFeature] = []
    categories, left_out = [], {}
    insisted = set(map(NameIndex(table).match, settings.types))
    for name, whole in table.items():
        column, kind = whole[rows], schema.columns[name].kind
        if reason := _why_unused(name, whole, column, schema, name in insisted):
            left_out[name] = reason
        elif isinstance(column, TextColumn) or (
            kind == "number" and name not in insisted and _holds_codes(name, table, rows, truth, schema)
        ):
            categories.append(_fit_category(name, as_text(column), truth, schema, settings))
        else:
            numbers.extend(_fit_numbers(name, column, kind, settings))
    if not numbers and not categories:
        reasons = listing(f"{name} ({reason})" for name, reason in left_out.items()) or "all are dropped"
        raise InputError(
            f"No column is left to learn from: {reasons}.\nCheck data.drop, or insist on one with data.types."
        )
    return TableFeatures(tuple(numbers), tuple(categories), left_out)


def _why_unused(name: str, whole: Column, column: Column, schema: Schema, insisted: bool) -> str | None:
    if reason := why_constant(column):
        return reason
    # A lone column of numbers is all there is to learn from, but one of ids still teaches nothing.
    if insisted or (len(schema.columns) == 1 and not isinstance(column, TextColumn) and name != schema.id_column):
        return None
    return why_identifying(name, whole, column, unnamed=name == "column 1" and not schema.file_order)


def _holds_codes(name: str, table: Table, rows: Array, truth: Array, schema: Schema) -> bool:
    values, is_class = np.asarray(table[name]), schema.task == "classification"
    judged = np.arange(0, len(rows), 1 + len(rows) // JUDGED_ROWS)
    if not are_codes(values[rows[judged]], truth[judged], is_class):
        return False
    # Copies of a row share their target too, whatever the column, so it must hold without them.
    others = {own: column[rows[judged]] for own, column in table.items() if own != schema.id_column or own == name}
    distinct = np.sort(judged[np.unique(row_keys(others), return_index=True)[1]])
    return len(others) == 1 or are_codes(values[rows[distinct]], truth[distinct], is_class)


def _fit_category(name: str, text: TextColumn, truth: Array, schema: Schema, settings: DataConfig) -> CategoryFeature:
    codes, firsts, counts = np.unique(text.codes, return_index=True, return_counts=True)
    tally: dict[str, int] = {}
    for at in np.argsort(firsts):  # by first appearance, so that a level's spelling does not move its input
        key = level_key(text.levels[codes[at]]) if codes[at] >= 0 else ""
        tally[key] = tally.get(key, 0) + int(counts[at])
    fewest = settings.min_level_rows if settings.min_level_rows != "auto" else 5 if len(text) >= 500 else 2
    tally = _without_slips(tally, fewest)
    ranked = sorted(tally, key=lambda key: -tally[key])
    levels, most = [key for key in ranked if tally[key] >= fewest], settings.max_levels
    if most == "auto":
        most = _USUAL_LEVELS
        if further := set(levels[most:_MOST_LEVELS]):
            rows = text.mapped([level_key(level) in further for level in text.levels], 0) > 0
            most = _MOST_LEVELS if tell_target(text.codes[rows], truth[rows], schema.task == "classification") else most
    levels = levels[:most]
    rare = ranked[len(levels) :]
    return CategoryFeature(name, tuple(levels), bool(rare), tuple(rare[:_RARE_LEVELS_KEPT]), len(rare))


def _without_slips(tally: dict[str, int], fewest: int) -> dict[str, int]:
    """A rare spelling of one common level, such as `oslo` among many `Oslo`, is counted as that level."""
    most: dict[str, int] = defaultdict(int)
    for level, count in tally.items():
        most[loose_key(level)] = max(most[loose_key(level)], count)
    common = by_unique_key(
        (level for level in tally if tally[level] >= max(fewest, most[loose_key(level)] / 10)), loose_key
    )
    joined: dict[str, int] = defaultdict(int)
    for level, count in tally.items():
        joined[common.get(loose_key(level), level)] += count
    return joined


def _fit_numbers(name: str, column: Array, kind: str, settings: DataConfig) -> Iterator[NumberFeature]:
    lacking = np.isnan(column)
    present = column[~lacking] if lacking.any() else column
    parts: tuple[NumberPart, ...] = ("value", *_CYCLES[kind])
    for part in parts:
        values = _part(present, part)
        low, high = float(values.min()), float(values.max())
        if high - low <= (0 if part == "value" else 1e-6):
            continue
        fill = centre = float(values.mean())
        scale = float(values.std()) or 1.0
        if settings.normalize == "robust":
            first, centre, third = np.quantile(values, (0.25, 0.5, 0.75)).tolist()
            fill, scale = centre, (third - first) / _NORMAL_IQR or scale
        if squashed := settings.normalize == "squashed" and part == "value":
            inner = values.clip(*np.quantile(values[:: 1 + len(values) // _QUANTILE_SAMPLE], (0.01, 0.99)))
            fill, scale = float(inner.mean()), float(inner.std()) if np.ptp(inner) else scale
            centre = fill
        if part != "value" or (settings.normalize == "none" and kind == "number"):
            centre, scale = 0.0, 1.0
        edges: tuple[float, ...] = ()
        if settings.bins and part == "value":
            scaled = (values - centre) / scale
            edges = _edges(_thinned(_squashed(scaled), settings.bins) if squashed else scaled, settings.bins)
        sizes = np.sort(np.abs(values[:: 1 + len(values) // _SIZE_SAMPLE]))
        usual = float(sizes[(np.searchsorted(sizes, 0, "right") + len(sizes) - 1) // 2])  # the median but for zeros
        yield NumberFeature(name, part, fill, centre, scale, edges, low, high, usual, squashed)
    if lacking.any():
        yield NumberFeature(name, "missing")


def _squashed(z: Array) -> Array:
    """z / √(1 + (z/3)²): nearly z for usual values, and never beyond ±3 (Holzmüller et al. 2024)."""
    return np.asarray(z / np.sqrt(1 + np.square(z / 3)))


def _thinned(values: Array, bins: int) -> Array:
    """No value fills more than about a bin, so that a column of mostly zeros gets bins for the rest."""
    distinct, counts = np.unique(values.astype(np.float32), return_counts=True)
    for _ in range(3):
        counts = np.minimum(counts, 1 + counts.sum() // bins)
    return np.repeat(distinct, counts)


def _edges(values: Array, bins: int) -> tuple[float, ...]:
    """Quantiles, for the piecewise-linear encoding of Gorishniy et al. (2022)."""
    ordered = np.sort(values.astype(np.float32))
    edges = np.unique(ordered[np.linspace(0, len(ordered) - 1, bins + 1).round().astype(int)])
    edges = edges[np.diff(edges, prepend=-np.inf) > 1e-6]
    return tuple(edges.tolist()) if len(edges) > 2 else ()


def _part(column: Array, part: NumberPart) -> Array:
    if part == "value":
        return column.astype(np.float64, copy=False)
    if part == "missing":
        return np.isnan(column).astype(np.float64)
    cycle, _, wave = part.partition("_")
    angle = 2 * np.pi * (column % PERIODS[cycle]) / PERIODS[cycle]
    return np.asarray(np.sin(angle) if wave == "sin" else np.cos(angle))
