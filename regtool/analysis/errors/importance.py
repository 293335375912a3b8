"""How much the held-out error rises when one source column is shuffled."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from regtool import feedback
from regtool.array_types import Array
from regtool.data.prepare.dataset import Split
from regtool.diagnosis.error_findings import Importance
from regtool.diagnosis.intervals import paired_gain
from regtool.diagnosis.measures import Measure, Results
from regtool.model.model import Model

_MOST_COLUMNS = 100
_PRODUCTS, _ROWS = 2e10, (400, 6_000)  # in all, and the rows that this may come to
_MOST_SHUFFLES = 3


def importance(parts: Sequence[tuple[Model, Split]], measure: Measure) -> list[Importance]:
    """Each model comes with rows that it never saw. Of a wide table, the columns that go most with its outputs."""
    table, architecture = parts[0][0].preprocessing.table, parts[0][0].architecture
    if table is None:
        return []
    sources = np.array(table.columns)
    names = list(dict.fromkeys(table.columns))
    affordable = _PRODUCTS / (min(len(names), _MOST_COLUMNS) * architecture.parameters * architecture.ensemble)
    rows = int(np.clip(affordable, *_ROWS))
    parts = [(model, _compact(split.drawn(max(1, rows // len(parts))))) for model, split in parts]
    before = Results.joined([model.score(split) for model, split in parts])
    if len(names) > _MOST_COLUMNS:
        matrix = np.vstack([split.inputs.matrix for _, split in parts])
        names = list(dict.fromkeys(sources[np.argsort(-_closeness(matrix, before.outputs))].tolist()))[:_MOST_COLUMNS]
    shuffles = int(np.clip(min(affordable, 2 * _ROWS[1]) // len(before.truth), 1, _MOST_SHUFFLES))
    random, plain, found = np.random.default_rng(0), measure.row_scores(before)[None], []
    with feedback.progress("Columns", len(names)) as advance:
        for done, name in enumerate(names):
            scores = [
                measure.row_scores(
                    Results.joined([own.score(_shuffled(split, sources == name, random)) for own, split in parts])
                )
                for _ in range(shuffles)
            ]
            rise = paired_gain(np.mean(scores, axis=0)[None], plain, before.groups, tried=len(names))
            found.append(Importance(name, rise.value, rise.low, rise.high))
            advance(done + 1, "")
    return sorted(found, key=lambda own: -own.value)


def _compact(split: Split) -> Split:
    """With a matrix of its own rows alone, which is cheap to copy."""
    rows = np.arange(len(split))
    inputs = replace(split.inputs, matrix=split.inputs.stored(rows), rows=rows)
    return replace(split, inputs=inputs)


def _shuffled(split: Split, columns: Array, random: np.random.Generator) -> Split:
    matrix = split.inputs.matrix.copy()
    matrix[:, columns] = matrix[:, columns][random.permutation(len(matrix))]
    return replace(split, inputs=replace(split.inputs, matrix=matrix))


def _closeness(matrix: Array, outputs: Array) -> Array:
    X, Y = (own - own.mean(axis=0) for own in (matrix, outputs.reshape(len(outputs), -1)))
    return np.asarray(np.square(X.T @ Y).sum(axis=1) / np.maximum(np.square(X).sum(axis=0), 1e-30))
