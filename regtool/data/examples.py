"""One file's or folder's examples as read: typed, but not yet split or scaled."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from regtool.config.schema import Kind, Task

Array = NDArray[Any]
Mark = Literal[".", ","]
MARKS: tuple[Mark, Mark] = (".", ",")
DateOrder = Literal["dmy", "mdy", "ymd"]
ImageShape = tuple[int, int, int]

_TILE = 200


@dataclass(frozen=True)
class TextColumn:
    """A column of text: each row's index into `levels`, or -1 for a gap."""

    codes: Array
    levels: Sequence[str]

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Array | slice) -> "TextColumn":
        return TextColumn(self.codes[rows], self.levels)

    def mapped(self, numbers: Sequence[float] | Array, gap: float) -> Array:
        """Each row's number, given each level's."""
        return np.asarray(np.append(np.asarray(numbers, type(gap)), gap)[self.codes])

    def spelled(self) -> list[str]:
        levels = [*self.levels, ""]
        return [levels[code] for code in self.codes.tolist()]

    @classmethod
    def of(cls, texts: Sequence[str | None]) -> "TextColumn":
        index: dict[str, int] = {}
        codes = [-1 if text is None else index.setdefault(text, len(index)) for text in texts]
        return cls(np.array(codes, np.int32), list(index))


Column = Array | TextColumn
"""Numbers, with NaN for a gap, or text. Dates and times are seconds."""

Table = dict[str, Column]


@dataclass(frozen=True)
class Images:
    pixels: Array  # (examples, height, width, channels)
    white: float = 255

    def __len__(self) -> int:
        return len(self.pixels)


@dataclass(frozen=True)
class ColumnType:
    kind: Kind
    decimal: Mark = "."
    date_order: DateOrder | None = None


@dataclass(frozen=True)
class Schema:
    """What the training file settled, by which dev, test and new data are read."""

    task: Task
    target: str
    target_decimal: Mark = "."
    columns: dict[str, ColumnType] = field(default_factory=dict)
    input_order: tuple[str, ...] = ()  # for inputs that come as a bare matrix
    file_order: tuple[str, ...] = ()  # all columns, where the file had no header
    id_column: str | None = None
    image_shape: ImageShape | None = None
    float_white: float | None = None  # of images that came as floats


@dataclass(frozen=True)
class Examples:
    name: str
    inputs: Table | Images
    target: Column | None  # text for classes, numbers for regression
    positions: Array  # each row's place in its file, from 0
    ids: TextColumn | None = None
    groups: Column | None = None
    order: Column | None = None

    def __len__(self) -> int:
        return len(self.positions)

    def take(self, rows: Array) -> "Examples":
        inputs = (
            replace(self.inputs, pixels=self.inputs.pixels[rows])
            if isinstance(self.inputs, Images)
            else {name: column[rows] for name, column in self.inputs.items()}
        )
        columns: dict[str, Any] = {
            name: column[rows]
            for name in ("target", "positions", "ids", "groups", "order")
            if (column := getattr(self, name)) is not None
        }
        return replace(self, inputs=inputs, **columns)


@dataclass(frozen=True)
class Reading:
    """A reader's result. Some formats bring their own dev and test sets."""

    schema: Schema
    main: Examples
    dev: Examples | None = None
    test: Examples | None = None
    notices: tuple[str, ...] = ()
    found_keys: dict[str, str] = field(default_factory=dict)  # array keys that were guessed, by setting


def transpose_into(out: Array, matrix: Array) -> None:
    """out = matrixᵀ, in tiles: in one go, every value would miss the cache."""
    for top in range(0, len(out), _TILE):
        for left in range(0, len(matrix), _TILE):
            out[top : top + _TILE, left : left + _TILE] = matrix[left : left + _TILE, top : top + _TILE].T


def gaps(column: Column) -> Array:
    return column.codes < 0 if isinstance(column, TextColumn) else np.isnan(column)


def spell_number(number: float) -> str:
    return str(int(number)) if abs(number) < 1e15 and number == int(number) else repr(float(number))
