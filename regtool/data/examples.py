"""Data as read: typed, but not yet split or scaled."""

from dataclasses import dataclass, field, replace
from typing import Any

from regtool.array_types import Array
from regtool.data.columns import Column, Table, TextColumn
from regtool.data.schema import Schema
from regtool.feedback import Notice


@dataclass(frozen=True)
class Images:
    pixels: Array  # (examples, height, width, channels)
    white: float = 255


@dataclass(frozen=True)
class Examples:
    """The rows of one file or folder."""

    name: str
    inputs: Table | Images
    target: Column | None  # text for classes, numbers for regression
    positions: Array  # each row's place in its file, from 0
    ids: TextColumn | None = None
    groups: Column | None = None
    order: Array | None = None

    def __len__(self) -> int:
        return len(self.positions)

    @property
    def table(self) -> Table:
        """Empty for images."""
        return {} if isinstance(self.inputs, Images) else self.inputs

    def take(self, rows: Array | slice) -> Examples:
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
class RawData:
    """All of an experiment's rows. A reader leaves the last two fields for `load` to fill."""

    schema: Schema
    main: Examples
    dev: Examples | None = None
    test: Examples | None = None
    notices: tuple[Notice, ...] = ()
    found_keys: dict[str, str] = field(default_factory=dict)  # array keys that were guessed, by setting
    classes: tuple[str, ...] = ()
    digest: str = ""  # of the values read, so saving a file another way does not change it

    @property
    def files(self) -> dict[str, Examples]:
        return {role: examples for role in ("main", "dev", "test") if (examples := getattr(self, role)) is not None}
