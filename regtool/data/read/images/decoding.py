"""Decodes image files to what a viewer shows, at one size."""

import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from regtool import feedback, limits
from regtool.data.examples import Array, ImageShape
from regtool.errors import InputError
from regtool.files import reading

_LARGEST_KEPT = 64
_SHRUNK = 32
_AT_ONCE = 32
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)

warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)  # our own limit applies


def usual_size(paths: Sequence[Path]) -> tuple[int, int]:
    """Height and width: the images' own where they are small, since a dense net gains little from more."""
    sizes: Counter[tuple[int, int]] = Counter()
    for path in paths[:: max(1, len(paths) // 50)]:
        with _opened(path) as image:
            sizes[image.height, image.width] += 1
    size = sizes.most_common(1)[0][0]
    return size if max(size) <= _LARGEST_KEPT else (_SHRUNK, _SHRUNK)


def decode_all(paths: Sequence[Path], height: int, width: int, channels: int | None) -> Array:
    """uint8 (images, height, width, channels), on every core. With no channels given, grey if all are."""
    limits.require_memory(
        len(paths) * height * width * (channels or 4), "Decoding the images", "Lower data.image_size."
    )
    pixels = np.empty((len(paths), height, width, channels or 3), np.uint8)

    def decode_some(start: int) -> bool:
        some = pixels[start : start + _AT_ONCE]
        for out, path in zip(some, paths[start : start + _AT_ONCE], strict=True):
            out[:] = _decode(path, height, width, grey=channels == 1)
        return bool((some == some[..., :1]).all())

    all_grey, starts = True, range(0, len(paths), _AT_ONCE)
    pool = ThreadPoolExecutor(limits.cores())
    try:
        with feedback.progress("Decoding", len(paths)) as advance:
            for start, grey in zip(starts, pool.map(decode_some, starts), strict=True):
                all_grey &= grey
                advance(min(start + _AT_ONCE, len(paths)), "")
    finally:
        pool.shutdown(cancel_futures=True)
    return pixels[..., :1].copy() if all_grey and channels is None else pixels


def resize_arrays(pixels: Array, shape: ImageShape) -> Array:
    height, width, channels = shape
    if pixels.shape[3] != channels:
        grey = pixels if pixels.shape[3] < 3 else (pixels[..., :3] @ _LUMA)[..., None]
        pixels = pixels[..., :3] if channels == 3 < pixels.shape[3] else grey[..., :1].repeat(channels, axis=3)
    resized = np.empty((len(pixels), *shape), pixels.dtype)
    for image, out in zip(pixels, resized, strict=True):
        for channel in range(channels):
            out[..., channel] = Image.fromarray(image[..., channel]).resize((width, height), Image.Resampling.BILINEAR)
    return resized


def _decode(path: Path, height: int, width: int, grey: bool) -> Array:
    with _opened(path) as opened:
        opened.draft(None, (2 * max(height, width),) * 2)  # JPEG can skip the detail that shrinking would lose
        ImageOps.exif_transpose(opened, in_place=True)
        image: Image.Image = opened
        if image.mode.startswith(("I", "F")):
            values = np.asarray(image, np.float32)
            white = 65535 if image.mode != "F" else 1 if values.max() <= 1 else 255
            image = Image.fromarray(np.rint(values * (255 / white)).clip(0, 255).astype(np.uint8))
        if image.has_transparency_data:
            image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
        mode = "L" if grey or image.mode in ("1", "L") else "RGB"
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
