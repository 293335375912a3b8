"""Every command on a small and a large table: whole, and through the Python API once its imports are done.

python benchmarks/every_command.py
"""

import contextlib
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path

from commands import REGTOOL, measure
from reading import write_csv

import regtool
from regtool.api.files import init

SIZES = {"small": (1_500, 14), "large": (250_000, 24)}
RUN, BRIEF = "runs/data-001", {"epochs": 2, "rivals": False}
_BRIEF = "--set epochs=2 --set rivals=false"
COMMANDS: dict[str, Callable[[], object]] = {
    "init data.csv --target y": lambda: init(Path("data.csv"), "y", False, None, {}, Path("config.yaml")),
    "check": lambda: regtool.check("config.yaml"),
    "train": lambda: regtool.train("config.yaml"),
    "train --set seed=1": lambda: regtool.train("config.yaml", set={"seed": 1}),
    f"diagnose {RUN}": lambda: regtool.diagnose(RUN),
    f"errors {RUN}": lambda: regtool.errors(RUN),
    f"predict {RUN} data.csv": lambda: regtool.load_run(RUN).predict("data.csv"),
    "compare --out both": lambda: regtool.compare(out="both"),
    f"refit {RUN}": lambda: regtool.refit(RUN),
    f"export {RUN}": lambda: regtool.export(RUN),
    f"sweep lambda --values 0,1,10,100 {_BRIEF}": lambda: regtool.sweep(
        "lambda", "config.yaml", values=[0, 1, 10, 100], set=BRIEF
    ),
    f"ablate {_BRIEF}": lambda: regtool.ablate("config.yaml", set=BRIEF),
    f"tune --budget 10 {_BRIEF}": lambda: regtool.tune("config.yaml", budget=10, set=BRIEF),
}


def seconds(size: str, through_api: bool) -> list[float]:
    found = []
    with tempfile.TemporaryDirectory() as temporary, contextlib.chdir(temporary):
        write_csv(Path("data.csv"), *SIZES[size])
        for words, call in COMMANDS.items():
            started = time.perf_counter()
            call() if through_api else measure(*REGTOOL, *words.split())
            found.append(time.perf_counter() - started)
    return found


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    seconds("small", through_api=True)  # for the imports
    columns = {f"{size}, {way}": seconds(size, way == "API") for size in SIZES for way in ("command", "API")}
    print(" " * 44, *(f"{name:>15}" for name in columns))
    for words, *own in zip(COMMANDS, *columns.values(), strict=True):
        print(f"{words.removesuffix(_BRIEF):44}", *(f"{each:15.2f}" for each in own))
