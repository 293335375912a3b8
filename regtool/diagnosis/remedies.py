"""The course's recipe: one problem at a time, bias before variance before mismatch."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from regtool.config import Config
from regtool.config.changes import as_options, effective
from regtool.config.recipe import FOLDS
from regtool.diagnosis import options
from regtool.diagnosis.checks import Check, can_fold
from regtool.diagnosis.evidence import Evidence, Remedy
from regtool.diagnosis.verdicts import Verdicts
from regtool.shell import command

# A trial with one of these has other dev rows or another metric, so it cannot be compared.
_CHANGING_THE_JUDGE = {"diagnosis.metric", "data.order_by", "data.group_copies"}
_GENERAL = {
    "bias": ("Train longer, or with a better optimizer", "Use a bigger model", "Regularize less"),
    "variance": (
        "Add or strengthen L2",
        "Add or strengthen dropout",
        "Augment the training data",
        "Get more training data",
        "Stop early; but that ties fitting to regularizing, so neither can be tuned alone",
    ),
    "mismatch": ("Collect or synthesize training data that is like dev's; look at dev's errors to see how it differs",),
}


def main_problem(verdicts: Verdicts) -> str:
    """The first that is high, firm ones first. Where none is, the larger part."""
    parts = {name: part for name in ("bias", "variance", "mismatch") if (part := getattr(verdicts, name))}
    high = sorted((name for name in parts if parts[name].level == "high"), key=lambda name: not parts[name].firm)
    return (
        high[0]
        if high
        else "bias"
        if verdicts.bias.level == "unknown"
        else max(parts, key=lambda name: parts[name].value)
    )


def suggest(
    evidence: Evidence, verdicts: Verdicts | None, checks: Sequence[Check], judging: dict[str, Any]
) -> list[Remedy]:
    """`judging` is the diagnosis settings given on top of the run's; the next run should keep them."""
    config, run = evidence.config, evidence.run
    if config is None:
        return [Remedy(title) for title in _GENERAL[main_problem(verdicts)]] if verdicts else []
    if run and evidence.training.status == "interrupted":
        return [Remedy("Continue the run", command=command("train", "--resume", run))]
    if evidence.probe:
        found = [replace(remedy, command=None) for remedy in evidence.probe.remedies]  # the run may have moved
    else:
        # Inputs and gradients that are out of scale are the cause of what else goes wrong.
        causes_first = sorted(checks, key=lambda check: check.code != "unscaled_inputs")
        found = [Remedy(check.fix.rstrip("."), check.set) for check in causes_first if check.set]
        found += _for_verdicts(evidence, verdicts, config, run or Path(), as_options(judging)) if verdicts else []
    if run is None:  # an estimator's, which has no folder for a command to name
        return [replace(remedy, command=None) for remedy in distinct(config, found) if remedy.set]
    return [
        replace(
            remedy, command=remedy.command or command("train", run / "config.yaml", *as_options(remedy.set | judging))
        )
        for remedy in distinct(config, found)
    ]


def _for_verdicts(
    evidence: Evidence, verdicts: Verdicts, config: Config, run: Path, judging: list[str]
) -> Iterator[Remedy]:
    problem = main_problem(verdicts)
    if not verdicts.variance.firm and can_fold(evidence) and not (verdicts.bias.level == "high" and verdicts.bias.firm):
        yield Remedy("Settle the verdict by cross-validation", {"data.folds": FOLDS})
    if problem == "mismatch":
        yield _like_dev(config, run)
    elif problem == "bias" and verdicts.bias.level == "unknown":
        yield Remedy(
            "Find out whether any model does better, by training the remedies",
            command=command("diagnose", run, "--probe"),
        )
        yield from options.against_bias(config, evidence.data)[:2]
    elif problem == "bias":
        yield from options.against_bias(config, evidence.data)
    else:
        for remedy in options.against_variance(config, evidence.data):
            swept = "regularization.lambda" in remedy.set
            yield replace(remedy, command=command("sweep", "lambda", run, *judging)) if swept else remedy
        yield Remedy("More data: see whether it would help", command=command("sweep", "train_rows", run, *judging))


def _like_dev(config: Config, run: Path) -> Remedy:
    data, advice = config.data, "Get training data that is like dev's"
    if data.order_by is not None:
        return Remedy(f"{advice}. To see what the shift over time costs, split at random", {"data.order_by": None})
    if not data.own_dev:
        return Remedy(f"{advice}. Until then, see whether a setting helps", command=command("diagnose", run, "--probe"))
    changes: dict[str, Any] = {"data.path": str(data.dev_path or data.path), "data.train_rows": None}
    if data.dev_inputs:
        changes |= {"data.inputs": data.dev_inputs, "data.target": data.dev_target}
    changes |= dict.fromkeys(("data.dev_path", "data.dev_inputs", "data.dev_target"))
    return Remedy(f"{advice}. To see what that would give, train on a part of the dev set", changes)


def candidates(evidence: Evidence, checks: Sequence[Check]) -> list[Remedy]:
    """What a probe trains: remedies for both bias and variance, since the verdict may be open or wrong."""
    config, data = evidence.config, evidence.data
    assert config
    found = [Remedy(check.fix.rstrip("."), check.set) for check in checks if not _CHANGING_THE_JUDGE & set(check.set)]
    found += [
        *options.against_bias(config, data),
        *options.against_variance(config, data),
        *options.long_shots(config, data),
    ]
    return distinct(config, found)


def distinct(config: Config, remedies: Sequence[Remedy]) -> list[Remedy]:
    """Each cut down to what it changes; none that changes nothing, or the same as an earlier one."""
    kept: list[Remedy] = []
    for remedy in remedies:
        changes = effective(config, remedy.set)
        if (changes and all(changes != earlier.set for earlier in kept)) or (remedy.command and not remedy.set):
            kept.append(replace(remedy, set=changes))
    return kept
