"""This checkout beside another, such as the last release's, in one environment: interleaved, with medians.

python benchmarks/against_release.py OTHER_CHECKOUT
"""

import compileall
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from reading import write_csv
from workloads import KEEP_PROB, LAMBDA, WORKLOADS, write_data

ROUNDS = {"--help": 31, "small": 21, "table": 21, "medium": 5, "large": 3}


def run(checkout: Path, folder: Path, *words: object) -> tuple[float, str]:
    started, variables = time.perf_counter(), os.environ | {"PYTHONPATH": str(checkout)}
    command = [sys.executable, *map(str, words)]
    done = subprocess.run(command, cwd=folder, env=variables, capture_output=True, check=True, text=True)
    return time.perf_counter() - started, done.stdout


def write_configs(folder: Path) -> None:
    write_csv(folder / "table.csv", 5_000, 20)
    (folder / "table.yaml").write_text("data: {path: table.csv, target: y}\ntraining: {epochs: 10}")
    for name, work in WORKLOADS.items():
        write_data(work, folder / f"{name}.npz")
        config = {
            "data": {"path": f"{name}.npz", "train_dev": 0},
            "network": {"hidden": work.sizes[1:-1]},
            "regularization": {"lambda": LAMBDA, "keep_prob": KEEP_PROB},
            "training": {"epochs": work.epochs, "batch_size": work.batch},
        }
        (folder / f"{name}.yaml").write_text(json.dumps(config))


if __name__ == "__main__":
    checkouts = Path(sys.argv[1]).resolve(), Path(__file__).parent.parent
    for checkout in checkouts:
        compileall.compile_dir(checkout / "regtool", quiet=1)
    with tempfile.TemporaryDirectory() as temporary:
        write_configs(place := Path(temporary))
        for task, rounds in ROUNDS.items():
            arguments = [task] if task == "--help" else ["train", f"{task}.yaml", "--no-html", "--json"]
            commands = dict(zip(checkouts, (arguments, [*arguments, "--set", "rivals=false"]), strict=True))
            times = [[run(own, place, "-m", "regtool", *commands[own])[0] for own in checkouts] for _ in range(rounds)]
            other, here = map(statistics.median, zip(*times, strict=True))
            print(f"{task:7} other {other:6.3f} s, this {here:6.3f} s: {here / other:.2f}×", flush=True)
        for checkout in checkouts * 2:
            print(checkout.name, run(checkout, place, checkout / "benchmarks/step.py")[1], sep="\n", end="")
