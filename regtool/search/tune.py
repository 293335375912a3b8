"""The course's loop, done for you: diagnose, probe, adopt, until nothing helps or the time is spent."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from regtool import feedback
from regtool.config import Config, changed
from regtool.config.changes import describe
from regtool.config.recipe import round_value
from regtool.diagnosis.evidence import DataFacts, Remedy
from regtool.diagnosis.measures import gain_text
from regtool.diagnosis.remedies import candidates, distinct
from regtool.engine import costs
from regtool.exceptions import InputError
from regtool.model.resolving import resolve
from regtool.search.probe import as_probe, measure_remedies, trainable
from regtool.search.search import Search
from regtool.search.trials import Trial, optimism_of_choosing

_MOST_ROUNDS = 10
_MOST_NUMBERS_TO_BIN = 50
_SHARE_FOR_A_QUICK_TRIAL = 1 / 8  # of the budget: costlier ones would leave no time for a second step


@dataclass(frozen=True)
class Step:
    trial: Trial
    remedy: Remedy | None  # none for the start
    why: str


@dataclass(frozen=True)
class Tuning:
    folder: Path
    steps: list[Step]
    best_config: Path | None  # none if nothing trains without diverging
    ending: str
    trials: int


def tune(search: Search, deadline: float, budget: float) -> Tuning:
    """`deadline` is by time.time()."""
    with search.opened("tune", budget):
        (current,) = search.train([{}], deadline=deadline)
        if current.status == "interrupted":
            raise InputError(
                f"The budget of {budget:g} s ran out before the config had trained once.\n"
                "Give a --budget of at least ten times one run."
            )
        steps, ending = [Step(current, None, "the config as given")], f"Stopped after {_MOST_ROUNDS} steps."
        feedback.say(f"Start: {_standing(current)}")
        for _ in range(_MOST_ROUNDS):
            step, measured = _next_step(search, current, deadline, budget)
            if not step and current.completed:
                current.run.write_probe(as_probe(measured))  # so that its report repeats nothing that has failed
            if step and step.remedy:
                steps.append(step)
                current = step.trial
                feedback.say(
                    f"Step {len(steps) - 1}: {describe(step.remedy.set)}, because {step.why}. Now {_standing(current)}"
                )
            if time.time() > deadline:
                ending = f"The budget of {budget:g} s is spent. The same command goes on from here."
                break
            # Going on from a gain that may be chance would only chase more of it, with ever costlier nets.
            if not step or (step.remedy and step.remedy.helps is False):
                ending = "Nothing else helps."
                break
        # Dev has chosen among all of them, also those of an earlier command that this one continues.
        everything = [Trial({}, [run], current.measure) for run in search.folder.finished_runs()]
        best_config = search.finalize_winner(current, everything) if current.completed else None
    return Tuning(search.folder.path, steps, best_config, ending, len(everything))


def _next_step(
    search: Search, current: Trial, deadline: float, budget: float
) -> tuple[Step | None, list[tuple[Remedy, Trial]]]:
    """Trains batch after batch, until a change is shown to help. With it come all that were measured."""
    diagnosis = current.diagnosis
    remedies: list[Remedy] = []
    trials: list[Trial] = []
    measured: list[tuple[Remedy, Trial]] = []
    for batch in _batches(current, search, budget):
        remedies += batch
        if batch and time.time() < deadline:
            trials += search.train([{**current.changes, **remedy.set} for remedy in batch], deadline=deadline)
        remedies = remedies[: len(trials)]
        if not current.completed and (rescue := _rescue(remedies, trials)):
            return rescue, []
        measured = [pair for pair in measure_remedies(remedies, trials, current) if pair[0].gain]
        if not measured:
            continue
        remedy, trial = max(measured, key=lambda pair: pair[0].gain.value if pair[0].gain else 0)
        assert remedy.gain
        why = f"the verdict was '{diagnosis.label}', and of {len(measured)} changes this gained most"
        why += f": {gain_text(remedy.gain)}"
        if remedy.helps:
            return Step(trial, remedy, why), measured
    # A gain too small to prove is still the best bet, if it outlasts the correction for having been chosen.
    if measured and remedy.gain and remedy.gain.value > optimism_of_choosing(trial, [current, *trials]):
        return Step(trial, remedy, f"{why}, which is likely but not shown"), measured
    return None, measured


def _batches(current: Trial, search: Search, budget: float) -> list[list[Remedy]]:
    """The quick remedies; λ and keep_prob together; and then the costly remedies and the finer points.

    The costly ones train more or longer, so they go last where bias is low.
    """
    config, diagnosis = current.run.config, current.diagnosis
    remedies = candidates(diagnosis.evidence, diagnosis.checks)
    refinements = distinct(config, [*remedies, *_refinements(config)])[len(remedies) :]
    limit = max(_SHARE_FOR_A_QUICK_TRIAL * budget, _cost(config, search))
    quick: list[Remedy] = []
    costly: list[Remedy] = []
    for remedy in trainable(remedies, config, search):
        (quick if _cost(changed(config, remedy.set), search) <= limit else costly).append(remedy)
    earlier = [*remedies, *refinements]
    finer = distinct(config, [*earlier, *_finer_points(config, diagnosis.evidence.data)])[len(earlier) :]
    later = [costly, trainable(finer, config, search)]
    underfits = diagnosis.verdicts and diagnosis.verdicts.bias.level != "low"
    return [quick, trainable(refinements, config, search), *(later if underfits else later[::-1])]


def _cost(config: Config, search: Search) -> float:
    dataset = search.datasets.dataset(config)
    one_fit = costs.seconds(resolve(config, dataset).stack, dataset.rows["train"], models=1)
    return one_fit * len(dataset.folds)


def _rescue(remedies: list[Remedy], trials: list[Trial]) -> Step | None:
    sound = [pair for pair in zip(remedies, trials, strict=True) if pair[1].completed]
    if not sound:
        return None
    remedy, trial = min(sound, key=lambda pair: pair[1].rank)
    return Step(trial, remedy, "training diverged, and of the changes that cure that this one does best")


def _refinements(config: Config) -> list[Remedy]:
    lambd, kept = config.regularization.lambd, min(config.keep_probs, default=1)
    lambdas = [round_value(lambd * factor) for factor in (1 / 3, 3)] if lambd else [0.3, 1, 3, 10]
    keeps = {min(1, max(0.3, round(kept + step, 2))) for step in (-0.3, -0.15, 0.1)} if config.keep_probs else set()
    grid = product([lambd, *lambdas], [config.regularization.keep_prob, *sorted(keeps)])
    return [
        Remedy("λ and keep_prob together", {"regularization.lambda": pair[0], "regularization.keep_prob": pair[1]})
        for pair in grid
    ]


def _finer_points(config: Config, data: DataFacts) -> Iterator[Remedy]:
    """What no verdict points to, and is tried only once the quick remedies have failed."""
    rate, decay, hidden = config.training.learning_rate, config.regularization.weight_decay, config.network.hidden
    rates = round_value(rate / 3), rate, round_value(3 * rate)
    for own_rate, own_decay in product(rates, (round_value(factor * (decay or 0.1)) for factor in (1 / 3, 1, 3, 10))):
        changes = {"training.learning_rate": own_rate, "regularization.weight_decay": own_decay}
        yield Remedy("The learning rate and weight decay together", changes)
    for factor in (2, 4) if hidden else ():
        yield Remedy("A smaller network", {"network.hidden": [max(1, units // factor) for units in hidden]})
    for keep_prob in (0.9, 0.8):
        yield Remedy("Dropout of inputs", {"regularization.input_keep_prob": keep_prob})
    for bins in () if data.images or data.number_inputs > _MOST_NUMBERS_TO_BIN else (0, 4, 8, 32):
        yield Remedy("Another number of bins", {"data.bins": bins})


def _standing(trial: Trial) -> str:
    return (
        f"dev {trial.measure.name} {trial.measure.text(trial.dev)}, {trial.diagnosis.label}"
        if trial.completed
        else trial.status
    )
