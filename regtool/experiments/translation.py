"""A config and its data, in the engine's terms; and what training it will cost."""

import math

import numpy as np

from regtool import limits
from regtool.config import Config
from regtool.data.prepare.dataset import Dataset, Part
from regtool.engine.optimizers import MOMENTS
from regtool.engine.settings import Architecture, Augmentation, Examples, Knobs, Loss, Plan

# Rough figures for one core. They steer how work is divided and ordered, never a trial's result.
_SECONDS_A_CALL, _SECONDS_A_PRODUCT, _SECONDS_A_VALUE = 1.2e-6, 3e-11, 2.5e-9
_CACHED_VALUES = 300_000
_PRODUCTS_FOR_THREADS = 4_000_000


def plan_of(config: Config, dataset: Dataset) -> Plan:
    training, penalties = config.training, config.regularization
    classes, counts, m = len(dataset.classes), dataset.class_counts, len(dataset.parts["train"].truth)
    loss: Loss = "regression" if not classes else "binary" if classes == 2 else "multiclass"
    sizes = (dataset.preprocessing.features.width, *config.network.hidden, classes if classes > 2 else 1)
    pixels, warps = dataset.preprocessing.pixels, penalties.augmentation.active
    weights = m / (np.count_nonzero(counts) * np.maximum(counts, 1)) if training.class_weights else None
    return Plan(
        architecture=Architecture(sizes, config.network.activation, loss, config.network.ensemble),
        epochs=training.epochs,
        batch_size=m if training.batch_size == "full" else min(training.batch_size, m),
        init=config.init,
        optimizer=training.optimizer,
        beta1=training.beta1,
        beta2=training.beta2 if training.beta2 != "auto" else 0.9 if training.optimizer == "rmsprop" else 0.999,
        schedule=training.schedule,
        clip_norm=training.clip_norm,
        label_smoothing=penalties.label_smoothing,
        class_weights=None if weights is None else tuple(weights.tolist()),
        balanced_error=config.diagnosis.metric == "balanced_error",
        augmentation=Augmentation(pixels.shape if pixels else None, **warps) if warps else None,
        dtype=training.dtype,
    )


def knobs_of(config: Config) -> Knobs:
    penalties = config.regularization
    return Knobs(
        keep_probs=(penalties.input_keep_prob, *config.keep_probs),
        seed=config.seed,
        learning_rate=config.training.learning_rate,
        lambd=penalties.lambd,
        l1=penalties.l1,
        weight_decay=penalties.weight_decay,
        max_norm=penalties.max_norm,
        patience=penalties.early_stopping.patience if penalties.early_stopping else None,
    )


def examples_of(part: Part, dataset: Dataset) -> Examples:
    target = dataset.preprocessing.target
    return Examples(part.inputs, part.truth if target.classes else (part.truth - target.centre) / target.scale)


def working_values(plan: Plan) -> int:
    """What one model's step touches."""
    net = plan.architecture
    each = net.parameters * (2 + MOMENTS[plan.optimizer]) + plan.batch_size * (net.sizes[0] + 3 * sum(net.sizes[1:]))
    return net.ensemble * each


def stack_size(plan: Plan) -> int:
    """Stacking saves calls, but only while the stack stays in cache."""
    return max(1, _CACHED_VALUES // working_values(plan))


def memory_needed(plan: Plan) -> int:
    """With the snapshots, best weights and float64 norms beside the working arrays."""
    return 3 * working_values(plan) * np.dtype(plan.dtype).itemsize + 16 * plan.epochs * len(plan.architecture.sizes)


def useful_threads(plan: Plan) -> int:
    products = plan.architecture.parameters * plan.batch_size
    return max(1, min(limits.cores(), 2 * (products // _PRODUCTS_FOR_THREADS)))


def rough_seconds(plan: Plan, rows: int, models: int) -> float:
    net = plan.architecture
    work = (
        3 * net.parameters * plan.batch_size * _SECONDS_A_PRODUCT * net.ensemble
        + working_values(plan) * _SECONDS_A_VALUE / 4
    )
    return (
        plan.epochs * (math.ceil(rows / plan.batch_size) + 5) * (12 * len(net.sizes) * _SECONDS_A_CALL + models * work)
    )
