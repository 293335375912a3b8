"""Numbers as people write them: decimal commas, thousands marks, currency signs, percentages."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from regtool.data.examples import MARKS, Array, Mark
from regtool.data.read.tables.table_file import ArrowColumn, to_mask, to_numpy
from regtool.data.spelling import UNITS, number_pattern

_REWRITES = (
    (r"[\x{a0}\x{202f}\x{2009}]", " "),
    (r"^[−–]", "-"),
    (rf" ?{UNITS} ?", ""),
    (r"^\((.*)\)$", r"-\1"),
    (r"^(\d.*)-$", r"-\1"),
)


@dataclass(frozen=True)
class NumberTexts:
    """Distinct cells, and which of them read as a number under each decimal mark."""

    bare: ArrowColumn
    percent: Array
    fits: dict[Mark, Array]

    @classmethod
    def of(cls, texts: ArrowColumn) -> "NumberTexts":
        bare = texts
        if pc.any(pc.match_substring_regex(texts, r"[^0-9.,eE+-]|-$")).as_py():
            for pattern, replacement in _REWRITES:
                bare = pc.replace_substring_regex(bare, pattern, replacement)
        fits = {mark: to_mask(pc.match_substring_regex(bare, number_pattern(mark))) for mark in MARKS}
        return cls(bare, to_mask(pc.ends_with(texts, "%")), fits)

    @property
    def readable(self) -> Array:
        return np.asarray(self.fits["."] | self.fits[","])

    def proofs(self, mark: Mark) -> Array:
        """The cells that are numbers under this mark alone."""
        return np.asarray(self.fits[mark] & ~self.fits["," if mark == "." else "."])

    def ambiguous(self) -> Array:
        """Cells such as 1,234, which the two marks read differently."""
        return np.asarray(self.fits["."] & self.fits[","] & to_mask(pc.match_substring_regex(self.bare, "[.,]")))

    def values(self, mark: Mark) -> Array:
        """NaN where a cell is no number."""
        digits = pc.if_else(pa.array(self.fits[mark]), self.bare, None)
        digits = pc.replace_substring_regex(digits, f"[{',' if mark == '.' else '.'} '’]", "")
        numbers = to_numpy(pc.replace_substring(digits, ",", ".").cast("float64"), np.nan)
        return np.where(self.percent, numbers / 100, numbers)
