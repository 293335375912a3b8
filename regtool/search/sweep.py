"""One setting or a grid of two over many values, on one split and seed."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

from regtool import feedback
from regtool.config import Config, resolve_key
from regtool.config.changes import short_key
from regtool.config.regularizers import active_regularizers, describe_regularizers
from regtool.config.yaml_text import inline
from regtool.diagnosis.measures import gain_text
from regtool.exceptions import InputError, counted, listing
from regtool.search import grids
from regtool.search.search import Search
from regtool.search.trials import Trial, best_of

_EXTENSIONS = 3
_MOST_ALONG_A_GRID = 6  # of the usual values
_NO_EFFECT = ("diagnosis", "name", "training.threads")


@dataclass(frozen=True)
class Sweep:
    folder: Path
    keys: list[str]
    trials: list[Trial]
    best: Trial | None  # none if all diverged
    best_config: Path | None
    tied: list[Trial]  # with the best, which is among them
    notes: list[str]

    def value(self, trial: Trial) -> Any:
        """In a grid, a list."""
        values = [trial.changes[key] for key in self.keys]
        return values if len(values) > 1 else values[0]

    def label(self, trial: Trial) -> str:
        return ", ".join(inline(trial.changes[key]) for key in self.keys)


def swept_keys(parameter: str) -> list[str]:
    keys = [resolve_key(name.strip()) for name in parameter.split(",")]
    if key := next((key for key in keys if key.startswith(_NO_EFFECT)), None):
        raise InputError(
            f"{key} does not change what is learnt, so there is nothing to sweep.\nTry lambda or keep_prob."
        )
    if len(keys) > 2 or len(set(keys)) < len(keys):
        raise InputError(f"A sweep takes one setting, or two different ones, not {parameter}.\nFor more, use tune.")
    return keys


def sweep(search: Search, keys: list[str], values: Sequence[Any] | str | None, seeds: int) -> Sweep:
    base, facts, key = search.base, search.facts(search.base), keys[0]
    tried = _values(search, keys, values)
    settings = [dict(zip(keys, point, strict=True)) for point in product(*tried)]
    search.configs(settings, seeds)  # a bad value leaves no folder behind
    points = counted(len(settings), "pair" if keys[1:] else "value")
    feedback.say(f"Sweeping {' and '.join(keys)} over {points}" + (f" and {seeds} seeds" if seeds > 1 else ""))
    with search.opened(f"sweep-{'-'.join(map(short_key, keys))}", keys, tried, seeds):
        trials = search.train(settings, seeds)
        for _ in range(_EXTENSIONS if values is None and len(keys) == 1 else 0):
            best = best_of(trials)
            if not (more := best and grids.beyond_the_edge(key, tried[0], best.changes[key], base, facts)):
                break
            feedback.say(f"The best value lies on the edge; adding {listing(map(inline, more))}")
            tried[0] += more
            trials = sorted(
                trials + search.train([{key: value} for value in more], seeds), key=lambda t: t.changes[key]
            )
        best = best_of(trials)
        best_config = search.finalize_winner(best, trials) if best else None
    # The best was chosen from all the others, so each comparison with it is one of many.
    gains = [(trial, best.gain_over(trial, len(trials) - 1)) for trial in trials] if best else []
    tied = [trial for trial, gain in gains if trial is best or (gain and gain.low <= 0)]
    notes = list(_notes(keys, base, trials, best, tied))
    return Sweep(search.folder.path, keys, trials, best, best_config, tied, notes)


def _values(search: Search, keys: list[str], values: Sequence[Any] | str | None) -> list[list[Any]]:
    """For each key, without repeats."""
    if values is None:
        usual = [grids.usual_values(key, search.base, search.facts(search.base)) for key in keys]
        return [own[:: -(-len(own) // _MOST_ALONG_A_GRID)] for own in usual] if keys[1:] else [list(usual[0])]
    lists = [values] if len(keys) == 1 or isinstance(values, str) else values
    if len(lists) != len(keys) or not all(isinstance(own, Iterable) for own in lists):
        raise InputError(
            "A grid needs a list of values for each of its two settings.\n"
            "Give --values twice, as in --values 0,1,10 --values 1,0.8; or leave it out."
        )
    found = []
    for key, own in zip(keys, lists, strict=True):
        given = grids.parse_values(own, key) if isinstance(own, str) else own
        plain = (value.tolist() if hasattr(value, "tolist") else value for value in given)
        found.append(list({inline(value): value for value in plain}.values()))
    return found


def more_data(trials: Sequence[Trial]) -> str:
    """Whether more data would help, from the last doubling of the training rows."""
    by_rows = {trial.run.provenance.data.rows["train"]: trial for trial in trials if trial.completed}
    most = max(by_rows, default=0)
    half = min((rows for rows in by_rows if rows < most), key=lambda rows: abs(2 * rows - most), default=None)
    gain = by_rows[most].gain_over(by_rows[half]) if half else None
    if gain is None:
        return "The learning curve has too few points to tell whether more data would help."
    step = f"going from {half:,} to {most:,} training rows gained {gain_text(gain)}"
    last = by_rows[most].diagnosis
    if outlook := last.outlook:  # one poor net gains from rows what a better one has already
        verdict = "would help" if outlook.rows.value > outlook.worth else "is unlikely to help the best model much"
        return f"More data {verdict}. For this net, {step}."
    if gain.low > 0 and any(check.code == "still_improving" for check in last.checks):
        return f"More data may help: {step}. But more rows also mean more steps, so try training longer first."
    if gain.low > 0:
        return f"More data would help: {step}, and the next doubling usually gains somewhat less."
    if gain.high < last.tolerance:
        return f"More data is unlikely to help: {step}."
    return f"Cannot tell whether more data would help: {step}."


def _notes(keys: list[str], base: Config, trials: list[Trial], best: Trial | None, tied: list[Trial]) -> Iterator[str]:
    name = " and ".join(map(short_key, keys))
    if keys == [grids.ROWS]:
        yield more_data(trials)
    elif best and len(tied) == sum(trial.completed for trial in trials) > 1:
        yield f"All values tie: on these dev rows, changing {name} makes no difference that can be shown."
    elif best and len(tied) > 1 == len(keys):
        yield f"No difference is shown between {listing((inline(trial.changes[keys[0]]) for trial in tied), 12)}."
    swept = {part for key in keys for part in key.split(".")}
    others = {own: value for own, value in active_regularizers(base).items() if own not in swept}
    if "regularization" in swept and others:
        yield f"Other regularizers are on, and can mask the effect of {name}: {describe_regularizers(others)}."
