"""From per-row results to an error with its interval, and back to words."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from regtool.array_types import Array
from regtool.config.schema import Metric
from regtool.diagnosis.intervals import Estimate, bootstrap, mean_of, wilson


@dataclass(frozen=True)
class Results:
    """One model on one split."""

    truth: Array
    predicted: Array
    rows: Array  # places in the file
    losses: Array | None = None
    groups: Array | None = None
    probabilities: Array | None = None  # (rows, classes), of held-out rows
    folds: Array | None = None  # of rows pooled over folds: the one that held each out

    @classmethod
    def pooled(cls, parts: Sequence["Results"]) -> "Results":
        given = [name for name, array in vars(parts[0]).items() if array is not None]
        folds = np.repeat(np.arange(len(parts)), [len(part.rows) for part in parts])
        return cls(**{name: np.concatenate([vars(part)[name] for part in parts]) for name in given}, folds=folds)

    def same_rows(self, other: "Results") -> bool:
        return np.array_equal(self.rows, other.rows) and np.array_equal(self.truth, other.truth)


@dataclass(frozen=True)
class Measure:
    """Errors are judged as shares: of the rows, or in regression of the target's variance, as only squares add."""

    metric: Metric
    variance: float = 1.0

    @property
    def regression(self) -> bool:
        return self.metric == "rmse"

    @property
    def name(self) -> str:
        return "RMSE" if self.regression else self.metric.replace("_", " ")

    def row_scores(self, truth: Array, predicted: Array) -> Array:
        """Their mean over the last axis is the error."""
        if self.regression:
            return np.asarray(np.square(predicted - truth, dtype=np.float64) / self.variance)
        wrong = (predicted != truth).astype(np.float64)
        if self.metric == "error":
            return np.asarray(wrong)
        counts = np.bincount(truth)
        return np.asarray(wrong * len(truth) / (np.count_nonzero(counts) * counts[truth]))

    def estimate(self, results: Results) -> Estimate:
        truth, scores = results.truth, self.row_scores(results.truth, results.predicted)
        if self.regression:
            return bootstrap(scores, results.groups)
        if self.metric == "error":
            plain = wilson(float(scores.mean()), len(truth))
        else:
            wrong, counts = (np.bincount(truth, results.predicted != truth).tolist(), np.bincount(truth).tolist())
            plain = mean_of([wilson(errors / rows, rows) for errors, rows in zip(wrong, counts, strict=True) if rows])
        if results.groups is None:
            return plain
        # Rows of one group err together, so they tell less than as many separate rows.
        grouped = bootstrap(scores, results.groups)
        return Estimate(plain.value, min(plain.low, grouped.low), min(1.0, max(plain.high, grouped.high)))

    def plain(self, share: float) -> float:
        """As users state errors: a rate, or an RMSE in the target's units."""
        return math.sqrt(max(share, 0) * self.variance) if self.regression else share

    def plain_estimate(self, error: Estimate) -> Estimate:
        return Estimate(*map(self.plain, (error.value, error.low, error.high)))

    def share(self, plain: float) -> float:
        return plain * plain / self.variance if self.regression else plain

    def text(self, share: float) -> str:
        if not self.regression:
            return f"{share:.2%}" if 0 < share < 0.02 and round(share, 3) != share else f"{share:.1%}"
        rmse = self.plain(share)
        return f"{rmse:,.0f}" if 1000 <= rmse < 1e9 else f"{rmse:.4g}"


def is_imbalanced(counts: Array) -> bool:
    """Whether the largest class is over ten times the smallest."""
    return bool(counts.any() and counts.max() > 10 * counts[counts > 0].min())


def choose_measure(metric: str, class_counts: Array, variance: float) -> Measure:
    """From the setting, and the training rows' classes or else their target's variance."""
    if not len(class_counts):
        return Measure("rmse", variance)
    balanced = is_imbalanced(class_counts) if metric == "auto" else metric == "balanced_error"
    return Measure("balanced_error" if balanced else "error")


def points(share: float) -> str:
    return f"{100 * share:.1f} points"


def gain_text(gain: Estimate) -> str:
    small, large = sorted((abs(gain.low), abs(gain.high)))
    digits = 2 if large < 0.01 or small < 0.0005 else 1  # a limit must not look like 0 by rounding
    value, low, high = (f"{100 * share:+z.{digits}f}" for share in (gain.value, gain.low, gain.high))
    return f"{value} points ({low} to {high})"
