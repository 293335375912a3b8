"""Checks a config against its data, settles every `auto`, and puts it in the engine's terms."""

from dataclasses import dataclass, replace

import numpy as np

from regtool import limits
from regtool.config import Config
from regtool.config.values import given_error
from regtool.data.prepare.dataset import Dataset
from regtool.diagnosis.measures import Measure, choose_measure, class_costs
from regtool.engine import costs
from regtool.engine.architecture import Architecture
from regtool.engine.augmentation import Augmentation
from regtool.engine.losses import Loss
from regtool.engine.penalties import Penalties
from regtool.engine.settings import ModelSettings, StackSettings
from regtool.exceptions import InputError, counted, listing
from regtool.model.calibration import Calibration
from regtool.model.outputs import EpochJudge


@dataclass(frozen=True)
class ResolvedConfig:
    written: Config  # as a run saves it: with its name, metric and threads
    stack: StackSettings
    model: ModelSettings
    judge: EpochJudge
    threads: int

    @property
    def measure(self) -> Measure:
        return self.judge.measure


def resolve(config: Config, dataset: Dataset, one_thread: bool = False) -> ResolvedConfig:
    """Trials take `one_thread`, so that the number of processes changes no result."""
    _require_suited(config, dataset)
    stack = _stack_settings(config, dataset)
    judge = _judge(config, dataset, stack)
    _require_room(stack)
    threads = 1 if one_thread else config.training.threads
    if threads == "auto":
        threads = 1 if config.data.folds else costs.useful_threads(stack)
    origin = config.data.generate.kind if config.data.generate else config.data.path and config.data.path.name
    filled = {
        "name": config.name or str(origin).partition(".")[0],
        "training": config.training.model_copy(update={"threads": threads}),
        "diagnosis": config.diagnosis.model_copy(update={"metric": judge.measure.metric}),
    }
    return ResolvedConfig(config.model_copy(update=filled), stack, _model_settings(config), judge, threads)


def _judge(config: Config, dataset: Dataset, stack: StackSettings) -> EpochJudge:
    target, counts = dataset.preprocessing.target, dataset.class_counts
    given = class_costs(config.diagnosis.costs, dataset.classes)
    measure = choose_measure(config.diagnosis.metric, counts, target.scale**2, given)
    if stack.architecture.loss == "poisson":  # the net predicts a multiple of the mean
        target = replace(target, centre=0.0, scale=target.centre)
    if measure.metric == "balanced_error":
        given = tuple((counts.max() / np.where(counts, counts, counts.max())).tolist())
    # Weighting a class in training multiplies its odds by its weight.
    offsets = tuple((-np.log(stack.class_weights)).tolist()) if stack.class_weights else ()
    return EpochJudge(measure, stack.architecture.loss, target, Calibration(1.0, offsets, given))


def _stack_settings(config: Config, dataset: Dataset) -> StackSettings:
    training, regularization = config.training, config.regularization
    classes, counts, m = len(dataset.classes), dataset.class_counts, max(len(fold.train) for fold in dataset.folds)
    loss: Loss = "regression" if not classes else "binary" if classes == 2 else "multiclass"
    if training.loss != "auto":
        loss = training.loss
    pixels, warps = dataset.preprocessing.pixels, regularization.augmentation.active
    layers = config.network.layers(outputs=classes if classes > 2 else 1)
    weights = counts.sum() / (np.count_nonzero(counts) * np.maximum(counts, 1)) if training.class_weights else None
    return StackSettings(
        architecture=Architecture(dataset.preprocessing.input_shape, layers, loss, config.network.ensemble),
        epochs=training.epochs,
        batch_size=m if training.batch_size == "full" else min(training.batch_size, m),
        init=config.init,
        init_scale=config.network.init_scale,
        output_init_scale=config.network.output_init_scale,
        optimizer=training.optimizer,
        beta1=training.beta1,
        beta2=training.beta2 if training.beta2 != "auto" else 0.9 if training.optimizer == "rmsprop" else 0.999,
        schedule=training.schedule,
        clip_norm=training.clip_norm,
        label_smoothing=regularization.label_smoothing,
        class_weights=None if weights is None else tuple(weights.tolist()),
        augmentation=Augmentation(pixels.shape if pixels else None, **warps) if warps else None,
        dtype=training.dtype,
        folds=len(dataset.folds),
    )


