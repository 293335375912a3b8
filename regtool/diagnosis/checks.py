"""Faults of training or of the data. Each has a code, its evidence and its fix."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from regtool.array_types import Array
from regtool.config import Config
from regtool.config.recipe import round_value
from regtool.diagnosis.evidence import DataFacts, Evidence
from regtool.errors import counted, listing
from regtool.limits import EPOCHS

SMALL_DEV = 500

_VANISHED, _VANISHED_RATIO, _EXPLODED = 1e-7, 1e-4, 1e4
_LEAKY_SHARE = 0.02


@dataclass(frozen=True)
class Check:
    code: str
    message: str
    fix: str
    undermines: bool = False  # the verdict, so it is shown first
    set: dict[str, Any] = field(default_factory=dict)  # the fix, where settings make it


def run_checks(evidence: Evidence, human: float | None, tolerance: float) -> list[Check]:
    checks = []
    if config := evidence.config:
        checks += [
            *_divergence(evidence, config),
            *_scale(evidence),
            *_wild_values(evidence, config),
            *check_gradients(gradient_norms(evidence), config),
        ]
    if evidence.training.status == "completed":
        checks += [*_human(evidence, human), *_learning(evidence, human), *_leaks(evidence), *_sample(evidence)]
        if config:
            checks += _duration(evidence, config, tolerance)
            # Where no signal arrives every unit looks dead, but that is not the cause.
            if all(check.code != "vanishing_gradients" for check in checks):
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
    faint = (norms[:, 0] < _VANISHED) | (norms[:, 0] < _VANISHED_RATIO * norms[:, -1])
    # Gradients also fade once a net fits every row, so they must have been faint from the start.
    if norms.shape[1] > 1 and faint[0] and faint.mean() > 0.5:
        if config.network.activation != "relu":
            restart = {"network.activation": "relu", "network.init": "he"}
        yield Check(
            "vanishing_gradients",
            f"The first layer's gradient started at {norms[0, 0]:.1e} and the last one's at {norms[0, -1]:.1e}: "
            "hardly any signal gets through the layers.",
            "Use ReLU with He's starting weights." if restart else "Use fewer layers.",
            undermines=True,
            set=restart,
        )
    if (peak := np.nan_to_num(norms, nan=np.inf, posinf=np.inf).max()) > _EXPLODED:
        clip = {} if config.training.clip_norm else {"training.clip_norm": 1}
        yield Check(
            "exploding_gradients",
            f"A layer's gradient norm reached {peak:.1e}; healthy ones stay near 1.",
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


def _scale(evidence: Evidence) -> Iterator[Check]:
    smallest, largest = evidence.data.input_sizes
    if (
        evidence.config
        and evidence.config.data.normalize == "none"
        and (largest > 10 or largest > 100 * smallest or largest < 0.01)
    ):
        yield Check(
            "unscaled_inputs",
            f"The inputs range in size from {smallest:.3g} to {largest:.3g}, which makes descent slow or unstable.",
            "Normalize them.",
            undermines=True,
            set={"data.normalize": "standard"},
        )


def _wild_values(evidence: Evidence, config: Config) -> Iterator[Check]:
    if found := evidence.data.wild_values:
        marks = list(dict.fromkeys([*config.data.missing, *(wild.spelled for wild in found)]))
        yield Check(
            "wild_values",
            f"{'; '.join(wild.describe() for wild in found)}. Beside that, the others look all alike once scaled.",
            "If that marks a gap, say so with data.missing; else correct it.",
            undermines=not config.data.bins,  # bins still tell the other values apart
            set={"data.missing": marks},
        )


def _human(evidence: Evidence, human: float | None) -> Iterator[Check]:
    text = evidence.data.measure.text
    if human is not None and evidence.corrected.high < human:
        yield Check(
            "human_error_contradicted",
            f"The dev error, {text(evidence.corrected.value)}, is firmly below the human error of {text(human)}, "
            "so that is not the best possible. The verdict is made without it.",
            "Give a lower human error, or look for a leak.",
            undermines=True,
        )


def _learning(evidence: Evidence, human: float | None) -> Iterator[Check]:
    constant, train, text = (
        evidence.data.constant_train_error,
        evidence.errors["train"].value,
        evidence.data.measure.text,
    )
    if constant and train > 0.95 * constant > (human or 0):
        yield Check(
            "not_learning",
            f"The train error, {text(train)}, is about that of one constant guess, {text(constant)}.",
            "Try other learning rates and less regularization, and check that the inputs bear on the target.",
            undermines=True,
        )


def _duration(evidence: Evidence, config: Config, tolerance: float) -> Iterator[Check]:
    loss, error = evidence.history["dev_loss"], evidence.history["dev_error"]
    text, epochs = evidence.data.measure.text, len(loss)
    span = max(1, epochs // 5)
    late, before = slice(-span, None), slice(-2 * span, -span)
    if epochs == config.training.epochs > 1 and evidence.training.best_epoch > epochs - span:
        fall = 1 - loss[late].mean() / max(loss[before].mean(), 1e-30)
        gain = error[before].mean() - error[late].mean()
        # Early on the loss can fall for a while before the error follows.
        if (fall > 0.02 and gain > tolerance / 4) or (fall > 0.04 and error[-1] > 5 * tolerance):
            yield Check(
                "still_improving",
                f"When training ended the dev loss was still falling, by {fall:.0%} in the last "
                f"{counted(span, 'epoch')}.",
                "Train longer.",
                undermines=True,
                set=longer(config),
            )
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


def has_leaky_copies(data: DataFacts) -> bool:
    return data.repeated_rows > max(1, _LEAKY_SHARE * data.rows.get("dev", 0))


def _leaks(evidence: Evidence) -> Iterator[Check]:
    data, config = evidence.data, evidence.config
    if has_leaky_copies(data):
        can_group = config and config.data.group_by is None and not data.dev_may_differ
        yield Check(
            "leakage",
            f"{data.repeated_rows:,} of {data.rows['dev']:,} dev rows have the same inputs as a training row, "
            "so the dev error may be too low.",
            "Keep copies in one split." if can_group else "Remove the copies.",
            undermines=True,
            set={"data.group_copies": True} if can_group else {},
        )
    if columns := data.time_columns:
        yield Check(
            "time_leak",
            f"Later rows by {listing(columns)} are harder to predict than rows among the training rows, "
            "so a random split flatters the dev error.",
            "Hold out the latest rows, unless new rows will come from the same period.",
            undermines=True,
            set={"data.order_by": columns[0] if len(columns) == 1 else list(columns), "data.folds": None},
        )
    if columns := data.telling_columns:
        yield Check(
            "target_leak",
            f"{' and '.join(columns)} all but {'give' if len(columns) > 1 else 'gives'} the target, with no network.",
            "If that is not known before the target is, leave it out with data.drop.",
            undermines=True,
        )


def _sample(evidence: Evidence) -> Iterator[Check]:
    data = evidence.data
    if data.unseen_classes:
        yield Check(
            "unseen_class",
            f"No training row has these held-out classes, so they are always wrong: {listing(data.unseen_classes, 5)}.",
            "Add training rows of these classes, or check their spelling.",
            undermines=True,
        )
    if data.imbalanced:
        present = [count for count in data.class_counts if count]
        plain = data.measure.metric == "error" and not data.measure.costs
        judged = "Errors here are averaged over the classes." if data.measure.metric == "balanced_error" else ""
        yield Check(
            "imbalance",
            f"The largest class has {counted(max(present), 'training row')} and the smallest {min(present):,}. "
            f"{'Plain error hides how the rare ones fare.' if plain else judged}".strip(),
            "Judge by balanced error." if plain else "More rows of the rare classes would narrow the intervals.",
            undermines=plain,
            set={"diagnosis.metric": "balanced_error"} if plain else {},
        )
    if 0 < (rows := data.rows.get(evidence.judged, 0)) < SMALL_DEV:
        dev = evidence.errors[evidence.judged]
        yield Check(
            "small_dev",
            f"With {counted(rows, 'held-out row')} the dev error could be anywhere from {data.measure.text(dev.low)} "
            f"to {data.measure.text(dev.high)}.",
            "Cross-validate with data.folds." if can_fold(evidence) else "Hold out more rows.",
        )


def can_fold(evidence: Evidence) -> bool:
    return bool(evidence.config and not evidence.config.data.folds and not evidence.data.dev_may_differ)
