"""Finds each column's kind and reads its cells. Where they are ambiguous, it names the cell and the key."""

from collections.abc import Callable, Collection, Iterable
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from regtool.config import DataConfig
from regtool.config.schema import Kind
from regtool.config.yaml_text import inline
from regtool.data.examples import MARKS, Array, Column, ColumnType, DateOrder, Mark, TextColumn
from regtool.data.read.tables.dates import DateTexts, times_of_day
from regtool.data.read.tables.numbers import NumberTexts
from regtool.data.read.tables.table_file import ArrowColumn, is_text, to_mask, to_numpy
from regtool.data.spelling import GAPS, TEXT_GAPS, tidy
from regtool.data.targets import numbers_as_text
from regtool.errors import InputError

_JUDGED = 2_000  # distinct cells
_LARGEST = 1e100  # its square must be finite
_WORDS = ("yes", "no", "true", "false", "male", "high", "low")
_ORDERS: tuple[DateOrder, DateOrder] = ("dmy", "mdy")


class RawColumn:
    """A column's cells. Text is worked on as its distinct values, which are usually few."""

    def __init__(self, name: str, cells: ArrowColumn, settings: DataConfig, locate: Callable[[int], str]) -> None:
        self.name, self._settings, self._locate = name, settings, locate
        self._parsed = None if is_text(cells) else to_numpy(cells, np.nan)
        texts = cells if self._parsed is None else pa.chunked_array([], pa.string())
        encoded = pc.utf8_trim_whitespace(texts).fill_null("").dictionary_encode().combine_chunks()
        self._codes, self._texts = to_numpy(encoded.indices, 0), encoded.dictionary

    def guess_kind(self) -> Kind:
        if self._parsed is not None:
            return "number"
        present = np.flatnonzero(~self._among(GAPS))
        judged = present[:: max(1, len(present) // _JUDGED)]
        texts, counts = self._texts.take(pa.array(judged)), np.bincount(self._codes)[judged]
        if not len(judged):
            return "number"
        if _prevail(NumberTexts.of(texts).readable, counts):
            return "number"
        if not pc.any(pc.match_substring_regex(texts, r"\d[-/.:, ]+\w")).as_py():
            return "category"
        dates, times = DateTexts.of(texts).readable, ~np.isnan(times_of_day(texts))
        kind: Kind = "time" if times.sum() > dates.sum() else "date"
        return kind if _prevail(times if kind == "time" else dates, counts) else "category"

    def proven_marks(self) -> set[Mark]:
        return {mark for mark in MARKS if len(self._texts) and (self._numbers.proofs(mark) & ~self._gaps).any()}

    def proven_orders(self) -> set[DateOrder]:
        return {order for order in _ORDERS if (self._dates.proofs(order) & ~self._gaps).any()}

    def settle(
        self, kind: Kind, marks: Collection[Mark], custom: Mark | None, orders: Collection[DateOrder]
    ) -> ColumnType:
        """By the settings, else the column's own cells, else the other columns' `marks` and `orders`."""
        if kind == "number":
            return ColumnType(kind, decimal=self._mark(marks, custom))
        return ColumnType(kind, date_order=self._order(orders) if kind == "date" else None)

    def read(self, column_type: ColumnType) -> Column:
        if column_type.kind == "category":
            return self.words(TEXT_GAPS)
        values = self._parsed
        if values is None:
            if column_type.kind == "number":
                distinct = self._numbers.values(column_type.decimal)
            elif column_type.kind == "date":
                distinct = self._dates.seconds[column_type.date_order or "dmy"]
            else:
                distinct = times_of_day(self._texts)
            self._refuse_strays(np.isnan(distinct) & ~self._gaps, column_type)
            values = np.where(self._gaps, np.nan, distinct)[self._codes]
        if self._settings.missing:
            marks = NumberTexts.of(pa.array(self._settings.missing))
            values = np.where(np.isin(values, np.fmax(marks.values("."), marks.values(","))), np.nan, values)
        if max(np.fmax.reduce(values), -np.fmin.reduce(values)) > _LARGEST:
            row = int(np.argmax(np.abs(values) > _LARGEST))
            raise InputError(
                f"{self._locate(row)}: column {self.name!r} has {values[row]:g}, which cannot be computed with.\n"
                "Correct the cell, or empty it."
            )
        return values

    def words(self, gap_spellings: Collection[str]) -> TextColumn:
        if self._parsed is not None:
            return numbers_as_text(np.asarray(self.read(ColumnType("number"))))
        present = ~self._among(gap_spellings)
        # NA is R's gap, unless it stands among codes like itself: countries, say.
        if not (self._matching("^[A-Z]{2,5}$") & ~self._among(("na", *_WORDS))).any():
            present &= ~self._matching("^NA$")
        levels, codes = self._texts.filter(pa.array(present)).to_pylist(), np.where(present, present.cumsum() - 1, -1)
        if self._matching("[^ -~]|  ").any():  # else a million ids are spared the tidying
            tidied = TextColumn.of([tidy(level) for level in levels])
            levels, codes = tidied.levels, np.append(tidied.codes, -1)[codes]
        return TextColumn(codes.astype(np.int32)[self._codes], levels)

    def verbatim(self) -> TextColumn:
        return self.words(()) if self._parsed is not None else TextColumn(self._codes, self._texts.to_pylist())

    def _mark(self, marks: Collection[Mark], custom: Mark | None) -> Mark:
        if self._settings.decimal != "auto":
            return self._settings.decimal
        if self.proven_marks():
            return max(MARKS, key=lambda mark: int(self._numbers.proofs(mark).sum()))
        doubtful = self._numbers.ambiguous() & ~self._gaps
        with_point = doubtful.any() and "." in self._first(doubtful)[1]
        if len(marks) == 1 and not (with_point and custom):
            return next(iter(marks))
        if custom or not doubtful.any():
            return custom or "."
        if with_point and (doubtful | self._gaps).all():  # no value under a thousand: a fixed three decimals
            return "."
        place, cell = self._first(doubtful)
        raise InputError(
            f"{place}: {cell} in column {self.name!r} may have decimals or a thousands mark, and nothing in the "
            "file settles it.\nName the decimal mark with data.decimal: '.' or data.decimal: ','."
        )

    def _order(self, orders: Collection[DateOrder]) -> DateOrder | None:
        if self._settings.date_order != "auto":
            return self._settings.date_order
        if self.proven_orders():
            return max(_ORDERS, key=lambda order: int(self._dates.proofs(order).sum()))
        doubtful = self._dates.ambiguous() & ~self._gaps
        if self._dates.dotted or len(orders) == 1:
            return "dmy" if self._dates.dotted else next(iter(orders))
        if not doubtful.any():
            return None
        place, cell = self._first(doubtful)
        raise InputError(
            f"{place}: the date {cell} in column {self.name!r} may have the day or the month first, and nothing in "
            "the file settles it.\nSay which with data.date_order: dmy or data.date_order: mdy."
        )

    def _refuse_strays(self, strays: Array, column_type: ColumnType) -> None:
        if strays.any():
            place, cell = self._first(strays)
            form = {
                "number": (f" with the decimal mark {column_type.decimal!r}" if any(map(str.isdigit, cell)) else "")
            }
            raise InputError(
                f"{place}: column {self.name!r} holds {column_type.kind}s{form.get(column_type.kind, '')}, "
                f"but this cell is {cell!r:.60}.\n"
                f"Correct it; or make it a gap with data.missing: {inline([cell[:60]])}; "
                f"or read the column as text with data.types: {inline({self.name: 'category'})}."
            )

    def _first(self, distinct: Array) -> tuple[str, str]:
        row = int(np.argmax(distinct[self._codes]))
        return self._locate(row), self._texts[self._codes[row]].as_py()

    def _matching(self, pattern: str) -> Array:
        return to_mask(pc.match_substring_regex(self._texts, pattern))

    def _among(self, spellings: Iterable[str]) -> Array:
        known = pa.array([*spellings, *(mark.lower() for mark in self._settings.missing)], pa.string())
        return to_mask(pc.is_in(pc.utf8_lower(self._texts), known))

    @cached_property
    def _gaps(self) -> Array:
        return self._among(GAPS)

    @cached_property
    def _numbers(self) -> NumberTexts:
        return NumberTexts.of(self._texts)

    @cached_property
    def _dates(self) -> DateTexts:
        return DateTexts.of(self._texts)


def _prevail(readable: Array, counts: Array) -> bool:
    """Whether the cells that are not readable are strays, as opposed to levels like 3+ beside 0, 1 and 2."""
    share, values, words = counts[readable].sum() / counts.sum(), readable.sum(), counts[~readable]
    if values <= 10:
        return bool(not len(words) or (words.sum() <= 2 and share >= 0.75))
    return bool(share >= 0.9 or (len(words) <= 3 and values > 20) or (len(words) <= 3 and share >= 0.75))
