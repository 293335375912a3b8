"""Whole commands beside scikit-learn, PyTorch, Keras and JAX: interleaved, with medians.

python benchmarks/speed.py [--only train,sweep,memory] [--workloads small,medium,large] [--fashion FOLDER]
"""

import argparse
import json
import statistics
import sys
import tempfile
from pathlib import Path

import numpy as np
from commands import REGTOOL, Measured, measure, python_for
from peers import TOOLS
from workloads import KEEP_PROB, LAMBDA, RATE, SWEPT, WORKLOADS, write_data

from regtool.data.read.arrays.idx import read_pair

STEP = [sys.executable, Path(__file__).with_name("step.py")]
PEERS = Path(__file__).with_name("peers.py")


def run_regtool(name: str, data: Path, epochs: int, lambdas: list[float]) -> tuple[Measured, float]:
    work = WORKLOADS[name]
    config = {
        "data": {"path": str(data), "train_dev": 0},
        "network": {"hidden": work.sizes[1:-1]},
        "regularization": {"lambda": lambdas[0], "keep_prob": KEEP_PROB},
        "training": {"learning_rate": RATE, "epochs": epochs, "batch_size": work.batch},
    }
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "config.yaml").write_text(json.dumps(config))
        words = ["train"] if len(lambdas) == 1 else ["sweep", "lambda", "--values", ",".join(map(str, lambdas))]
        done = measure(
            *REGTOOL, *words, "config.yaml", "--set", "rivals=false", "--no-html", "--json", cwd=Path(folder)
        )
    trials = done.json.get("trials")
    return done, min(trial["dev"] for trial in trials) if trials else done.json["errors"]["dev"]["value"]


def run_peer(tool: str, name: str, data: Path, epochs: int, lambdas: list[float]) -> tuple[Measured, float]:
    done = measure(python_for(tool), PEERS, tool, name, data, epochs, *lambdas)
    return done, min(map(float, done.output.split()))


def race(title: str, name: str, files: tuple[Path, Path], epochs: int, lambdas: list[float], rounds: int) -> None:
    """`files` are regtool's data and the peers'."""
    runs: dict[str, list[tuple[Measured, float]]] = {tool: [] for tool in ("regtool", *TOOLS)}
    for _ in range(rounds):
        runs["regtool"].append(run_regtool(name, files[0], epochs, lambdas))
        for tool in TOOLS:
            runs[tool].append(run_peer(tool, name, files[1], epochs, lambdas))
    print(f"{title}, {name}, {epochs} epochs, median of {rounds}")
    own = statistics.median(done.seconds for done, _ in runs["regtool"])
    for tool, results in runs.items():
        seconds, megabytes, busy, error = np.median([(*done[:3], error) for done, error in results], axis=0)
        figures = f"{seconds:7.2f} s {seconds / own:5.2f}× {megabytes:6.0f} MB  cores {busy:4.0%}  dev {error:.2%}"
        print(f"  {tool:13}{figures}", flush=True)


def fashion_for_peers(folder: Path, path: Path) -> None:
    """As float32, which they need; making it is not counted against them."""
    X, y = read_pair(folder, test=False)
    X, y = X.reshape(len(X), -1) / np.float32(255), y.astype(int)
    np.savez(path, X=X[:50_000], y=y[:50_000], X_dev=X[50_000:], y_dev=y[50_000:])


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--only", default="step,train,sweep,memory")
    parser.add_argument("--workloads", default=",".join(WORKLOADS))
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--sweep-epochs", type=int, help="fewer epochs for the sweeps, which take long")
    parser.add_argument("--fashion", type=Path, help="Fashion-MNIST's folder, for the memory figures")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        data = Path(folder, "data.npz")
        for name in options.workloads.split(","):
            work = WORKLOADS[name]
            write_data(work, data)
            if "step" in options.only:
                print(measure(*STEP, name).output, end="", flush=True)
            if "train" in options.only:
                race("train", name, (data, data), work.epochs, [LAMBDA], options.rounds)
            if "sweep" in options.only:
                race("sweep of 16", name, (data, data), options.sweep_epochs or work.epochs, SWEPT, options.rounds)
        if "memory" in options.only and options.fashion:
            fashion_for_peers(options.fashion, data)
            race("Fashion-MNIST", "large", (options.fashion, data), 1, [LAMBDA], rounds=1)


if __name__ == "__main__":
    main()
