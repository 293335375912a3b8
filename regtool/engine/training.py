"""The one training loop, over a stack of models. A single run is a stack of one."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from regtool.array_types import Array
from regtool.engine.arrays import zeros_together
from regtool.engine.batches import Batches
from regtool.engine.cores import core_count, lasting_cores
from regtool.engine.divided import best_division, divided_epochs
from regtool.engine.early_stopping import after_epoch
from regtool.engine.evaluation import Evaluator
from regtool.engine.losses import Loss, row_losses
from regtool.engine.network import Batch
from regtool.engine.optimizers import MOMENTS
from regtool.engine.parameters import starting_weights, weight_norms
from regtool.engine.penalties import penalty
from regtool.engine.settings import Judge, LabelledRows, ModelSettings, StackSettings
from regtool.engine.sharded import Step, backpropagation
from regtool.engine.signal import DropoutLoss
from regtool.engine.state import ModelState, StackState, history_columns
from regtool.engine.update import Updater

_CURVE_ROWS = 1_000  # of the fixed sample on which the train curve is measured, in all folds together
_FEWEST_CURVE_PICTURES = 64
_DROPOUT_POINTS = 80
_MANY_STEPS = 30

_Curve = tuple[LabelledRows, Array]  # with those of its rows that are scored after each epoch


def nets_of(settings: StackSettings, models: Sequence[ModelSettings]) -> list[ModelSettings]:
    return [
        replace(model, member=model.member + member)
        for model in models
        for member in range(settings.architecture.ensemble)
    ]


class Stack:
    """The nets that are still training, with all their buffers."""

    def __init__(
        self,
        settings: StackSettings,
        nets: Sequence[ModelSettings],
        train: LabelledRows,
        state: StackState,
        curves: Sequence[_Curve] = (),
    ) -> None:
        self._settings, self._curves, convolves = settings, curves, settings.architecture.convolves
        division = best_division(settings, nets)
        self._core_count = core_count(convolves or division is not None)
        block = zeros_together(2 + len(state.moments), state.theta.shape, settings.dtype, self._core_count > 1)
        self.theta, self._gradient, self.moments = block[0], block[1], block[2:]
        self.theta[:], self.moments[:] = state.theta, state.moments
        self._batches, self._steps = Batches(settings, nets, train), settings.steps(len(train.targets))
        self._updater = Updater(settings, nets, len(train.targets), self.theta, self._gradient, self.moments)
        self._keep_probs = [net.keep_probs for net in nets]
        # Buffers are most of a conv net's memory, and take some steps to make. A long epoch keeps only those in use.
        self._spares_memory = convolves and len(train.targets) > _MANY_STEPS * settings.batch_size
        self._renew_buffers()
        self._run_divided = division and divided_epochs(division, settings, nets, train, block, self._cores)
        drops = any(min(own) < 1 for own in self._keep_probs)
        self.dropout_loss = DropoutLoss(settings, nets, train, self.theta, self._gradient) if drops else None

    def run_epoch(self, epoch: int) -> Array:
        """Returns each layer's gradient norm on the first batch: (nets, layers)."""
        with self._cores.in_place_of_blas():
            gradient_norms = (self._run_divided or self._run_steps)(epoch)
        if self._spares_memory:
            self._renew_buffers()
        return gradient_norms

    def curve_logits(self) -> list[Array]:
        return [score().copy() for score in self._scorings]

    def _run_steps(self, epoch: int) -> Array:
        first = (epoch - 1) * self._steps
        for step, batch in enumerate(self._batches.of_epoch(epoch), first):
            self._cores.wait()  # for the last update, which ran while this batch was made
            self._backpropagation_for(batch)(batch)
            if step == first:
                gradient_norms = weight_norms(self._gradient, self._settings.architecture)
            self._begin_update(step)
        self._cores.wait()
        return gradient_norms

    def _backpropagation_for(self, batch: Batch) -> Step:
        if (size := batch.X.shape[2]) not in self._backpropagations:
            if self._spares_memory:
                self._renew_buffers()
            self._backpropagations[size] = backpropagation(
                self._settings.architecture, self.theta, self._gradient, self._keep_probs, self._cores, batch
            )
        return self._backpropagations[size]

    def _renew_buffers(self) -> None:
        """Each is made at its first use."""
        self._cores = lasting_cores(self._core_count)
        self._begin_update = self._cores.in_background(self._updater.apply)
        evaluator = Evaluator(self._settings.architecture, self._settings.dtype, self._cores)
        self._scorings = [evaluator.scoring(self.theta, examples.inputs, rows) for examples, rows in self._curves]
        self._backpropagations: dict[int, Step] = {}  # by the batch's size


