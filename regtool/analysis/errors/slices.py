"""Sets of rows, described by one or two conditions, in which a model is wrong far more often than elsewhere.

Each is found on three quarters of the rows and confirmed on the others, so that none is chance.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from regtool.analysis.errors.conditions import Conditions, conditions_of
from regtool.array_types import Array
from regtool.data.columns import Table
from regtool.diagnosis.error_findings import Slice
from regtool.diagnosis.measures import Measure, Results
from regtool.parts import random_parts

_MOST_SLICES, _MOST_OF_A_CLASS = 4, 2
_MOST_COLUMNS_TO_PAIR, _MOST_ROWS_SEARCHED = 24, 20_000
_FEWEST_ROWS = 5  # among those that find it, and among those that confirm it
_LARGE_MISSES = 0.15  # in regression, this share of the rows counts as wrong
_CONFIRMED = 2.6  # standard errors: chance passes once in 200 times
_PARTS, _SAME_PLACE = 4, 0.5
_TIMES_THE_REST, _LEAST_SHARE_OF_ERRORS = 1.5, 0.03


@dataclass(frozen=True)
class _Candidate:
    parts: tuple[tuple[Conditions, int], ...]

    @property
    def rows(self) -> Array:
        return np.asarray(np.all([own.rows(at) for own, at in self.parts], axis=0))

    @property
    def texts(self) -> list[str]:
        return [own.texts[at] for own, at in self.parts]

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(own.column for own, _ in self.parts))


def find_slices(
    table: Table, kinds: Mapping[str, str], results: Results, classes: Sequence[str], target: str
) -> list[Slice]:
    """`table` describes the rows of `results`. No classes is regression."""
    misses = np.abs(results.predicted - results.truth)
    wrong = misses > (0 if classes else np.quantile(misses, 1 - _LARGE_MISSES))
    part = random_parts(len(wrong), results.groups, _PARTS)
    columns = conditions_of(table, kinds)
    # Finding among so many conditions needs more rows than confirming one. Any part may do the confirming.
    findings = [part != number for number in range(_PARTS)]
    ways = [(own, list(_confirmed(columns, wrong, own, results.groups))) for own in findings]
    finding, found = max(ways, key=lambda way: _evidence_for(way[1][0].rows, wrong) if way[1] else 0)
    everyone = np.ones(len(wrong), bool)
    slices = [_described(own.texts, own.columns, own.rows, everyone, results, bool(classes)) for own in found]
    # Within one class, any column that the model relies on would make a slice, even where errors are spread evenly.
    telling = [own for own in columns if any(own.column in candidate.columns for candidate in found)]
    for number, candidate in _within_classes(telling, wrong, finding, results) if classes else ():
        members, texts = results.truth == number, [*candidate.texts, f"{target} is {classes[number]}"]
        slices.append(_described(texts, candidate.columns, candidate.rows & members, members, results, True))
    return slices


def _confirmed(columns: list[Conditions], wrong: Array, finding: Array, groups: Array | None) -> Iterator[_Candidate]:
    """Each among the rows that the earlier ones leave. The first that fails ends the search."""
    left = np.ones(len(wrong), bool)
    for _ in range(_MOST_SLICES):
        if not (best := _best(columns, wrong, finding & left, pairs=True)):
            return
        rows = best[1].rows
        if (
            not _holds(rows, wrong, ~finding & left, groups)
            or wrong[rows].mean() < _TIMES_THE_REST * wrong[~rows].mean()
        ):
            return
        if wrong[rows & left].sum() < _LEAST_SHARE_OF_ERRORS * wrong.sum():
            return
        # That they are worse is now shown. All the rows draw their borders better than a part did.
        redrawn = _best(columns, wrong, left, pairs=True)
        found = redrawn[1] if redrawn and _overlap(redrawn[1].rows & left, rows & left) > _SAME_PLACE else best[1]
        yield found
        left &= ~found.rows


def _overlap(first: Array, second: Array) -> float:
    """As a share of the smaller."""
    return float((first & second).sum() / min(first.sum(), second.sum()))


def _within_classes(
    columns: list[Conditions], wrong: Array, finding: Array, results: Results
) -> list[tuple[int, _Candidate]]:
    """Where most rows of a class are missed."""
    found = []
    for number in np.argsort(-np.bincount(results.truth, wrong))[:_MOST_OF_A_CLASS].tolist():
        members = results.truth == number
        for own in columns:
            if best := _best([own], wrong, finding & members, pairs=False):
                rows = best[1].rows & members
                if wrong[rows].mean() > 0.5 and _holds(rows, wrong, ~finding & members, results.groups):
                    found.append((best[0], number, best[1]))
    return [(number, own) for _, number, own in sorted(found, key=lambda entry: -entry[0])[:_MOST_OF_A_CLASS]]


def _best(columns: list[Conditions], wrong: Array, among: Array, pairs: bool) -> tuple[float, _Candidate] | None:
    """By the likelihood that it explains, less what choosing among so many explains by chance."""
    rows = np.flatnonzero(among)
    rows = rows[:: 1 + len(rows) // _MOST_ROWS_SEARCHED]
    total = len(rows), int(wrong[rows].sum())
    if not 0 < total[1] < total[0]:
        return None
    bins, weights = {id(own): own.bins[rows].astype(np.intp) for own in columns}, wrong[rows]
    costs = {id(own): np.log(own.choices * len(columns)) for own in columns}
    singles = []
    for own in columns:
        counts = (own.members @ np.bincount(bins[id(own)], each, own.members.shape[1]) for each in (None, weights))
        scores = _explained(next(counts), next(counts), *total) - costs[id(own)]
        singles.append((float(scores.max()), _Candidate(((own, int(scores.argmax())),))))
    singles.sort(key=lambda entry: -entry[0])
    found = singles[:1]
    for first, second in combinations([own.parts[0][0] for _, own in singles[: _MOST_COLUMNS_TO_PAIR * pairs]], 2):
        shape = first.members.shape[1], second.members.shape[1]
        cells = bins[id(first)] * shape[1] + bins[id(second)]
        sizes, errors = (
            first.members @ np.bincount(cells, each, math.prod(shape)).reshape(shape) @ second.members.T
            for each in (None, weights)
        )
        scores = _explained(sizes, errors, *total) - costs[id(first)][:, None] - costs[id(second)]
        at = divmod(int(scores.argmax()), scores.shape[1])
        found.append((float(scores[at]), _Candidate(((first, at[0]), (second, at[1])))))
    best = max(found, key=lambda entry: entry[0], default=None)
    return best if best and np.isfinite(best[0]) else None


def _explained(sizes: Array, errors: Array, rows: int, all_errors: int) -> Array:
    """The log likelihood that two error rates gain over one; −∞ unless the set is worse than the rest."""
    scores = np.full(sizes.shape, -np.inf)
    worse = (sizes >= _FEWEST_ROWS) & (sizes <= rows - _FEWEST_ROWS) & (errors * rows > all_errors * sizes)
    sizes, errors = sizes[worse], errors[worse]
    inside, outside = _likelihood(sizes, errors), _likelihood(rows - sizes, all_errors - errors)
    scores[worse] = inside + outside - _likelihood(np.array(rows), np.array(all_errors))
    return scores


def _likelihood(rows: Array, errors: Array) -> Array:
    rate = (errors / rows).clip(1e-12, 1 - 1e-12)
    return np.asarray(errors * np.log(rate) + (rows - errors) * np.log1p(-rate))


def _evidence_for(rows: Array, wrong: Array) -> float:
    return float(_explained(np.array([rows.sum()]), np.array([wrong[rows].sum()]), len(rows), int(wrong.sum()))[0])


def _holds(rows: Array, wrong: Array, among: Array, groups: Array | None) -> bool:
    rows, wrong = rows[among], wrong[among]
    if not len(rows) or (evidence := _evidence_for(rows, wrong)) <= 0:
        return False
    if groups is not None:  # rows of one group err together, and so tell less
        terms = (rows - rows.mean()) * (wrong - np.where(rows, wrong[rows].mean(), wrong[~rows].mean()))
        per_group = np.bincount(groups[among][rows])
        together = np.square(np.bincount(groups[among], terms)).sum() / max(np.square(terms).sum(), 1e-12)
        evidence /= max(1, together) if np.count_nonzero(per_group) >= _FEWEST_ROWS else np.inf
    return math.sqrt(2 * evidence) > _CONFIRMED


def _described(
    texts: list[str], columns: list[str], rows: Array, among: Array, results: Results, is_class: bool
) -> Slice:
    measure = Measure("error" if is_class else "rmse")
    scores = measure.row_scores(results)
    error = measure.plain_estimate(measure.estimate(results.subset(rows)))
    rest, share = measure.plain(float(scores[among & ~rows].mean())), float(scores[rows].sum() / scores.sum())
    return Slice(", and ".join(texts), columns, int(rows.sum()), error, rest, share)
