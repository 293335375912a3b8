"""The core: a config and a dataset in, a `Fit` out. Nothing else starts the engine's loop."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from regtool.array_types import Array
from regtool.blas import blas_threads
from regtool.config import Config
from regtool.data.prepare.dataset import Dataset, ScaledRows
from regtool.diagnosis.evidence import TrainingFacts
from regtool.diagnosis.intervals import optimism
from regtool.diagnosis.measures import Results
from regtool.engine import training
from regtool.engine.evaluation import Evaluator
from regtool.engine.gradient_check import GradientCheck
from regtool.engine.parameters import starting_weights
from regtool.engine.penalties import penalty
from regtool.engine.settings import ModelSettings, StackSettings
from regtool.engine.state import SCORES, ModelState, StackState, history_columns
from regtool.model.averaging import as_likely_as_members, averaging_gain, fold_outputs
from regtool.model.illustrations import Illustrations, illustrate
from regtool.model.model import Model
from regtool.model.outputs import EpochJudge
from regtool.model.resolving import ResolvedConfig, resolve
from regtool.model.starting_scales import starting_scales

_DEV_ROWS_ALWAYS_WATCHED = 20_000
_ROWS_FOR_DEAD_UNITS = 500
_CLASS_ROWS_FOR_OFFSETS = 100
_FEWEST_LAYERS_FOR_SIGNAL = 3
_SPLITS: tuple[str, ...] = ("train", "train_dev", "dev", "test", "folds")


@dataclass(frozen=True)
class Fit:
    """One that diverged has only its history."""

    config: Config
    training: TrainingFacts
    history: Mapping[str, Array]  # by column, a value for each epoch
    model: Model | None = None
    results: Mapping[str, Results] = field(default_factory=dict)  # by split
    illustrations: Illustrations = field(default_factory=Illustrations)


@dataclass(frozen=True)
class FoldNets:
    """One config's nets from one fold; or, without folds, all its nets."""

    theta: Array
    history: Array
    training: TrainingFacts
    dropout_losses: Array  # (points, 2): an epoch, and the loss

    @property
    def error_at_best(self) -> float:
        """On dev, before calibration."""
        return float(self.history[self.training.best_epoch - 1, SCORES.index("dev_error")])


def fit(config: Config, dataset: Dataset) -> Fit:
    """Its two halves stand apart below, so that many configs and folds can share a stack and the cores."""
    return deliver(config, dataset, [train_fold([config], dataset, fold)[0] for fold in range(len(dataset.folds))])


def train_fold(
    configs: Sequence[Config],
    dataset: Dataset,
    fold: int,
    restore: Callable[[StackState], StackState] = lambda fresh: fresh,
    on_epoch: Callable[[StackState], None] = lambda state: None,
) -> list[FoldNets]:
    """For configs that share their `StackSettings`. Each comes out as it would alone."""
    started, resolved = time.perf_counter(), [resolve(config, dataset) for config in configs]
    stack, judge, parts = resolved[0].stack, resolved[0].judge, dataset.folds[fold]
    # Scoring a dev set that dwarfs train, after every epoch, would be nearly all of the work.
    watched = parts.dev.drawn(max(_DEV_ROWS_ALWAYS_WATCHED, len(parts.train)))
    models = [replace(own.model, member=fold * stack.architecture.ensemble) for own in resolved]
    train, dev = (ScaledRows.of(split, judge.target) for split in (parts.train, watched))
    with blas_threads(resolved[0].threads), np.errstate(all="ignore"):
        scales = starting_scales(parts.train, len(dataset.classes)) if configs[0].network.input_scale else None
        fresh = training.start(stack, models, train, starting_weights(stack, training.nets_of(stack, models), scales))
        state = restore(fresh)
        for state in training.epochs(stack, models, train, dev, judge, state):  # noqa: B020  (the last is the result)
            on_epoch(state)
        seconds, found = (time.perf_counter() - started) / len(models), []
        for own, first, last in zip(models, fresh.models, state.models, strict=True):
            facts = TrainingFacts(
                status="diverged" if last.status == "diverged" else "completed",
                epochs=last.epochs,
                best_epoch=last.best_epoch,
                parameters=stack.architecture.parameters * stack.architecture.ensemble,
                optimism=_epoch_optimism(last, judge, dev.targets, watched.groups) * (len(watched) / len(parts.dev)),
                seconds=seconds,
                starting_cost=first.starting_loss
                + penalty(first.weights, stack.architecture, own.penalties, len(train.targets)),
            )
            if fold == 0:
                facts = _with_starting_signal(facts, stack, own, train)
            found.append(FoldNets(last.weights, last.history, facts, np.array(last.dropout_losses)))
    return found


