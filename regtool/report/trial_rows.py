"""One trial as a row: of a table, of JSON, or of a spreadsheet."""

import csv
import io
from collections.abc import Mapping, Sequence
from typing import Any

from regtool.config.changes import short_key, value_at
from regtool.config.yaml_text import inline
from regtool.diagnosis.intervals import Estimate
from regtool.report.json_records import TrialRecord
from regtool.report.overview import Boundary
from regtool.report.predictions import inert
from regtool.search.trials import Trial
from regtool.shell import short_path

GAINS = "A gain is how much lower the dev error is on the same rows, with its 95% interval."


def headings(trial: Trial) -> list[str]:
    return [f"train {trial.measure.name}", f"dev {trial.measure.name}", "verdict"]


def cells(trial: Trial) -> list[str]:
    if not trial.completed:
        return ["", "", trial.status]
    text, spread = trial.measure.text, trial.spread
    plus_minus = "" if spread is None else f" ±{text(trial.measure.share(spread)).rstrip('%')}"
    return [text(trial.train), text(trial.dev) + plus_minus, trial.diagnosis.label]


def legend(rows: list[list[str]]) -> list[str]:
    marks = {
        (3, "?"): "In a verdict, ? marks what is not firm.",
        (2, "±"): "± is the standard deviation over the seeds, or else the folds.",
    }
    return [text for (column, mark), text in marks.items() if any(mark in row[column] for row in rows)]


def record(trial: Trial) -> TrialRecord:
    paths, plain = [short_path(run.path) for run in trial.runs], trial.measure.plain
    if not trial.completed:
        return TrialRecord(trial.status, None, None, None, None, paths[0], paths)
    errors = plain(trial.train), plain(trial.dev), trial.spread
    return TrialRecord(trial.status, *errors, trial.diagnosis.label, paths[0], paths)


def band(trial: Trial, split: str) -> Estimate | None:
    """The first seed's interval, around the mean of all seeds."""
    if not trial.completed:
        return None
    own = trial.diagnosis.errors[trial.diagnosis.evidence.judged if split == "dev" else split]
    return own.shifted(trial.measure.plain(getattr(trial, split)) - own.value)


def boundary(title: str, trial: Trial, remark: str = "") -> Boundary | None:
    if not trial.completed or (shown := trial.run.illustrations).boundary_grid is None:
        return None
    text = trial.measure.text
    caption = f"{remark}: " * bool(remark) + f"train {text(trial.train)}, dev {text(trial.dev)}"
    return Boundary(title, caption, shown, trial.run.provenance.data.classes)


def as_csv(trials: Sequence[Trial], further: Sequence[Mapping[str, Any]] = ()) -> str:
    """A line for each trial: the settings that any changed, or the `further` columns; then its figures."""
    keys = list(dict.fromkeys(key for own in further or (trial.changes for trial in trials) for key in own))
    settings = further or [{key: value_at(trial.run.config, key) for key in keys} for trial in trials]
    writer = csv.writer(text := io.StringIO(), lineterminator="\n")
    figures = ["status", "metric", "train", "dev", "dev_low", "dev_high", "spread", "verdict", "decision", "run"]
    writer.writerow([*(inert(short_key(key)) for key in keys), *figures])
    for trial, own in zip(trials, settings, strict=True):
        found, dev = record(trial), band(trial, "dev")
        row = [inline(own[key]) for key in keys]
        row += [found.status, trial.measure.metric]
        numbers = found.train, found.dev, dev and dev.low, dev and dev.high, found.spread
        row += ["" if number is None else f"{number:.10g}" for number in numbers]
        row += [found.verdict or "", (trial.completed and trial.diagnosis.decision) or "", found.run]
        writer.writerow(map(inert, row))
    return text.getvalue()
