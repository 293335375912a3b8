"""What one error figure leaves out: each class, the probabilities, the cut, and a regression's other measures."""

from dataclasses import dataclass

import numpy as np

from regtool.array_types import Array
from regtool.diagnosis.intervals import Estimate, wilson
from regtool.diagnosis.measures import Results, misranking_scores

_BINS, _FEWEST_IN_A_BIN = 10, 20


@dataclass(frozen=True)
class ClassQuality:
    label: str
    rows: int
    precision: float | None  # None if it was never predicted
    recall: float


@dataclass(frozen=True)
class ReliabilityBin:
    said: float  # the mean probability
    happened: Estimate


def by_class(results: Results, classes: tuple[str, ...]) -> list[ClassQuality]:
    """Of the classes that have rows, the lowest recall first."""
    if not classes:
        return []
    truth, predicted = results.truth, results.predicted
    rows, called, right = (
        np.bincount(numbers, minlength=len(classes)).tolist()
        for numbers in (truth, predicted, truth[truth == predicted])
    )
    found = [
        ClassQuality(label, rows[at], right[at] / called[at] if called[at] else None, right[at] / rows[at])
        for at, label in enumerate(classes)
        if rows[at]
    ]
    return sorted(found, key=lambda own: own.recall)


def rarer_class(results: Results) -> int:
    """Of two: the one that is looked for."""
    return int(results.truth.mean() <= 0.5)


def reliability(results: Results) -> list[ReliabilityBin]:
    """By decile of the rarer class's probability; over two classes, of the likeliest class's."""
    P = results.probabilities
    assert P is not None
    about = np.full(len(P), rarer_class(results)) if P.shape[1] == 2 else P.argmax(axis=1)
    said, happened = P[np.arange(len(P)), about], results.truth == about
    bins = np.array_split(np.argsort(said, kind="stable"), max(1, min(_BINS, len(P) // _FEWEST_IN_A_BIN)))
    return [ReliabilityBin(float(said[own].mean()), wilson(float(happened[own].mean()), len(own))) for own in bins]


def has_two_classes(results: Results) -> bool:
    """With probabilities, and rows of both."""
    P = results.probabilities
    return P is not None and P.shape[1] == 2 and bool(np.ptp(results.truth))


def error_by_cut(results: Results, weights: Array, cuts: Array) -> Array:
    """If the rarer class is predicted wherever its probability is over the cut. `weights` are the rows'."""
    assert results.probabilities is not None
    rarer = rarer_class(results)
    order = np.argsort(results.probabilities[:, rarer])
    members, weights = results.truth[order] == rarer, weights[order]
    below = np.searchsorted(results.probabilities[order, rarer], cuts, "right")
    missed, cleared = (np.append(0, np.cumsum(weights * own)) for own in (members, ~members))
    return np.asarray((missed[below] + cleared[-1] - cleared[below]) / weights.sum())


def other_measures(results: Results, regression: bool) -> dict[str, float]:
    """MAE and R² in regression; AUC and average precision for two classes."""
    if regression:
        misses, spread = results.predicted - results.truth, results.truth.var()
        mae = {"mae": float(np.abs(misses).mean())}
        return mae | {"r2": float(1 - np.square(misses).mean() / spread)} if spread else mae
    if not has_two_classes(results):
        return {}
    assert results.probabilities is not None
    rarer = rarer_class(results)
    everyone = np.sort(results.probabilities[:, rarer])
    members = np.sort(results.probabilities[results.truth == rarer, rarer])
    # The precision at each member's own probability, so that rows that tie are taken together.
    precisions = (len(members) - np.searchsorted(members, members)) / (
        len(everyone) - np.searchsorted(everyone, members)
    )
    return {
        "auc": float(1 - misranking_scores(results.truth, results.probabilities).mean()),
        "average_precision": float(precisions.mean()),
    }
