"""How often the verdicts are right, on nets whose true errors are known from 100,000 fresh rows.

python benchmarks/diagnosis_study.py [FIRST_SEED]
"""

import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed
from problems import Case, cases

import regtool

CLEARLY_LOW, CLEARLY_HIGH, TOLERANCE = 0.01, 0.04, 0.02
NEAR_BAYES = 0.01


@dataclass(frozen=True)
class Verdict:
    part: str
    truth: float
    high: bool
    firm: bool
    covered: bool
    high_by_gap_rule: bool  # a gap over 10 points
    high_if_human_is_0: bool


@dataclass(frozen=True)
class Net:
    verdicts: list[Verdict]
    dev_covered: bool
    dev_not_below: bool
    excess: float
    high_bias_without_human: bool
    high_bias_if_human_is_0: bool


def study(case: Case, small: bool, folds: int | None) -> Net:
    with tempfile.TemporaryDirectory() as folder:
        run, bayes = case.train(Path(folder), small, folds, rivals=False), case.bayes_error()
        report, error = regtool.diagnose(run, human_error=bayes, html=False), case.true_error(run)
        on_dev = case.true_error(run, shifted=True) if report.mismatch else error
        # Rivals change no verdict that has a human error, so they are trained only where the one without is counted.
        unaided = error - bayes < NEAR_BAYES and case.train(Path(folder), small, folds).report.bias.level == "high"
    train, dev = report.errors["train"].value, report.evidence.errors[report.evidence.judged].value
    held_out = report.errors["train_dev"].value if report.mismatch else dev
    truths = {"bias": train - bayes, "variance": error - max(train, bayes), "mismatch": on_dev - error}
    gaps = {"bias": train, "variance": held_out - train, "mismatch": dev - held_out}
    verdicts = [
        Verdict(
            name,
            truth,
            part.level == "high",
            part.firm,
            part.low is not None and part.low - 1e-9 <= max(truth, 0) <= part.high + 1e-9,
            gaps[name] > 0.1,
            gaps[name] > TOLERANCE,
        )
        for name, truth in truths.items()
        if (part := getattr(report, name))
    ]
    corrected = report.evidence.corrected
    return Net(
        verdicts,
        corrected.low <= on_dev <= corrected.high,
        on_dev <= corrected.high,
        error - bayes,
        unaided,
        train > TOLERANCE,
    )


def share(flags: list[bool]) -> str:
    return f"{np.mean(flags):.1%} of {len(flags)}" if flags else "no such net"


def summarize(nets: list[Net]) -> dict[str, str]:
    everything = [verdict for net in nets for verdict in net.verdicts]
    clear = [(v, v.truth > CLEARLY_HIGH) for v in everything if not CLEARLY_LOW <= v.truth <= CLEARLY_HIGH]
    near_bayes = [net for net in nets if net.excess < NEAR_BAYES]
    return {
        "nets": str(len(nets)),
        "right": share([v.high == high for v, high in clear]),
        "right, variance and mismatch alone": share([v.high == high for v, high in clear if v.part != "bias"]),
        "firm": share([v.firm for v, _ in clear]),
        "firm and wrong": share([v.firm and v.high != high for v, high in clear]),
        "interval covers: variance and mismatch": share([v.covered for v in everything if v.part != "bias"]),
        "interval covers: dev error": share([net.dev_covered for net in nets]),
        "interval covers or lies above: dev error": share([net.dev_not_below for net in nets]),
        "near Bayes, called high bias with no human error": share([n.high_bias_without_human for n in near_bayes]),
        "10% gap rule: right": share([v.high_by_gap_rule == high for v, high in clear]),
        "human error is 0: right": share([v.high_if_human_is_0 == high for v, high in clear]),
        "human error is 0: near Bayes, called high bias": share([n.high_bias_if_human_is_0 for n in near_bayes]),
    }


if __name__ == "__main__":
    all_cases = list(cases(repeats=2, first_seed=int(sys.argv[1]) if sys.argv[1:] else 0))
    unshifted = [case for case in all_cases if case.condition != "shifted"]
    studies = {
        "2,000 dev rows": (all_cases, False, None),
        "900 rows": (unshifted, True, None),
        "900 rows, 4 folds": (unshifted, True, 4),
    }
    for title, (chosen, *options) in studies.items():
        figures = summarize(Parallel(-1)(delayed(study)(case, *options) for case in chosen))
        print(title, *(f"  {name:52}{figure}" for name, figure in figures.items()), sep="\n", flush=True)
