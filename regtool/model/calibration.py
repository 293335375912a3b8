"""From logits to probabilities that mean what they say, and from those to decisions."""

from dataclasses import dataclass, replace

import numpy as np

from regtool.array_types import Array

_CELLS = 400_000  # rows times classes, that a temperature is fitted on
_ROUNDS = 12
_PRIOR_ROWS = 2  # that speak for changing nothing, so that a small or faultless dev set cannot push far
_SHARPNESS = (0.02, 5)


@dataclass(frozen=True)
class Calibration:
    """p = softmax(Z / temperature + offsets), and the decision is the class with the largest cost × p."""

    temperature: float = 1.0
    offsets: tuple[float, ...] = ()
    costs: tuple[float, ...] = ()

    def log_probabilities(self, Z: Array) -> Array:
        """(classes, rows), from logits (outputs, rows)."""
        scores = _by_class(Z) / self.temperature + np.array(self.offsets or [0.0])[:, None]
        scores -= scores.max(axis=0)
        return np.asarray(scores - np.log(np.exp(scores).sum(axis=0)))

    def decisions(self, Z: Array) -> Array:
        if not (self.offsets or self.costs):
            return np.asarray(Z.argmax(axis=0) if len(Z) > 1 else (Z[0] > 0).astype(np.intp))
        shifts = np.array(self.offsets or [0.0]) + np.log(self.costs or [1.0])
        return np.asarray((_by_class(Z) / self.temperature + shifts[:, None]).argmax(axis=0))

    def fitted(self, Z: Array, truth: Array, with_offsets: bool) -> Calibration:
        """With the temperature, and perhaps the offsets, that make these held-out rows likeliest."""
        step = 1 + Z.size // _CELLS
        logits, truth = _by_class(Z[:, ::step]), truth[::step]
        known = np.array(self.offsets or np.zeros(len(logits)))
        counts, own = np.bincount(truth, minlength=len(logits)), logits[truth, np.arange(len(truth))]
        sharpness, offsets = 1.0, known.copy()  # sharpness is 1 / temperature, in which the loss is convex
        for _ in range(_ROUNDS):
            P = logits * sharpness + offsets[:, None]
            P = np.exp(P - P.max(axis=0))
            P /= P.sum(axis=0)
            mean = np.einsum("cr,cr->r", P, logits)
            deviations = logits - mean
            slope = (mean - own).sum() + _PRIOR_ROWS * (1 - 1 / sharpness)
            curvature = np.einsum("cr,cr,cr->", P, deviations, deviations) + _PRIOR_ROWS / sharpness**2
            if with_offsets:
                # Newton's step for all at once, since a rare class's offset and the temperature go together.
                slopes = P.sum(axis=1) - counts + _PRIOR_ROWS * (offsets - known) / 10
                crossed = np.einsum("cr,cr->c", P, deviations)
                among = np.diag(P.sum(axis=1) + _PRIOR_ROWS / 10) - P @ P.T
                hessian = np.block([[np.array([[curvature]]), crossed[None]], [crossed[:, None], among]])
                move = np.linalg.solve(hessian, np.append(slope, slopes))
            else:
                move = np.append(slope / curvature, np.zeros(len(offsets)))
            move /= max(1, np.abs(move[1:]).max(), 2 * abs(move[0]) / sharpness)
            sharpness, offsets = float(np.clip(sharpness - move[0], *_SHARPNESS)), offsets - move[1:]
            if np.abs(move).max() < 1e-3:
                break
        return Calibration(1 / sharpness, tuple(offsets.tolist()) if offsets.any() else (), self.costs)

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


def _by_class(Z: Array) -> Array:
    """A single output is the second class's logit against the first's 0."""
    return Z.astype(np.float64) if len(Z) > 1 else np.vstack([np.zeros(Z.shape), Z])
