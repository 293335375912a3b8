"""Examples that come as arrays: a matrix is a table of numbers, and more axes are images."""

import math
from dataclasses import replace

import numpy as np

from regtool.config import DataConfig
from regtool.config.schema import Task
from regtool.data.examples import (
    Array,
    Column,
    ColumnType,
    Examples,
    Images,
    ImageShape,
    Reading,
    Schema,
    Table,
    TextColumn,
    transpose_into,
)
from regtool.data.read.roles import find_roles
from regtool.data.spelling import tidy
from regtool.data.targets import choose_task, numbers_as_text
from regtool.errors import InputError, listing

_CHANNELS = (1, 3, 4)


def first_source(name: str, X: Array, y: Array, settings: DataConfig, target: str) -> Reading:
    """The training arrays, which settle the schema."""
    X, labels = _aligned(name, X, y)
    assert labels is not None
    task, reason = choose_task(_without_marks(labels, settings), settings.task, target)
    schema = Schema(task, target)
    if X.ndim > 2 or settings.image_shape:
        if settings.group_by is not None or settings.order_by is not None or settings.drop:
            raise InputError(f"{name} holds images, which have no columns.\nRemove data.drop, group_by and order_by.")
        images = _images(name, X, settings, None)
        schema = _image_schema(schema, images)
        return Reading(
            schema, Examples(name, images, _target(labels, task, settings), np.arange(len(X))), notices=(reason,)
        )
    names = [f"x{number}" for number in range(1, X.shape[1] + 1)]
    table = _table(name, X, names, settings)
    roles = find_roles(names, settings, name)
    columns = {column: ColumnType(roles.kinds.get(column, "number")) for column in roles.inputs}
    schema = replace(schema, columns=columns, input_order=tuple(names), file_order=(*names, target))
    inputs, rows = _typed(table, schema), np.arange(len(X))
    known = _target(labels, task, settings)
    source = Examples(name, inputs, known, rows, None, table.get(roles.groups), table.get(roles.order))
    return Reading(schema, source, notices=(reason,))


def source_by_schema(name: str, X: Array, y: Array | None, settings: DataConfig, schema: Schema) -> Examples:
    X, labels = _aligned(name, X, y)
    target = None if labels is None else _target(labels, schema.task, settings)
    if schema.image_shape:
        return Examples(name, _images(name, X, settings, schema), target, np.arange(len(X)))
    if X.shape[1:] != (len(schema.input_order),):
        raise InputError(
            f"{name} has the shape {X.shape}, but the model takes rows of {len(schema.input_order)} inputs.\n"
            f"Give one row an example, with the columns {listing(schema.input_order)}."
        )
    return Examples(
        name, _typed(_table(name, X, list(schema.input_order), settings), schema), target, np.arange(len(X))
    )


def with_image_shape(reading: Reading, settings: DataConfig) -> Reading:
    """Takes a table's columns as pixels, if the settings say so."""
    if not settings.image_shape:
        return reading
    source = columns_as_pixels(reading.main, settings, None)
    assert isinstance(source.inputs, Images)
    return replace(reading, main=source, schema=_image_schema(reading.schema, source.inputs))


def columns_as_pixels(source: Examples, settings: DataConfig, schema: Schema | None) -> Examples:
    assert not isinstance(source.inputs, Images)
    if text := [name for name, column in source.inputs.items() if isinstance(column, TextColumn)]:
        raise InputError(
            f"data.image_shape takes columns as pixels, but {listing(text)} hold text.\nAdd them to data.drop."
        )
    X = np.array(list(source.inputs.values()), np.float32).T
    return replace(source, inputs=_images(source.name, X, settings, schema))


def _image_schema(schema: Schema, images: Images) -> Schema:
    _, height, width, channels = images.pixels.shape
    float_white = images.white if images.pixels.dtype.kind == "f" else None
    return replace(schema, image_shape=(height, width, channels), float_white=float_white)


