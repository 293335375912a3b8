"""Pictures have no columns, so slices and drift are told in a few of their properties."""

import numpy as np

from regtool.array_types import Array
from regtool.data.columns import Table
from regtool.data.examples import Images
from regtool.data.prepare.dataset import Split

_PIXELS_AT_ONCE = 2_000_000


def properties(split: Split) -> Table:
    """Each in percent: of white, or for the subject's size, of the picture's side."""
    images = split.examples.inputs
    assert isinstance(images, Images)
    pieces = np.array_split(split.inputs.rows, 1 + len(split) * images.pixels[0].size // _PIXELS_AT_ONCE)
    parts = [_measured(images.pixels[rows].astype(np.float32) / images.white) for rows in pieces if len(rows)]
    return {name: 100 * np.concatenate([part[name] for part in parts]).astype(float) for name in parts[0]}


def _measured(pixels: Array) -> dict[str, Array]:
    grey = pixels.mean(axis=3)
    # The subject is whatever differs from the border.
    border = np.concatenate([grey[:, 0], grey[:, -1], grey[:, :, 0], grey[:, :, -1]], axis=1)
    subject = np.abs(grey - np.median(border, axis=1)[:, None, None]) + 1e-9
    spreads = []
    for profile in (subject.sum(axis=1), subject.sum(axis=2)):
        places, weights = np.linspace(0, 1, profile.shape[1]), profile / profile.sum(axis=1, keepdims=True)
        spreads.append(np.maximum(weights @ places**2 - (weights @ places) ** 2, 0))
    steps = [np.abs(np.diff(grey, axis=axis)).sum(axis=(1, 2)) / grey[0].size for axis in (1, 2)]
    found = {
        "brightness": grey.mean(axis=(1, 2)),
        "contrast": grey.std(axis=(1, 2)),
        "sharpness": (steps[0] + steps[1]) / 2,
        "the subject's size": np.sqrt(6 * (spreads[0] + spreads[1])),  # of an even square with that spread
    }
    return found | ({"colourfulness": np.ptp(pixels, axis=3).mean(axis=(1, 2))} if pixels.shape[3] > 1 else {})
