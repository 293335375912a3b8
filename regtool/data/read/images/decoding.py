"""Decodes image files to what a viewer shows, at one size."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image

from regtool import feedback, forks, limits
from regtool.array_types import Array
from regtool.config import DataConfig
from regtool.data.read.images.brightness import new_whites, training_white
from regtool.data.schema import ImageShape, Schema
from regtool.exceptions import InputError
from regtool.files import reading

_LARGEST_KEPT = 64
_SHRUNK = 32
_AT_ONCE = 32
_SAMPLE = 50
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)
# By EXIF orientation. Pillow's own exif_transpose also rewrites the tags, and fails on cameras' odd ones.
_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


def decode_for_training(paths: Sequence[Path], settings: DataConfig, schema: Schema) -> tuple[Array, Schema]:
    """The pixels, and the schema with the size, colour and brightness that they settle."""
    sizes, deep = Counter[tuple[int, int]](), False
    for path in paths[:: max(1, len(paths) // _SAMPLE)]:
        with _opened(path) as image:
            sizes[image.height, image.width] += 1
            deep |= _is_deep(image)
    size = sizes.most_common(1)[0][0]
    # A dense net gains little from more pixels.
    height, width = settings.image_sides or (size if max(size) <= _LARGEST_KEPT else (_SHRUNK, _SHRUNK))
    schema = replace(schema, image_shape=(height, width, settings.image_channels or 3))
    schema = _with_white(paths, schema) if deep else schema
    pixels = decode(paths, schema)
    if settings.image_channels is None and all((picture == picture[..., :1]).all() for picture in pixels):
        return pixels[..., :1].copy(), replace(schema, image_shape=(height, width, 1))
    return pixels, schema


def decode(paths: Sequence[Path], schema: Schema) -> Array:
    """uint8 (images, height, width, channels), on every core."""
    assert schema.image_shape
    needed = len(paths) * np.prod(schema.image_shape, dtype=float)
    limits.require_memory(needed, "Decoding the images", "Lower data.image_size.")
    pixels, starts = np.empty((len(paths), *schema.image_shape), np.uint8), range(0, len(paths), _AT_ONCE)
    works = [partial(_decode_some, paths[start : start + _AT_ONCE], schema) for start in starts]
    with feedback.progress("Decoding", len(paths)) as advance, closing(forks.in_order(works, limits.cores())) as parts:
        for start, part in zip(starts, parts, strict=True):
            pixels[start : start + len(part)] = part
            advance(start + len(part), "")
    return pixels


def resize_arrays(pixels: Array, shape: ImageShape) -> Array:
    height, width, channels = shape
    if pixels.shape[3] != channels:
        grey = pixels if pixels.shape[3] < 3 else (pixels[..., :3] @ _LUMA)[..., None]
        pixels = pixels[..., :3] if channels == 3 < pixels.shape[3] else grey[..., :1].repeat(channels, axis=3)
    limits.require_memory(
        len(pixels) * height * width * channels * pixels.itemsize, "Resizing", "Lower data.image_size."
    )
    resized = np.empty((len(pixels), *shape), pixels.dtype)
    for image, out in zip(pixels, resized, strict=True):
        for channel in range(channels):
            out[..., channel] = Image.fromarray(image[..., channel]).resize((width, height), Image.Resampling.BILINEAR)
    return resized


def _with_white(paths: Sequence[Path], schema: Schema) -> Schema:
    """Files of more than 8 bits do not say how many they use, so all of them together do."""
    peak, floats = 0.0, False
    for path in paths:
        with _opened(path) as image:
            if _is_deep(image):
                peak, floats = max(peak, float(np.nan_to_num(np.asarray(image)).max())), floats or image.mode == "F"
    return replace(schema, white=max(peak, 1) if floats and peak < 64 else training_white(peak), float_pixels=floats)


def _is_deep(image: Image.Image) -> bool:
    return image.mode.startswith(("I", "F"))


def _decode_some(paths: Sequence[Path], schema: Schema) -> Array:
    assert schema.image_shape
    pixels = np.empty((len(paths), *schema.image_shape), np.uint8)
    for out, path in zip(pixels, paths, strict=True):
        out[:] = _decode(path, out.shape, schema)
    return pixels


def _decode(path: Path, shape: tuple[int, ...], schema: Schema) -> Array:
    height, width, channels = shape
    with _opened(path) as opened:
        opened.draft(None, (2 * max(height, width),) * 2)  # JPEG can skip the detail that shrinking would lose
        opened.load()
        turn = _UPRIGHT.get(opened.getexif().get(ExifTags.Base.Orientation, 1))
        image: Image.Image = opened if turn is None else opened.transpose(turn)
        if _is_deep(image):
            values = np.nan_to_num(np.asarray(image))
            (white,) = new_whites(values.max()[None], values.dtype, schema)
            image = Image.fromarray(np.rint(values * np.float32(255 / white)).clip(0, 255).astype(np.uint8))
        if image.has_transparency_data:
            image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
        mode = "L" if channels == 1 or image.mode in ("1", "L") else "RGBA" if channels == 4 else "RGB"
        image = image if image.mode == mode else image.convert(mode)
        return np.atleast_3d(np.asarray(image.resize((width, height), Image.Resampling.BILINEAR)))


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    too_large = InputError(f"{path} has more than {limits.IMAGE_PIXELS:,} pixels.\nShrink it, or remove it.")
    try:
        # Naming the formats keeps Pillow from handing a disguised file to Ghostscript.
        formats = ("JPEG", "PNG", "BMP", "GIF", "TIFF", "WEBP", "PPM")
        with reading(path, "an image", ValueError, SyntaxError), Image.open(path, formats=formats) as image:
            if image.height * image.width > limits.IMAGE_PIXELS:
                raise too_large
            yield image
    except Image.DecompressionBombError:
        raise too_large from None
