"""Examples that come as arrays: a matrix is a table of numbers, and more axes are images."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from regtool.array_types import Array
from regtool.config import DataConfig
from regtool.config.schema import Task
from regtool.data.columns import Column, Table, TextColumn, as_text, transpose_into
from regtool.data.examples import Examples, RawData
from regtool.data.read.arrays.pixels import new_images, require_finite, training_images
from regtool.data.read.roles import find_roles, order_of
from regtool.data.schema import ColumnType, Schema
from regtool.data.spelling import tidy
from regtool.data.targets import choose_task
from regtool.exceptions import InputError, listing
from regtool.feedback import Notice

_GAPS = ("", "nan", "<NA>")  # as numpy and pandas spell one among text


def training_arrays(name: str, X: Array, y: Array, settings: DataConfig, target: str) -> RawData:
    X, labels = _aligned(name, X, y)
    rows = np.arange(len(X))

    def task_for(inputs: Iterable[Column]) -> tuple[Schema, Column, tuple[Notice, ...]]:
        task, reason = choose_task(_without_marks(labels, settings), settings.task, target, inputs)
        schema = Schema(task, target, ColumnType("category" if isinstance(labels, TextColumn) else "number"))
        if task == "classification" and y.dtype.kind in "bf":
            schema = replace(schema, label_dtype="bool" if y.dtype.kind == "b" else "float")
        return schema, _target(labels, task, settings), (Notice(reason),)

    if X.ndim > 2 or settings.image_shape:
        if settings.group_by is not None or settings.order_by is not None or settings.drop:
            raise InputError(f"{name} holds images, which have no columns.\nRemove data.drop, group_by and order_by.")
        schema, known, notices = task_for(())
        images, schema = training_images(name, X, settings, schema)
        return RawData(schema, Examples(name, images, known, rows), notices=notices)
    names = [f"x{number}" for number in range(1, X.shape[1] + 1)]
    table, roles = _table(name, X, names, settings), find_roles(names, settings, name)
    columns = {column: ColumnType(roles.kinds.get(column, "number")) for column in roles.inputs}
    inputs = _typed(table, columns)
    schema, known, notices = task_for(inputs.values())
    schema = replace(schema, columns=columns, input_order=tuple(names), file_order=(*names, target))
    order = order_of({column: table[column] for column in roles.order})
    return RawData(schema, Examples(name, inputs, known, rows, None, table.get(roles.groups), order), notices=notices)


def arrays_by_schema(name: str, X: Array, y: Array | None, settings: DataConfig, schema: Schema) -> Examples:
    target = None
    if y is None:
        X = _examples_first(_numbers(name, X), schema)
    else:
        X, labels = _aligned(name, X, y)
        target = _target(labels, schema.task, settings)
    if schema.image_shape:
        return Examples(name, new_images(name, X, settings, schema), target, np.arange(len(X)))
    require_width(name, X, schema)
    table = _table(name, X, list(schema.input_order), settings)
    return Examples(name, _typed(table, schema.columns), target, np.arange(len(X)))


def require_width(name: str, X: Array, schema: Schema) -> None:
    if X.shape[1:] != (len(schema.input_order),):
        raise InputError(
            f"{name} has the shape {X.shape}, but the model takes rows of {len(schema.input_order)} inputs.\n"
            f"Give one row an example, with the columns {listing(schema.input_order)}."
        )


def _numbers(name: str, X: Array) -> Array:
    if X.dtype.kind not in "biuf" or not X.size or X.ndim not in (1, 2, 3, 4):
        raise InputError(f"{name}: the inputs are {X.dtype} of shape {X.shape}.\nGive numbers, one row an example.")
    return X[:, None] if X.ndim == 1 else X


def _examples_first(X: Array, schema: Schema) -> Array:
    """With no target to count them by, pictures along the last axis show by the trained shape."""
    shapes = (schema.image_shape, schema.image_shape[:2]) if schema.image_shape else ()
    return np.moveaxis(X, -1, 0) if X.shape[:-1] in shapes and X.shape[1:] not in shapes else X


def _aligned(name: str, X: Array, y: Array) -> tuple[Array, Column]:
    """Examples along the first axis, also where they are columns as in the course; one target each."""
    X, y = _numbers(name, X), np.atleast_1d(y.squeeze())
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
        require_finite(name, y[:, None], gaps_allowed=True)
        return X, y.astype(np.float64)
    texts = (tidy(label.decode(errors="replace") if isinstance(label, bytes) else str(label)) for label in y.tolist())
    return X, TextColumn.of([None if text in _GAPS else text for text in texts])


def _without_marks(column: Column, settings: DataConfig) -> Column:
    marks = [float(mark) for mark in settings.missing if mark.lstrip("+-").replace(".", "", 1).isdecimal()]
    return column if isinstance(column, TextColumn) or not marks else np.where(np.isin(column, marks), np.nan, column)


def _target(labels: Column, task: Task, settings: DataConfig) -> Column:
    labels = _without_marks(labels, settings)
    if isinstance(labels, TextColumn) and task == "regression":
        raise InputError("The target holds text, but the model predicts a number.\nGive numbers.")
    return labels if task == "regression" else as_text(labels)


def _table(name: str, X: Array, names: list[str], settings: DataConfig) -> Table:
    require_finite(name, X, gaps_allowed=True)
    columns = np.empty(X.shape[::-1], np.result_type(X.dtype, np.float32))
    transpose_into(columns, X)
    return {column: _without_marks(values, settings) for column, values in zip(names, columns, strict=True)}


def _typed(table: Table, types: Mapping[str, ColumnType]) -> Table:
    return {name: as_text(table[name]) if own.kind == "category" else table[name] for name, own in types.items()}
