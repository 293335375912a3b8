"""Whether `init`'s config gives probabilities that mean what they say, and what costs save. All on test rows.

python benchmarks/probabilities.py DATA
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from commands import REGTOOL, measure

from regtool.diagnosis.measures import Results
from regtool.diagnosis.quality import rarer_class, reliability
from regtool.runs.run import RunFolder

TABLES = {"mammography": "7", "telco": "Churn", "bank": "y"}
SPLITS = 10  # the first is the default


def test_results(folder: Path, *options: str) -> Results:
    run = measure(*REGTOOL, "train", "--json", "--no-html", "--set", "rivals=false", *options, cwd=folder).json["run"]
    return RunFolder.open(folder / run).results["test"]


def judged(test: Results) -> tuple[float, float, int]:
    """The rarer class's mean probability and its share, and the deciles that disagree with their outcomes."""
    rarer = rarer_class(test)
    disagreeing = sum(not own.happened.low <= own.said <= own.happened.high for own in reliability(test))
    return test.probabilities[:, rarer].mean(), (test.truth == rarer).mean(), disagreeing


def main(data: Path) -> None:
    for name, target in TABLES.items():
        with tempfile.TemporaryDirectory() as temporary:
            folder = Path(temporary)
            measure(*REGTOOL, "init", next((data / name).glob("*.csv")).absolute(), "--target", target, cwd=folder)
            tests = [test_results(folder, "--set", f"split_seed={seed}") for seed in range(SPLITS)]
            said, rates, missed = np.array([judged(test) for test in tests]).T
            print(f"{name}: says {said[0]:.2%} where {rates[0]:.2%} is true; {missed[0]:.0f} of 10 deciles disagree")
            print(
                f"  in {SPLITS} splits: {said.mean():.2%} where {rates.mean():.2%} is true; {missed.sum():.0f} disagree"
            )
            if name == "telco":
                both = tests[0], test_results(folder, "--set", "costs={Yes: 5}")
                before, after = (np.where(own.truth, 5, 1) @ (own.truth != own.predicted) for own in both)
                print(f"  costs: {{Yes: 5}} takes the cost from {before} to {after}: {1 - after / before:.0%} less")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
