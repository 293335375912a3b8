"""Arrays, or a table's columns, taken as pictures."""

import math
from dataclasses import replace

import numpy as np

from regtool.array_types import Array
from regtool.config import DataConfig
from regtool.data.columns import TextColumn
from regtool.data.examples import Examples, Images
from regtool.data.read.images.brightness import new_whites, training_white
from regtool.data.schema import ImageShape, Schema
from regtool.exceptions import InputError, listing

_CHANNELS = (1, 3, 4)
_SMALLEST_GUESS = 8


def training_images(name: str, X: Array, settings: DataConfig, schema: Schema) -> tuple[Images, Schema]:
    X = _channels_last(name, X, settings.image_shape or ())
    white = training_white(float(X.max()))
    height, width = settings.image_sides or X.shape[1:3]
    shape = (height, width, settings.image_channels or X.shape[3])
    return _images(X, white, shape), replace(schema, image_shape=shape, white=white, float_pixels=X.dtype.kind == "f")


def new_images(name: str, X: Array, settings: DataConfig, schema: Schema) -> Images:
    assert schema.image_shape
    X = _channels_last(name, X, _shape_of_flat_rows(X.shape[1], settings.image_shape or schema.image_shape))
    whites = new_whites(X.reshape(len(X), -1).max(axis=1), X.dtype, schema)
    if (whites != whites[0]).any():
        X = X * (whites[0] / whites).astype(np.float32)[:, None, None, None]
    return _images(X, float(whites[0]), schema.image_shape)


def matrix_of(examples: Examples) -> Array:
    if text := [name for name, column in examples.table.items() if isinstance(column, TextColumn)]:
        raise InputError(
            f"data.image_shape takes columns as pixels, but {listing(text)} hold text.\nAdd them to data.drop."
        )
    return np.array(list(examples.table.values()), np.float32).T


def require_finite(name: str, X: Array, gaps_allowed: bool) -> None:
    if X.dtype.kind == "f" and (bad := np.isinf(X) if gaps_allowed else ~np.isfinite(X)).any():
        row, column = np.argwhere(bad)[0]
        raise InputError(
            f"{name}: row {row + 1}, column {column + 1} is {X[row, column]}.\nGive a finite number there."
        )


def _shape_of_flat_rows(values: int, trained: tuple[int, ...]) -> tuple[int, ...]:
    """Training's; or for another number of values, a square of the same channels, if training's was one."""
    side = math.isqrt(values // math.prod(trained[2:]))
    square = (side, side, *trained[2:])
    return square if trained[0] == trained[1] and side >= _SMALLEST_GUESS and math.prod(square) == values else trained


def _channels_last(name: str, X: Array, shape_of_flat_rows: tuple[int, ...]) -> Array:
    if X.ndim == 2:
        if (needed := math.prod(shape_of_flat_rows)) != X.shape[1]:
            raise InputError(
                f"{name} has {X.shape[1]:,} values a row, but images of the shape {list(shape_of_flat_rows)} have "
                f"{needed:,}.\nSet data.image_shape to fit, and drop columns that are no pixels."
            )
        X = X.reshape(-1, *shape_of_flat_rows)
    X = X[..., None] if X.ndim == 3 else X
    if X.shape[3] not in _CHANNELS and X.shape[1] in _CHANNELS:
        X = np.moveaxis(X, 1, -1)
    require_finite(name, X.reshape(len(X), -1), gaps_allowed=False)
    return X


def _images(X: Array, white: float, shape: ImageShape) -> Images:
    whole = X.dtype.kind != "f" or (white == 255 and bool((np.round(X) == X).all()))
    pixels: Array = np.ascontiguousarray(X, np.uint8 if whole and X.min() >= 0 and X.max() <= 255 else np.float32)
    if pixels.shape[1:] == shape:
        return Images(pixels, white)
    from regtool.data.read.images.decoding import resize_arrays

    return Images(resize_arrays(pixels if white == 255 else pixels.astype(np.float32), shape), white)
