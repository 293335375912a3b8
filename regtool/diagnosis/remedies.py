"""The list of remedies in a report: faults first, then the advice, each with its command."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from regtool.config import Config
from regtool.config.changes import as_options, effective
from regtool.diagnosis import options
from regtool.diagnosis.advice import Advice, rival_title
from regtool.diagnosis.checks import Check
from regtool.diagnosis.estimator_advice import for_estimator
from regtool.diagnosis.evidence import Evidence, Probe, Remedy
from regtool.diagnosis.outlook import Decision, Outlook
from regtool.diagnosis.verdicts import Verdicts
from regtool.shell import command

# A trial with one of these has other dev rows or another metric, so it cannot be compared.
_CHANGING_THE_JUDGE = {"diagnosis.metric", "data.order_by", "data.group_by", "data.group_copies"}
_CHANGING_THE_SPLIT = {"data.split", "data.mix_dev", "data.folds"}
_GENERAL = {
    "bias": ("Train longer, or with a better optimizer", "Use a bigger model", "Regularize less"),
    "variance": (
        "Regularize more: L2, smaller trees, or for a net dropout",
        "Augment the training data",
        "Get more training data",
        "Stop early; but that ties fitting to regularizing, so neither can be tuned alone",
    ),
    "mismatch": ("Collect or synthesize training data that is like dev's; look at dev's errors to see how it differs",),
}


def main_problem(verdicts: Verdicts) -> str:
    """The first that is high, firm ones first. Where none is, the larger part."""
    parts = verdicts.parts
    high = sorted((name for name in parts if parts[name].level == "high"), key=lambda name: not parts[name].firm)
    if high:
        return high[0]
    return "bias" if verdicts.bias.level == "unknown" else max(parts, key=lambda name: parts[name].value or 0)


def suggest(
    evidence: Evidence,
    verdicts: Verdicts | None,
    outlook: Outlook | None,
    decision: Decision | None,
    checks: Sequence[Check],
    judging: dict[str, Any],
) -> list[Remedy]:
    """`decision` is that after any faults. `judging` is the settings given on top of the run's, to be kept."""
    config, run = evidence.config, evidence.run
    if evidence.estimator and verdicts:
        return for_estimator(evidence, outlook, decision, main_problem(verdicts))
    if config is None:
        return [Remedy(title) for title in _GENERAL[main_problem(verdicts)]] if verdicts else []
    if run and evidence.training.status == "interrupted":
        return [Remedy("Continue the run", command=command("train", "--resume", run))]
    advice = Advice(evidence, config, run or Path(), as_options(judging))
    # Inputs and gradients that are out of scale are the cause of what else goes wrong.
    faults = sorted((check for check in checks if check.set), key=lambda check: check.code != "unscaled_inputs")
    found = [_fix(check) for check in faults if check.undermines or not outlook]
    if verdicts and outlook and decision:
        lesser = [_fix(check) for check in faults if not check.undermines]
        found += advice.for_decision(decision, outlook, verdicts, lesser)
    elif verdicts:
        found += advice.for_verdicts(verdicts, main_problem(verdicts))
    if evidence.probe:
        found = _after_probe(evidence.probe, distinct(config, found))

    def with_command(remedy: Remedy) -> Remedy:
        if run is None or remedy.helps is False:  # an estimator has no folder for a command to name
            return replace(remedy, command=None)
        if remedy.command or not remedy.set:
            return remedy
        return replace(remedy, command=command("train", run / "config.yaml", *as_options(remedy.set | judging)))

    return list(map(with_command, distinct(config, found)))


def _fix(check: Check) -> Remedy:
    return Remedy(check.fix.rstrip("."), check.set)


def _after_probe(probe: Probe, advised: Sequence[Remedy]) -> list[Remedy]:
    """Faults that it could not try; what helps; advice that no training can try; and for the record, the rest."""
    tried = [replace(remedy, command=None) for remedy in probe.remedies]  # the run may have moved
    faults = [remedy for remedy in advised if _CHANGING_THE_JUDGE & set(remedy.set)]
    others = [
        remedy
        for remedy in advised
        if (not remedy.set and "--probe" not in (remedy.command or "")) or _CHANGING_THE_SPLIT & set(remedy.set)
    ]
    return [*faults, *(own for own in tried if own.helps), *others, *(own for own in tried if not own.helps)]


def candidates(evidence: Evidence, checks: Sequence[Check]) -> list[Remedy]:
    """What a probe trains: remedies for both bias and variance, since the verdict may be open or wrong."""
    config, data, comparison = evidence.config, evidence.data, evidence.comparison
    assert config
    found = [_fix(check) for check in checks if check.set and not _CHANGING_THE_JUDGE & set(check.set)]
    rivals = comparison.rivals if comparison else {}
    found += [Remedy(rival_title(name), own.set) for name, own in rivals.items() if own.set]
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
        if (changes and all(changes != earlier.set for earlier in kept)) or not remedy.set:
            kept.append(replace(remedy, set=changes))
    return kept