def deliver(config: Config, dataset: Dataset, folds: Sequence[FoldNets], score_test: bool = True) -> Fit:
    """The average of all folds' nets, calibrated. Each row of train and dev is judged by its own fold's nets."""
    resolved = resolve(config, dataset)
    columns = history_columns(len(resolved.stack.architecture.weights))
    if failed := next((fold for fold in folds if fold.training.status == "diverged"), None):
        return Fit(resolved.written, failed.training, dict(zip(columns, failed.history.T, strict=True)))
    facts, history = _together(folds)
    diverged = Fit(resolved.written, replace(facts, status="diverged"), dict(zip(columns, history.T, strict=True)))
    with blas_threads(resolved.threads), np.errstate(all="ignore"):
        model, results = _calibrated(resolved, dataset, folds)
        error = float(resolved.judge.measure.row_scores(results["dev"]).mean())
        # Calibration moves the cut, which undoes some of the best epoch's luck. That part is in the error already.
        undone = max(0.0, error - float(np.mean([fold.error_at_best for fold in folds])))
        facts = replace(facts, optimism=max(0.0, facts.optimism - undone))
        if unseen := dataset.unseen:
            each, average = fold_outputs(model, len(folds), unseen), model.score(unseen).outputs
            facts = replace(facts, averaging=averaging_gain(resolved.judge, each, average, error))
        if dataset.classes and len(folds) > 1:
            model = as_likely_as_members(model, len(folds), dataset.splits["dev"])
        for name in ("train_dev", "test") if score_test else ("train_dev",):
            if name in dataset.splits:
                results[name] = model.score(dataset.splits[name])
        if not all(np.isfinite(own.predicted).all() for own in results.values()):
            return diverged
        train = dataset.splits["train"]
        evaluator = Evaluator(model.architecture, resolved.stack.dtype)
        facts = replace(
            facts, dead_units=evaluator.dead_units(model.theta, train.inputs, train.sample(_ROWS_FOR_DEAD_UNITS))
        )
        shown = illustrate(model, dataset, results["dev"], resolved.stack.augmentation).allowed_by(resolved.written)
        shown = replace(shown, dropout_losses=folds[0].dropout_losses.T if folds[0].dropout_losses.size else None)
    in_order = {name: results[name] for name in _SPLITS if name in results}
    return Fit(resolved.written, facts, diverged.history, model, in_order, shown)


def _calibrated(
    config: ResolvedConfig, dataset: Dataset, folds: Sequence[FoldNets]
) -> tuple[Model, dict[str, Results]]:
    """The model, with the results of train and dev."""
    stack, calibration = config.stack, config.judge.calibration
    preprocessing = replace(dataset.preprocessing, target=config.judge.target)
    members = [Model(stack.architecture, preprocessing, fold.theta) for fold in folds]
    logits = [member.logits(rows.dev) for member, rows in zip(members, dataset.folds, strict=True)]
    if dataset.classes and all(np.isfinite(Z).all() for Z in logits):
        # A temperature changes no plain decision. The rest is for where training bent the odds, or the cut is moved.
        by_class = bool(calibration.offsets or calibration.costs or stack.label_smoothing)
        # Folds hold out every row, which is mostly too many for offsets to flatter.
        by_class |= len(folds) > 1 and bool(dataset.class_counts.min() >= _CLASS_ROWS_FOR_OFFSETS)
        truth = dataset.splits["dev"].truth
        if dataset.dev_may_differ:  # offsets would rule out a class that dev lacks, and favour one that train lacks
            by_class &= np.array_equal(np.unique(truth), np.flatnonzero(dataset.class_counts))
        calibration = calibration.fitted(np.hstack(logits), truth, by_class)
    trained, held_out = [], []
    for member, Z, rows in zip(members, logits, dataset.folds, strict=True):
        member = replace(member, calibration=calibration)
        trained.append(member.score(rows.train, config.measure.needs_probabilities))
        held_out.append(member.results(rows.dev, Z))
    theta = np.vstack([fold.theta for fold in folds])
    model = Model(replace(stack.architecture, ensemble=len(theta)), preprocessing, theta, calibration)
    if len(folds) == 1:
        return model, {"train": trained[0], "dev": held_out[0]}
    train, dev = Results.joined(trained).counted_once, Results.pooled(held_out)
    return model, {"train": train, "dev": dev, "folds": dev}


def _together(folds: Sequence[FoldNets]) -> tuple[TrainingFacts, Array]:
    """Means over the folds. One that stopped early keeps its last figures."""
    each, epochs = [fold.training for fold in folds], max(len(fold.history) for fold in folds)
    history = np.mean(
        [np.pad(fold.history, ((0, epochs - len(fold.history)), (0, 0)), "edge") for fold in folds], axis=0
    )
    facts = replace(
        each[0],
        epochs=epochs,
        best_epoch=int(np.median([own.best_epoch for own in each])),
        parameters=sum(own.parameters for own in each),
        optimism=float(np.mean([own.optimism for own in each])),
        seconds=sum(own.seconds for own in each),
    )
    return facts, history


def _with_starting_signal(
    facts: TrainingFacts, stack: StackSettings, net: ModelSettings, train: ScaledRows
) -> TrainingFacts:
    """In float64, where a signal that vanishes or explodes can still be seen. Few layers show neither."""
    if len(stack.architecture.weights) < _FEWEST_LAYERS_FOR_SIGNAL:
        return facts
    sizes, norms = (
        np.log10(np.nan_to_num(own).clip(1e-300, 1e300)) for own in GradientCheck(stack, net, train).signal()
    )
    return replace(facts, log_activations=tuple(sizes.tolist()), log_gradients=tuple(norms.tolist()))


def _epoch_optimism(state: ModelState, judge: EpochJudge, targets: Array, groups: Array | None) -> float:
    if not state.contenders or state.status == "diverged":
        return 0.0
    epochs = sorted(state.contenders, key=lambda epoch: (epoch != state.best_epoch, epoch))
    return optimism(judge.row_scores(np.array([state.contenders[epoch] for epoch in epochs]), targets), groups)
