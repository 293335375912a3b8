"""Changes that could help one run, best bet first. None of them is already so."""

from collections.abc import Iterator
from typing import Any

from regtool.config import Config
from regtool.config.recipe import rival_recipe, round_value
from regtool.config.regularizers import active_regularizers, switched_off
from regtool.diagnosis import image_options
from regtool.diagnosis.evidence import DataFacts, Remedy
from regtool.diagnosis.training_checks import longer

RECIPE_TITLE = "The recipe of regtool init"

_USUAL_LAMBDA = 3.0  # as a prior on the weights, a good λ hardly depends on the number of rows
_USUAL_RATES = {"adam": 3e-3, "rmsprop": 1e-3, "sgd": 0.1, "momentum": 0.1, "muon": 0.03}
_WIDEST, _MOST_CHANNELS = 2048, 256


def against_bias(config: Config, data: DataFacts) -> list[Remedy]:
    penalties, hidden, m = config.regularization, config.network.hidden, data.rows["train"]
    heavy = (penalties.lambd + 10 * penalties.l1) / m > 0.02 or min(config.keep_probs, default=1) < 0.5
    slow = config.training.learning_rate <= _USUAL_RATES[config.training.optimizer] / 10
    ranked = [
        (3 if heavy else 0, _loosened(config)),
        (2.5 if slow else -1, _faster(config)),
        (2 if min(hidden, default=0) < 16 and not config.network.conv else 0.5, _bigger(config)),
        (1, Remedy("Train longer", longer(config))),
    ]
    ranked.append((4, image_options.convolutions(config, data)))
    return [remedy for _, remedy in sorted(ranked, key=lambda pair: -pair[0]) if remedy]


def against_variance(config: Config, data: DataFacts) -> list[Remedy]:
    penalties, kept = config.regularization, min(config.keep_probs, default=0)
    stronger = max(_USUAL_LAMBDA, round_value(3 * penalties.lambd or 1))
    title = f"More L2: λ is {penalties.lambd:g} now" if penalties.lambd else "L2, which is off now"
    remedies = [Remedy(title, {"regularization.lambda": stronger})]
    if kept > 0.5:
        title = "Dropout, which is off now" if kept == 1 else f"More dropout: keep_prob is {kept:g} now"
        remedies.append(Remedy(title, {"regularization.keep_prob": 0.7 if kept > 0.8 else 0.5}))
    if data.images:
        remedies[:0] = filter(None, [image_options.convolutions(config, data), image_options.stronger_warps(config)])
    if not penalties.early_stopping:
        title = "Early stopping; but it ties fitting to regularizing, so neither can be tuned alone"
        remedies.append(Remedy(title, {"regularization.early_stopping.patience": max(10, config.training.epochs // 5)}))
    return remedies


def long_shots(config: Config, data: DataFacts) -> Iterator[Remedy]:
    """Not advice by themselves, but cheap to try once a probe measures them."""
    penalties, m = config.regularization, data.rows["train"]
    yield Remedy(
        "Much more L2",
        {"regularization.lambda": max(round_value(min(m / 30, 30)), round_value(10 * penalties.lambd or 1))},
    )
    if not penalties.l1 and not data.images and data.width > 4:
        yield Remedy(
            "L1, which switches off inputs that do not matter", {"regularization.l1": round_value(m**0.5 / 10)}
        )
    if brakes := [name for name in active_regularizers(config) if name != "early_stopping"]:
        yield Remedy("No regularization", switched_off(*brakes))
    if (bigger := _bigger(config)) and (faster := _faster(config)):
        yield Remedy("A bigger network, trained longer and faster", bigger.set | faster.set | longer(config))
    own = rival_recipe(
        m, data.number_inputs, data.side, len(data.classes), bool(config.data.folds), penalties.augmentation.flip
    )
    yield Remedy(RECIPE_TITLE, own)
    if data.images:
        yield from image_options.long_shots(config, data)


def _loosened(config: Config) -> Remedy | None:
    on = active_regularizers(config)
    changes = {
        f"regularization.{name}": round_value(on[name] / 30) for name in ("lambda", "l1", "weight_decay") if name in on
    }
    if "keep_prob" in on:
        changes["regularization.keep_prob"] = 0.9 if min(config.keep_probs) < 0.8 else 1
    changes |= switched_off(*(name for name in ("input_keep_prob", "max_norm") if name in on))
    if not changes and "augmentation" in on:
        changes = switched_off("augmentation")
    return Remedy("Less regularization", changes) if changes else None


def _faster(config: Config) -> Remedy | None:
    training = config.training
    usual = _USUAL_RATES[training.optimizer]
    if training.learning_rate > 10 * usual:
        return Remedy("A lower learning rate", {"training.learning_rate": usual})
    if training.learning_rate >= 3 * usual:
        return None
    return Remedy(
        "A higher learning rate", {"training.learning_rate": max(usual, round_value(3 * training.learning_rate))}
    )


def _bigger(config: Config) -> Remedy | None:
    if blocks := config.network.blocks:
        doubled = [[max(channels, min(2 * channels, _MOST_CHANNELS)) for channels in block] for block in blocks]
        return Remedy("A bigger network", {"network.conv": [own if own[1:] else own[0] for own in doubled]})
    hidden = config.network.hidden
    wider = [max(units, 64, min(2 * units, _WIDEST)) for units in hidden] + [64] * (2 - len(hidden))
    if wider == list(hidden):
        return None
    changes: dict[str, Any] = {"network.hidden": wider}
    if isinstance(config.regularization.keep_prob, tuple) and len(wider) != len(hidden):
        changes["regularization.keep_prob"] = min(config.keep_probs, default=1)
    return Remedy("A bigger network", changes)
