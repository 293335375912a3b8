"""New training examples from old ones. All the image settings make one warp, sampled once."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from regtool.array_types import Array

_KNOTS = 6  # along each side, of the elastic field
_DISTORTION = 1 / 28  # standard deviation of a pixel's shift at `distort: 1`, as a share of the side
_PIXELS_AT_ONCE = 24_000  # keeps the warp's working arrays in cache


@dataclass(frozen=True)
class Augmentation:
    image_shape: tuple[int, int, int] | None = None
    flip: bool = False
    translate: float = 0
    rotate: float = 0
    zoom: float = 0
    crop: float = 1
    distort: float = 0
    noise: float = 0


def augment(X: Array, settings: Augmentation, random: np.random.Generator) -> None:
    """Changes X, (examples, width), in place."""
    if settings.image_shape and settings != Augmentation(settings.image_shape, noise=settings.noise):
        height, width, _ = settings.image_shape
        warps = _draw_warps(len(X), settings, height, width, random)
        together = max(1, _PIXELS_AT_ONCE // (height * width))
        for start in range(0, len(X), together):
            images = X[start : start + together]
            images[:] = _resample(images, warps[:, start : start + together], settings.image_shape)
    if settings.noise:
        X += random.standard_normal(X.shape, np.float32) * settings.noise


@cache
def _basis(height: int, width: int) -> Array:
    """(3 + knots², pixels): 1, y and x from the centre, and smooth bumps whose squares sum to 1."""
    y, x = np.indices((height, width)).reshape(2, -1)
    knots = np.linspace(0, 1, _KNOTS)[:, None]
    down, across = (np.exp(-(((at - knots) * (_KNOTS - 1)) ** 2)) for at in (y / height, x / width))
    bumps = (down[:, None] * across[None]).reshape(_KNOTS**2, -1)
    rows = [np.ones_like(y), y - (height - 1) / 2, x - (width - 1) / 2, *bumps / np.linalg.norm(bumps, axis=0)]
    return np.array(rows, np.float32)


def _draw_warps(n: int, settings: Augmentation, height: int, width: int, random: np.random.Generator) -> Array:
    """(2, n, basis): the weights on the basis that give each output pixel's source y and x."""
    side = np.array([[height], [width]])
    turn, zoom, flip, crop = random.uniform(-1, 1, (4, n))
    shift, corner = random.uniform(-1, 1, (2, 2, n))
    angle = np.radians(settings.rotate) * turn
    kept = 1 - (1 - settings.crop) * np.abs(crop)
    scale = kept / (1 + settings.zoom * zoom)
    mirror = np.where(settings.flip & (flip < 0), -1, 1)
    cos, sin = scale * np.cos(angle), scale * np.sin(angle)
    warps = np.empty((2, n, 3 + _KNOTS**2), np.float32)
    warps[:, :, 0] = (side - 1) / 2 + side * (settings.translate * shift + (1 - kept) / 2 * corner)
    warps[:, :, 1] = cos, sin
    warps[:, :, 2] = -sin * mirror, cos * mirror
    warps[:, :, 3:] = random.standard_normal((2, n, _KNOTS**2), np.float32)
    warps[:, :, 3:] *= settings.distort * _DISTORTION * side[:, :, None]
    return warps


def _resample(images: Array, warps: Array, shape: tuple[int, int, int]) -> Array:
    """Bilinear look-up. Beyond the border, the border's pixels repeat."""
    height, width, channels = shape
    n = len(images)
    at = warps @ _basis(height, width)  # (2, n, pixels)
    at[0].clip(0, height - 1, out=at[0])
    at[1].clip(0, width - 1, out=at[1])
    whole = at.astype(np.int32)
    at -= whole.astype(np.float32)
    down, right = at.reshape(2, -1, 1)
    whole[0] *= width
    whole[0] += whole[1]
    whole[0] += np.arange(n, dtype=np.int32)[:, None] * (height * width)
    index = whole[0].ravel().astype(np.intp)
    # On the last row and column the far neighbours have weight 0; the padding gives them an address.
    pixels = np.zeros((n * height * width + width + 1, channels), images.dtype)
    pixels[: -width - 1].reshape(images.shape)[:] = images
    corners = [pixels[offset:].take(index, axis=0, mode="wrap") for offset in (0, 1, width, width + 1)]
    top, bottom = _blend(corners[0], corners[1], right), _blend(corners[2], corners[3], right)
    return _blend(top, bottom, down).reshape(images.shape)


def _blend(near: Array, far: Array, share: Array) -> Array:
    far -= near
    far *= share
    far += near
    return far
