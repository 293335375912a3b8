"""`regtool init` and `train` beside the peers, as whole commands on all cores, in turn on each table.

python benchmarks/tables.py DATA [--tables A,B] [--peers LightGBM,RealMLP-TD] [--release CHECKOUT] [--repeats 5]

A peer's command reads, fits and predicts the test rows. regtool's read, fit, score the test rows and write the report,
without rivals; rivals_time.py times those.
Where CatBoost takes under 7 s, its seconds and regtool's are the median of the repeats.
CHECKOUT is a released version with its own .venv.
"""

import argparse
import statistics
import tempfile
from pathlib import Path
from typing import NamedTuple

from commands import REGTOOL, measure, python_for
from table_sets import REPORTING, TABLES, score, write_split

PREDICTIONS = "predictions.csv"
SECONDS_TO_REPEAT = 7


class Result(NamedTuple):
    error: float
    brier: float
    seconds: float


def run_regtool(command: list[str], name: str, train: Path, test: Path, *options: str) -> float:
    folder, task = train.parent, "regression" if TABLES[name].regression else "classification"
    settings = "--set", f"test_path={test}", "--set", f"task={task}"
    for earlier in ("config.yaml", PREDICTIONS):
        (folder / earlier).unlink(missing_ok=True)
    started = measure(*command, "init", train, "--target", "y", *settings, cwd=folder)
    trained = measure(*command, "train", "--json", *options, cwd=folder)
    measure(*command, "predict", trained.json["run"], test, "-o", PREDICTIONS, cwd=folder)
    return started.seconds + trained.seconds


def run(tool: str, name: str, train: Path, test: Path, release: Path | None) -> Result:
    if tool == "release" and release:
        seconds = run_regtool([str(release / ".venv/bin/regtool")], name, train, test)
    elif tool.startswith("regtool"):
        seconds = run_regtool(REGTOOL, name, train, test, "--set", "rivals=false", *tool.split()[1:])
    else:
        script, task = (
            Path(__file__).with_name("table_peers.py"),
            "regression" if TABLES[name].regression else "classes",
        )
        seconds = measure(python_for(tool), script, tool, task, train, test, train.parent / PREDICTIONS).seconds
    return Result(*score(name, train, test, train.parent / PREDICTIONS), seconds)


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("data", type=Path)
    parser.add_argument("--tables", default=",".join(REPORTING))
    parser.add_argument("--peers", default="LightGBM,RealMLP-TD", help="beside CatBoost")
    parser.add_argument("--release", type=Path)
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    own = ["regtool", "regtool --no-html"]
    peers = ["CatBoost", *filter(None, options.peers.split(",")), *["release"] * bool(options.release)]
    results: dict[str, list[Result]] = {tool: [] for tool in own + peers}
    for name in options.tables.split(","):
        with tempfile.TemporaryDirectory() as folder:
            paths = write_split(options.data, name, Path(folder))
            runs = {tool: [run(tool, name, *paths, options.release)] for tool in results}
            # In turns, since the machine's speed drifts.
            for _ in range(options.repeats - 1 if runs["CatBoost"][0].seconds < SECONDS_TO_REPEAT else 0):
                for tool in (*own, "CatBoost"):
                    runs[tool].append(run(tool, name, *paths, options.release))
            for tool, found in results.items():
                found.append(runs[tool][0]._replace(seconds=statistics.median(done.seconds for done in runs[tool])))
                print(f"{name:14}{tool:19}", "error {:<11.5g}Brier {:<11.5g}{:6.2f} s".format(*found[-1]), flush=True)
    for tool in own:
        for peer in peers:
            pairs = zip(results[tool], results[peer], strict=True)
            ratios = list(zip(*([a / b for a, b in zip(*pair, strict=True)] for pair in pairs), strict=True))
            figures = (
                f"{measured} {statistics.geometric_mean(each):.3f}× ({min(each):.2f}–{max(each):.2f})"
                for measured, each in zip(Result._fields, ratios, strict=True)
            )
            print(f"{tool} against {peer}: {', '.join(figures)}")


if __name__ == "__main__":
    main()
