"""Columns that teach nothing, and numbers that are really codes."""

import numpy as np

from regtool.array_types import Array
from regtool.data.columns import Column, TextColumn, gaps, is_whole
from regtool.data.spelling import is_id_name

JUDGED_ROWS = 20_000

_FEWEST_CODES = 20  # a net learns fewer values as numbers just as well
_ROWS_A_CODE = 4
_JUDGED_CLASSES = 5


def why_constant(column: Column) -> str | None:
    values = column.codes if isinstance(column, TextColumn) else column
    if gaps(column[:1]).all() and gaps(column).all():
        return "empty"
    return "constant" if (values == values[0]).all() else None


def why_identifying(name: str, whole: Column, column: Column, unnamed: bool) -> str | None:
    """Ids and free text name a row. `column` is the training rows of `whole`; `unnamed` is a blank in the header."""
    if isinstance(column, TextColumn):
        counts = np.bincount(column.codes[column.codes >= 0])
        seen, lone = np.flatnonzero(counts), (counts == 1).sum()
        wordy = np.mean([column.levels[code].count(" ") for code in seen[:200].tolist()]) >= 3
        mostly_distinct = len(seen) > 20 and 2 * len(seen) > counts.sum()
        if mostly_distinct or lone == len(column) or (wordy and 2 * lone > len(seen) > 3):
            return "free text" if wordy else "an id, or nearly"
        return None
    assert not isinstance(whole, TextColumn)
    if not is_whole(whole):
        return None
    if _numbers_rows(whole[~np.isnan(whole)], len(whole)):
        return "a row number"
    if (unnamed or is_id_name(name)) and 2 * len(np.unique(column)) > len(column):
        return "a row number" if unnamed else "an id"
    return None


def _numbers_rows(present: Array, rows: int) -> bool:
    if len(present) < 0.95 * rows:
        return False
    if present[0] in (0, 1) and present[-1] - present[0] >= len(present) - 1 and (np.diff(present) == 1).mean() > 0.95:
        return True
    # Shuffled, it still says where each row stood, and so perhaps its class.
    spans_rows = present.min() in (0, 1) and len(present) - 1 <= np.ptp(present) <= 1.05 * rows
    return bool(spans_rows and len(np.unique(present)) == len(present))


def are_codes(column: Array, truth: Array, is_class: bool) -> bool:
    """Whether rows with one value share their target, while those with the next value have nothing to do with it."""
    if not is_whole(column) or not (present := ~np.isnan(column)).any():
        return False
    values, counts = np.unique(column[present], return_counts=True)
    present &= column != values[counts.argmax()]  # often a stand-in for none, which would outweigh all others
    column, truth = column[present], truth[present]
    _, value_of_row, counts = np.unique(column, return_inverse=True, return_counts=True)
    if not _FEWEST_CODES < len(counts) <= len(column) / _ROWS_A_CODE:
        return False
    return any(_is_jagged(target, value_of_row, counts) for target in _targets(truth, is_class))


def tell_target(codes: Array, truth: Array, is_class: bool) -> bool:
    """Whether these levels explain a twentieth of the target's variance, beyond chance."""
    _, level_of_row, counts = np.unique(codes, return_inverse=True, return_counts=True)
    chance = 4 * (2 * len(counts)) ** 0.5 / len(codes)
    targets = _targets(truth, is_class) if len(counts) < len(codes) else []
    return any(_explained(own, _by_value(own, level_of_row, counts)[1]) > max(0.05, chance) for own in targets)


def _targets(truth: Array, is_class: bool) -> list[Array]:
    """Whether a row has each of the commonest classes; or ranks, since extreme values would pass for an effect."""
    commonest = np.argsort(-np.bincount(truth))[:_JUDGED_CLASSES] if is_class else ()
    targets: list[Array] = [truth == own for own in commonest] or [np.searchsorted(np.sort(truth), truth)]
    return [target.astype(float) for target in targets if (target != target[0]).any()]


def _by_value(target: Array, value_of_row: Array, counts: Array) -> tuple[Array, Array]:
    """Each value's mean, and its sum of squares around that."""
    means = np.bincount(value_of_row, target) / counts
    return means, np.bincount(value_of_row, np.square(target - means[value_of_row]))


def _explained(target: Array, squares: Array) -> float:
    """The share of the target's variance that lies between the values, given each value's sum of squares."""
    within = squares.sum() / (len(target) - len(squares))
    return float(1 - within / target.var())


def _is_jagged(target: Array, value_of_row: Array, counts: Array) -> bool:
    """From each jump between neighbouring values, less what chance adds, weighted by how well it is known."""
    means, squares = _by_value(target, value_of_row, counts)
    spare_rows = counts[1:] + counts[:-1] - 2
    judged = spare_rows > 0
    # By those two values' own rows, since the target may be far less certain at one end of the column.
    chance = (squares[1:] + squares[:-1])[judged] / spare_rows[judged]
    weights = 1 / (1 / counts[1:] + 1 / counts[:-1])[judged]
    excess = weights * np.diff(means)[judged] ** 2 - chance
    jagged = excess.sum() / weights.sum() / 2 / target.var()
    beyond_chance = excess.mean() > 4 * excess.std() / len(excess) ** 0.5
    return bool(beyond_chance and jagged > max(0.1, _explained(target, squares) / 2))
