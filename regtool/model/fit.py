"""The core: a config and a dataset in, a `Fit` out. Nothing else starts the engine's loop."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from regtool.array_types import Array
from regtool.blas import blas_threads
from regtool.config import Config
from regtool.data.prepare.dataset import Dataset, prepare
from regtool.diagnosis.evidence import TrainingFacts
from regtool.diagnosis.intervals import optimism
from regtool.diagnosis.measures import Results
from regtool.engine import training
from regtool.engine.penalties import penalty
from regtool.engine.state import ModelState, StackState, history_columns
from regtool.model.illustrations import Illustrations, illustrate
from regtool.model.model import Model
from regtool.model.resolving import ResolvedConfig, resolve

_ROWS_FOR_DEAD_UNITS = 500


@dataclass(frozen=True)
class Fit:
    """One that diverged has only its history."""

    config: Config
    training: TrainingFacts
    history: Mapping[str, Array]  # by column, a value for each epoch
    model: Model | None = None
    results: Mapping[str, Results] = field(default_factory=dict)  # by split; `folds` is all their held-out rows
    illustrations: Illustrations = field(default_factory=Illustrations)


def fit(config: Config, dataset: Dataset) -> Fit:
    """Trains the config, and its folds if it has any."""
    folds = (prepare(dataset.raw, config.data, config.training.dtype, fold) for fold in range(config.data.folds or 0))
    return with_folds(fit_stack([config], dataset)[0], [fit_stack([config], fold)[0] for fold in folds])


def fit_stack(
    configs: Sequence[Config],
    dataset: Dataset,
    score_test: bool = True,
    restore: Callable[[StackState], StackState] = lambda fresh: fresh,
    on_epoch: Callable[[StackState], None] = lambda state: None,
) -> list[Fit]:
    """`fit` for one split or fold, of configs that share their `StackSettings`. Each comes out as it would alone."""
    started, resolved = time.perf_counter(), [resolve(config, dataset) for config in configs]
    stack, models = resolved[0].stack, [own.model for own in resolved]
    train, dev = dataset.splits["train"], dataset.splits["dev"]
    with blas_threads(resolved[0].threads), np.errstate(all="ignore"):
        fresh = training.start(stack, models, train)
        state = restore(fresh)
        for state in training.epochs(stack, models, train, dev, state):  # noqa: B020  (the last one is the result)
            on_epoch(state)
        seconds = (time.perf_counter() - started) / len(models)
        fits = []
        for own, first, last in zip(resolved, fresh.models, state.models, strict=True):
            cost = first.starting_loss + penalty(first.weights, stack.architecture, own.model.penalties, len(train))
            parameters = stack.architecture.parameters * stack.architecture.ensemble
            facts = TrainingFacts(
                "diverged", last.epochs, last.best_epoch, parameters, seconds=seconds, starting_cost=cost
            )
            fits.append(_finished(own, dataset, last, facts, score_test))
    return fits


def with_folds(main: Fit, folds: Sequence[Fit]) -> Fit:
    """The delivered model's fit, with the held-out rows of all folds beside it."""
    if not folds or main.model is None:
        return main
    if diverged := next((fold for fold in folds if fold.model is None), None):
        return diverged
    held_out = [fold.results["dev"] for fold in folds]
    mean = float(np.average([fold.training.optimism for fold in folds], weights=[len(own.truth) for own in held_out]))
    results = {**main.results, "folds": Results.pooled(held_out)}
    return replace(main, training=replace(main.training, optimism=mean), results=results)


def _finished(config: ResolvedConfig, dataset: Dataset, state: ModelState, facts: TrainingFacts, test: bool) -> Fit:
    architecture = config.stack.architecture
    history = dict(zip(history_columns(len(architecture.weights)), state.history.T, strict=True))
    diverged = Fit(config.written, facts, history)
    if state.status == "diverged":
        return diverged
    model = Model(architecture, dataset.preprocessing, state.weights)
    wanted = ["dev"] if dataset.fold is not None else [name for name in dataset.splits if name != "test" or test]
    results = {name: model.score(dataset.splits[name], with_probabilities=name != "train") for name in wanted}
    if not all(np.isfinite(own.predicted).all() for own in results.values()):
        return diverged
    facts = replace(facts, status="completed", optimism=_epoch_optimism(config, dataset, state))
    if dataset.fold is not None:
        return Fit(config.written, facts, history, model, results)
    train = dataset.splits["train"]
    dead = model.evaluator().dead_units(model.theta, train.inputs, train.sample(_ROWS_FOR_DEAD_UNITS))
    shown = illustrate(model, dataset, results["dev"], config.stack.augmentation).allowed_by(config.written)
    return Fit(config.written, replace(facts, dead_units=dead), history, model, results, shown)


def _epoch_optimism(config: ResolvedConfig, dataset: Dataset, state: ModelState) -> float:
    if not state.contenders:
        return 0.0
    dev, epochs = dataset.splits["dev"], sorted(state.contenders, key=lambda epoch: (epoch != state.best_epoch, epoch))
    predicted = dataset.preprocessing.target.unscaled(np.array([state.contenders[epoch] for epoch in epochs]))
    return optimism(config.measure.row_scores(dev.truth, predicted), dev.groups)
