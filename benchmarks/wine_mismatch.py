"""Red wine as train and white as dev is a real mismatch; both mixed and split at random is none.

python benchmarks/wine_mismatch.py DATA
"""

import sys
import tempfile
from pathlib import Path

import numpy as np

import regtool


def mismatch(header: str, train: list[str], dev: list[str]) -> regtool.Report:
    with tempfile.TemporaryDirectory() as folder:
        data = {"path": Path(folder, "train.csv"), "dev_path": Path(folder, "dev.csv")}
        for path, rows in zip(data.values(), (train, dev), strict=True):
            path.write_text("\n".join([header, *rows]))
        return regtool.train({"data": data | {"target": "quality"}}, out=folder, html=False).report


if __name__ == "__main__":
    (names, *red), (_, *white) = (
        Path(sys.argv[1], f"wine_quality/winequality-{colour}.csv").read_text().splitlines()
        for colour in ("red", "white")
    )
    print("Red against white:", mismatch(names, red, white).mismatch)
    mixes = (np.random.default_rng(seed).permutation(red + white).tolist() for seed in range(20))
    alarms = sum(mismatch(names, rows[: len(red)], rows[len(red) :]).firmly_high("mismatch") for rows in mixes)
    print(f"Firm mismatch in {alarms} of 20 random splits")
