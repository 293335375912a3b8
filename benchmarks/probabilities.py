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


def test_results(folder: Path, *options: str) -> Results:
    run = measure(*REGTOOL, "train", "--json", "--no-html", *options, cwd=folder).json["run"]
    return RunFolder.open(folder / run).results["test"]


def main(data: Path) -> None:
    for name, target in TABLES.items():
        with tempfile.TemporaryDirectory() as temporary:
            folder = Path(temporary)
            measure(*REGTOOL, "init", next((data / name).glob("*.csv")).absolute(), "--target", target, cwd=folder)
            test = test_results(folder)
            rarer, bins = rarer_class(test), reliability(test)
            said, rate = test.probabilities[:, rarer].mean(), (test.truth == rarer).mean()
            agreeing = sum(own.happened.low <= own.said <= own.happened.high for own in bins)
            print(f"{name}: says {said:.2%} where {rate:.2%} is true; {agreeing} of {len(bins)} deciles agree")
            if name == "telco":
                both = test, test_results(folder, "--set", "costs={Yes: 5}")
                before, after = (np.where(own.truth, 5, 1) @ (own.truth != own.predicted) for own in both)
                print(f"  costs: {{Yes: 5}} takes the cost from {before} to {after}: {1 - after / before:.0%} less")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
