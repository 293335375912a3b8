"""Settles each column's type from the whole training file. Where that is ambiguous, it names the cell and the key."""

from collections.abc import Collection

import numpy as np
import pyarrow.compute as pc

from regtool.array_types import Array
from regtool.config.schema import Kind
from regtool.data.read.tables.arrow import from_numpy
from regtool.data.read.tables.dates import DateTexts
from regtool.data.read.tables.numbers import NumberTexts, shared_unit
from regtool.data.read.tables.raw_column import RawColumn
from regtool.data.schema import MARKS, ColumnType, DateOrder, Mark
from regtool.data.spelling import other_mark

_JUDGED = 2_000  # distinct cells
_SHORT_WORDS = ("na", "yes", "no", "true", "false", "male", "high", "low")
_UNSETTLED = "nothing in the file settles it"


def guess_kind(column: RawColumn, given: Kind | None) -> ColumnType:
    """The kind and the unit; `settle` adds what needs the other columns."""
    if column.parsed is not None:
        return ColumnType(given or ("time" if column.is_duration else "number"))
    present = np.flatnonzero(~column.gaps)
    if given not in (None, "number") or not len(present):
        return ColumnType(given or "number")
    judged = present[:: max(1, len(present) // _JUDGED)]
    texts, counts = column.texts.take(from_numpy(judged)), np.bincount(column.codes)[judged]
    if _prevail(NumberTexts.of(texts).readable, counts):
        return ColumnType("number")
    if pc.any(pc.match_substring_regex(texts, r"\d[-/.:, ]+\w")).as_py() and not given:
        dates, times = DateTexts.of_dates(texts).readable, DateTexts.of_times(texts).readable
        kind: Kind = "time" if times.sum() > dates.sum() else "date"
        if _prevail(times if kind == "time" else dates, counts):
            return ColumnType(kind)
    unit = shared_unit(texts.to_pylist())
    in_unit = unit and NumberTexts.of(texts, unit).readable.all()
    return ColumnType("number", unit=unit) if in_unit else ColumnType(given or "category")


def settle(
    column: RawColumn, guessed: ColumnType, marks: Collection[Mark], custom: Mark | None, orders: Collection[DateOrder]
) -> ColumnType:
    """By the settings, else the column's own cells, else the `marks` and `orders` that the file proves."""
    if guessed.kind == "number":
        mark = _decimal(column, guessed.unit, marks, custom)
        thousands = column.parsed is None and bool(column.numbers(guessed.unit).having(other_mark(mark)).any())
        return ColumnType("number", mark, thousands, guessed.unit)
    if column.parsed is not None:
        return guessed
    if guessed.kind == "category":
        # NA is R's gap, unless it stands among codes like itself: countries, say.
        among_codes = (column.matching("^[A-Z]{2,5}$") & ~column.among(_SHORT_WORDS)).any()
        return ColumnType("category", na_is_level=bool(among_codes))
    stated = (column.dates if guessed.kind == "date" else column.times).offsets
    offsets = np.unique(stated[~np.isnan(stated)]).tolist() or [0.0]
    # Across several zones the hour on the local clock is what tells, not the hour in UTC.
    usual = offsets[0] if len(offsets) == 1 else None
    order = _date_order(column, orders) if guessed.kind == "date" else None
    return ColumnType(guessed.kind, date_order=order, utc_offset=usual)


def _decimal(column: RawColumn, unit: str, marks: Collection[Mark], custom: Mark | None) -> Mark:
    if column.settings.decimal != "auto":
        return column.settings.decimal
    of_file = next(iter(marks)) if len(marks) == 1 else None
    if column.parsed is not None:
        return of_file or custom or "."
    numbers = column.numbers(unit)
    if column.proven_marks(unit):
        return max(MARKS, key=lambda mark: int(numbers.proofs(mark).sum()))
    doubtful = (numbers.ambiguous(".") | numbers.ambiguous(",")) & ~column.gaps
    with_point = (doubtful & numbers.having(".")).any()
    if of_file and not (with_point and custom):
        return of_file
    if custom or not doubtful.any():
        return custom or "."
    if with_point and (doubtful | column.gaps).all():  # no value under a thousand: a fixed three decimals
        return "."
    raise column.ambiguous_number(doubtful, _UNSETTLED)


def _date_order(column: RawColumn, orders: Collection[DateOrder]) -> DateOrder | None:
    if column.settings.date_order != "auto":
        return column.settings.date_order
    if proven := column.proven_orders():
        return max(sorted(proven), key=lambda order: int(column.dates.proofs(order).sum()))
    if column.dates.dotted.any() or len(orders) == 1:
        return "dmy" if column.dates.dotted.any() else next(iter(orders))
    if (doubtful := column.dates.ambiguous() & ~column.gaps).any():
        raise column.ambiguous_date(doubtful, _UNSETTLED)
    return None


def _prevail(readable: Array, counts: Array) -> bool:
    """Whether the cells that are not readable are strays, as opposed to levels like 3+ beside 0, 1 and 2."""
    share, values, words = counts[readable].sum() / counts.sum(), readable.sum(), counts[~readable]
    if values <= 10:
        return bool(not len(words) or (words.sum() <= 2 and share >= 0.75))
    return bool(share >= 0.9 or (len(words) <= 3 and values > 20) or (len(words) <= 3 and share >= 0.75))
