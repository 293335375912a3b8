"""Checks a config against its data, settles every `auto`, and puts it in the engine's terms."""

from dataclasses import dataclass

import numpy as np

from regtool import limits
from regtool.config import Config
from regtool.config.values import given_error
from regtool.data.prepare.dataset import Dataset
from regtool.diagnosis.measures import Measure, choose_measure
from regtool.engine import costs
from regtool.engine.architecture import Architecture
from regtool.engine.augmentation import Augmentation
from regtool.engine.losses import Loss
from regtool.engine.penalties import Penalties
from regtool.engine.settings import ModelSettings, StackSettings
from regtool.errors import InputError, listing


@dataclass(frozen=True)
class ResolvedConfig:
    written: Config  # as a run saves it: with its name, metric and threads
    stack: StackSettings
    model: ModelSettings
    measure: Measure
    threads: int


def resolve(config: Config, dataset: Dataset, one_thread: bool = False) -> ResolvedConfig:
    """Trials take `one_thread`, so that the number of processes changes no result."""
    _require_suited(config, dataset)
    measure = choose_measure(config.diagnosis.metric, dataset.class_counts, dataset.preprocessing.target.scale**2)
    stack = _stack_settings(config, dataset, measure)
    _require_room(stack)
    threads = 1 if one_thread else config.training.threads
    if threads == "auto":
        threads = 1 if config.data.folds else costs.useful_threads(stack)
    origin = config.data.generate.kind if config.data.generate else config.data.path and config.data.path.name
    filled = {
        "name": config.name or str(origin).partition(".")[0],
        "training": config.training.model_copy(update={"threads": threads}),
        "diagnosis": config.diagnosis.model_copy(update={"metric": measure.metric}),
    }
    return ResolvedConfig(config.model_copy(update=filled), stack, _model_settings(config), measure, threads)


def _stack_settings(config: Config, dataset: Dataset, measure: Measure) -> StackSettings:
    training, regularization = config.training, config.regularization
    classes, counts, m = len(dataset.classes), dataset.class_counts, len(dataset.splits["train"])
    loss: Loss = "regression" if not classes else "binary" if classes == 2 else "multiclass"
    pixels, warps = dataset.preprocessing.pixels, regularization.augmentation.active
    layers = config.network.layers(outputs=classes if classes > 2 else 1)
    weights = m / (np.count_nonzero(counts) * np.maximum(counts, 1)) if training.class_weights else None
    return StackSettings(
        architecture=Architecture(dataset.preprocessing.input_shape, layers, loss, config.network.ensemble),
        epochs=training.epochs,
        batch_size=m if training.batch_size == "full" else min(training.batch_size, m),
        init=config.init,
        optimizer=training.optimizer,
        beta1=training.beta1,
        beta2=training.beta2 if training.beta2 != "auto" else 0.9 if training.optimizer == "rmsprop" else 0.999,
        schedule=training.schedule,
        clip_norm=training.clip_norm,
        label_smoothing=regularization.label_smoothing,
        class_weights=None if weights is None else tuple(weights.tolist()),
        balanced_error=measure.metric == "balanced_error",
        augmentation=Augmentation(pixels.shape if pixels else None, **warps) if warps else None,
        dtype=training.dtype,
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
    misfits = {
        "regularization.label_smoothing": regression and config.regularization.label_smoothing,
        "training.class_weights": regression and config.training.class_weights,
        "diagnosis.metric": metric != "auto" and regression != (metric == "rmse"),
    }
    if key := next((key for key, misfit in misfits.items() if misfit), None):
        raise InputError(f"{key} does not apply to {dataset.preprocessing.schema.task}.\nRemove it, or set data.task.")
    if dataset.fold is None and (config.data.folds or 0) > dataset.pooled_rows // 2:
        raise InputError(f"data.folds is {config.data.folds}, for only {dataset.pooled_rows} rows.\nUse fewer folds.")


def _require_room(stack: StackSettings) -> None:
    if (parameters := stack.architecture.parameters * stack.architecture.ensemble) > limits.PARAMETERS:
        raise InputError(
            f"The network would have {parameters:,} parameters, over the limit of {limits.PARAMETERS:,}.\n"
            "Make network.hidden smaller."
        )
    limits.require_memory(costs.memory(stack), "Training", "Lower training.batch_size, or make network.hidden smaller.")
