"""From per-row results to an error with its interval, and back to words."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from regtool.array_types import Array
from regtool.config.schema import Metric
from regtool.config.values import Auto
from regtool.diagnosis.intervals import Estimate, bootstrap, mean_as_rate, mean_of, wilson
from regtool.exceptions import InputError, suggestion

_LEAST_PROBABILITY = 1e-15


@dataclass(frozen=True)
class Results:
    """One model on one split."""

    truth: Array
    predicted: Array
    rows: Array  # places in the file
    losses: Array | None = None
    groups: Array | None = None
    probabilities: Array | None = None  # (rows, classes): of held-out rows, and of train where the metric needs them
    folds: Array | None = None  # of rows pooled over folds: the one that held each out

    @classmethod
    def joined(cls, parts: Sequence[Results]) -> Results:
        given = [name for name, array in vars(parts[0]).items() if array is not None]
        return cls(**{name: np.concatenate([vars(part)[name] for part in parts]) for name in given})

    @classmethod
    def pooled(cls, folds: Sequence[Results]) -> Results:
        return replace(cls.joined(folds), folds=np.repeat(np.arange(len(folds)), [len(fold.rows) for fold in folds]))

    def subset(self, rows: Array) -> Results:
        return Results(**{name: array[rows] for name, array in vars(self).items() if array is not None})

    @property
    def counted_once(self) -> Results:
        """For the joined training rows of several folds. A row that recurs tells less than as many rows would."""
        return replace(self, groups=self.rows if self.groups is None else self.groups)

    @property
    def bare(self) -> Results:
        """Without what only some splits have, so that they can be joined."""
        return replace(self, losses=None, folds=None)

    @property
    def outputs(self) -> Array:
        """The probabilities, or in regression the values."""
        return self.predicted if self.probabilities is None else self.probabilities

    def same_rows(self, other: Results) -> bool:
        return np.array_equal(self.rows, other.rows) and np.array_equal(self.truth, other.truth)


@dataclass(frozen=True)
class Measure:
    """Errors are judged as shares: of the rows, or of what a constant guess has, since those add."""

    metric: Metric
    variance: float = 1.0  # a constant guess's mean square, or its log loss
    costs: tuple[float, ...] = ()  # of missing each class, by which `error` is weighted

    @property
    def regression(self) -> bool:
        return self.metric == "rmse"

    @property
    def needs_probabilities(self) -> bool:
        return self.metric in ("auc", "log_loss")

    @property
    def name(self) -> str:
        names = {"rmse": "RMSE", "auc": "1 − AUC", "log_loss": "relative log loss"}
        return names.get(self.metric, "weighted error" if self.costs else self.metric.replace("_", " "))

    def row_scores(self, results: Results) -> Array:
        """Their mean is the error."""
        if not self.needs_probabilities:
            return self.decision_scores(results.truth, results.predicted)
        assert results.probabilities is not None
        return self.probability_scores(results.truth, results.probabilities)

    def decision_scores(self, truth: Array, predicted: Array) -> Array:
        """`predicted` may have a further axis in front."""
        if self.regression:
            return np.asarray(np.square(predicted - truth, dtype=np.float64) / self.variance)
        wrong = (predicted != truth).astype(np.float64)
        if self.metric != "balanced_error" and not self.costs:
            return np.asarray(wrong)
        weights = self._class_weights(np.bincount(truth))[truth]
        return np.asarray(wrong * weights / weights.mean())

    def probability_scores(self, truth: Array, probabilities: Array) -> Array:
        if self.metric == "auc":
            return misranking_scores(truth, probabilities)
        known = truth < probabilities.shape[1]
        given = probabilities[np.arange(len(truth)), truth * known] * known
        return np.asarray(-np.log(np.maximum(given, _LEAST_PROBABILITY, dtype=np.float64)) / self.variance)

    def estimate(self, results: Results) -> Estimate:
        truth, scores = results.truth, self.row_scores(results)
        if self.metric in ("rmse", "log_loss"):
            return bootstrap(scores, results.groups)
        if self.metric == "auc":
            counts = np.bincount(truth)
            return mean_as_rate(scores, int(counts[counts > 0].min()), results.groups)
        if self.metric == "error" and not self.costs:
            plain = wilson(float(scores.mean()), len(truth))
        else:
            wrong, counts = np.bincount(truth, results.predicted != truth), np.bincount(truth)
            by_class = [
                wilson(errors / rows, rows)
                for errors, rows in zip(wrong.tolist(), counts.tolist(), strict=True)
                if rows
            ]
            plain = mean_of(by_class, (self._class_weights(counts) * counts)[counts > 0].tolist())
        if results.groups is None:
            return plain
        # Rows of one group err together, so they tell less than as many separate rows.
        grouped = bootstrap(scores, results.groups)
        return Estimate(plain.value, min(plain.low, grouped.low), min(1.0, max(plain.high, grouped.high)))

    def _class_weights(self, counts: Array) -> Array:
        if self.metric == "balanced_error":
            return np.asarray(1 / np.maximum(counts, 1))
        return np.array([*self.costs, 1.0])[: len(counts)]  # the last is for a label that the model does not know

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
        return rmse_text(self.plain(share))


def rmse_text(rmse: float) -> str:
    return f"{rmse:,.0f}" if 1000 <= rmse < 1e9 else f"{rmse:.4g}"


def is_imbalanced(counts: Array) -> bool:
    """Whether the largest class is over ten times the smallest."""
    return bool(counts.any() and counts.max() > 10 * counts[counts > 0].min())


def choose_measure(
    metric: Metric | Auto, class_counts: Array, variance: float, costs: tuple[float, ...] = ()
) -> Measure:
    """From the settings, and the training rows' classes or else their target's variance."""
    if not len(class_counts):
        return Measure("rmse", variance)
    if metric == "auto":
        metric = "balanced_error" if is_imbalanced(class_counts) and not costs else "error"
    if metric == "log_loss":
        prior = class_counts[class_counts > 0] / class_counts.sum()
        return Measure(metric, float(-prior @ np.log(prior)), costs)
    return Measure(metric, costs=costs)


def class_costs(given: Mapping[str, float], classes: Sequence[str]) -> tuple[float, ...]:
    """`diagnosis.costs`, by class number."""
    costs = [1.0] * len(classes)
    for label, cost in given.items():
        alike = [number for number, own in enumerate(classes) if own.casefold() == label.casefold()]
        if label not in classes and len(alike) != 1:
            raise InputError(f"diagnosis.costs names {label!r}, which is no class.\n{suggestion(label, classes)}")
        costs[classes.index(label) if label in classes else alike[0]] = cost
    return tuple(costs) if given else ()


def misranking_scores(truth: Array, probabilities: Array) -> Array:
    """Their mean is 1 − AUC, and their spread is DeLong's. Over two classes: of each against the rest, averaged."""
    present = [own for own in np.unique(truth).tolist() if own < probabilities.shape[1]]
    judged, scores = present[-1:] if probabilities.shape[1] == 2 else present, np.zeros(len(truth))
    if len(present) < 2:
        return scores + 0.5
    for own in judged:
        members, column = truth == own, probabilities[:, own]
        # For each row, the share of the other side that it is ranked wrongly against.
        of_members, of_others = (
            1 - _share_below(column[members], column[~members]),
            _share_below(column[~members], column[members]),
        )
        error = of_members.mean()
        scores[members] += error + (of_members - error) / members.mean()
        scores[~members] += error + (of_others - error) / (~members).mean()
    return scores / len(judged)


def _share_below(values: Array, others: Array) -> Array:
    """Ties count half."""
    ordered = np.sort(others)
    return np.asarray(
        (np.searchsorted(ordered, values) + np.searchsorted(ordered, values, "right")) / (2 * len(others))
    )


def points(share: float, digits: int = 1) -> str:
    return f"{100 * share:.{digits}f} points"


def gain_text(gain: Estimate) -> str:
    small, large = sorted((abs(gain.low), abs(gain.high)))
    digits = 2 if large < 0.01 or small < 0.0005 else 1  # a limit must not look like 0 by rounding
    value, low, high = (f"{100 * share:+z.{digits}f}" for share in (gain.value, gain.low, gain.high))
    return f"{value} points ({low} to {high})"
