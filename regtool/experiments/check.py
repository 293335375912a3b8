"""The course's debugging, in seconds, before a long run."""

import math
from collections import deque
from dataclasses import dataclass, replace

import numpy as np

from regtool.config import Config
from regtool.diagnosis.checks import Check, check_gradients
from regtool.engine import training
from regtool.engine.gradient_check import Bench
from regtool.engine.penalties import penalty
from regtool.engine.settings import Examples, Knobs, Plan
from regtool.engine.state import SCORES
from regtool.experiments.translation import examples_of, knobs_of, plan_of
from regtool.experiments.workbench import Workbench

GRADIENT_TOLERANCE = 1e-5
STEPS = 40
_ROWS = 256


@dataclass(frozen=True)
class Inspection:
    gradient_difference: float
    costs: list[float]  # after each step
    activation_sizes: list[float]  # of each hidden layer
    gradient_norms: list[float]  # of each layer
    problems: list[Check]


def check(config: Config) -> Inspection:
    workbench = Workbench()
    config = workbench.resolve(config)
    workbench.announce(config)
    dataset = workbench.dataset(config)
    plan, net, train = (plan_of(config, dataset), knobs_of(config), examples_of(dataset.parts["train"], dataset))
    m = len(train.targets)
    rows = np.random.default_rng(0).permutation(m)[:_ROWS]
    sample = Examples(dataset.parts["train"].inputs.subset(rows), train.targets[rows])
    with np.errstate(all="ignore"):
        bench = Bench(plan, net, train)
        (sizes, norms), difference = bench.signal(), bench.difference()
    # λ shrinks with the rows, so that λ/m is the real run's.
    costs = _costs(plan, replace(net, lambd=net.lambd * len(rows) / m, l1=net.l1 * len(rows) / m), sample)
    problems = list(check_gradients(np.array([norms]), config))
    if not difference < GRADIENT_TOLERANCE and not problems:
        message = f"Back-propagation and finite differences differ by {difference:.1e}."
        problems.append(Check("gradient_check", message, "Normalize the inputs; if that is so, report it as a bug."))
    if not (math.isfinite(costs[-1]) and costs[-1] < costs[0] * (1 - 1e-4)):
        message = f"With dropout off, the cost went from {costs[0]:.4g} to {costs[-1]:.4g}."
        way = "Raise" if costs[-1] <= costs[0] else "Lower"
        problems.append(Check("cost_not_falling", message, f"{way} the learning rate, and normalize the inputs."))
    return Inspection(difference, costs, sizes, norms, problems)


def _costs(plan: Plan, net: Knobs, sample: Examples) -> list[float]:
    """J at the start and after each full-batch step, with nothing random and nothing but J driving the steps."""
    plan = replace(plan, epochs=STEPS, batch_size=len(sample.targets), schedule="constant")
    plan = replace(plan, augmentation=None, label_smoothing=0, class_weights=None)
    net = replace(net, keep_probs=(1,) * len(net.keep_probs), patience=None, weight_decay=0, max_norm=None)
    state = training.start(plan, [net], sample)
    first = state.tracks[0].starting_loss + penalty(state.theta, plan.architecture.sizes, net, len(sample.targets))
    history = deque(training.epochs(plan, [net], sample, sample, state), maxlen=1)[0].tracks[0].history
    return [first, *(history[:, SCORES.index("train_loss")] + history[:, SCORES.index("penalty")]).tolist()]
