"""Dates, times of day and durations, as seconds."""

from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from regtool.array_types import Array
from regtool.data.read.tables.arrow import ArrowColumn, from_texts, only_where, to_mask, to_numpy
from regtool.data.schema import DateOrder
from regtool.data.spelling import DATE, DURATION, MONTHS

_CENTURY_TURN = 69  # as POSIX reads two-digit years


@dataclass(frozen=True)
class DateTexts:
    """Distinct cells, read in each order of day, month and year. NaN where that gives no date."""

    seconds: dict[DateOrder, Array]  # on the cell's own clock
    offsets: Array  # of that clock from UTC, in seconds; NaN where the cell states none
    dotted: Array  # 01.02.2024 is day first wherever it is written

    @classmethod
    def of_times(cls, texts: ArrowColumn) -> DateTexts:
        parts = pc.extract_regex(_lowered(texts), f"^{DURATION}$")
        seconds = 86_400 * np.nan_to_num(_number(parts, "days")) + _clock(parts)
        return cls({"dmy": seconds, "mdy": seconds, "ymd": seconds}, _offsets(parts), np.zeros(len(texts), bool))

    @classmethod
    def of_dates(cls, texts: ArrowColumn) -> DateTexts:
        months_completed = pc.replace_substring_regex(_lowered(texts), r"^(\d{4})-(\d\d)$", r"\1-\2-01")
        parts = pc.extract_regex(months_completed, f"^{DATE}$")
        first, middle, last = (_number(parts, name) for name in ("first", "middle", "last"))
        named_first, named_middle = _month(parts, "first"), _month(parts, "middle")
        short_year = last + np.where(last < _CENTURY_TURN, 2000, 1900)
        year = np.where(_has(parts, "last", r"^\d\d$"), short_year, np.where(last > 999, last, np.nan))
        month = np.fmax(middle, named_middle)
        # A four-digit year in front, or a month's name, settles the order by itself.
        settled = np.fmax(
            _days(np.where(first > 999, first, np.nan), month, last),
            np.fmax(_days(year, named_first, middle), _days(year, named_middle, first)),
        )
        orders: dict[DateOrder, Array] = {
            "dmy": _days(year, middle, first),
            "mdy": _days(year, first, middle),
            "ymd": _days(first + np.where(first < _CENTURY_TURN, 2000, 1900), middle, last),
        }
        clock = np.where(_has(parts, "hour", "."), _clock(parts), 0)
        seconds = {order: np.where(np.isnan(settled), days, settled) * 86_400 + clock for order, days in orders.items()}
        return cls(seconds, _offsets(parts), _has(parts, "between", r"\."))

    @property
    def readable(self) -> Array:
        return np.asarray(~np.isnan(np.fmax(self.seconds["dmy"], self.seconds["mdy"])))

    def proofs(self, order: DateOrder) -> Array:
        other: DateOrder = "mdy" if order == "dmy" else "dmy"
        return np.asarray(~np.isnan(self.seconds[order]) & np.isnan(self.seconds[other]))

    def ambiguous(self) -> Array:
        return np.asarray(np.abs(self.seconds["dmy"] - self.seconds["mdy"]) > 0)


def _lowered(texts: ArrowColumn) -> ArrowColumn:
    return pc.utf8_lower(pc.replace_substring(texts, "\u202f", " "))


def _clock(parts: ArrowColumn) -> Array:
    hour, minute, second = _number(parts, "hour"), _number(parts, "minute"), np.nan_to_num(_number(parts, "second"))
    valid = ((hour <= 24) | _has(parts, "colon", ":")) & (minute < 60) & (second < 61)  # 26:30 is a duration
    hour = np.where(_has(parts, "half", "m"), hour % 12 + 12 * _has(parts, "half", "p"), hour)
    return np.asarray(np.where(valid, (hour * 60 + minute) * 60 + second, np.nan))


def _offsets(parts: ArrowColumn) -> Array:
    hours, minutes = _number(parts, "zone_hours"), np.nan_to_num(_number(parts, "zone_minutes"))
    return np.asarray(np.where(_has(parts, "utc", "."), 0, 60 * (60 * hours + np.copysign(minutes, hours))))


def _days(year: Array, month: Array, day: Array) -> Array:
    plausible = (year > 0) & (month >= 1) & (month <= 12) & (day >= 1)
    months = np.where(plausible, (year - 1970) * 12 + month - 1, 0).astype(int)
    start, end = (at.astype("datetime64[M]").astype("datetime64[D]").astype(int) for at in (months, months + 1))
    return np.asarray(np.where(plausible & (day <= end - start), start + day - 1, np.nan))


def _has(parts: ArrowColumn, name: str, pattern: str) -> Array:
    return to_mask(pc.match_substring_regex(pc.struct_field(parts, name), pattern))


def _number(parts: ArrowColumn, name: str) -> Array:
    texts = pc.struct_field(parts, name)
    return to_numpy(only_where(pc.match_substring_regex(texts, r"\d"), texts).cast("float64"), np.nan)


def _month(parts: ArrowColumn, name: str) -> Array:
    start = pc.utf8_slice_codeunits(pc.struct_field(parts, name), 0, 3)
    return to_numpy(pc.index_in(start, from_texts(MONTHS)).cast("float64"), np.nan) + 1
