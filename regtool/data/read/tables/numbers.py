"""Numbers as people write them: decimal commas, thousands marks, currency signs, percentages, units."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from regtool.array_types import Array
from regtool.data.read.tables.arrow import ArrowColumn, from_numpy, from_texts, only_where, to_mask, to_numpy
from regtool.data.schema import MARKS, Mark
from regtool.data.spelling import GAPS, SIGNS, is_gap, number_pattern, other_mark, plain_number_pattern

_REWRITES = (
    (r"[\x{a0}\x{202f}\x{2009}]", " "),
    (r"^[−–]", "-"),
    (rf" ?{SIGNS} ?", ""),
    (r"^\((.*)\)$", r"-\1"),
    (r"^(\d.*)-$", r"-\1"),
)
_WITH_UNIT = re.compile(r"[-+−]?[\d.,'’ ]*\d\s?((?:[^\W\d_]|°)(?:[^\W\d_]|[°²³/.· ]){0,14}[23]?)")
_PLAIN_SAMPLE = 50
_GAPS = from_texts(GAPS)


@dataclass(frozen=True)
class NumberTexts:
    """Distinct cells, and which of them read as a number under each decimal mark."""

    bare: ArrowColumn
    percent: Array
    fits: dict[Mark, Array]

    @classmethod
    def of(cls, texts: ArrowColumn, unit: str = "") -> NumberTexts:
        bare = pc.replace_substring_regex(texts, rf"\pZ?\Q{unit}\Es?$", "") if unit else texts
        if pc.any(pc.match_substring_regex(bare, r"[^0-9.,eE+-]|-$")).as_py():
            for pattern, replacement in _REWRITES:
                bare = pc.replace_substring_regex(bare, pattern, replacement)
        fits = {mark: to_mask(pc.match_substring_regex(bare, number_pattern(mark))) for mark in MARKS}
        return cls(bare, to_mask(pc.ends_with(texts, "%")), fits)

    @property
    def readable(self) -> Array:
        return np.asarray(self.fits["."] | self.fits[","])

    def proofs(self, mark: Mark) -> Array:
        """The cells that are numbers under this mark alone."""
        return np.asarray(self.fits[mark] & ~self.fits[other_mark(mark)])

    def having(self, mark: Mark) -> Array:
        return to_mask(pc.match_substring(self.bare, mark)) & self.readable

    def ambiguous(self, mark: Mark) -> Array:
        """Cells such as 1,234, in which this mark may stand before decimals or thousands."""
        return np.asarray(self.fits["."] & self.fits[","] & self.having(mark))

    def values(self, mark: Mark) -> Array:
        """NaN where a cell is no number."""
        digits = only_where(from_numpy(self.fits[mark]), self.bare)
        digits = pc.replace_substring_regex(digits, f"[{other_mark(mark)} '’]", "")
        numbers = to_numpy(pc.replace_substring(digits, ",", ".").cast("float64"), np.nan)
        return np.where(self.percent, numbers / 100, numbers)


def shared_unit(cells: Sequence[str]) -> str:
    """What follows the number in every cell, without a plural's s."""
    units = set()
    for cell in cells:
        if not (match := _WITH_UNIT.fullmatch(cell)):
            return ""
        units.add(match[1].removesuffix("s") if len(match[1]) > 3 else match[1])
    return units.pop() if len(units) == 1 and len(cells) > 2 else ""


def plain_columns(rows: Sequence[Sequence[str]], given: str) -> tuple[Mark | None, set[int]]:
    """The decimal mark that a file's first rows prove, and the columns that hold only plain numbers there."""
    columns = [[cell for cell in cells if not is_gap(cell)] for cells in zip(*rows[:_PLAIN_SAMPLE], strict=False)]
    plain: dict[Mark, set[int]] = {}
    proofs: dict[Mark, int] = {}
    for mark in MARKS:
        fits, fits_other = re.compile(plain_number_pattern(mark)), re.compile(number_pattern(other_mark(mark)))
        plain[mark] = {at for at, cells in enumerate(columns) if cells and all(map(fits.fullmatch, cells))}
        proofs[mark] = sum(not all(map(fits_other.match, columns[at])) for at in plain[mark])
    best = max(MARKS, key=lambda mark: (mark == given, proofs[mark]))
    return best if proofs[best] else None, plain[best]


def plain_numbers(cells: ArrowColumn, mark: Mark) -> ArrowColumn:
    """As float64, if each is a gap or a number with no other sign than this mark; else the text as it is."""
    if mark == "," and pc.any(pc.match_substring(cells, ".")).as_py():
        return cells
    texts = cells if mark == "." else pc.replace_substring(cells, ",", ".")
    with suppress(pa.ArrowInvalid):
        return texts.cast("float64")
    texts = pc.utf8_trim_whitespace(texts)
    with suppress(pa.ArrowInvalid):
        return only_where(pc.invert(pc.is_in(pc.ascii_lower(texts), _GAPS)), texts).cast("float64")
    return cells
