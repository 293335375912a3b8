"""The overview of each search, and of `check`."""

from collections.abc import Sequence
from pathlib import Path

from regtool.analysis.inspection import GRADIENT_TOLERANCE, Inspection
from regtool.config.changes import describe, short_key
from regtool.config.yaml_text import inline
from regtool.diagnosis.measures import gain_text
from regtool.diagnosis.notes import ONE_SEED
from regtool.exceptions import counted
from regtool.report import json_records as records
from regtool.report import trial_rows
from regtool.report.overview import Boundary, Curve, HeatMap, Overview, Record
from regtool.report.trial_rows import GAINS, band, boundary, cells, headings, legend
from regtool.search.ablate import Ablation
from regtool.search.sweep import Sweep
from regtool.search.trials import Trial, best_of
from regtool.search.tune import Tuning
from regtool.shell import command, short_path

_AMOUNTS, _FITS = ("Too little", "Just right", "Too much"), ("Overfits", "Just right", "Underfits")
_MORE_SEEDS = f"{ONE_SEED} --seeds 3 measures it."


def of_sweep(sweep: Sweep) -> Overview:
    name, best, trials = ", ".join(map(short_key, sweep.keys)), sweep.best, sweep.trials
    labels = [sweep.label(trial) for trial in trials]
    marks = ["best" if trial is best else "ties" if trial in sweep.tied else "" for trial in trials]
    swept = [
        records.SweptTrial(**vars(trial_rows.record(own)), value=sweep.value(own), ties=own in sweep.tied)
        for own in trials
    ]
    winner = records.SweepWinner(**vars(_winner(best, sweep.best_config)), value=sweep.value(best)) if best else None
    record = records.SweepRecord(short_path(sweep.folder), ",".join(sweep.keys), swept, winner, sweep.notes)
    rows = [[label, *cells(trial), mark] for label, trial, mark in zip(labels, trials, marks, strict=True)]
    columns = [name, *headings(trials[0]), ""]
    if best is None:
        advice = {"See why": command("diagnose", trials[0].run.path)}
        return Overview("Every trial diverged.", columns, rows, record, commands=advice, failed=True)
    is_grid = len(sweep.keys) > 1
    return Overview(
        f"Best {name}: {sweep.label(best)}, with a dev {best.measure.name} of {best.measure.text(best.dev)}.",
        columns,
        rows,
        record,
        [*sweep.notes, _on_winner(best), *_on_seeds(best), *legend(rows)],
        _next_commands(best, sweep.best_config),
        trials.index(best),
        None if is_grid else _curve(name, labels, trials, best),
        _heat_map(sweep, best) if is_grid else None,
        boundaries=_three_boundaries(sweep, best),
    )


def of_tuning(tuning: Tuning) -> Overview:
    first, last = tuning.steps[0].trial, tuning.steps[-1].trial
    steps = [
        records.StepRecord(
            **vars(trial_rows.record(step.trial)), set=step.remedy.set, why=step.why, gain=step.remedy.gain
        )
        for step in tuning.steps
        if step.remedy
    ]
    winner = _winner(last, tuning.best_config) if last.completed else None
    record = records.TuningRecord(
        short_path(tuning.folder),
        trial_rows.record(first),
        steps,
        winner,
        tuning.trials,
        tuning.ending,
        last.diagnosis.headline,
        last.diagnosis.to_json()["outlook"],
    )
    rows = [[step.remedy.title if step.remedy else "As given", *cells(step.trial)] for step in tuning.steps]
    columns = ["step", *headings(first)]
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
        _curve("", [row[0] for row in rows], [step.trial for step in tuning.steps], last),
    )


def of_ablation(ablation: Ablation) -> Overview:
    labels, trials = list(ablation.trials), list(ablation.trials.values())
    gains = [None, *(trial.gain_over(trials[0]) for trial in trials[1:])]
    entries = list(zip(labels, trials, gains, strict=True))
    ablated = [
        records.AblatedTrial(**vars(trial_rows.record(trial)), value=label, gain=gain) for label, trial, gain in entries
    ]
    record = records.AblationRecord(short_path(ablation.folder), ablated)
    rows = [
        [label, *cells(trial)[:2], gain_text(gain) if gain else "" if trial.completed else trial.status]
        for label, trial, gain in entries
    ]
    columns, best = ["regularizer", *headings(trials[0])[:2], "gain over none"], best_of(trials)
    if best is None:
        return Overview("Every trial diverged.", columns, rows, record, failed=True)
    headline = f"Lowest dev {best.measure.name}: {best.measure.text(best.dev)}, with {labels[trials.index(best)]}."
    commands = {"Its diagnosis": command("diagnose", best.run.path)}
    notes, curve = [GAINS, *_on_seeds(best)], _curve("", labels, trials, best)
    return Overview(headline, columns, rows, record, notes, commands, trials.index(best), curve)


def of_probe(trials: Sequence[Trial]) -> Overview:
    """For the probe's own folder. Its verdicts are in the run's report."""
    best = best_of(trials)
    ranked = sorted(trials, key=lambda trial: trial.dev if trial.completed else float("inf"))
    labels = [describe(trial.changes) for trial in ranked]
    rows = [[label, *cells(trial)] for label, trial in zip(labels, ranked, strict=True)]
    columns = ["changes", *(headings(trials[0]) if trials else ("train", "dev", "verdict"))]
    curve = _curve("", labels, ranked, best) if best else None
    return Overview(f"A probe of {counted(len(trials), 'trial')}.", columns, rows, Record(), legend(rows), curve=curve)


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


def _curve(parameter: str, labels: list[str], trials: Sequence[Trial], best: Trial) -> Curve:
    train, dev = ([band(trial, split) for trial in trials] for split in ("train", "dev"))
    return Curve(parameter, best.measure.name, labels, train, dev, list(trials).index(best))


def _heat_map(sweep: Sweep, best: Trial) -> HeatMap:
    labels = [list(dict.fromkeys(inline(trial.changes[key]) for trial in sweep.trials)) for key in sweep.keys]
    errors = [trial.measure.plain(trial.dev) if trial.completed else None for trial in sweep.trials]
    across = len(labels[1])
    dev = [errors[start : start + across] for start in range(0, len(errors), across)]
    place = divmod(sweep.trials.index(best), across)
    return HeatMap(list(map(short_key, sweep.keys)), best.measure.name, labels, dev, place)


def _three_boundaries(sweep: Sweep, best: Trial) -> list[Boundary]:
    """The closest fit to train, the best on dev, and the loosest fit."""
    completed, words = [trial for trial in sweep.trials if trial.completed], _FITS
    if all(key.startswith("regularization.") for key in sweep.keys):
        words = _AMOUNTS
    chosen = min(completed, key=lambda trial: trial.train), best, max(completed, key=lambda trial: trial.train)
    found = []
    for trial, word in zip(chosen, words, strict=True):
        if trial is not best or word == words[1]:
            remark = "Ties with the best" if trial is not best and trial in sweep.tied else word
            found.append(boundary(describe(trial.changes), trial, remark))
    return [own for own in found if own]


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
