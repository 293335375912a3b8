"""The course's debugging, in seconds, before a long run."""

import math
from dataclasses import dataclass, replace

import numpy as np

from regtool.config import Config, changed
from regtool.config.regularizers import switched_off
from regtool.data.prepare.dataset import Dataset, Fold, ScaledRows
from regtool.diagnosis.checks import Check
from regtool.diagnosis.training_checks import check_gradients
from regtool.engine.gradient_check import GradientCheck
from regtool.model.fit import fit
from regtool.model.resolving import resolve

GRADIENT_TOLERANCE = 1e-5
_STEPS = 40
_ROWS = 256
_NOT_IN_J = (
    "keep_prob",
    "input_keep_prob",
    "max_norm",
    "weight_decay",
    "label_smoothing",
    "augmentation",
    "early_stopping",
)


@dataclass(frozen=True)
class Inspection:
    gradient_difference: float
    costs: list[float]  # at the start, and after each step
    activation_sizes: list[float]  # of each hidden layer
    gradient_norms: list[float]  # of each layer
    checks: list[Check]  # that found a problem


def inspect(config: Config, dataset: Dataset) -> Inspection:
    resolved = resolve(config, dataset)
    with np.errstate(all="ignore"):
        gradients = GradientCheck(
            resolved.stack, resolved.model, ScaledRows.of(dataset.folds[0].train, resolved.judge.target)
        )
        (sizes, norms), difference = gradients.signal(), gradients.difference()
    costs, problems = _costs(config, dataset), list(check_gradients(np.array([norms]), config))
    if not difference < GRADIENT_TOLERANCE and not problems:
        message = f"Back-propagation and finite differences differ by {difference:.1e}."
        problems.append(Check("gradient_check", message, "Normalize the inputs; if that is so, report it as a bug."))
    if not (math.isfinite(costs[-1]) and costs[-1] < costs[0] * (1 - 1e-4)):
        message = f"With dropout off, the cost went from {costs[0]:.4g} to {costs[-1]:.4g}."
        way = "Raise" if costs[-1] <= costs[0] else "Lower"
        problems.append(Check("cost_not_falling", message, f"{way} the learning rate, and normalize the inputs."))
    return Inspection(difference, costs, sizes, norms, problems)


def _costs(config: Config, dataset: Dataset) -> list[float]:
    """J over full-batch steps on a few rows, with nothing random and nothing but J driving the steps."""
    train, penalties = dataset.folds[0].train, config.regularization
    sample = train.subset(np.random.default_rng(0).permutation(len(train))[:_ROWS])
    share = len(sample) / len(train)  # by which λ shrinks, so that λ/m is the real run's
    plain = switched_off(*_NOT_IN_J) | {"lambda": penalties.lambd * share, "l1": penalties.l1 * share}
    plain |= {"epochs": _STEPS, "batch_size": "full", "schedule": "constant", "class_weights": None, "folds": None}
    found = fit(
        changed(config, plain), replace(dataset, splits={"train": sample, "dev": sample}, folds=[Fold(sample, sample)])
    )
    return [found.training.starting_cost or 0.0, *(found.history["train_loss"] + found.history["penalty"]).tolist()]
