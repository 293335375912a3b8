"""Which pixel value is white. A picture must be the same from any format, whatever its neighbours."""

import numpy as np

from regtool.array_types import Array
from regtool.data.schema import Schema

_DEPTHS = (255, 4_095, 65_535)  # 8, 12 and 16 bits
_LEEWAY = 2  # for filters and scalings that overshoot


def training_white(peak: float) -> float:
    """One for a whole data set, from its largest value."""
    return 1.0 if peak <= _LEEWAY else float(next((white for white in _DEPTHS if peak <= white), peak))


def new_whites(peaks: Array, dtype: np.dtype[np.generic], schema: Schema) -> Array:
    """For each new picture: training's, unless its type or its own largest value rules that out."""
    is_float, is_byte = dtype.kind == "f", dtype == np.uint8
    if is_float and schema.float_pixels:
        return np.full(len(peaks), schema.white)
    own = np.select([peaks > _LEEWAY * 255, (peaks > _LEEWAY) | is_byte], [65_535.0, 255.0], 1.0)
    ruled_out = (peaks > _LEEWAY * schema.white) | (is_float & (peaks <= _LEEWAY)) | (is_byte and schema.white > 255)
    return np.where(ruled_out, own, schema.white)
