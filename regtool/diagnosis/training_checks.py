"""Faults of training. Where rivals were fitted, a fault counts only if it costs something."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from regtool.array_types import Array
from regtool.config import Config
from regtool.config.recipe import round_value
from regtool.diagnosis.checks import Check
from regtool.diagnosis.evidence import Evidence, TrainingFacts
from regtool.diagnosis.outlook import Outlook
from regtool.diagnosis.rivals import LONGER
from regtool.diagnosis.verdicts import Verdicts
from regtool.limits import EPOCHS

_VANISHED, _VANISHED_RATIO, _EXPLODED = 1e-7, 1e-4, 1e4
_FIRST_EPOCHS = 3


def training_checks(
    evidence: Evidence, verdicts: Verdicts | None, outlook: Outlook | None, tolerance: float
) -> list[Check]:
    config = evidence.config
    checks = [*_divergence(evidence, config), *check_gradients(gradient_norms(evidence), config)] if config else []
    if verdicts is None:
        return checks
    checks += _learning(evidence, verdicts.human, outlook)
    if not config or (outlook and not outlook.has_signal):
        return checks
    checks += [*_unfinished(evidence, config, outlook, tolerance), *_overtraining(evidence, config, tolerance)]
    train = evidence.errors["train"].value
    underfits = outlook.model_is_worth and train > outlook.best_known.value if outlook else verdicts.bias.level != "low"
    if underfits:
        checks += _stopping(evidence, config)
    # Where no signal arrives every unit looks dead, but that is not the cause.
    if underfits and verdicts.bias.level == "high" and all(check.code != "vanishing_gradients" for check in checks):
        checks += _dead_units(evidence, config)
    return checks


def gradient_norms(evidence: Evidence) -> Array:
    """(epochs, layers)."""
    return np.array([column for name, column in evidence.history.items() if name.startswith("gradient")]).T


def check_gradients(norms: Array, config: Config) -> Iterator[Check]:
    """`norms` is (epochs, layers)."""
    if not norms.size:
        return
    suited = "he" if config.network.activation == "relu" else "xavier"
    restart: dict[str, Any] = {"network.init": suited} if config.init != suited else {}
    restart |= {"network.init_scale": 1} if config.network.init_scale != 1 else {}
    faint = (norms[:, 0] < _VANISHED) | (norms[:, 0] < _VANISHED_RATIO * norms[:, -1])
    # Gradients also fade once a net fits every row, so they must have been faint from the start.
    if norms.shape[1] > 1 and faint[0] and faint.mean() > 0.5:
        if config.network.activation != "relu":
            restart |= {"network.activation": "relu", "network.init": "he"}
        yield Check(
            "vanishing_gradients",
            f"The first layer's gradient started at {norms[0, 0]:.1e} and the last one's at {norms[0, -1]:.1e}: "
            "hardly any signal gets through the layers.",
            "Use ReLU with He's starting weights." if restart else "Use fewer layers.",
            undermines=True,
            set=restart,
        )
    if (peak := np.nan_to_num(norms, nan=np.inf, posinf=np.inf).max()) > _EXPLODED:
        message = f"A layer's gradient norm reached {peak:.1e}; healthy ones stay near 1."
        if config.network.init_scale > 1:
            yield Check("exploding_gradients", message, "Start with smaller weights.", undermines=True, set=restart)
            return
        clip = {} if config.training.clip_norm else {"training.clip_norm": 1}
        yield Check(
            "exploding_gradients",
            message,
            "Clip the gradients, and keep the inputs normalized and the learning rate low."
            if clip
            else "Clipping holds them back; normalize the inputs, or use fewer layers.",
            undermines=bool(clip),
            set=restart | clip,
        )


def _divergence(evidence: Evidence, config: Config) -> Iterator[Check]:
    if evidence.training.status != "diverged":
        return
    rate, m, penalties = config.training.learning_rate, evidence.data.rows["train"], config.regularization
    fix, changes = "Lower the learning rate.", {"training.learning_rate": min(0.1, round_value(rate / 10))}
    if rate * penalties.lambd / m > 2 and penalties.lambd > m:
        fix, changes = "Lower λ: each step overshoots zero.", {"regularization.lambda": round_value(m / 1000)}
    elif rate * penalties.weight_decay > 2 and penalties.weight_decay > 1:
        fix, changes = "Lower weight_decay: each step overshoots zero.", {"regularization.weight_decay": 0.1}
    message = f"The loss blew up in epoch {evidence.training.epochs}, at a learning rate of {rate:g}."
    yield Check("diverged", message, fix, undermines=True, set=changes)


def _learning(evidence: Evidence, human: float | None, outlook: Outlook | None) -> Iterator[Check]:
    constant, text = evidence.data.constant_train_error, evidence.data.measure.text
    train = evidence.errors["train"].value
    could_learn = outlook is None or (outlook.model_is_worth and outlook.beats_constant)
    if constant and train > 0.95 * constant > (human or 0) and could_learn:
        in_doubt = "" if outlook else ", and check that the inputs bear on the target"
        yield Check(
            "not_learning",
            f"The train error, {text(train)}, is about that of one constant guess, {text(constant)}.",
            f"Try a bigger net, other learning rates and less regularization{in_doubt}.",
            undermines=outlook is None,
        )


def late_fall(history: Mapping[str, Array], training: TrainingFacts, config: Config, tolerance: float) -> float:
    """By what share the dev loss fell in the last fifth of the epochs; 0 unless more training would win something."""
    loss, error = history["dev_loss"], history["dev_error"]
    span = max(1, len(loss) // 5)
    if not (len(loss) == config.training.epochs > 1 and training.best_epoch > len(loss) - span):
        return 0.0
    if config.network.conv and history["train_error"][-1] <= tolerance:
        return 0.0  # it has fitted train, and under augmentation the dev loss falls whenever the rate does
    late, before = slice(-span, None), slice(-2 * span, -span)
    fall = float(1 - loss[late].mean() / max(loss[before].mean(), 1e-30))
    gain = error[before].mean() - error[late].mean()
    # Early on the loss can fall for a while before the error follows.
    return fall if (fall > 0.02 and gain > tolerance / 4) or (fall > 0.04 and error[-1] > 5 * tolerance) else 0.0


def _unfinished(evidence: Evidence, config: Config, outlook: Outlook | None, tolerance: float) -> Iterator[Check]:
    if outlook and any(own in outlook.rivals and name not in outlook.rivals for name, own in LONGER.items()):
        return  # this is init's net, so a rival has measured what longer training wins
    if outlook and _rivals_draw_level(evidence, outlook):
        return
    if fall := late_fall(evidence.history, evidence.training, config, tolerance):
        yield Check(
            "still_improving",
            f"When training ended the dev loss was still falling, by {fall:.0%} in the last fifth of the epochs.",
            "Train longer.",
            undermines=not (outlook and outlook.model_is_worth),  # a rival that does better settles the verdict
            set=longer(config),
        )


def _rivals_draw_level(evidence: Evidence, outlook: Outlook) -> bool:
    """Whether rivals that trained to their end do no better, and no worse. On images and many rows they stop short."""
    has_all_rows = evidence.comparison is not None and evidence.comparison.rows >= evidence.data.rows["train"]
    is_level = not outlook.model_is_worth and any(own.gain.value >= 0 for own in outlook.rivals.values())
    return is_level and has_all_rows and not evidence.data.images


def _overtraining(evidence: Evidence, config: Config, tolerance: float) -> Iterator[Check]:
    loss, error, text = evidence.history["dev_loss"], evidence.history["dev_error"], evidence.data.measure.text
    late = slice(-max(1, len(loss) // 5), None)
    best, final = int(loss.argmin()), evidence.errors["dev"]
    rise = min(error[-1], error[late].mean()) - error[best]
    if (
        not config.regularization.early_stopping
        and loss[-1] > 1.1 * loss[best]
        and rise > max(tolerance / 2, (final.high - final.low) / 4)
    ):
        yield Check(
            "overtrained",
            f"The dev error was {text(error[best])} after epoch {best + 1} and rose to {text(error[-1])} by the end.",
            "Regularize more, or stop early.",
        )


def stopped_in_first_epochs(evidence: Evidence) -> bool:
    config, best = evidence.config, evidence.training.best_epoch
    if not (config and config.regularization.early_stopping):
        return False
    return 0 < best <= max(_FIRST_EPOCHS, config.training.epochs // 20) and 4 * best <= config.training.epochs


def _stopping(evidence: Evidence, config: Config) -> Iterator[Check]:
    if not stopped_in_first_epochs(evidence):
        return
    best, loss = evidence.training.best_epoch, evidence.history["dev_loss"]
    message = f"Early stopping delivered epoch {best} of {config.training.epochs:,}, before the net had fitted"
    if len(loss) < config.training.epochs and loss[-1] <= 1.05 * loss[best - 1]:
        patience = {"regularization.early_stopping.patience": config.training.epochs}
        yield Check("stopped_early", f"{message}: the dev error merely paused.", "Raise the patience.", set=patience)
    elif evidence.data.dev_may_differ:
        yield Check("stopped_early", f"{message}: fitting train did not help dev.", "Make train more like dev.")
    else:
        fix = "Lower the learning rate, or regularize in another way, so that it can train for longer."
        yield Check("stopped_early", f"{message}: later epochs were no better on dev.", fix)


def longer(config: Config) -> dict[str, Any]:
    return {"training.epochs": min(4 * config.training.epochs, EPOCHS)}


def _dead_units(evidence: Evidence, config: Config) -> Iterator[Check]:
    pruning = config.regularization.lambd or config.regularization.l1
    for layer, dead in enumerate(evidence.training.dead_units, start=1):
        # A penalty is meant to switch off spare units, and deep in a net many are off from the start.
        if dead > (0.97 if pruning or layer > 3 else 0.5):
            slower = {"training.learning_rate": round_value(config.training.learning_rate / 10)}
            yield Check(
                "dead_units",
                f"In hidden layer {layer}, {dead:.0%} of the ReLU units are 0 for every training row tried.",
                "Lower the penalty on the weights, or the learning rate." if pruning else "Lower the learning rate.",
                set={} if pruning else slower,
            )
            return
