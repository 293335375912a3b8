"""Runs side by side, for `regtool compare`."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from regtool.config import flatten
from regtool.config.changes import describe
from regtool.diagnosis.intervals import Estimate
from regtool.diagnosis.measures import gain_text
from regtool.diagnosis.notes import ONE_SEED
from regtool.exceptions import counted
from regtool.report import json_records as records
from regtool.report import trial_rows
from regtool.report.overview import History, Overview
from regtool.search.trials import Trial
from regtool.shell import short_path

_OTHER_SPLIT = "other split"
_NOT_COMPARED = ("name", "training.threads")
_MOST_CURVES, _MOST_BOUNDARIES, _LONGEST_TITLE = 8, 24, 40


def of_runs(trials: Sequence[Trial], unreadable: Mapping[Path, str]) -> Overview:
    settings, names = [flatten(trial.run.config) for trial in trials], _distinct_names(trials)
    compared = (key for key in settings[0] if key not in _NOT_COMPARED)
    keys = [key for key in compared if any(own[key] != settings[0][key] for own in settings)]
    entries, notes, elsewhere = [], [], _on_other_splits(trials)
    for index, trial in enumerate(trials):
        own, (first, gain) = {key: settings[index][key] for key in keys}, _first_comparable(trial, trials[:index])
        against = short_path(trials[first].run.path) if gain else None
        usual = vars(trial_rows.record(trial))
        entries.append(
            records.ComparedRun(**usual, settings=own, against=against, gain=gain, other_split=elsewhere[index])
        )
        if gain:
            changes = describe({key: value for key, value in own.items() if value != settings[first][key]})
            notes.append(f"{names[index]} is {names[first]} with {changes or 'no change'}: gain {gain_text(gain)}.")
        elif keys:
            given = {key: value for key, value in own.items() if value not in (None, [], {})}
            notes.append(f"{names[index]}: {describe(given)}.")
    rows = [
        [name, *trial_rows.cells(trial), _OTHER_SPLIT * is_other]
        for name, trial, is_other in zip(names, trials, elsewhere, strict=True)
    ]
    if any(elsewhere):
        notes.append(f"A run marked “{_OTHER_SPLIT}” was judged on other rows than most, so its errors do not compare.")
    notes += ([trial_rows.GAINS, ONE_SEED] if any(entry.gain for entry in entries) else []) + trial_rows.legend(rows)
    causes = {short_path(path): cause for path, cause in unreadable.items()}
    notes += [f"Left out {path}: {cause}" for path, cause in causes.items()]
    runs = counted(len(trials), "run")
    headline = f"{runs}, which differ in {counted(len(keys), 'setting')}." if len(trials) > 1 else f"{runs}."
    columns, record = ["run", "train", "dev", "verdict", ""], records.ComparisonRecord(entries, keys, causes)
    return Overview(headline, columns, rows, record, notes)


def with_figures(overview: Overview, trials: Sequence[Trial]) -> Overview:
    """For the page. Curves share an axis, so they are those of the first run's metric."""
    named = {row[0]: trial for row, trial in zip(overview.rows, trials, strict=True) if trial.completed}
    measure = next((trial.measure for trial in named.values()), None)
    alike = {name: trial for name, trial in named.items() if measure and trial.measure.metric == measure.metric}
    histories = [
        History(name, trial.measure.name, *(_curve(trial, split) for split in ("train", "dev")))
        for name, trial in sorted(alike.items(), key=lambda pair: pair[1].dev)[:_MOST_CURVES]
    ]
    boundaries = [
        found for name, trial in named.items() if (found := trial_rows.boundary(_title(name, trial, trials), trial))
    ]
    return replace(overview, histories=histories, boundaries=boundaries[:_MOST_BOUNDARIES])


def _title(name: str, trial: Trial, trials: Sequence[Trial]) -> str:
    """With the settings in which the run differs from the first, if they are short."""
    first, own = flatten(trials[0].run.config), flatten(trial.run.config)
    changes = describe({key: own[key] for key in own if key not in _NOT_COMPARED and own[key] != first.get(key)})
    return f"{name}: {changes}" if 0 < len(changes) < _LONGEST_TITLE - len(name) else name


def _curve(trial: Trial, split: str) -> list[float]:
    return [trial.measure.plain(error) for error in trial.run.history[f"{split}_error"]]


def _on_other_splits(trials: Sequence[Trial]) -> list[bool]:
    """Than the commonest one."""
    splits = [
        (trial.held_out.rows.tobytes(), trial.held_out.truth.tobytes()) if trial.completed else None for trial in trials
    ]
    usual = Counter(filter(None, splits)).most_common(1)
    return [own is not None and own != usual[0][0] for own in splits]


def _distinct_names(trials: Sequence[Trial]) -> list[str]:
    """Each run's name; or its path, where another has that name too."""
    names = [trial.run.path.name for trial in trials]
    return [
        short_path(trial.run.path) if names.count(name) > 1 else name for name, trial in zip(names, trials, strict=True)
    ]


def _first_comparable(trial: Trial, earlier: Sequence[Trial]) -> tuple[int, Estimate | None]:
    """The first that was judged on the same rows in the same way, and the gain over it."""
    for index, other in enumerate(earlier):
        if other.measure.metric == trial.measure.metric and (
            gain := Trial({}, trial.runs, other.measure).gain_over(other)
        ):
            return index, gain
    return 0, None
