"""Pictures and rows for the report, taken at training time so that `diagnose` needs no data."""

import numpy as np

from regtool.data.examples import Column, ColumnType, Images, TextColumn, spell_number
from regtool.data.prepare.dataset import Dataset, Part
from regtool.data.prepare.encoding import PixelInputs, encode
from regtool.engine.arrays import Array
from regtool.engine.augmentation import augment
from regtool.engine.evaluation import Evaluator
from regtool.engine.losses import predictions
from regtool.engine.settings import Plan
from regtool.experiments.baselines import dense
from regtool.files import Arrays

_WORST = 12
_COLUMNS_SHOWN = 6
_GRID = 80
_POINTS = 500
_LARGEST_SIDE = 96


def gather_exhibits(dataset: Dataset, plan: Plan, theta: Array, dev_losses: Array) -> Arrays:
    dev, train = dataset.parts["dev"], dataset.parts["train"]
    worst = np.argsort(-dev_losses, kind="stable")[:_WORST]
    exhibits = {"worst": worst, **_shown(dev, worst, dataset.preprocessing.schema.columns)}
    if isinstance(train.inputs, PixelInputs) and plan.augmentation:
        X = dense(train, np.repeat(train.sample(3), 6))
        originals = X[::6].copy()
        augment(X, plan.augmentation, np.random.default_rng(0))
        X[::6] = originals
        exhibits["augmented"] = _thumbnails(train.inputs.as_pictures(X))
    table = dataset.preprocessing.table
    if table and not table.categories and len(set(table.columns)) == 2:
        exhibits |= _boundary(dataset, plan, theta)
    return exhibits


def _shown(part: Part, rows: Array, types: dict[str, ColumnType]) -> Arrays:
    source, at = part.source, part.inputs.rows[rows]
    found = {"worst_ids": np.array(source.ids[at].spelled())} if source.ids else {}
    if isinstance(part.inputs, PixelInputs):
        return found | {"worst_pictures": _thumbnails(part.inputs.as_pictures(dense(part, rows)))}
    assert not isinstance(source.inputs, Images)
    names = list(types)[:_COLUMNS_SHOWN]
    return found | {
        "worst_columns": np.array(names),
        "worst_cells": np.array([_spelled(source.inputs[name][at], types[name].kind) for name in names]).T,
    }


def _spelled(column: Column, kind: str) -> list[str]:
    if isinstance(column, TextColumn):
        return [text[:40] for text in column.spelled()]
    if kind != "number":
        stamps = np.datetime_as_string(column.astype("datetime64[s]"), "m").tolist()
        return [stamp[11:] if kind == "time" else stamp.removesuffix("T00:00").replace("NaT", "") for stamp in stamps]
    return ["" if value != value else spell_number(float(f"{value:.6g}")) for value in column.tolist()]


def _thumbnails(pictures: Array) -> Array:
    step = -(-max(pictures.shape[1:3]) // _LARGEST_SIDE)
    return pictures[:, ::step, ::step]


def _boundary(dataset: Dataset, plan: Plan, theta: Array) -> Arrays:
    train, features = dataset.parts["train"], dataset.preprocessing.features
    assert not isinstance(train.source.inputs, Images)
    names = list(dataset.preprocessing.schema.columns)
    chosen = train.sample(_POINTS)
    points = np.array([train.source.inputs[name][train.inputs.rows[chosen]] for name in names], float)
    if len(names) != 2 or np.isnan(points).all(axis=1).any():
        return {}
    low, high = np.nanmin(points, axis=1), np.nanmax(points, axis=1)
    axes = np.linspace(low - (high - low) / 20, high + (high - low) / 20, _GRID).T
    grid = encode(features, dict(zip(names, (axis.ravel() for axis in np.meshgrid(*axes)), strict=True)), plan.dtype)
    outputs = predictions(plan.architecture.loss, Evaluator(plan.architecture).logits(theta, grid))[0]
    return {
        "boundary_names": np.array(names),
        "boundary_axes": axes,
        "boundary_grid": dataset.preprocessing.target.unscaled(outputs).reshape(_GRID, _GRID).astype(np.float32),
        "boundary_points": np.vstack([points, train.truth[chosen]]),
    }
