"""A column's cells, and reading them by a type that is already settled."""

from collections.abc import Callable, Collection, Iterable
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from regtool.array_types import Array
from regtool.config import DataConfig
from regtool.config.yaml_text import inline
from regtool.data.columns import Column, TextColumn, as_text
from regtool.data.read.tables.arrow import ArrowColumn, from_numpy, from_texts, is_text, to_mask, to_numpy
from regtool.data.read.tables.dates import DateTexts
from regtool.data.read.tables.numbers import NumberTexts
from regtool.data.schema import MARKS, ColumnType, DateOrder, Mark
from regtool.data.spelling import GAPS, TEXT_GAPS, other_mark, tidy
from regtool.exceptions import InputError

_LARGEST = 1e100  # its square must be finite
_TICKS_A_SECOND = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}
_ORDERS: tuple[DateOrder, DateOrder] = ("dmy", "mdy")


def gap_marks(settings: DataConfig) -> Array:
    """Those of `data.missing` that are numbers."""
    if not settings.missing:
        return np.zeros(0)
    marks = NumberTexts.of(from_texts(settings.missing))
    return np.asarray(np.fmax(marks.values("."), marks.values(","))[marks.readable])


class RawColumn:
    """Text is worked on as its distinct values, `texts`, which are usually few. Masks are over those."""

    def __init__(self, name: str, cells: ArrowColumn, settings: DataConfig, locate: Callable[[int], str]) -> None:
        self.name, self.settings, self._locate = name, settings, locate
        self.is_duration = pa.types.is_duration(cells.type)
        self.parsed: Array | None = None
        self._numbers: dict[str, NumberTexts] = {}
        if is_text(cells):
            encoded = pc.utf8_trim_whitespace(cells).fill_null(from_texts([""])[0]).dictionary_encode()
            encoded = encoded.combine_chunks() if isinstance(encoded, pa.ChunkedArray) else encoded
            self.codes, self.texts = to_numpy(encoded.indices, 0), encoded.dictionary
        elif self.is_duration:
            ticks = cells.cast("int64").cast("float64", safe=False)
            self.parsed = to_numpy(ticks, np.nan) / _TICKS_A_SECOND[cells.type.unit]
        else:
            self.parsed = to_numpy(cells, np.nan)

    def read(self, column_type: ColumnType, either_way: bool = False) -> Column:
        """With `either_way`, a cell that fits only the other decimal mark or order of dates is read by that."""
        if column_type.kind == "category":
            return self.text(TEXT_GAPS, column_type.na_is_level)
        values = self.parsed
        if values is None:
            distinct = self._values(column_type, either_way)
            self._refuse_strays(np.isnan(distinct) & ~self.gaps, column_type)
            values = np.where(self.gaps, np.nan, distinct)[self.codes]
        elif column_type.kind != "number" and not self.is_duration and not np.isnan(values).all():
            place = self._locate(int(np.isnan(values).argmin()))
            raise InputError(
                f"{place}: column {self.name!r} holds {column_type.kind}s, but this is a number.\nGive one."
            )
        if self.settings.missing:
            values = np.where(np.isin(values, gap_marks(self.settings)), np.nan, values)
        if max(np.fmax.reduce(values), -np.fmin.reduce(values)) > _LARGEST:
            row = int(np.argmax(np.abs(values) > _LARGEST))
            raise InputError(
                f"{self._locate(row)}: column {self.name!r} has {values[row]:g}, which cannot be computed with.\n"
                "Correct the cell, or empty it."
            )
        return values

    def labels(self, column_type: ColumnType) -> TextColumn:
        """As classes. A spelling of a gap that `data.labels` names is a class."""
        spellings = GAPS if column_type.kind == "number" else TEXT_GAPS
        return self.text(spellings - {label.lower() for label in self.settings.labels}, column_type.na_is_level)

    def text(self, gap_spellings: Collection[str], na_is_level: bool) -> TextColumn:
        if self.parsed is not None:
            return as_text(self.read(ColumnType("number")))
        present = ~self.among(gap_spellings) & (na_is_level | ~self.matching("^NA$"))
        levels, codes = self.texts.filter(from_numpy(present)).to_pylist(), np.where(present, present.cumsum() - 1, -1)
        if self.matching("[^ -~]|  ").any():  # else a million ids are spared the tidying
            tidied = TextColumn.of([tidy(level) for level in levels])
            levels, codes = tidied.levels, np.append(tidied.codes, [-1])[codes]
        return TextColumn(codes.astype(np.int32)[self.codes], levels)

    def verbatim(self) -> TextColumn:
        return TextColumn(self.codes, self.texts.to_pylist()) if self.parsed is None else as_text(self.parsed)

    def numbers(self, unit: str) -> NumberTexts:
        if unit not in self._numbers:
            self._numbers[unit] = NumberTexts.of(self.texts, unit)
        return self._numbers[unit]

    @cached_property
    def dates(self) -> DateTexts:
        return DateTexts.of_dates(self.texts)

    @cached_property
    def times(self) -> DateTexts:
        return DateTexts.of_times(self.texts)

    @cached_property
    def gaps(self) -> Array:
        return self.among(GAPS)

    def proven_marks(self, unit: str) -> set[Mark]:
        return {mark for mark in MARKS if self.parsed is None and (self.numbers(unit).proofs(mark) & ~self.gaps).any()}

    def proven_orders(self) -> set[DateOrder]:
        return {order for order in _ORDERS if self.parsed is None and (self.dates.proofs(order) & ~self.gaps).any()}

    def first(self, mask: Array) -> tuple[str, str]:
        """The place and the text of the first such cell."""
        row = int(np.argmax(mask[self.codes]))
        return self._locate(row), self.texts[self.codes[row]].as_py()

    def matching(self, pattern: str) -> Array:
        return to_mask(pc.match_substring_regex(self.texts, pattern))

    def among(self, spellings: Iterable[str]) -> Array:
        known = from_texts([*spellings, *(mark.lower() for mark in self.settings.missing)])
        return to_mask(pc.is_in(pc.utf8_lower(self.texts), known))

    def ambiguous_number(self, doubtful: Array, cause: str) -> InputError:
        place, cell = self.first(doubtful)
        return InputError(
            f"{place}: {cell} in column {self.name!r} may have decimals or a thousands mark, and {cause}.\n"
            "Name the decimal mark with data.decimal: '.' or data.decimal: ','."
        )

    def ambiguous_date(self, doubtful: Array, cause: str) -> InputError:
        place, cell = self.first(doubtful)
        return InputError(
            f"{place}: the date {cell} in column {self.name!r} may have the day or the month first, and {cause}.\n"
            "Say which with data.date_order: dmy or data.date_order: mdy."
        )

    def _values(self, column_type: ColumnType, either_way: bool) -> Array:
        if column_type.kind == "number":
            numbers = self.numbers(column_type.unit)
            values = numbers.values(column_type.decimal)
            if not (either_way and np.isnan(values).any()):
                return values
            booleans = np.select([self.matching("(?i)^true$"), self.matching("(?i)^false$")], [1, 0], np.nan)
            return np.where(
                np.isnan(values), np.fmax(numbers.values(other_mark(column_type.decimal)), booleans), values
            )
        cells = self.dates if column_type.kind == "date" else self.times
        clock = cells.seconds[column_type.date_order or "dmy"]
        if either_way and column_type.date_order != "ymd":
            clock = np.where(np.isnan(clock), np.fmax(cells.seconds["dmy"], cells.seconds["mdy"]), clock)
        usual = column_type.utc_offset
        return clock if usual is None else clock - np.nan_to_num(cells.offsets, nan=usual)

    def _refuse_strays(self, strays: Array, column_type: ColumnType) -> None:
        if not strays.any():
            return
        (place, cell), held = self.first(strays), f"{column_type.kind}s"
        if column_type.kind == "number" and any(map(str.isdigit, cell)):
            held += f" in {column_type.unit}" if column_type.unit else f" with the decimal mark {column_type.decimal!r}"
        raise InputError(
            f"{place}: column {self.name!r} holds {held}, but this cell is {cell!r:.60}.\n"
            f"Correct it; or make it a gap with data.missing: {inline([cell[:60]])}; "
            f"or read the column as text with data.types: {inline({self.name: 'category'})}."
        )
