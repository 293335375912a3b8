"""Pictures and rows for the report, taken at training time so that `diagnose` needs no data."""

from dataclasses import dataclass, replace

import numpy as np

from regtool.array_types import Array
from regtool.config import Config
from regtool.data.columns import Column, TextColumn, spell_value
from regtool.data.prepare.dataset import Dataset, Split
from regtool.data.prepare.encoding import EncodedPixels, dense
from regtool.diagnosis.measures import Results
from regtool.engine.augmentation import Augmentation, augment
from regtool.model.model import Model

_WORST = 12
_COLUMNS_SHOWN = 6
_GRID = 80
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
    boundary_grid: Array | None = None  # the prediction at each point
    boundary_points: Array | None = None  # (3, rows): both inputs, and the truth

    def allowed_by(self, config: Config) -> "Illustrations":
        """Without raw rows and pictures, unless the config asks for them."""
        if config.diagnosis.examples:
            return self
        bare = replace(self, worst_ids=None, worst_pictures=None, worst_columns=None, worst_cells=None)
        return bare if config.data.generate else replace(bare, augmented=None, boundary_points=None)


def illustrate(model: Model, dataset: Dataset, dev: Results, augmentation: Augmentation | None) -> Illustrations:
    assert dev.losses is not None
    train, table = dataset.splits["train"], dataset.preprocessing.table
    found = _of_worst(dataset, np.argsort(-dev.losses, kind="stable")[:_WORST])
    if isinstance(train.inputs, EncodedPixels) and augmentation:
        X = dense(train.inputs, np.repeat(train.sample(3), 6))
        originals = X[::6].copy()
        augment(X, augmentation, np.random.default_rng(0))
        X[::6] = originals
        return replace(found, augmented=thumbnails(train.inputs.as_pictures(X)))
    if table and not table.categories and len(set(table.columns)) == len(dataset.preprocessing.schema.columns) == 2:
        return _with_boundary(found, model, train.subset(train.sample(_POINTS)))
    return found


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
    grid = model.predict(dict(zip(names, (axis.ravel() for axis in np.meshgrid(*axes)), strict=True))).predicted
    return replace(
        found,
        boundary_names=np.array(names),
        boundary_axes=axes,
        boundary_grid=grid.reshape(_GRID, _GRID).astype(np.float32),
        boundary_points=np.vstack([points, sample.truth]),
    )
