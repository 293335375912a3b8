"""Fits the rivals: a constant, a linear model, trees, init's net, and the average of the best two."""

import math

import numpy as np

from regtool.analysis.baselines import constant_results
from regtool.analysis.learning_curve import fall, learning_curve, shows_signal
from regtool.analysis.quick_models import UNSEEN, Outputs, brier_scores, further_splits, quick_outputs
from regtool.analysis.rival_nets import RivalNets, Train, rival_config, rival_rows
from regtool.analysis.trees import Trees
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
    RECIPE,
    Corrections,
    LearningCurve,
    RivalFacts,
    Rivals,
)
from regtool.model.averaging import averaging_gain
from regtool.model.outputs import EpochJudge
from regtool.model.resolving import resolve


def fit_rivals(config: Config, data: DataFacts, datasets: DatasetCache, train: Train) -> Rivals:
    """`config` is resolved, and `data` are its facts."""
    judge, rows = resolve(config, datasets.dataset(config)).judge, rival_rows(data)
    training = RivalNets(config, data, datasets, train)
    nets = training.first()
    dataset = datasets.dataset(changed(rival_config(config, data), PLAIN_INPUTS))
    with blas_threads(1), np.errstate(all="ignore"):
        folds = [Fold(fold.train.drawn(Trees.most_rows(dataset)), fold.dev) for fold in dataset.folds]
        quick = quick_outputs(dataset, judge, folds, further_splits(dataset))
        curve, has_signal = learning_curve(dataset, judge, folds, quick)

    outputs, split = {name: net.outputs for name, net in nets.items()} | quick, data.baselines_split
    like_train = dataset.splits[split]
    briers = {name: brier_scores(own.on(split), like_train.truth).mean() + 1e-30 for name, own in outputs.items()}
    best_net = min(nets, key=briers.__getitem__, default=None)
    ranked = sorted([*quick, *filter(None, [best_net])], key=briers.__getitem__)
    has_signal = has_signal or any(shows_signal(own.on(split), like_train) for own in outputs.values())

    # Quick models that trail the net say little about its curve. On fewer rows, though, they may be the best.
    leader = RECIPE if best_net == LONGER else best_net
    if (
        has_signal
        and curve
        and leader
        and ranked[1:]
        and ranked[0] in nets
        and (fewer := training.trained(leader, rows // 4))
    ):
        before, after = fewer.outputs.on(split), outputs[leader].on(split)
        errors = tuple(float(judge.output_scores(own, like_train.truth).mean()) for own in (before, after))
        own_fall, lead = fall(before, after, like_train), math.log(briers[ranked[1]] / briers[leader])
        excess = max(0.0, own_fall.value - curve.fall.value - max(lead, 0))
        curve = LearningCurve(leader, (rows // 4, rows), errors, own_fall.shifted(-excess))

    # Advice must be a setting that was measured, and descent may fall short of the closed form.
    linear_wins = LINEAR in ranked and (best_net is None or briers[LINEAR] < briers[best_net])
    if has_signal and linear_wins and not data.images and (flat := training.trained(FLAT, rows)):
        nets[FLAT], outputs[FLAT] = flat, flat.outputs

    corrections = {name: net.corrections for name, net in nets.items()}
    corrections |= {name: Corrections(0, _averaging(own, judge)) for name, own in quick.items()}
    if len(ranked) > 1:
        name, optimism = (
            f"the average of {' and '.join(ranked[:2])}",
            sum(corrections[own].optimism for own in ranked[:2]),
        )
        outputs[name] = outputs[ranked[0]].averaged_with(outputs[ranked[1]])
        corrections[name] = Corrections(optimism / 2, _averaging(outputs[name], judge))
    outputs[CONSTANT], corrections[CONSTANT] = _constant(dataset), Corrections()
    scores = {
        name: np.array(
            [judge.output_scores(outputs[own].on(name), dataset.splits[name].truth) for own in corrections], np.float32
        )
        for name in ("dev", split)
    }
    settings = {name: net.settings for name, net in nets.items()}
    return Rivals(RivalFacts(rows, has_signal, curve, corrections, settings), scores)


def _constant(dataset: Dataset) -> Outputs:
    others = {
        name: constant_results(own, dataset, (), True).outputs[None] for name, own in further_splits(dataset).items()
    }
    return Outputs(constant_results(dataset.splits["dev"], dataset, (), True).outputs, others)


def _averaging(outputs: Outputs, judge: EpochJudge) -> float:
    each = outputs.others.get(UNSEEN)
    return 0.0 if each is None else averaging_gain(judge, each, each.mean(axis=0))
