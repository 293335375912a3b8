"""The summary of each command that looks at many runs, and of `check`."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from regtool.config import flatten
from regtool.config.changes import describe, short_key
from regtool.config.yaml_text import inline
from regtool.diagnosis.intervals import Estimate
from regtool.diagnosis.measures import gain_text
from regtool.errors import counted
from regtool.experiments.ablate import Ablation
from regtool.experiments.check import GRADIENT_TOLERANCE, Inspection
from regtool.experiments.sweep import Sweep
from regtool.experiments.trials import Trial, best_of
from regtool.experiments.tune import Tuning
from regtool.report.summary import Curve, Summary
from regtool.runs.run import RunFolder
from regtool.shell import command, short_path

_LEGEND = "In a verdict, ? marks what is not firm."
_GAINS = "A gain is how much lower the dev error is on the same rows, with its 95% interval."


def of_sweep(sweep: Sweep) -> Summary:
    name, best, trials = short_key(sweep.key), sweep.best, sweep.trials
    labels = [inline(sweep.value(trial)) for trial in trials]
    marks = ["best" if trial is best else "ties" if trial in sweep.tied else "" for trial in trials]
    data = {
        "dir": short_path(sweep.folder),
        "parameter": sweep.key,
        "trials": [{"value": sweep.value(trial), **_json(trial), "ties": trial in sweep.tied} for trial in trials],
        "best": best and {"value": sweep.value(best), **_winner(best, sweep.best_config)},
        "notes": sweep.notes,
    }
    rows = [[label, *_cells(trial), mark] for label, trial, mark in zip(labels, trials, marks, strict=True)]
    columns = [name, *_headings(trials[0]), ""]
    if best is None:
        advice = {"See why": command("diagnose", trials[0].run.path)}
        return Summary("Every trial diverged.", columns, rows, data, commands=advice, failed=True)
    train, dev = ([_band(trial, split) for trial in trials] for split in ("train", "dev"))
    return Summary(
        f"Best {name}: {inline(sweep.value(best))}, with a dev {best.measure.name} of {best.measure.text(best.dev)}.",
        columns,
        rows,
        data,
        [*sweep.notes, *_on_winner(best), *_legend(rows)],
        _next_commands(best, sweep.best_config),
        trials.index(best),
        Curve(name, best.measure.name, labels, train, dev, trials.index(best)),
    )


def of_tuning(tuning: Tuning) -> Summary:
    first, last = tuning.steps[0].trial, tuning.steps[-1].trial
    changes = [step.remedy.set if step.remedy else {} for step in tuning.steps]
    data = {
        "dir": short_path(tuning.folder),
        "steps": [
            {"set": own, "why": step.why, **_json(step.trial), "gain": step.remedy and _gain_json(step.remedy.gain)}
            for own, step in zip(changes, tuning.steps, strict=True)
        ][1:],
        "start": _json(first),
        "best": _winner(last, tuning.best_config) if last.completed else None,
        "trials": tuning.trials,
        "ending": tuning.ending,
    }
    rows = [[step.remedy.title if step.remedy else "As given", *_cells(step.trial)] for step in tuning.steps]
    columns = ["step", *_headings(first)]
    if not last.completed:
        return Summary("Training diverges, and no remedy cures it.", columns, rows, data, failed=True)
    path = [f"Step {n}: {describe(changes[n])}, because {step.why}." for n, step in enumerate(tuning.steps) if n]
    before = last.measure.text(first.dev) if first.completed else "diverging"
    change = f"went from {before} to" if path else "stays at"
    return Summary(
        f"After {counted(tuning.trials, 'trial')} the dev {last.measure.name} {change} {last.measure.text(last.dev)}.",
        columns,
        rows,
        data,
        [*path, tuning.ending, *_on_winner(last)],
        _next_commands(last, tuning.best_config),
        len(rows) - 1,
    )


def of_ablation(ablation: Ablation) -> Summary:
    labels, trials = list(ablation.trials), list(ablation.trials.values())
    gains = [None, *(trial.gain_over(trials[0]) for trial in trials[1:])]
    entries = list(zip(labels, trials, gains, strict=True))
    data = {
        "dir": short_path(ablation.folder),
        "trials": [{"value": label, **_json(trial), "gain": _gain_json(gain)} for label, trial, gain in entries],
    }
    rows = [
        [label, *_cells(trial)[:2], gain_text(gain) if gain else "" if trial.completed else trial.status]
        for label, trial, gain in entries
    ]
    columns, best = ["regularizer", *_headings(trials[0])[:2], "gain over none"], best_of(trials)
    if best is None:
        return Summary("Every trial diverged.", columns, rows, data, failed=True)
    headline = f"Lowest dev {best.measure.name}: {best.measure.text(best.dev)}, with {labels[trials.index(best)]}."
    return Summary(
        headline,
        columns,
        rows,
        data,
        [_GAINS],
        {"Its diagnosis": command("diagnose", best.run.path)},
        trials.index(best),
    )


def of_runs(runs: Sequence[RunFolder]) -> Summary:
    trials = [Trial({}, [run], run.provenance.data.measure) for run in runs]
    settings = [flatten(run.config) for run in runs]
    keys = [
        key
        for key in settings[0]
        if key not in ("name", "training.threads") and any(own[key] != settings[0][key] for own in settings)
    ]
    entries, rows, notes = [], [], []
    for index, trial in enumerate(trials):
        # Each run is set against the first one that was judged on the same rows, in the same way.
        earlier = (other for other in trials[:index] if other.measure.metric == trial.measure.metric)
        pairs = ((other, Trial({}, trial.runs, other.measure).gain_over(other)) for other in earlier)
        against, gain = next((pair for pair in pairs if pair[1]), (None, None))
        own = {key: settings[index][key] for key in keys}
        versus = against and short_path(against.run.path)
        entries.append({**_json(trial), "settings": own, "against": versus, "gain": _gain_json(gain)})
        rows.append([trial.run.path.name, *_cells(trial)])
        if against and gain:
            changes = {key: value for key, value in own.items() if value != settings[trials.index(against)][key]}
            notes.append(
                f"{rows[-1][0]} is {against.run.path.name} with {describe(changes) or 'no change'}: "
                f"gain {gain_text(gain)}."
            )
        elif keys:
            notes.append(
                f"{rows[-1][0]}: {describe({key: value for key, value in own.items() if value not in (None, [], {})})}."
            )
    notes += ([_GAINS] if any(entry["gain"] for entry in entries) else []) + _legend(rows)
    headline = (
        f"{counted(len(runs), 'run')}, which differ in {counted(len(keys), 'setting')}." if len(runs) > 1 else "1 run."
    )
    return Summary(headline, ["run", "train", "dev", "verdict"], rows, {"runs": entries, "differing": keys}, notes)


def of_inspection(found: Inspection) -> Summary:
    sizes = [f"{size:.2g}" for size in found.activation_sizes] + ["output"]
    rows = [[str(layer + 1), sizes[layer], f"{norm:.2g}"] for layer, norm in enumerate(found.gradient_norms)]
    notes = [
        f"Gradient check: relative difference {found.gradient_difference:.1e} (good below {GRADIENT_TOLERANCE:g}).",
        f"Cost with keep_prob 1: from {found.costs[0]:.4g} to {found.costs[-1]:.4g} in {len(found.costs) - 1} steps.",
        *(f"{problem.code}: {problem.message} {problem.fix}" for problem in found.problems),
    ]
    data = {"ok": not found.problems, **asdict(found)}
    data["checks"] = data.pop("problems")
    headline = (
        f"Found {counted(len(found.problems), 'problem')}." if found.problems else "Ready to train: all checks pass."
    )
    shown = rows if len(rows) <= 12 else [*rows[: -1 : -(-len(rows) // 11)], rows[-1]]
    return Summary(
        headline, ["layer", "activation size", "gradient norm"], shown, data, notes, failed=bool(found.problems)
    )


def _headings(trial: Trial) -> list[str]:
    return [f"train {trial.measure.name}".replace("balanced ", ""), f"dev {trial.measure.name}", "verdict"]


def _cells(trial: Trial) -> list[str]:
    if not trial.completed:
        return ["", "", trial.status]
    text, spread = trial.measure.text, trial.spread
    plus_minus = "" if spread is None else f" ±{text(trial.measure.share(spread)).rstrip('%')}"
    return [text(trial.train), text(trial.dev) + plus_minus, trial.diagnosis.label]


def _legend(rows: list[list[str]]) -> list[str]:
    spread = (
        ["± is the standard deviation over the seeds, or else the folds."] if any("±" in row[2] for row in rows) else []
    )
    return ([_LEGEND] if any("?" in row[3] for row in rows) else []) + spread


def _json(trial: Trial) -> dict[str, Any]:
    done, plain = trial.completed, trial.measure.plain
    return {
        "status": trial.status,
        "train": plain(trial.train) if done else None,
        "dev": plain(trial.dev) if done else None,
        "spread": trial.spread if done else None,
        "verdict": trial.diagnosis.label if done else None,
        "run": short_path(trial.run.path),
        "runs": [short_path(run.path) for run in trial.runs],
    }


def _gain_json(gain: Estimate | None) -> dict[str, float] | None:
    return asdict(gain) if gain else None


def _band(trial: Trial, split: str) -> tuple[float, float, float] | None:
    """The first seed's interval, around the mean of all seeds."""
    if not trial.completed:
        return None
    evidence, plain = trial.diagnosis.evidence, trial.measure.plain
    own = trial.diagnosis.errors[evidence.judged if split == "dev" else split]
    band = own.shifted(plain(getattr(trial, split)) - own.value)
    return band.value, band.low, band.high


def _winner(trial: Trial, config: Path | None) -> dict[str, Any]:
    return {"run": short_path(trial.run.path), "config": config and short_path(config)}


def _on_winner(trial: Trial) -> list[str]:
    evidence = trial.diagnosis.evidence
    text, test = evidence.data.measure.text, evidence.errors.get("test")
    corrected = f"Corrected for having been chosen on dev, the winner's error is {text(evidence.corrected.value)}."
    return [corrected + (f" On test, scored for it alone: {text(test.value)}." if test else "")]


def _next_commands(trial: Trial, config: Path | None) -> dict[str, str]:
    assert config
    return {"The winner's diagnosis": command("diagnose", trial.run.path), "Its config": command("train", config)}
