"""A table's columns in memory: numbers, or coded text."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from regtool.array_types import Array

_TILE = 200
_DAY = 86_400


@dataclass(frozen=True)
class TextColumn:
    """Each row's index into `levels`, or -1 for a gap."""

    codes: Array
    levels: Sequence[str]

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Array | slice) -> TextColumn:
        return TextColumn(self.codes[rows], self.levels)

    def mapped(self, numbers: Sequence[float] | Array, gap: float) -> Array:
        """Each row's number, given each level's."""
        return np.asarray(np.append(np.asarray(numbers, type(gap)), gap)[self.codes])

    def spelled(self) -> list[str]:
        levels = [*self.levels, ""]
        return [levels[code] for code in self.codes.tolist()]

    @classmethod
    def of(cls, texts: Sequence[str | None]) -> TextColumn:
        index: dict[str, int] = {}
        codes = [-1 if text is None else index.setdefault(text, len(index)) for text in texts]
        return cls(np.array(codes, np.int32), list(index))


Column = Array | TextColumn
"""Numbers, with NaN for a gap, or text. Dates and times are seconds."""

Table = dict[str, Column]


def gaps(column: Column) -> Array:
    return column.codes < 0 if isinstance(column, TextColumn) else np.isnan(column)


def is_whole(column: Array) -> bool:
    """But for its gaps."""
    return not any((np.floor(part) < part).any() for part in (column[:100], column))  # most fail at once


def spell_number(number: float) -> str:
    return str(int(number)) if abs(number) < 1e15 and number == int(number) else repr(float(number))


def spell_value(value: float, kind: str, digits: int = 4) -> str:
    """Of a column of this kind, for a reader. A gap is empty."""
    if value != value:
        return ""
    if kind == "number":
        return spell_number(value if value % 1 == 0 else float(f"{value:.{digits}g}"))
    stamp = str(np.datetime_as_string(np.datetime64(int(value), "s"), "m"))
    return stamp[11:] if kind == "time" else stamp.removesuffix("T00:00").replace("T", " ")


def rounded_cut(value: float, spread: float, kind: str) -> float:
    """A round value nearby, for a column of this spread: easy to read, and no single row's own."""
    if kind != "number":
        step = _DAY if spread > 20 * _DAY else 60
        return float(value // step * step)
    return round(float(value), 1 - math.floor(math.log10(spread))) if spread > 0 else float(f"{value:.2g}")


def as_text(column: Column) -> TextColumn:
    if isinstance(column, TextColumn):
        return column
    values, codes = np.unique(column, return_inverse=True)
    levels = [spell_number(value) for value in values.tolist() if value == value]
    return TextColumn(np.where(codes < len(levels), codes, -1).astype(np.int32), levels)


def transpose_into(out: Array, matrix: Array) -> None:
    """out = matrixᵀ, in tiles: in one go, every value would miss the cache."""
    for top in range(0, len(out), _TILE):
        for left in range(0, len(matrix), _TILE):
            out[top : top + _TILE, left : left + _TILE] = matrix[left : left + _TILE, top : top + _TILE].T
