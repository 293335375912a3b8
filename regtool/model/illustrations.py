"""Pictures and rows for the report, taken at training time so that `diagnose` needs no data."""

from dataclasses import dataclass, replace

import numpy as np

from regtool.array_types import Array
from regtool.config import Config
from regtool.data.columns import Column, TextColumn, spell_value
from regtool.data.prepare.dataset import Dataset, ScaledRows, Split
from regtool.data.prepare.encoding import EncodedPixels, dense
from regtool.diagnosis.measures import Results
from regtool.engine.augmentation import Augmentation, augment
from regtool.engine.signal import pre_activations
from regtool.model.model import Model

_WORST = 12
_COLUMNS_SHOWN = 6
_GRID = 100
_BINS, _VALUES_COUNTED = 61, 20_000
_POINTS = 500
_LARGEST_SIDE = 96


@dataclass(frozen=True)
class Illustrations:
    worst: Array | None = None  # the dev rows with the highest loss, as places in dev
    worst_ids: Array | None = None
    worst_pictures: Array | None = None
    worst_columns: Array | None = None
    worst_cells: Array | None = None  # (rows, columns)
    augmented: Array | None = None  # six pictures of each of three, the original first
    boundary_names: Array | None = None
    boundary_axes: Array | None = None  # (2, grid)
    boundary_grid: Array | None = None  # the prediction at each point; for two classes, from 0 to 1 with the cut at ½
    boundary_points: Array | None = None  # (3, rows): both inputs, and the truth
    weights: Array | None = None  # a histogram, (2, bins): their middles and their shares
    pre_activations: Array | None = None  # likewise
    dropout_losses: Array | None = None  # (2, points): epochs, and the loss with dropout on

    def allowed_by(self, config: Config) -> Illustrations:
        """Without raw rows and pictures, unless the config asks for them."""
        if config.diagnosis.examples:
            return self
        bare = replace(self, worst_ids=None, worst_pictures=None, worst_columns=None, worst_cells=None)
        return bare if config.data.generate else replace(bare, augmented=None, boundary_points=None)


def illustrate(model: Model, dataset: Dataset, dev: Results, augmentation: Augmentation | None) -> Illustrations:
    assert dev.losses is not None
    train, table = dataset.splits["train"], dataset.preprocessing.table
    found = _of_worst(dataset, np.argsort(-dev.losses, kind="stable")[:_WORST])
    weights = np.concatenate([span.of(model.theta)[0].ravel() for span in model.architecture.weights])
    Z = pre_activations(model.architecture, model.theta, ScaledRows(train.inputs, train.truth))
    found = replace(found, weights=_histogram(weights), pre_activations=_histogram(Z))
    if isinstance(train.inputs, EncodedPixels) and augmentation:
        X = dense(train.inputs, np.repeat(train.sample(3), 6))
        originals = X[::6].copy()
        augment(X, augmentation, np.random.default_rng(0))
        X[::6] = originals
        return replace(found, augmented=thumbnails(train.inputs.as_pictures(X)))
    if table and not table.categories and len(set(table.columns)) == len(dataset.preprocessing.schema.columns) == 2:
        return _with_boundary(found, model, train.subset(train.sample(_POINTS)))
    return found


def _histogram(values: Array) -> Array | None:
    """With a bin in the middle for 0. The outermost hundredth is left out."""
    sample = values[:: 1 + len(values) // _VALUES_COUNTED].astype(np.float64)
    if not len(sample) or not 0 < (reach := np.sort(np.abs(sample))[99 * len(sample) // 100]) < np.inf:
        return None
    counts, edges = np.histogram(sample, _BINS, (-reach, reach))
    return np.array([(edges[:-1] + edges[1:]) / 2, counts / len(sample)])


def _of_worst(dataset: Dataset, rows: Array) -> Illustrations:
    worst, types = dataset.splits["dev"].subset(rows), dataset.preprocessing.schema.columns
    ids = np.array(worst.examples.ids[worst.inputs.rows].spelled()) if worst.examples.ids else None
    if isinstance(worst.inputs, EncodedPixels):
        pictures = worst.inputs.as_pictures(dense(worst.inputs, np.arange(len(worst))))
        return Illustrations(rows, ids, worst_pictures=thumbnails(pictures))
    names = list(types)[:_COLUMNS_SHOWN]
    cells = np.array([_spelled(worst.column(name), types[name].kind) for name in names]).T
    return Illustrations(rows, ids, worst_columns=np.array(names), worst_cells=cells)


def _spelled(column: Column, kind: str) -> list[str]:
    if isinstance(column, TextColumn):
        return [text[:40] for text in column.spelled()]
    return [spell_value(value, kind, digits=6) for value in column.tolist()]


def thumbnails(pictures: Array) -> Array:
    step = -(-max(pictures.shape[1:3]) // _LARGEST_SIDE)
    return pictures[:, ::step, ::step]


def _with_boundary(found: Illustrations, model: Model, sample: Split) -> Illustrations:
    names = list(model.preprocessing.schema.columns)
    points = np.array([sample.column(name) for name in names], float)
    if np.isnan(points).all(axis=1).any():
        return found
    low, high = np.nanmin(points, axis=1), np.nanmax(points, axis=1)
    axes = np.linspace(low - (high - low) / 20, high + (high - low) / 20, _GRID).T
    said = model.predict(dict(zip(names, (axis.ravel() for axis in np.meshgrid(*axes)), strict=True)))
    grid, P = said.predicted, said.probabilities
    if P is not None and P.shape[1] == 2:  # which gives a smooth line
        weighted = P * (model.calibration.costs or 1)
        grid = weighted[:, 1] / weighted.sum(axis=1)
    return replace(
        found,
        boundary_names=np.array(names),
        boundary_axes=axes,
        boundary_grid=grid.reshape(_GRID, _GRID).astype(np.float32),
        boundary_points=np.vstack([points, sample.truth]),
    )
