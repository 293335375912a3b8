"""Data sets that are made on the spot, for examples and tests."""

from statistics import NormalDist

import numpy as np

from regtool.array_types import Array
from regtool.config.schema import GenerateConfig
from regtool.exceptions import InputError
from regtool.limits import require_memory

_SIDE = 16
# Seven strokes (x₁, y₁, x₂, y₂), and the ones that each digit lights on a seven-segment display.
_STROKES = np.array(
    [(-1, -2, 1, -2), (1, -2, 1, 0), (1, 0, 1, 2), (-1, 2, 1, 2), (-1, 0, -1, 2), (-1, -2, -1, 0), (-1, 0, 1, 0)]
)
_DIGITS = ("012345", "12", "01346", "01236", "1256", "02356", "023456", "012", "0123456", "012356")


def generate(settings: GenerateConfig, seed: int) -> tuple[Array, Array]:
    random, rows = np.random.default_rng([seed, 1]), settings.rows
    width = 10 * _SIDE**2 if settings.kind == "glyphs" else settings.features
    require_memory(24 * rows * width, "Generating the data", "Lower data.generate.rows or features.")
    if settings.kind == "glyphs":
        return _glyphs(rows, settings.noise, random)
    y, along = np.arange(rows) % 2, random.random(rows)
    if settings.kind == "gaussians":
        # Unit Gaussians whose centres lie d either side of a plane have the Bayes error Φ(−d).
        offset = -NormalDist().inv_cdf(settings.bayes_error) / np.sqrt(settings.features)
        return random.standard_normal((rows, settings.features)) + offset * (2 * y[:, None] - 1), y
    if settings.kind == "curve":
        X = random.uniform(-3, 3, (rows, settings.features))
        return X, np.sin(2 * X[:, 0]) + X[:, 0] / 3 + random.normal(0, settings.noise, rows)
    if settings.features < 2:
        raise InputError(f"{settings.kind} lie in a plane.\nSet data.generate.features to 2 or more.")
    if settings.kind == "moons":
        points = np.where(y, 1 + 0.5j - np.exp(1j * np.pi * along), np.exp(1j * np.pi * along))
    elif settings.kind == "circles":
        points = np.where(y, 0.5, 1.5) * np.exp(2j * np.pi * along)
    else:
        points = (0.5 + 3.5 * np.sqrt(along)) * np.exp(1j * np.pi * (3.5 * np.sqrt(along) + y))
    plane = np.column_stack([points.real, points.imag]) + random.normal(0, settings.noise, (rows, 2))
    return np.hstack([plane, random.standard_normal((rows, settings.features - 2))]), y


def _glyphs(rows: int, noise: float, random: np.random.Generator) -> tuple[Array, Array]:
    """Each digit turned, scaled and shifted at random, so that augmentation has something to teach."""
    y = np.arange(rows) % len(_DIGITS)
    down, across = np.indices((_SIDE, _SIDE)).reshape(2, -1) - (_SIDE - 1) / 2
    pose = random.uniform(1.9, 2.6, (rows, 1)) * np.exp(1j * random.uniform(-0.3, 0.3, (rows, 1)))
    shift = random.uniform(-2, 2, (rows, 2)) @ np.array([[1], [1j]])
    points = (across + 1j * down - shift) / pose  # (rows, pixels), in the glyph's own frame
    distance = np.full(points.shape, np.inf)
    for number, (x1, y1, x2, y2) in enumerate(_STROKES):
        lit = np.array([str(number) in digit for digit in _DIGITS])[y]
        nearest = points.real.clip(x1, x2) + 1j * points.imag.clip(y1, y2)
        distance[lit] = np.minimum(distance, np.abs(points - nearest))[lit]
    ink = np.exp(-((distance / 0.45) ** 2)) + random.normal(0, noise, points.shape)
    return (255 * ink.clip(0, 1)).astype(np.uint8).reshape(rows, _SIDE, _SIDE), y
