"""How a table's columns become inputs, fitted on the training rows alone."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from regtool.config import DataConfig
from regtool.data.examples import Array, Column, Schema, Table, TextColumn
from regtool.data.spelling import is_id_name, level_key, match_name
from regtool.errors import InputError, listing

Part = Literal["value", "missing", "year_sin", "year_cos", "week_sin", "week_cos", "day_sin", "day_cos"]

_DAY = 86_400
_PERIODS = {"year": 365.2425 * _DAY, "week": 7 * _DAY, "day": _DAY}
_CYCLES: dict[str, tuple[Part, ...]] = {
    "number": (),
    "date": ("year_sin", "year_cos", "week_sin", "week_cos", "day_sin", "day_cos"),
    "time": ("day_sin", "day_cos"),
}
_MOST_LEVELS = 200
_NORMAL_IQR = 1.349


@dataclass(frozen=True)
class NumberFeature:
    column: str
    part: Part = "value"
    fill: float = 0.0
    centre: float = 0.0
    scale: float = 1.0
    edges: tuple[float, ...] = ()  # of its bins, in scaled units

    def scaled(self, column: Array) -> Array:
        """In float64: centring after a cast to float32 would merge close values, such as Unix times."""
        values = _part(column, self.part)
        values = np.where(np.isnan(values), self.fill, values)
        values -= self.centre
        values /= self.scale
        return values


@dataclass(frozen=True)
class CategoryFeature:
    column: str
    levels: tuple[str, ...]  # "" is a gap
    pooled: bool  # whether one more input stands for all rare and unseen levels

    @property
    def width(self) -> int:
        return len(self.levels) + self.pooled

    def codes(self, words: TextColumn) -> Array:
        """-1, which sets no input, for a level that the net has no weights for."""
        index, other = (
            {level: code for code, level in enumerate(self.levels)},
            len(self.levels) if self.pooled else -1,
        )
        return words.mapped([index.get(level_key(level), other) for level in words.levels], index.get("", other))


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


def fit_features(table: Table, schema: Schema, rows: Array, settings: DataConfig) -> TableFeatures:
    numbers: list[NumberFeature] = []
    categories, left_out = [], {}
    insisted = {match_name(name, table) for name in settings.types}
    for name, whole in table.items():
        column = whole[rows]
        if reason := _constant(column) or (
            name not in insisted and len(table) > 1 and _identifying(name, whole, column)
        ):
            left_out[name] = reason
        elif isinstance(column, TextColumn):
            categories.append(_fit_category(name, column))
        else:
            numbers.extend(_fit_numbers(name, column, schema.columns[name].kind, settings))
    if not numbers and not categories:
        reasons = listing(f"{name} ({reason})" for name, reason in left_out.items()) or "all are dropped"
        raise InputError(
            f"No column is left to learn from: {reasons}.\nCheck data.drop, or insist on one with data.types."
        )
    return TableFeatures(tuple(numbers), tuple(categories), left_out)


def _constant(column: Column) -> str | None:
    values = column.codes if isinstance(column, TextColumn) else column
    if (values < 0 if isinstance(column, TextColumn) else np.isnan(values)).all():
        return "empty"
    return "constant" if (values == values[0]).all() else None


def _identifying(name: str, whole: Column, column: Column) -> str | None:
    """Ids and free text name a row and teach nothing."""
    if isinstance(column, TextColumn):
        counts = np.bincount(column.codes[column.codes >= 0])
        seen = np.flatnonzero(counts)
        wordy = np.mean([column.levels[code].count(" ") for code in seen[:200]]) >= 3
        lone = (counts == 1).sum()
        if (
            (len(seen) > 20 and 2 * len(seen) > counts.sum())
            or lone == len(column)
            or (wordy and 2 * lone > len(seen) > 3)
        ):
            return "free text" if wordy else "an id, or nearly"
        return None
    assert not isinstance(whole, TextColumn)
    if whole[0] in (0, 1) and whole[-1] - whole[0] >= len(whole) - 1 and (np.diff(whole) == 1).mean() > 0.95:
        return "a row number"
    if is_id_name(name) and (column == np.round(column)).all() and 2 * len(np.unique(column)) > len(column):
        return "an id"
    return None


def _fit_category(name: str, words: TextColumn) -> CategoryFeature:
    codes, firsts, counts = np.unique(words.codes, return_index=True, return_counts=True)
    tally: dict[str, int] = {}
    for at in np.argsort(firsts):  # by first appearance, so that a level's spelling does not move its input
        key = level_key(words.levels[codes[at]]) if codes[at] >= 0 else ""
        tally[key] = tally.get(key, 0) + int(counts[at])
    fewest = 5 if len(words) >= 500 else 2
    levels = sorted((key for key in tally if tally[key] >= fewest), key=lambda key: -tally[key])[:_MOST_LEVELS]
    return CategoryFeature(name, tuple(levels), pooled=len(levels) < len(tally))


def _fit_numbers(name: str, column: Array, kind: str, settings: DataConfig) -> Iterator[NumberFeature]:
    lacking = np.isnan(column)
    present = column[~lacking] if lacking.any() else column
    parts: tuple[Part, ...] = ("value", *_CYCLES[kind])
    for part in parts:
        values = _part(present, part)
        if np.ptp(values) <= (0 if part == "value" else 1e-6):
            continue
        fill = centre = float(values.mean())
        scale = float(values.std()) or 1.0
        if settings.normalize == "robust":
            low, centre, high = np.quantile(values, (0.25, 0.5, 0.75)).tolist()
            fill, scale = centre, (high - low) / _NORMAL_IQR or scale
        if part != "value" or (settings.normalize == "none" and kind == "number"):
            centre, scale = 0.0, 1.0
        edges = _edges((values - centre) / scale, settings.bins) if settings.bins and part == "value" else ()
        yield NumberFeature(name, part, fill, centre, scale, edges)
    if lacking.any():
        yield NumberFeature(name, "missing")


def _edges(values: Array, bins: int) -> tuple[float, ...]:
    """Quantiles, for the piecewise-linear encoding of Gorishniy et al. (2022)."""
    ordered = np.sort(values.astype(np.float32))
    edges = np.unique(ordered[np.linspace(0, len(ordered) - 1, bins + 1).round().astype(int)])
    edges = edges[np.diff(edges, prepend=-np.inf) > 1e-6]
    return tuple(edges.tolist()) if len(edges) > 2 else ()


def _part(column: Array, part: Part) -> Array:
    if part == "value":
        return column.astype(np.float64, copy=False)
    if part == "missing":
        return np.isnan(column).astype(np.float64)
    cycle, _, wave = part.partition("_")
    angle = 2 * np.pi * (column % _PERIODS[cycle]) / _PERIODS[cycle]
    return np.asarray(np.sin(angle) if wave == "sin" else np.cos(angle))
