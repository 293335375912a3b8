"""The one training loop, over a stack of models. A single run is a stack of one."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from regtool.engine.arrays import Array, zeros_together
from regtool.engine.batches import Batches
from regtool.engine.early_stopping import after_epoch
from regtool.engine.evaluation import Evaluator
from regtool.engine.network import Network
from regtool.engine.optimizers import MOMENTS
from regtool.engine.parameters import starting_weights, weight_norms
from regtool.engine.penalties import penalty
from regtool.engine.settings import Examples, Knobs, Plan
from regtool.engine.state import State, Track, history_columns
from regtool.engine.update import Updater

CURVE_ROWS = 1_000  # of the fixed sample on which the train curve is measured


def nets_of(plan: Plan, models: Sequence[Knobs]) -> list[Knobs]:
    return [replace(model, member=member) for model in models for member in range(plan.architecture.ensemble)]


class Stack:
    """The nets that are still training, with all their buffers."""

    def __init__(self, plan: Plan, nets: Sequence[Knobs], train: Examples, state: State) -> None:
        block = zeros_together(2 + len(state.moments), state.theta.shape, plan.dtype)
        self.theta, self._gradient, self.moments = block[0], block[1], block[2:]
        self.theta[:], self.moments[:] = state.theta, state.moments
        self._sizes = plan.architecture.sizes
        self._batches = Batches(plan, nets, train)
        self._updater = Updater(plan, nets, len(train.targets), self.theta, self._gradient, self.moments)
        self._networks = {
            size: Network(plan.architecture, nets, self.theta, self._gradient, size) for size in self._batches.sizes
        }

    def run_epoch(self, epoch: int) -> Array:
        """Returns each layer's gradient norm on the first batch: (nets, layers)."""
        self._updater.start_epoch(epoch)
        for step, batch in enumerate(self._batches.of_epoch(epoch)):
            self._networks[batch.X.shape[1]].backpropagate(batch)
            if step == 0:
                gradient_norms = weight_norms(self._gradient, self._sizes)
            self._updater.apply(step)
        return gradient_norms


def start(plan: Plan, models: Sequence[Knobs], train: Examples, theta: Array | None = None) -> State:
    theta = starting_weights(plan, nets_of(plan, models)) if theta is None else theta
    columns = len(history_columns(len(plan.architecture.sizes) - 1))
    with np.errstate(all="ignore"):
        losses = Evaluator(plan.architecture).score(theta, train, _curve_rows(train)).losses.mean(axis=1)
    tracks = tuple(
        Track(np.zeros((plan.epochs, columns)), weights, float(loss))
        for weights, loss in zip(np.split(theta, len(models)), losses, strict=True)
    )
    return State(tracks, theta, np.zeros((MOMENTS[plan.optimizer], *theta.shape), plan.dtype))


def epochs(plan: Plan, models: Sequence[Knobs], train: Examples, dev: Examples, state: State) -> Iterator[State]:
    """Trains on from `state`, and yields a new state after every epoch, until every model has stopped."""
    sizes, ensemble, m = plan.architecture.sizes, plan.architecture.ensemble, len(train.targets)
    evaluator = Evaluator(plan.architecture)
    curves = _Curve(plan, train, _curve_rows(train)), _Curve(plan, dev, np.arange(len(dev.targets)))
    stack = None
    while active := state.active:
        if stack is None or len(stack.theta) != len(state.theta):
            stack = Stack(plan, nets_of(plan, [models[model] for model in active]), train, state)
        tracks = list(state.tracks)
        # A diverging net overflows; that shows in its record, and touches no other net.
        with np.errstate(all="ignore"):
            gradient_norms = stack.run_epoch(state.epoch + 1)
            theta, moments = stack.theta.copy(), stack.moments.copy()
            (train_scores, _), (dev_scores, predicted) = (curve.measure(evaluator, theta) for curve in curves)
            norms = np.hstack([weight_norms(theta, sizes), gradient_norms])
            for k, model in enumerate(active):
                own, knobs = slice(k * ensemble, (k + 1) * ensemble), models[model]
                cost = [penalty(theta[own], sizes, knobs, m)]
                record = np.concatenate([train_scores[k], dev_scores[k], cost, norms[own].sum(0) / ensemble])
                tracks[model] = after_epoch(tracks[model], record, theta[own], predicted[k], knobs.patience)
        going_on = [tracks[model].status == "training" for model in active]
        if not all(going_on):
            kept = np.repeat(going_on, ensemble)
            theta, moments = theta[kept], moments[:, kept]
        state = State(tuple(tracks), theta, moments)
        yield state


def _curve_rows(train: Examples) -> Array:
    m = len(train.targets)
    return np.arange(m) if m <= CURVE_ROWS else np.sort(np.random.default_rng(0).choice(m, CURVE_ROWS, False))


class _Curve:
    """Clean loss and error on fixed rows. In regression the error is the mean square, in scaled units."""

    def __init__(self, plan: Plan, examples: Examples, rows: Array) -> None:
        self._examples, self._rows, self._y = examples, rows, examples.targets[rows]
        self._regression = plan.architecture.loss == "regression"
        # Errors are counted by class, in whole numbers, so that epochs with equal errors tie exactly.
        by_class = self._y if plan.balanced_error else np.zeros(len(rows), int)
        self._order = np.argsort(by_class, kind="stable")
        _, self._starts, self._counts = np.unique(by_class[self._order], return_index=True, return_counts=True)

    def measure(self, evaluator: Evaluator, theta: Array) -> tuple[Array, Array]:
        """Loss and error (models, 2), and the predictions (models, rows)."""
        scored = evaluator.score(theta, self._examples, self._rows)
        scores = np.empty((len(scored.losses), 2))
        scores[:, 0] = scored.losses.astype(np.float64).sum(axis=1) / len(self._rows)
        if self._regression:
            scores[:, 1] = 2 * scores[:, 0]
            return scores, scored.predictions
        wrong = np.add.reduceat((scored.predictions != self._y)[:, self._order], self._starts, 1, np.intp)
        scores[:, 1] = (wrong / self._counts).sum(axis=1) / len(self._counts)
        return scores, scored.predictions.astype(np.int16)
