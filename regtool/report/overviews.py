"""The overview of each command that looks at many runs, and of `check`."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from regtool.analysis.inspection import GRADIENT_TOLERANCE, Inspection
from regtool.config import flatten
from regtool.config.changes import describe, short_key
from regtool.config.yaml_text import inline
from regtool.diagnosis.intervals import Estimate
from regtool.diagnosis.measures import gain_text
from regtool.diagnosis.notes import ONE_SEED
from regtool.exceptions import counted
from regtool.report import json_records as records
from regtool.report.overview import Curve, Overview
from regtool.search.ablate import Ablation
from regtool.search.sweep import Sweep
from regtool.search.trials import Trial, best_of
from regtool.search.tune import Tuning
from regtool.shell import command, short_path

_LEGEND = "In a verdict, ? marks what is not firm."
_GAINS = "A gain is how much lower the dev error is on the same rows, with its 95% interval."
_MORE_SEEDS = f"{ONE_SEED} --seeds 3 measures it."


def of_sweep(sweep: Sweep) -> Overview:
    name, best, trials = short_key(sweep.key), sweep.best, sweep.trials
    labels = [inline(sweep.value(trial)) for trial in trials]
    marks = ["best" if trial is best else "ties" if trial in sweep.tied else "" for trial in trials]
    swept = [records.SweptTrial(**vars(_record(own)), value=sweep.value(own), ties=own in sweep.tied) for own in trials]
    winner = records.SweepWinner(**vars(_winner(best, sweep.best_config)), value=sweep.value(best)) if best else None
    record = records.SweepRecord(short_path(sweep.folder), sweep.key, swept, winner, sweep.notes)
    rows = [[label, *_cells(trial), mark] for label, trial, mark in zip(labels, trials, marks, strict=True)]
    columns = [name, *_headings(trials[0]), ""]
    if best is None:
        advice = {"See why": command("diagnose", trials[0].run.path)}
        return Overview("Every trial diverged.", columns, rows, record, commands=advice, failed=True)
    train, dev = ([_band(trial, split) for trial in trials] for split in ("train", "dev"))
    return Overview(
        f"Best {name}: {inline(sweep.value(best))}, with a dev {best.measure.name} of {best.measure.text(best.dev)}.",
        columns,
        rows,
        record,
        [*sweep.notes, _on_winner(best), *_on_seeds(best), *_legend(rows)],
        _next_commands(best, sweep.best_config),
        trials.index(best),
        Curve(name, best.measure.name, labels, train, dev, trials.index(best)),
    )


def of_tuning(tuning: Tuning) -> Overview:
    first, last = tuning.steps[0].trial, tuning.steps[-1].trial
    steps = [
        records.StepRecord(**vars(_record(step.trial)), set=step.remedy.set, why=step.why, gain=step.remedy.gain)
        for step in tuning.steps
        if step.remedy
    ]
    winner = _winner(last, tuning.best_config) if last.completed else None
    record = records.TuningRecord(
        short_path(tuning.folder),
        _record(first),
        steps,
        winner,
        tuning.trials,
        tuning.ending,
        last.diagnosis.headline,
        last.diagnosis.to_json()["outlook"],
    )
    rows = [[step.remedy.title if step.remedy else "As given", *_cells(step.trial)] for step in tuning.steps]
    columns = ["step", *_headings(first)]
    if not last.completed:
        return Overview("Training diverges, and no remedy cures it.", columns, rows, record, failed=True)
    path = [f"Step {number}: {describe(step.set)}, because {step.why}." for number, step in enumerate(steps, start=1)]
    before = last.measure.text(first.dev) if first.completed else "diverging"
    change = f"went from {before} to" if path else "stays at"
    return Overview(
        f"After {counted(tuning.trials, 'trial')} the dev {last.measure.name} {change} {last.measure.text(last.dev)}.",
        columns,
        rows,
        record,
        [*path, tuning.ending, _on_winner(last), *[ONE_SEED] * bool(path), last.diagnosis.headline],
        _next_commands(last, tuning.best_config),
        len(rows) - 1,
    )


def of_ablation(ablation: Ablation) -> Overview:
    labels, trials = list(ablation.trials), list(ablation.trials.values())
    gains = [None, *(trial.gain_over(trials[0]) for trial in trials[1:])]
    entries = list(zip(labels, trials, gains, strict=True))
    ablated = [records.AblatedTrial(**vars(_record(trial)), value=label, gain=gain) for label, trial, gain in entries]
    record = records.AblationRecord(short_path(ablation.folder), ablated)
    rows = [
        [label, *_cells(trial)[:2], gain_text(gain) if gain else "" if trial.completed else trial.status]
        for label, trial, gain in entries
    ]
    columns, best = ["regularizer", *_headings(trials[0])[:2], "gain over none"], best_of(trials)
    if best is None:
        return Overview("Every trial diverged.", columns, rows, record, failed=True)
    headline = f"Lowest dev {best.measure.name}: {best.measure.text(best.dev)}, with {labels[trials.index(best)]}."
    commands = {"Its diagnosis": command("diagnose", best.run.path)}
    return Overview(headline, columns, rows, record, [_GAINS, *_on_seeds(best)], commands, trials.index(best))


def of_runs(trials: Sequence[Trial], unreadable: Mapping[Path, str]) -> Overview:
    settings, names = [flatten(trial.run.config) for trial in trials], _distinct_names(trials)
    compared = (key for key in settings[0] if key not in ("name", "training.threads"))
    keys = [key for key in compared if any(own[key] != settings[0][key] for own in settings)]
    entries, notes = [], []
    for index, trial in enumerate(trials):
        own, (first, gain) = {key: settings[index][key] for key in keys}, _first_comparable(trial, trials[:index])
        against = short_path(trials[first].run.path) if gain else None
        entries.append(records.ComparedRun(**vars(_record(trial)), settings=own, against=against, gain=gain))
        if gain:
            changes = describe({key: value for key, value in own.items() if value != settings[first][key]})
            notes.append(f"{names[index]} is {names[first]} with {changes or 'no change'}: gain {gain_text(gain)}.")
        elif keys:
            given = {key: value for key, value in own.items() if value not in (None, [], {})}
            notes.append(f"{names[index]}: {describe(given)}.")
    rows = [[name, *_cells(trial)] for name, trial in zip(names, trials, strict=True)]
    notes += ([_GAINS, ONE_SEED] if any(entry.gain for entry in entries) else []) + _legend(rows)
    causes = {short_path(path): cause for path, cause in unreadable.items()}
    notes += [f"Left out {path}: {cause}" for path, cause in causes.items()]
    runs = counted(len(trials), "run")
    headline = f"{runs}, which differ in {counted(len(keys), 'setting')}." if len(trials) > 1 else f"{runs}."
    return Overview(
        headline, ["run", "train", "dev", "verdict"], rows, records.ComparisonRecord(entries, keys, causes), notes
    )


def of_inspection(found: Inspection) -> Overview:
    sizes = [f"{size:.2g}" for size in found.activation_sizes] + ["output"]
    rows = [[str(layer + 1), sizes[layer], f"{norm:.2g}"] for layer, norm in enumerate(found.gradient_norms)]
    notes = [
        f"Gradient check: relative difference {found.gradient_difference:.1e} (good below {GRADIENT_TOLERANCE:g}).",
        f"Cost with keep_prob 1: from {found.costs[0]:.4g} to {found.costs[-1]:.4g} in {len(found.costs) - 1} steps.",
        *(f"{problem.code}: {problem.message} {problem.fix}" for problem in found.checks),
    ]
    record = records.InspectionRecord(ok=not found.checks, **vars(found))
    headline = f"Found {counted(len(found.checks), 'problem')}." if found.checks else "Ready to train: all checks pass."
    shown = rows if len(rows) <= 12 else [*rows[: -1 : -(-len(rows) // 11)], rows[-1]]
    return Overview(headline, ["layer", "activation size", "gradient norm"], shown, record, notes, failed=not record.ok)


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


def _headings(trial: Trial) -> list[str]:
    return [f"train {trial.measure.name}", f"dev {trial.measure.name}", "verdict"]


def _cells(trial: Trial) -> list[str]:
    if not trial.completed:
        return ["", "", trial.status]
    text, spread = trial.measure.text, trial.spread
    plus_minus = "" if spread is None else f" ±{text(trial.measure.share(spread)).rstrip('%')}"
    return [text(trial.train), text(trial.dev) + plus_minus, trial.diagnosis.label]


def _legend(rows: list[list[str]]) -> list[str]:
    legend = [_LEGEND] if any("?" in row[3] for row in rows) else []
    spread = "± is the standard deviation over the seeds, or else the folds."
    return [*legend, spread] if any("±" in row[2] for row in rows) else legend


def _record(trial: Trial) -> records.TrialRecord:
    paths, plain = [short_path(run.path) for run in trial.runs], trial.measure.plain
    if not trial.completed:
        return records.TrialRecord(trial.status, None, None, None, None, paths[0], paths)
    errors = plain(trial.train), plain(trial.dev), trial.spread
    return records.TrialRecord(trial.status, *errors, trial.diagnosis.label, paths[0], paths)


def _band(trial: Trial, split: str) -> Estimate | None:
    """The first seed's interval, around the mean of all seeds."""
    if not trial.completed:
        return None
    own = trial.diagnosis.errors[trial.diagnosis.evidence.judged if split == "dev" else split]
    return own.shifted(trial.measure.plain(getattr(trial, split)) - own.value)


def _winner(trial: Trial, config: Path | None) -> records.Winner:
    assert config
    return records.Winner(short_path(trial.run.path), short_path(config))


def _on_winner(trial: Trial) -> str:
    evidence = trial.diagnosis.evidence
    text, test = evidence.data.measure.text, evidence.errors.get("test")
    corrected = f"Corrected for having been chosen on dev, the winner's error is {text(evidence.corrected.value)}."
    return corrected + (f" On test, scored for it alone: {text(test.value)}." if test else "")


def _on_seeds(trial: Trial) -> list[str]:
    return [_MORE_SEEDS] if len(trial.runs) == 1 else []


def _next_commands(trial: Trial, config: Path | None) -> dict[str, str]:
    assert config
    return {"The winner's diagnosis": command("diagnose", trial.run.path), "Its config": command("train", config)}
