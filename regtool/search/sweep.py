"""One setting over many values, on one split and seed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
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
_NO_EFFECT = ("diagnosis", "name", "training.threads")


@dataclass(frozen=True)
class Sweep:
    folder: Path
    key: str
    trials: list[Trial]
    best: Trial | None  # none if all diverged
    best_config: Path | None
    tied: list[Trial]  # with the best, which is among them
    notes: list[str]

    def value(self, trial: Trial) -> Any:
        return trial.changes[self.key]


def swept_key(parameter: str) -> str:
    key = resolve_key(parameter)
    if key.startswith(_NO_EFFECT):
        raise InputError(
            f"{key} does not change what is learnt, so there is nothing to sweep.\nTry lambda or keep_prob."
        )
    return key


def sweep(search: Search, key: str, values: Sequence[Any] | str | None, seeds: int) -> Sweep:
    given = grids.parse_values(values, key) if isinstance(values, str) else values
    base, facts = search.base, search.facts(search.base)
    tried = list(
        {inline(value): value for value in (grids.usual_values(key, base, facts) if given is None else given)}.values()
    )
    search.configs([{key: value} for value in tried], seeds)  # a bad value leaves no folder behind
    feedback.say(f"Sweeping {key} over {counted(len(tried), 'value')}" + (f" and {seeds} seeds" if seeds > 1 else ""))
    with search.opened(f"sweep-{short_key(key)}", key, tried, seeds):
        trials = search.train([{key: value} for value in tried], seeds)
        for _ in range(_EXTENSIONS if given is None else 0):
            best = best_of(trials)
            if not (more := best and grids.beyond_the_edge(key, tried, best.changes[key], base, facts)):
                break
            feedback.say(f"The best value lies on the edge; adding {listing(map(inline, more))}")
            tried += more
            trials = sorted(
                trials + search.train([{key: value} for value in more], seeds), key=lambda t: t.changes[key]
            )
        best = best_of(trials)
        best_config = search.finalize_winner(best, trials) if best else None
    # The best was chosen from all the others, so each comparison with it is one of many.
    gains = [(trial, best.gain_over(trial, len(trials) - 1)) for trial in trials] if best else []
    tied = [trial for trial, gain in gains if trial is best or (gain and gain.low <= 0)]
    return Sweep(search.folder.path, key, trials, best, best_config, tied, list(_notes(key, base, trials, best, tied)))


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


def _notes(key: str, base: Config, trials: list[Trial], best: Trial | None, tied: list[Trial]) -> Iterator[str]:
    name = short_key(key)
    if key == grids.ROWS:
        yield more_data(trials)
    elif best and len(tied) == sum(trial.completed for trial in trials) > 1:
        yield f"All values tie: on these dev rows {name} makes no difference that can be shown."
    elif best and len(tied) > 1:
        yield f"No difference is shown between {listing((inline(trial.changes[key]) for trial in tied), 12)}."
    others = {own: value for own, value in active_regularizers(base).items() if own not in key.split(".")}
    if key.startswith("regularization.") and others:
        yield f"Other regularizers are on, and can mask the effect of {name}: {describe_regularizers(others)}."
