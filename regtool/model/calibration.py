"""From logits to probabilities that mean what they say, and from those to decisions."""

from dataclasses import dataclass, replace

import numpy as np

from regtool.array_types import Array

_CELLS = 400_000  # rows times classes, that a temperature is fitted on
_ROUNDS = 30
_PRIOR_ROWS = 2  # that speak for changing nothing, so that a small or faultless dev set cannot push far
_SHARPNESS = (0.02, 5)
_FIRST_STRAY_SHARE = 0.01
_ROWS_TO_A_STRAY = 20  # imagined beside one stray row, which keeps the share of such rows above 0


@dataclass(frozen=True)
class Calibration:
    """p = (1 − Σ floors) · softmax(Z / temperature + offsets) + floors.

    The decision is the class with the largest cost × p.
    """

    temperature: float = 1.0
    offsets: tuple[float, ...] = ()
    costs: tuple[float, ...] = ()
    floors: tuple[float, ...] = ()  # since some rows defy any model, however sure it is

    def log_probabilities(self, Z: Array) -> Array:
        """(classes, rows), from logits (outputs, rows)."""
        scores = _logits_by_class(Z) / self.temperature + np.array(self.offsets or [0.0])[:, None]
        scores -= scores.max(axis=0)
        scores -= np.log(np.exp(scores).sum(axis=0))
        if self.floors:
            scores = np.log((1 - sum(self.floors)) * np.exp(scores) + np.array(self.floors)[:, None])
        return np.asarray(scores)

    def decisions(self, Z: Array) -> Array:
        if self.floors or self.offsets or self.costs:
            return np.asarray((self.log_probabilities(Z) + np.log(self.costs or [1.0])[:, None]).argmax(axis=0))
        return np.asarray(Z.argmax(axis=0) if len(Z) > 1 else (Z[0] > 0).astype(np.intp))

    def fitted(self, Z: Array, truth: Array, by_class: bool) -> Calibration:
        """With the temperature that makes these held-out rows likeliest; and `by_class`, the offsets and floors.

        The floors stand for a share of stray rows, whose class follows the base rates, whatever their inputs.
        """
        step = 1 + Z.size // _CELLS
        logits, truth = _logits_by_class(Z[:, ::step]), truth[::step]
        known, rows = np.array(self.offsets or np.zeros(len(logits))), np.arange(len(truth))
        base_rates = (np.bincount(truth, minlength=len(logits)) + 1) / (len(truth) + len(logits))
        sharpness, offsets = 1.0, known.copy()  # sharpness is 1 / temperature, in which the loss is convex
        stray, weights = _FIRST_STRAY_SHARE, np.ones(len(truth))
        for _ in range(_ROUNDS):
            P = logits * sharpness + offsets[:, None]
            P = np.exp(P - P.max(axis=0))
            P /= P.sum(axis=0)
            if by_class:
                stray, weights = _stray_share(stray, P[truth, rows], base_rates[truth])
            mean = np.einsum("cr,cr->r", P, logits)
            deviations, weighted = logits - mean, P * weights
            slope = weights @ (mean - logits[truth, rows]) + _PRIOR_ROWS * (1 - 1 / sharpness)
            curvature = np.einsum("cr,cr,cr->", weighted, deviations, deviations) + _PRIOR_ROWS / sharpness**2
            if by_class:
                # Newton's step for all at once, since a rare class's offset and the temperature go together.
                expected, counts = weighted.sum(axis=1), np.bincount(truth, weights, len(logits))
                slopes = expected - counts + _PRIOR_ROWS * (offsets - known) / 10
                crossed = np.einsum("cr,cr->c", weighted, deviations)
                among = np.diag(expected + _PRIOR_ROWS / 10) - weighted @ P.T
                hessian = np.block([[np.array([[curvature]]), crossed[None]], [crossed[:, None], among]])
                move = np.linalg.solve(hessian, np.append(slope, slopes))
            else:
                move = np.append(slope / curvature, np.zeros(len(offsets)))
            move /= max(1, np.abs(move[1:]).max(), 2 * abs(move[0]) / sharpness)
            sharpness, offsets = float(np.clip(sharpness - move[0], *_SHARPNESS)), offsets - move[1:]
            if np.abs(move).max() < 1e-3:
                break
        floors = tuple((stray * base_rates).tolist()) if by_class else ()
        return Calibration(1 / sharpness, tuple(offsets.tolist()) if offsets.any() else (), self.costs, floors)

    def matched(self, Z: Array, shares: Array) -> Calibration:
        """With the offsets under which these rows' mean probabilities are `shares`."""
        found = self
        for _ in range(_ROUNDS):
            P = np.exp(found.log_probabilities(Z))
            # Half of Newton's step for each class alone, since the others move too.
            move = (Z.shape[1] * shares - P.sum(axis=1)) / ((P * (1 - P)).sum(axis=1) + _PRIOR_ROWS) / 2
            if np.abs(move).max() < 1e-3:
                break
            found = replace(found, offsets=tuple((move.clip(-1, 1) + (found.offsets or 0)).tolist()))
        return found


def _stray_share(share: float, said: Array, base_rates: Array) -> tuple[float, Array]:
    """Newton's step for the share of rows that follow the base rates, and how likely each row is not to be one.

    `said` and `base_rates` are of each row's own class.
    """
    pulls = (base_rates - said) / ((1 - share) * said + share * base_rates)
    slope = pulls.sum() + 1 / share - _ROWS_TO_A_STRAY / (1 - share)
    curvature = pulls @ pulls + 1 / share**2 + _ROWS_TO_A_STRAY / (1 - share) ** 2
    share = float(np.clip(share + slope / curvature, share / 4, (1 + share) / 2))
    return share, (1 - share) * said / ((1 - share) * said + share * base_rates)


def _logits_by_class(Z: Array) -> Array:
    """A single output is the second class's logit against the first's 0."""
    return Z.astype(np.float64) if len(Z) > 1 else np.vstack([np.zeros(Z.shape), Z])