def start(
    settings: StackSettings, models: Sequence[ModelSettings], train: LabelledRows, theta: Array | None = None
) -> StackState:
    theta = starting_weights(settings, nets_of(settings, models)) if theta is None else theta
    columns = len(history_columns(len(settings.architecture.weights)))
    rows = _curve_rows(settings, train)
    with np.errstate(all="ignore"):
        Z = Evaluator(settings.architecture, settings.dtype).logits(theta, train.inputs, rows)
        losses = row_losses(settings.architecture.loss, Z, train.targets[rows]).mean(axis=1)
    states = tuple(
        ModelState(np.zeros((settings.epochs, columns)), weights, float(loss))
        for weights, loss in zip(np.split(theta, len(models)), losses, strict=True)
    )
    return StackState(states, theta, np.zeros((MOMENTS[settings.optimizer], *theta.shape), settings.dtype))


def epochs(
    settings: StackSettings,
    models: Sequence[ModelSettings],
    train: LabelledRows,
    dev: LabelledRows,
    judge: Judge,
    state: StackState,
) -> Iterator[StackState]:
    """Trains on from `state`, and yields a new state after every epoch, until every model has stopped."""
    architecture, ensemble, m = settings.architecture, settings.architecture.ensemble, len(train.targets)
    curves = (train, _curve_rows(settings, train)), (dev, np.arange(len(dev.targets)))
    stack = None
    while active := state.active:
        if stack is None or len(stack.theta) != len(state.theta):
            stack = Stack(settings, nets_of(settings, [models[model] for model in active]), train, state, curves)
        states = list(state.models)
        # A diverging net overflows; that shows in its record, and touches no other net.
        with np.errstate(all="ignore"):
            gradient_norms = stack.run_epoch(state.epoch + 1)
            theta, moments = stack.theta.copy(), stack.moments.copy()
            on_train, on_dev = (
                _measure(architecture.loss, judge, Z, examples.targets[rows])
                for Z, (examples, rows) in zip(stack.curve_logits(), curves, strict=True)
            )
            norms = np.hstack([weight_norms(theta, architecture), gradient_norms])
            is_sampled = state.epoch % (1 + settings.epochs // _DROPOUT_POINTS) == 0
            noisy = stack.dropout_loss.after(state.epoch + 1) if stack.dropout_loss and is_sampled else None
            for k, model in enumerate(active):
                own, own_settings = slice(k * ensemble, (k + 1) * ensemble), models[model]
                cost = [penalty(theta[own], architecture, own_settings.penalties, m)]
                record = np.concatenate([on_train[k][:2], on_dev[k][:2], cost, norms[own].sum(0) / ensemble])
                states[model] = after_epoch(states[model], record, theta[own], on_dev[k][2], own_settings.patience)
                if noisy is not None and min(own_settings.keep_probs) < 1:
                    point = state.epoch + 1, float(noisy[own].mean())
                    states[model] = replace(states[model], dropout_losses=(*states[model].dropout_losses, point))
        going_on = [states[model].status == "training" for model in active]
        if not all(going_on):
            kept = np.repeat(going_on, ensemble)
            theta, moments = theta[kept], moments[:, kept]
        state = StackState(tuple(states), theta, moments)
        yield state


def _curve_rows(settings: StackSettings, train: LabelledRows) -> Array:
    """A conv net takes an eighth of the rows: all of them would make each epoch a third longer."""
    m = len(train.targets)
    most = _CURVE_ROWS // settings.folds
    if settings.architecture.convolves:
        most = min(most, max(_FEWEST_CURVE_PICTURES, m // 8))
    return np.arange(m) if m <= most else np.sort(np.random.default_rng(0).choice(m, most, False))


def _measure(loss: Loss, judge: Judge, Z: Array, y: Array) -> list[tuple[float, float, Array]]:
    """For each model: the clean loss, the error, and what the judge keeps."""
    mean_losses = row_losses(loss, Z, y).astype(np.float64).sum(axis=1) / len(y)
    return [(mean, *judge.error(own, y)) for mean, own in zip(mean_losses.tolist(), Z, strict=True)]
