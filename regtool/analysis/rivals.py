"""Fits the rivals: a constant, a linear model, trees, a few nets, and the average of the best two."""

from collections.abc import Callable

import numpy as np

from regtool.analysis.baselines import constant_results
from regtool.analysis.learning_curve import curve_of_leader, disagreement, learning_curve, shows_signal
from regtool.analysis.quick_models import UNSEEN, Outputs, brier_scores, further_splits, quick_outputs
from regtool.analysis.rival_nets import RivalNets, Train, rival_config, rival_rows
from regtool.analysis.trees import Trees
from regtool.array_types import Array
from regtool.blas import blas_threads
from regtool.config import Config, changed
from regtool.config.recipe import PLAIN_INPUTS
from regtool.data.cache import DatasetCache
from regtool.data.prepare.dataset import Dataset, Fold
from regtool.diagnosis.evidence import DataFacts
from regtool.diagnosis.rivals import (
    CONSTANT,
    FLAT,
    LINEAR,
    LONGER,
    Corrections,
    LearningCurve,
    RivalFacts,
    Rivals,
)
from regtool.model.averaging import averaging_gain
from regtool.model.outputs import EpochJudge
from regtool.model.resolving import resolve

QuickRivals = tuple[dict[str, Outputs], LearningCurve | None, bool]
"""The linear model and the trees, their learning curve, and whether they find any signal."""


def quick_rivals(config: Config, data: DataFacts, datasets: DatasetCache) -> QuickRivals:
    judge, dataset = resolve(config, datasets.dataset(config)).judge, _plain_dataset(config, data, datasets)
    with blas_threads(1), np.errstate(all="ignore"):
        folds = [Fold(fold.train.drawn(Trees.most_rows(dataset)), fold.dev) for fold in dataset.folds]
        quick = quick_outputs(dataset, judge, folds, further_splits(dataset))
        return quick, *learning_curve(dataset, judge, folds, quick)


def fit_rivals(
    config: Config,
    data: DataFacts,
    datasets: DatasetCache,
    train: Train,
    under_way: Callable[[], QuickRivals] | None = None,
) -> Rivals:
    """`config` is resolved, and `data` are its facts. `under_way` waits for quick rivals that were begun earlier."""
    judge, rows = resolve(config, datasets.dataset(config)).judge, rival_rows(data)
    training = RivalNets(config, data, datasets, train)
    nets = training.first()
    quick, curve, has_signal = under_way() if under_way else quick_rivals(config, data, datasets)
    dataset = _plain_dataset(config, data, datasets)

    split = data.baselines_split
    like_train, outputs = dataset.splits[split], {name: net.outputs for name, net in nets.items()} | quick
    has_signal = has_signal or any(shows_signal(own.on(split), like_train) for own in outputs.values())
    briers = {name: brier_scores(own.on(split), like_train.truth).mean() + 1e-30 for name, own in outputs.items()}
    # Nets are much alike, so only the best of them competes with the quick models.
    ranked = sorted([*quick, *sorted(nets, key=briers.__getitem__)[:1]], key=briers.__getitem__)

    if has_signal and curve and len(ranked) > 1 and ranked[0] in nets:
        leader = next((name for name, own in LONGER.items() if own == ranked[0]), ranked[0])
        if fewer := training.trained(leader, rows // 4):
            points = {rows // 4: fewer.outputs.on(split), rows: outputs[leader].on(split)}
            curve = curve_of_leader(leader, points, like_train, judge, curve, briers[ranked[1]] / briers[leader])

    # Advice must be a setting that was measured, and descent may fall short of the closed form.
    linear_wins = LINEAR in briers and all(briers[LINEAR] < briers[name] for name in nets)
    if has_signal and linear_wins and not data.images and (flat := training.trained(FLAT, rows)):
        nets[FLAT], outputs[FLAT] = flat, flat.outputs

    corrections = {name: net.corrections for name, net in nets.items()}
    corrections |= {name: Corrections(0, _averaging(own, dataset, judge)) for name, own in quick.items()}
    apart = 0.0
    if len(ranked) > 1:
        first, second = ranked[:2]
        apart = disagreement(outputs[first].on(split), outputs[second].on(split), like_train.truth)
        both, optimism = (
            f"the average of {first} and {second}",
            corrections[first].optimism + corrections[second].optimism,
        )
        outputs[both] = outputs[first].averaged_with(outputs[second])
        corrections[both] = Corrections(optimism / 2, _averaging(outputs[both], dataset, judge))
    outputs[CONSTANT], corrections[CONSTANT] = _constant(dataset), Corrections()

    facts = RivalFacts(rows, has_signal, curve, corrections, {name: net.settings for name, net in nets.items()}, apart)
    in_order = [outputs[name] for name in corrections]
    return Rivals(facts, {name: _scores(in_order, name, dataset, judge) for name in ("dev", split)})


def _plain_dataset(config: Config, data: DataFacts, datasets: DatasetCache) -> Dataset:
    return datasets.dataset(changed(rival_config(config, data), PLAIN_INPUTS))


def _scores(outputs: list[Outputs], split: str, dataset: Dataset, judge: EpochJudge) -> Array:
    return np.array([judge.output_scores(own.on(split), dataset.splits[split].truth) for own in outputs], np.float32)


def _constant(dataset: Dataset) -> Outputs:
    others = {
        name: constant_results(own, dataset, (), True).outputs[None] for name, own in further_splits(dataset).items()
    }
    return Outputs(constant_results(dataset.splits["dev"], dataset, (), True).outputs, others)


def _averaging(outputs: Outputs, dataset: Dataset, judge: EpochJudge) -> float:
    if (each := outputs.others.get(UNSEEN)) is None:
        return 0.0
    return averaging_gain(judge, each, each.mean(axis=0), float(_scores([outputs], "dev", dataset, judge).mean()))