def _model_settings(config: Config) -> ModelSettings:
    own = config.regularization
    return ModelSettings(
        keep_probs=(own.input_keep_prob, *config.keep_probs),
        seed=config.seed,
        learning_rate=config.training.learning_rate,
        penalties=Penalties(own.lambd, own.l1, own.weight_decay, own.max_norm),
        patience=own.early_stopping.patience if own.early_stopping else None,
    )


def _require_suited(config: Config, dataset: Dataset) -> None:
    """Settings that suit only some kinds of data."""
    regression, metric = not dataset.classes, config.diagnosis.metric
    if config.diagnosis.human_error is not None:
        given_error(config.diagnosis.human_error, "diagnosis.human_error", regression)
    if dataset.preprocessing.table and (warps := config.regularization.augmentation.active.keys() - {"noise"}):
        raise InputError(
            f"regularization.augmentation: {listing(sorted(warps))} can change only images, but the data is a table.\n"
            "Use noise instead; or, if the columns are pixels, give data.image_shape: [height, width]."
        )
    _require_suited_to_conv(config, dataset)
    misfits = {
        "regularization.label_smoothing": regression and config.regularization.label_smoothing,
        "training.class_weights": regression and config.training.class_weights,
        "training.loss": not regression and config.training.loss != "auto",
        "diagnosis.costs": regression and config.diagnosis.costs,
        "diagnosis.metric": metric != "auto" and regression != (metric == "rmse"),
    }
    if key := next((key for key, misfit in misfits.items() if misfit), None):
        raise InputError(f"{key} does not apply to {dataset.preprocessing.schema.task}.\nRemove it, or set data.task.")
    if (
        config.training.loss == "poisson"
        and (lowest := min(split.truth.min() for split in dataset.splits.values())) < 0
    ):
        raise InputError(f"training.loss is poisson, but the target goes down to {lowest:g}.\nRemove training.loss.")
    if config.diagnosis.costs and metric == "balanced_error":
        raise InputError("diagnosis.costs and metric: balanced_error both weigh the classes.\nSet the metric to auto.")


def _require_suited_to_conv(config: Config, dataset: Dataset) -> None:
    if not (blocks := len(config.network.conv)):
        return
    if not (pixels := dataset.preprocessing.pixels):
        raise InputError(
            "network.conv needs images, but the data is a table.\n"
            "Remove it; or, if the columns are pixels, give data.image_shape: [height, width]."
        )
    if config.network.input_scale:
        raise InputError("network.input_scale is for dense nets, but this one has network.conv.\nTurn it off.")
    height, width, _ = pixels.shape
    if blocks > (most := min(height, width).bit_length() - 1):
        raise InputError(
            f"network.conv has {counted(blocks, 'block')}, each of which halves the sides, but images of "
            f"{height}×{width} allow only {most}.\n"
            "Use fewer, or a larger data.image_size. A nested list, as in [[32, 32], 64], convolves more often."
        )


def _require_room(stack: StackSettings) -> None:
    smaller = "network.conv, network.hidden or data.image_size" if stack.architecture.convolves else "network.hidden"
    if (parameters := stack.architecture.parameters * stack.architecture.ensemble) > limits.PARAMETERS:
        raise InputError(
            f"The network would have {parameters:,} parameters, over the limit of {limits.PARAMETERS:,}.\n"
            f"Make {smaller} smaller."
        )
    limits.require_memory(costs.memory(stack), "Training", f"Lower training.batch_size, or make {smaller} smaller.")
