"""Test error on MNIST and Fashion-MNIST over three seeds, and what augmentation gains and costs.

python benchmarks/images.py MNIST FASHION [NAME]...

The long runs take one core each, side by side, so their seconds are an upper bound for a run on all cores.
"""

import statistics
import sys
import tempfile
from pathlib import Path
from typing import Any

from joblib import Parallel, delayed

import regtool

CONFIGS = Path(__file__).parent.parent / "configs"
SEEDS = range(3)
QUICK_FASHION = {"hidden": [256, 128], "epochs": 7, "keep_prob": 1, "input_keep_prob": 1}
FEW_DIGITS = {"train_rows": 2000, "hidden": [512, 256], "batch_size": 64}
ONE_EPOCH = {"hidden": [512, 256], "epochs": 2, "batch_size": 128}


def run(config: str, data: str, changes: dict[str, Any]) -> tuple[float, float, float]:
    """Dev error, test error, and the seconds of training."""
    with tempfile.TemporaryDirectory() as out:
        report = regtool.train(
            CONFIGS / f"{config}.yaml", set={"path": data, "rivals": False, **changes}, out=out, html=False
        ).report
    return report.errors["dev"].value, report.errors["test"].value, report.evidence.training.seconds


def show(name: str, results: list[tuple[float, float, float]]) -> None:
    dev, test, seconds = zip(*results, strict=True)
    each = ", ".join(f"{error:.2%}" for error in test)
    figures = f"dev {statistics.mean(dev):.2%}  test {statistics.mean(test):.3%} ({each})  at most {max(seconds):.1f} s"
    print(f"{name:34}{figures}", flush=True)


def main(mnist: str, fashion: str, *only: str) -> None:
    if not only or "quick" in only:
        show("fashion-mnist, quick", [run("fashion-mnist", fashion, QUICK_FASHION | {"seed": seed}) for seed in SEEDS])
        plain, warped = zip(
            *(
                [run("mnist-augmented", mnist, ONE_EPOCH | off)[2] for off in ({"augmentation": None}, {})]
                for _ in SEEDS
            ),
            strict=True,
        )
        print(f"augmentation adds {statistics.median(warped) / statistics.median(plain) - 1:.0%} to an epoch")
    long = {
        "fashion-mnist": ("fashion-mnist", fashion, {}),
        "mnist": ("mnist", mnist, {}),
        "mnist-augmented": ("mnist-augmented", mnist, {}),
        "few-plain": ("mnist-augmented", mnist, FEW_DIGITS | {"augmentation": None}),
        "few-augmented": ("mnist-augmented", mnist, FEW_DIGITS),
    }
    chosen = {name: setup for name, setup in long.items() if not only or name in only}
    if not chosen:
        return
    results = Parallel(-1, return_as="generator", batch_size=1)(
        delayed(run)(config, data, changes | {"seed": seed, "threads": 1})
        for config, data, changes in chosen.values()
        for seed in SEEDS
    )
    for name in chosen:
        show(name, [next(results) for _ in SEEDS])


if __name__ == "__main__":
    main(*sys.argv[1:])
