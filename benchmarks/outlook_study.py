"""How often the decision is right with no human error given, and whether the forecast and the first advice hold.

python benchmarks/outlook_study.py DATA FOLDER develop|report|small [--skore] [--misses]

FOLDER keeps the truth and the runs. Delete FOLDER/runs after a change to training or to the rivals.
"""

import argparse
import json
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from outlook_nets import further_rows, kinds, train
from outlook_peers import best_gap_rule, right_at_best, skore_answer
from outlook_samples import REAL, Sample, samples
from outlook_truth import true_error, truth_of

import regtool

TOLERANCE = 0.02
DECISIONS = ("change_model", "more_rows", "better_inputs", "done")


@dataclass(frozen=True)
class Net:
    sample: Sample
    kind: str
    report: dict[str, Any]
    gap_rule_inputs: tuple[float, float]
    error: float
    model_gain: float
    rows_gain: float
    after_advice: float | None
    skore: tuple[bool, ...] | None

    @property
    def truth(self) -> str | None:
        """None unless each gain that matters is under half of what is worth having, or over one and a half times."""
        worth = min(TOLERANCE, self.error / 5)
        for gain, decision in ((self.model_gain, "change_model"), (self.rows_gain, "more_rows")):
            if gain >= worth / 2:
                return decision if gain > 1.5 * worth else None
        return "done" if self.error <= TOLERANCE else "better_inputs"

    @property
    def outlook(self) -> dict[str, Any]:
        return self.report["outlook"]


def study(sample: Sample, data: Path, folder: Path, with_skore: bool) -> list[Net]:
    warnings.simplefilter("ignore")
    best = {size: min(errors.values()) for size, errors in truth_of(sample, data, folder).items()}
    (more, judging), place = sample.frames(data), folder / "runs" / sample.name
    kept = json.loads(path.read_text()) if (path := place / "kept.json").exists() else {}

    def once(key: str, measure: Callable[..., Any], *arguments: Any) -> Any:
        if key not in kept:
            kept[key] = measure(*arguments)
        return kept[key]

    def error_of(run: regtool.Run) -> float:
        return true_error(run.predict(judging.drop(columns="y")), judging, sample.regression)

    def following(run: regtool.Run, changes: dict[str, Any]) -> float:
        return error_of(regtool.train(run, set=changes | {"rivals": False}, out=place, html=False))

    nets = []
    for kind in kinds(sample):
        run = regtool.load_run(once(kind, lambda own: str(train(sample, own, more, place).path), kind))
        report, error = run.report, once(f"{kind}: error", error_of, run)
        changes = report.remedies[0].set if report.remedies else {}
        after = once(f"{kind}: {changes}", following, run, changes) if changes else None
        rows = more[: sample.rows], further_rows(sample, more)
        skore = tuple(once(f"{kind}: skore", skore_answer, run, *rows)) if with_skore else None
        errors = tuple(report.evidence.errors[split].value for split in ("train", "dev"))
        rows_gain = max(0, min(error, best["same"]) - best["four times"])
        gains = max(0, error - best["same"]), rows_gain
        nets.append(Net(sample, kind, report.to_json(), errors, error, *gains, after, skore))
    path.write_text(json.dumps(kept))
    return nets


def share(flags: list[bool]) -> str:
    return f"{np.mean(flags):.0%} ({sum(flags)} of {len(flags)})" if flags else "no such net"


def summarize(nets: list[Net]) -> dict[str, str]:
    clear = [net for net in nets if net.truth]
    truths = [net.truth for net in clear]

    trains, devs = zip(*(net.gap_rule_inputs for net in clear), strict=True)

    def right(chosen: Callable[[Net], bool]) -> str:
        return share([net.outlook["decision"] == net.truth for net in clear if chosen(net)])

    def covered(key: str, gain: Callable[[Net], float]) -> str:
        return share([net.outlook[key]["low"] <= gain(net) <= max(0, net.outlook[key]["high"]) for net in nets])

    misses = [abs(net.outlook["rows"]["value"] - net.rows_gain) for net in nets]
    figures = {
        "nets; on real tables; in regression": f"{len(nets)}; {sum(not net.sample.noise for net in nets)}; "
        f"{sum(net.sample.regression for net in nets)}",
        "right on clear cases": right(lambda net: True),
        **{f"  where the truth is {own}": right(lambda net, own=own: net.truth == own) for own in DECISIONS},
        "  on real tables": right(lambda net: not net.sample.noise),
        "  for init's nets": right(lambda net: net.kind == "init"),
        "  always change_model would be": share([truth == "change_model" for truth in truths]),
        "  the best gap rule": f"{best_gap_rule(trains, devs, truths):.0%}",
        "forecast misses by: median, mean": f"{100 * np.median(misses):.2f}, {100 * np.mean(misses):.2f} points",
        "  no gain would miss by": f"{100 * np.median([net.rows_gain for net in nets]):.2f} points",
        "  its interval covers": covered("rows", lambda net: net.rows_gain),
        "the interval of the model's gain covers": covered("model", lambda net: net.model_gain),
        "first advice lowers the true error": share(
            [n.after_advice < n.error for n in nets if n.after_advice is not None]
        ),
    }
    if nets[0].skore:
        figures["skore's checks: right on clear cases"] = f"{right_at_best((net.skore for net in clear), truths):.0%}"
    return figures


def describe(net: Net) -> str:
    said = {key: net.outlook[key]["value"] for key in ("model", "rows")}
    return (
        f"{net.sample.name:19}{net.kind:19}{net.truth or '':14}{net.outlook['decision']:14}error {net.error:5.1%}  "
        f"model {net.model_gain:5.1%} said {said['model']:5.1%}  rows {net.rows_gain:5.1%} said {said['rows']:5.1%}"
    )


def main() -> None:
    parser = argparse.ArgumentParser()
    for name in ("data", "folder"):
        parser.add_argument(name, type=Path)
    parser.add_argument("part", choices=REAL)
    for flag in ("--skore", "--misses"):
        parser.add_argument(flag, action="store_true")
    options = parser.parse_args()
    work = (
        delayed(study)(own, options.data, options.folder.absolute(), options.skore) for own in samples(options.part)
    )
    nets = [net for found in Parallel(-1, batch_size=1)(work) for net in found]
    print(*(f"{name:44}{figure}" for name, figure in summarize(nets).items()), sep="\n")
    for net in nets if options.misses else ():
        if net.truth and net.truth != net.outlook["decision"]:
            print(describe(net))
        if net.after_advice is not None and net.after_advice >= net.error:
            print(describe(net), f"then {net.after_advice:.1%}: {net.report['remedies'][0]['title']}")


if __name__ == "__main__":
    main()
