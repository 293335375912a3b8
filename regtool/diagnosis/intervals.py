"""95% intervals: Wilson for a rate, Newcombe for a difference, bootstrap for the rest."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from statistics import NormalDist

import numpy as np

from regtool.array_types import Array
from regtool.parts import random_parts

Z_95 = NormalDist().inv_cdf(0.975)

_RESAMPLES = 600
_BUCKETS = 400
_AS_GOOD_AS_NORMAL = 100  # degrees of freedom


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float

    @classmethod
    def exact(cls, value: float) -> Estimate:
        return cls(value, value, value)

    def __sub__(self, other: Estimate) -> Estimate:
        """For estimates from different rows. From two Wilson intervals this is Newcombe's."""
        value = self.value - other.value
        return Estimate(
            value,
            value - math.hypot(self.value - self.low, other.high - other.value),
            value + math.hypot(self.high - self.value, other.value - other.low),
        )

    def __add__(self, other: Estimate) -> Estimate:
        return self - Estimate(-other.value, -other.high, -other.low)

    def shifted(self, by: float) -> Estimate:
        return Estimate(self.value + by, self.low + by, self.high + by)

    def at_least(self, floor: float) -> Estimate:
        return Estimate(max(self.value, floor), max(self.low, floor), max(self.high, floor))

    def at_most(self, ceiling: float) -> Estimate:
        return Estimate(min(self.value, ceiling), min(self.low, ceiling), min(self.high, ceiling))


def wilson(rate: float, rows: int) -> Estimate:
    pull = Z_95**2 / rows
    centre = (rate + pull / 2) / (1 + pull)
    half = Z_95 * math.sqrt(rate * (1 - rate) / rows + pull / (4 * rows)) / (1 + pull)
    return Estimate(rate, min(rate, max(0.0, centre - half)), max(rate, min(1.0, centre + half)))


def mean_of(parts: Sequence[Estimate], weights: Sequence[float]) -> Estimate:
    """Of estimates from different rows, such as each class's error."""
    shares = [(part, weight / sum(weights)) for part, weight in zip(parts, weights, strict=True)]
    value = sum(part.value * share for part, share in shares)
    below = math.hypot(*((part.value - part.low) * share for part, share in shares))
    above = math.hypot(*((part.high - part.value) * share for part, share in shares))
    return Estimate(value, value - below, value + above)


def mean_as_rate(values: Array, fewest_rows: int, groups: Array | None) -> Estimate:
    """Wilson's, for as many rows as give the spread of these values; where they have none, for `fewest_rows`."""
    mean = min(max(float(values.mean()), 0.0), 1.0)
    residuals = values - mean if groups is None else np.bincount(groups, values - mean)
    variance = float(residuals @ residuals) / len(values) ** 2
    return wilson(mean, max(1, round(mean * (1 - mean) / variance)) if variance > 1e-20 else fewest_rows)


def bootstrap(values: Array, groups: Array | None = None) -> Estimate:
    """Of a mean. Studentized, since squared errors are too skewed for plain percentiles."""
    (sums,), counts = _buckets(values[None], groups)
    weights = _resamples(len(counts))
    mean = float(sums.sum() / counts.sum())
    residuals = sums - mean * counts
    spread = math.sqrt(residuals @ residuals) / counts.sum()
    sizes = weights @ counts
    shifts = weights @ residuals / sizes
    squares = weights @ residuals**2 - 2 * shifts * (weights @ (residuals * counts)) + shifts**2 * (weights @ counts**2)
    spreads = np.sqrt(np.maximum(squares, 0)) / sizes
    varied = spreads > 1e-6 * spread
    if not varied.any():
        return Estimate.exact(mean)
    t = np.sort(shifts[varied] / spreads[varied])
    lower, upper = t[int(0.025 * len(t))], t[int(0.975 * len(t))]
    return Estimate(mean, min(mean, max(0.0, float(mean - upper * spread))), max(mean, float(mean - lower * spread)))


def paired_gain(before: Array, after: Array, groups: Array | None = None, tried: int = 1) -> Estimate:
    """How much lower `after` is on the same rows, each (seeds, rows). Widened for `tried` comparisons."""
    differences = before.mean(axis=0) - after.mean(axis=0)
    gain, rows, tail = float(differences.mean()), len(differences), 0.025 / max(tried, 1)
    residuals, units = differences - gain, rows
    if groups is not None:
        sizes = np.bincount(groups)
        # The jackknife's: a large group pulls the mean towards itself, and so hides how far off it is.
        residuals, units = (
            np.bincount(groups, residuals) / np.maximum(1 - sizes / rows, 1 / rows),
            int(np.count_nonzero(sizes)),
        )
    # One more row like the most different one, so that a handful of disagreements never looks certain.
    # Where there is none, the next row could still be a whole error.
    parts = [((residuals @ residuals + (np.square(differences).max() or 1)) / rows**2, units - 1)]
    if (seeds := len(before)) > 1:  # trials share their seeds, so those pair too
        parts.append(((before.mean(axis=1) - after.mean(axis=1)).var(ddof=1) / seeds, seeds - 1))
    # Banerjee's sum, which holds its level however few the seeds or groups.
    half = math.sqrt(sum(variance * _student(1 - tail, freedom) ** 2 for variance, freedom in parts))
    return Estimate(gain, gain - half, gain + half)


def _student(level: float, freedom: int) -> float:
    if freedom >= _AS_GOOD_AS_NORMAL:
        return NormalDist().inv_cdf(level)
    from scipy.special import stdtrit

    return float(stdtrit(max(freedom, 1), level))


def optimism(scores: Array, groups: Array | None = None) -> float:
    """How much the best of several models, (models, rows), owes to chance on these rows.

    Resample the rows, choose on those drawn, and score on the others (Tsamardinos et al. 2018).
    """
    sums, counts = _buckets(scores, groups)
    weights = _resamples(len(counts))
    left_out = weights == 0
    if len(scores) < 2 or not left_out.any():
        return 0.0
    chosen, best = (weights @ sums.T).argmin(axis=1), sums.sum(axis=1).argmin()
    # Taking the difference on the same rows cancels most of the resampling's own noise.
    return max(0.0, float(((sums[chosen] - sums[best]) * left_out).sum() / (left_out @ counts).sum()))


def _buckets(values: Array, groups: Array | None) -> tuple[Array, Array]:
    """Resampling a few hundred random buckets of rows is as good as resampling the rows, at any size."""
    bucket = random_parts(values.shape[1], groups, _BUCKETS)
    return np.array([np.bincount(bucket, row) for row in values]), np.bincount(bucket).astype(float)


@lru_cache(maxsize=4)
def _resamples(buckets: int) -> Array:
    """(resamples, buckets): how often each bucket is drawn."""
    drawn = np.random.default_rng(1).integers(buckets, size=(_RESAMPLES, buckets))
    drawn += buckets * np.arange(_RESAMPLES)[:, None]
    return np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape).astype(float)
