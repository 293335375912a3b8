"""Encoded examples. They stay compact in memory, and are spread out only when a batch needs them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import DTypeLike

from regtool.array_types import Array
from regtool.data.columns import Table, transpose_into
from regtool.data.examples import Images
from regtool.data.prepare.features import NumberFeature, TableFeatures
from regtool.limits import require_memory

_VALUES_AT_ONCE, _VALUES_KEPT = 500_000, 2_000_000


@dataclass(frozen=True)
class PixelFeatures:
    """One mean and standard deviation a channel, as shares of white."""

    shape: tuple[int, int, int]
    centres: tuple[float, ...]
    scales: tuple[float, ...]

    @property
    def width(self) -> int:
        return self.shape[0] * self.shape[1] * self.shape[2]


Features = TableFeatures | PixelFeatures


@dataclass(frozen=True)
class _Rows:
    matrix: Array  # of the whole source: one value a number, category or pixel
    rows: Array

    def __len__(self) -> int:
        return len(self.rows)

    def subset(self, rows: Array) -> Self:
        return replace(self, rows=self.rows[rows])

    def stored(self, rows: Array) -> Array:
        return self.matrix.take(self.rows[rows], axis=0)


@dataclass(frozen=True)
class EncodedTable(_Rows):
    """The numbers; then their bins, each rising from −1 to 1 across its range; then one-hot categories."""

    features: TableFeatures

    def fill(self, rows: Array, out: Array) -> None:
        stored, numbers = self.stored(rows), len(self.features.numbers)
        sources, middles, slopes = self._bins
        out[:, :numbers] = stored[:, :numbers]
        if len(sources):
            bins = stored.take(sources, axis=1, mode="wrap")
            bins -= middles
            bins *= slopes
            bins.clip(-1, 1, out=out[:, numbers : numbers + len(sources)])
        if self.features.categories:
            one_hot, codes = out[:, numbers + len(sources) :], stored[:, numbers:].astype(np.intp)
            one_hot.fill(0)
            one_hot[np.arange(len(rows))[:, None], self._offsets + np.maximum(codes, 0)] = codes >= 0

    @cached_property
    def _bins(self) -> tuple[Array, Array, Array]:
        return bins_of(self.features.numbers, self.matrix.dtype.name)

    @cached_property
    def _offsets(self) -> Array:
        return np.cumsum([0, *(feature.width for feature in self.features.categories[:-1])])


@dataclass(frozen=True)
class EncodedPixels(_Rows):
    features: PixelFeatures
    white: float

    def fill(self, rows: Array, out: Array) -> None:
        factor, shift = (constant.astype(out.dtype) for constant in self._constants)
        values = self.stored(rows).astype(out.dtype, copy=False)
        values *= factor
        np.subtract(values, shift, out=out)

    def as_pictures(self, encoded: Array) -> Array:
        """Back from inputs to uint8 images."""
        factor, shift = self._constants
        shares = (encoded + shift) / factor / self.white
        low, high = min(shares.min(), 0), max(shares.max(), 1)
        return np.asarray(np.rint((shares - low) / (high - low) * 255), np.uint8).reshape(-1, *self.features.shape)

    @cached_property
    def _constants(self) -> tuple[Array, Array]:
        height, width, channels = self.features.shape
        centres, scales = np.array(self.features.centres), np.array(self.features.scales)
        repeats = height * width if channels > 1 else 1
        return np.tile(1 / (scales * self.white), repeats), np.tile(centres / scales, repeats)


EncodedRows = EncodedTable | EncodedPixels


@dataclass(frozen=True)
class KeptRows:
    encoded: Array

    def __len__(self) -> int:
        return len(self.encoded)

    def fill(self, rows: Array, out: Array) -> None:
        out[:] = self.encoded.take(rows, axis=0)


def kept_if_few(inputs: EncodedRows) -> EncodedRows | KeptRows:
    """A small table is encoded once, rather than in every epoch."""
    if not isinstance(inputs, EncodedTable) or len(inputs) * inputs.features.width > _VALUES_KEPT:
        return inputs
    return KeptRows(dense(inputs, np.arange(len(inputs)), inputs.matrix.dtype))


def bins_of(numbers: tuple[NumberFeature, ...], dtype: str) -> tuple[Array, Array, Array]:
    """For each bin: the place of its number, its middle, and its slope."""
    edges = [np.array(feature.edges) for feature in numbers]
    sources = np.repeat(np.arange(len(edges)), [len(own[1:]) for own in edges])
    lefts, rights = (np.concatenate([[], *(own[ends] for own in edges)]) for ends in (slice(-1), slice(1, None)))
    return sources, ((lefts + rights) / 2).astype(dtype), (2 / (rights - lefts)).astype(dtype)


def dense(inputs: EncodedRows, rows: Array, dtype: DTypeLike = np.float32) -> Array:
    """These rows as the first layer gets them."""
    X = np.empty((len(rows), inputs.features.width), dtype)
    with np.errstate(over="ignore"):
        inputs.fill(rows, X)
    return X


def fit_pixels(images: Images, rows: Array, normalize: bool) -> PixelFeatures:
    _, height, width, channels = images.pixels.shape
    if not normalize:
        return PixelFeatures((height, width, channels), (0.0,) * channels, (1.0,) * channels)
    sums, squares = np.zeros(channels), np.zeros(channels)
    at_once = max(1, _VALUES_AT_ONCE // (8 * height * width * channels))
    for start in range(0, len(rows), at_once):
        values = images.pixels[rows[start : start + at_once]].reshape(-1, channels).T.astype(np.float64, order="C")
        sums += values.sum(axis=1)
        squares += np.einsum("cp,cp->c", values, values)
    means, mean_squares = (total / (len(rows) * height * width) for total in (sums, squares))
    spreads = np.sqrt(np.maximum(mean_squares - means**2, 0))
    scales = np.where(spreads > 1e-7 * np.abs(means), spreads / images.white, 1)
    return PixelFeatures((height, width, channels), tuple((means / images.white).tolist()), tuple(scales.tolist()))


def encode(features: Features, examples: Table | Images, dtype: str) -> EncodedRows:
    if isinstance(features, PixelFeatures):
        assert isinstance(examples, Images)
        pixels = examples.pixels.reshape(len(examples.pixels), -1)
        return EncodedPixels(pixels, np.arange(len(pixels)), features, examples.white)
    assert not isinstance(examples, Images)
    count, width = len(examples[features.columns[0]]), len(features.columns)
    require_memory(count * width * np.dtype(dtype).itemsize, "Encoding the table", "Drop columns with data.drop.")
    matrix = np.empty((count, width), dtype)
    at_once = max(5_000, _VALUES_AT_ONCE // width)
    for start in range(0, count, at_once):  # a column at a time over all rows would miss the cache at each value
        rows = slice(start, start + at_once)
        block = np.empty((len(features.numbers), min(at_once, count - start)), dtype)
        with np.errstate(over="ignore"):
            for out, number in zip(block, features.numbers, strict=True):
                out[:] = number.scaled(np.asarray(examples[number.column][rows]))
        transpose_into(matrix[rows, : len(block)], block)
    for at, category in enumerate(features.categories, start=len(features.numbers)):
        matrix[:, at] = category.codes(examples[category.column])
    return EncodedTable(matrix, np.arange(count), features)
