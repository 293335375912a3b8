"""Where `network.input_scale` starts. It reads a net's own training rows alone, so dev still judges fairly."""

import numpy as np

from regtool.array_types import Array
from regtool.data.prepare.dataset import Split
from regtool.data.prepare.encoding import dense
from regtool.data.prepare.features import TableFeatures

_ROWS, _CELLS = 4_000, 2_000_000
_BIN_SCALE = 0.5  # a number's many bins would drown the number itself
_ROWS_FOR_BINS = 1_000  # with fewer, a regression would fit its noise by steps
_LEAST_SHARE = 0.1  # so no input starts more than 11 times as high as another


def starting_scales(train: Split, classes: int) -> Array:
    """An input starts high if it hardly varies within a class. That keeps the inputs' total variance."""
    features = train.inputs.features
    scales = np.ones(features.width)
    if isinstance(features, TableFeatures):
        scales[features.bin_inputs] = _BIN_SCALE * (1 if classes else min(1, len(train) / _ROWS_FOR_BINS))
    if not classes:
        return scales
    sample = train.drawn(min(_ROWS, 1 + _CELLS // features.width))
    X = dense(sample.inputs, np.arange(len(sample)), np.float64)
    X -= X.mean(axis=0)
    squares = np.einsum("ri,ri->i", X, X)
    if not 0 < squares.sum() < np.inf:
        return scales
    factors = 1 / (_share_within_classes(X, squares, sample.truth) + _LEAST_SHARE)
    return np.asarray(scales * factors / np.sqrt(np.average(factors**2, weights=squares)))


def _share_within_classes(X: Array, squares: Array, truth: Array) -> Array:
    """Of each centred column's variance. One more row speaks for 1, in case most classes have only a row."""
    members = truth == np.unique(truth)[:, None]
    between = 1 / members.sum(axis=1) @ np.square(members @ X)
    unexplained = 1 - between / np.where(squares > 0, squares, 1)
    return np.asarray(((unexplained * (len(X) - 1) + 1) / (len(X) - len(members) + 1)).clip(0, 1))