def _aligned(name: str, X: Array, y: Array | None) -> tuple[Array, Column | None]:
    """Examples along the first axis, also where they are columns as in the course; one target each."""
    if X.dtype.kind not in "biuf" or not X.size or X.ndim not in (1, 2, 3, 4):
        raise InputError(f"{name}: the inputs are {X.dtype} of shape {X.shape}.\nGive numbers, one row an example.")
    X = X[:, None] if X.ndim == 1 else X
    if y is None:
        return X, None
    y = np.atleast_1d(y.squeeze())
    if y.ndim == 2 and y.dtype.kind in "biuf":
        y = y if len(y) in (X.shape[0], X.shape[-1]) and len(y) >= y.shape[1] else y.T
        if not (np.isin(y, (0, 1)).all() and (y.sum(axis=1) == 1).all()):
            raise InputError(f"{name}: the target has {y.shape[1]} values an example.\nGive one, or one-hot rows.")
        y = y.argmax(axis=1)
    if y.ndim != 1 or len(y) not in (X.shape[0], X.shape[-1]) or y.dtype.kind not in "biufSUO":
        raise InputError(
            f"{name}: the inputs have the shape {X.shape} and the target {y.shape} ({y.dtype}).\n"
            "Give one number or label for each example; check data.inputs and data.target."
        )
    X = X if len(X) == len(y) else np.moveaxis(X, -1, 0)
    if y.dtype.kind in "biuf":
        _require_finite(name, y[:, None], gaps_allowed=True)
        return X, y.astype(np.float64)
    texts = (label.decode(errors="replace") if isinstance(label, bytes) else str(label) for label in y.tolist())
    return X, TextColumn.of([tidy(text) or None for text in texts])


def _without_marks(column: Column, settings: DataConfig) -> Column:
    marks = [float(mark) for mark in settings.missing if mark.lstrip("+-").replace(".", "", 1).isdecimal()]
    return column if isinstance(column, TextColumn) or not marks else np.where(np.isin(column, marks), np.nan, column)


def _target(labels: Column, task: Task, settings: DataConfig) -> Column:
    labels = _without_marks(labels, settings)
    if isinstance(labels, TextColumn) and task == "regression":
        raise InputError("The target holds text, but the model predicts a number.\nGive numbers.")
    return labels if isinstance(labels, TextColumn) or task == "regression" else numbers_as_text(labels)


def _table(name: str, X: Array, names: list[str], settings: DataConfig) -> Table:
    _require_finite(name, X, gaps_allowed=True)
    columns = np.empty(X.shape[::-1], np.result_type(X.dtype, np.float32))
    transpose_into(columns, X)
    return {column: _without_marks(values, settings) for column, values in zip(names, columns, strict=True)}


def _typed(table: Table, schema: Schema) -> Table:
    return {
        name: numbers_as_text(np.asarray(table[name])) if known.kind == "category" else table[name]
        for name, known in schema.columns.items()
    }


def _images(name: str, X: Array, settings: DataConfig, schema: Schema | None) -> Images:
    if X.ndim == 2:
        shape = settings.image_shape or (schema.image_shape if schema else None) or ()
        if math.prod(shape) != X.shape[1]:
            raise InputError(
                f"{name} has {X.shape[1]:,} values a row, but images of the shape {list(shape)} have "
                f"{math.prod(shape):,}.\nSet data.image_shape to fit, and drop columns that are no pixels."
            )
        X = X.reshape(-1, *shape)
    X = X[..., None] if X.ndim == 3 else X
    if X.shape[3] not in _CHANNELS and X.shape[1] in _CHANNELS:
        X = np.moveaxis(X, 1, -1)
    _require_finite(name, X.reshape(len(X), -1), gaps_allowed=False)
    low, high = X.min(), X.max()
    if X.dtype.kind == "f" and schema and schema.float_white:
        white = schema.float_white
    else:
        white = 255.0 if high > 2 or (X.dtype.kind != "f" and schema and high != 1) else 1.0
    whole = X.dtype.kind != "f" or (white == 255 and bool((np.round(X) == X).all()))
    pixels = np.ascontiguousarray(X, np.uint8 if whole and low >= 0 and high <= 255 else np.float32)
    return (
        _resized(Images(pixels, white), schema.image_shape) if schema and schema.image_shape else Images(pixels, white)
    )


def _resized(images: Images, shape: ImageShape) -> Images:
    if images.pixels.shape[1:] == shape:
        return images
    from regtool.data.read.images.decoding import resize_arrays

    return Images(resize_arrays(images.pixels, shape), images.white)


def _require_finite(name: str, X: Array, gaps_allowed: bool) -> None:
    if X.dtype.kind == "f" and (bad := np.isinf(X) if gaps_allowed else ~np.isfinite(X)).any():
        row, column = np.argwhere(bad)[0]
        raise InputError(
            f"{name}: row {row + 1}, column {column + 1} is {X[row, column]}.\nGive a finite number there."
        )
