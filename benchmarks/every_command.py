"""Every command on a small and a large table: as a whole command, and through the API in one process.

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

SIZES = {"small": (1_500, 14), "large": (40_000, 24)}
RUN, BRIEF = "runs/data-001", {"epochs": 2, "rivals": False}
_BRIEF = "--set epochs=2 --set rivals=false"
COMMANDS: dict[str, Callable[[], object]] = {
    "init data.csv --target y": lambda: init(Path("data.csv"), "y", False, None, {}, Path("config.yaml")),
    "check": lambda: regtool.check("config.yaml"),
    "train": lambda: regtool.train("config.yaml"),
    "train --set name=again": lambda: regtool.train("config.yaml", set={"name": "again"}),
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
    f"tune --budget 8 {_BRIEF}": lambda: regtool.tune("config.yaml", budget=8, set=BRIEF),
}


def seconds(words: str, folder: Path, through_api: bool) -> float:
    with contextlib.chdir(folder):
        started = time.perf_counter()
        COMMANDS[words]() if through_api else measure(*REGTOOL, *words.split())
        return time.perf_counter() - started


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as temporary:
        places = {(size, way): Path(temporary, size, way) for size in SIZES for way in ("command", "API")}
        for (size, _), place in places.items():
            place.mkdir(parents=True)
            write_csv(place / "data.csv", *SIZES[size])
        print(" " * 34, *(f"{', '.join(name):>15}" for name in places))
        for line in COMMANDS:
            found = [seconds(line, place, way == "API") for (_, way), place in places.items()]
            print(f"{line.removesuffix(_BRIEF):34}", *(f"{each:15.2f}" for each in found), flush=True)
