"""Fits the rivals: a constant, a linear model, trees, init's net, and the average of the best two."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from regtool.analysis.baselines import constant_results
from regtool.analysis.learning_curve import fall, learning_curve, shows_signal
from regtool.analysis.quick_models import Outputs, brier_scores, quick_outputs
from regtool.analysis.trees import Trees
from regtool.blas import blas_threads
from regtool.config import Config, changed
from regtool.config.recipe import flat_recipe, rival_recipe
from regtool.data.cache import DatasetCache
from regtool.data.prepare.dataset import Dataset, Fold, Split
from regtool.diagnosis.evidence import DataFacts
from regtool.diagnosis.rivals import CONSTANT, FLAT, LINEAR, RECIPE, Corrections, LearningCurve, RivalFacts, Rivals
from regtool.errors import InputError
from regtool.model.averaging import averaging_gain, fold_outputs
from regtool.model.fit import Fit
from regtool.model.outputs import EpochJudge
from regtool.model.resolving import resolve

MOST_ROWS = 100_000

_UNSEEN = "unseen"
_AS_PLAIN = {"data.normalize": "standard", "data.bins": 0}
_OF_NO_EFFECT = {"name": "rival", "seed": 0, "training.threads": "auto", "training.dtype": "float32"} | {
    f"diagnosis.{key}": value for key, value in (("human_error", None), ("tolerance", 0.02), ("examples", False))
}

Train = Callable[[Config], Fit]


@dataclass(frozen=True)
class _Fitted:
    outputs: Outputs
    optimism: float = 0.0
    averaging: float | None = None  # a net's fit knows its own
    settings: dict[str, Any] = field(default_factory=dict)


def rival_config(config: Config, data: DataFacts) -> Config:
    """Of init's net. It is the same for all runs that can share their rivals."""
    rows = min(data.rows["train"], MOST_ROWS)
    return _config_for(config, _recipe(config, data, rows), rows, data)


def fit_rivals(config: Config, data: DataFacts, datasets: DatasetCache, train: Train) -> Rivals:
    """`config` is resolved, and `data` are its facts."""
    judge, rows = resolve(config, datasets.dataset(config)).judge, min(data.rows["train"], MOST_ROWS)

    def net(name: str, settings_for: Callable[[int], dict[str, Any]], own_rows: int) -> dict[str, _Fitted]:
        found = _net(_config_for(config, settings_for(own_rows), own_rows, data), datasets, train)
        return {name: replace(found, settings=settings_for(data.rows["train"]))} if found else {}

    fitted = net(RECIPE, partial(_recipe, config, data), rows)
    dataset = datasets.dataset(changed(rival_config(config, data), _AS_PLAIN))
    with blas_threads(1), np.errstate(all="ignore"):
        folds = [Fold(_sample(fold.train, Trees.most_rows(dataset)), fold.dev) for fold in dataset.folds]
        quick = quick_outputs(dataset, judge, folds, _further_splits(dataset))
        curve, has_signal = learning_curve(dataset, judge, folds, quick)
    fitted |= {name: _Fitted(outputs) for name, outputs in quick.items()}
    split = data.baselines_split
    like_train = dataset.splits[split]
    briers = {name: brier_scores(own.outputs.on(split), like_train.truth).mean() for name, own in fitted.items()}
    ranked = sorted(briers, key=briers.__getitem__)
    has_signal = has_signal or any(shows_signal(own.outputs.on(split), like_train) for own in fitted.values())
    if (
        has_signal
        and curve
        and ranked[0] == RECIPE
        and (fewer := net(RECIPE, partial(_recipe, config, data), rows // 4))
    ):
        # Quick models that trail the net say little about it. On fewer rows, though, they may be the best.
        points = [own[RECIPE].outputs.on(split) for own in (fewer, fitted)]
        errors = tuple(float(judge.output_scores(own, like_train.truth).mean()) for own in points)
        own_fall, lead = (
            fall(points[0], points[1], like_train),
            math.log((briers[ranked[1]] + 1e-30) / (briers[RECIPE] + 1e-30)),
        )
        excess = max(0.0, own_fall.value - curve.fall.value - lead)
        curve = LearningCurve(RECIPE, (rows // 4, rows), errors, own_fall.shifted(-excess))
    if has_signal and not data.images and briers.get(LINEAR, np.inf) < briers.get(RECIPE, np.inf):
        fitted |= net(FLAT, flat_recipe, rows)  # advice must be a measured setting, and descent may fall short
    if len(ranked) > 1:
        first, second = (fitted[name] for name in ranked[:2])
        both = _Fitted(first.outputs.averaged_with(second.outputs), (first.optimism + second.optimism) / 2)
        fitted[f"the average of {' and '.join(ranked[:2])}"] = both
    fitted[CONSTANT] = _Fitted(_constant(dataset))
    corrections = {name: _corrections(own, judge) for name, own in fitted.items()}
    settings = {name: own.settings for name, own in fitted.items() if own.settings}
    scores = {
        name: np.array(
            [judge.output_scores(own.outputs.on(name), dataset.splits[name].truth) for own in fitted.values()],
            np.float32,
        )
        for name in ("dev", split)
    }
    return Rivals(RivalFacts(rows, has_signal, curve, corrections, settings), scores)


def _recipe(config: Config, data: DataFacts, rows: int) -> dict[str, Any]:
    alone = bool(config.data.folds) or data.rows["train"] > MOST_ROWS
    return rival_recipe(rows, data.number_inputs, data.images, len(data.classes), alone)


def _config_for(config: Config, settings: Mapping[str, Any], rows: int, data: DataFacts) -> Config:
    fewer = {"data.train_rows": rows} if rows < data.rows["train"] else {}
    return changed(config, {**_OF_NO_EFFECT, **settings, **fewer})


def _net(config: Config, datasets: DatasetCache, train: Train) -> _Fitted | None:
    """None if it diverges, or would pass a limit."""
    try:
        dataset = datasets.dataset(config)
        resolved = resolve(config, dataset, one_thread=True).written
    except InputError:
        return None
    found = train(resolved)
    if found.model is None:
        return None
    with blas_threads(1), np.errstate(all="ignore"):
        others = {
            split: fold_outputs(found.model, len(dataset.folds), rows)
            for split, rows in _further_splits(dataset).items()
        }
    return _Fitted(Outputs(found.results["dev"].outputs, others), found.training.optimism, found.training.averaging)


def _further_splits(dataset: Dataset) -> dict[str, Split]:
    splits = {"train_dev": dataset.splits.get("train_dev"), _UNSEEN: dataset.unseen}
    return {name: split for name, split in splits.items() if split}


def _sample(split: Split, most: int) -> Split:
    return (
        split if len(split) <= most else split.subset(np.sort(np.random.default_rng(0).permutation(len(split))[:most]))
    )


def _constant(dataset: Dataset) -> Outputs:
    held_out, *others = (
        constant_results(split, dataset, (), probabilities=True).outputs
        for split in (dataset.splits["dev"], *_further_splits(dataset).values())
    )
    return Outputs(held_out, {name: own[None] for name, own in zip(_further_splits(dataset), others, strict=True)})


def _corrections(fitted: _Fitted, judge: EpochJudge) -> Corrections:
    averaging, each = fitted.averaging, fitted.outputs.others.get(_UNSEEN)
    if averaging is None:
        averaging = 0.0 if each is None else averaging_gain(judge, each, each.mean(axis=0))
    return Corrections(fitted.optimism, averaging)
