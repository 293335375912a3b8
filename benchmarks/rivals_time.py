"""What the rivals and error analysis cost, as whole commands on all cores, beside default CatBoost.

python benchmarks/rivals_time.py DATA [TABLE,TABLE [REPEATS]]
"""

import shutil
import statistics
import sys
import tempfile
from pathlib import Path

from commands import REGTOOL, measure, python_for
from table_sets import REPORTING, TABLES, write_split

REPEATS = int(sys.argv[3]) if sys.argv[3:] else 3


def times(data: Path, name: str, folder: Path) -> dict[str, float]:
    (train, test), regression = write_split(data, name, folder), TABLES[name].regression
    settings = "--set", f"test_path={test}", "--set", f"task={'regression' if regression else 'classification'}"
    measure(*REGTOOL, "init", train, "--target", "y", *settings, cwd=folder)
    peer = Path(__file__).with_name("table_peers.py"), "CatBoost", "regression" if regression else "classes"
    rounds = []
    for _ in range(REPEATS):
        shutil.rmtree(folder / "runs", ignore_errors=True)
        first = measure(*REGTOOL, "train", "--json", cwd=folder)
        rounds.append(
            {
                "first": first.seconds,
                "later": measure(*REGTOOL, "train", "--json", cwd=folder).seconds,
                "no rivals": measure(*REGTOOL, "train", "--json", "--set", "rivals=false", cwd=folder).seconds,
                "errors": measure(*REGTOOL, "errors", first.json["run"], cwd=folder).seconds,
                "CatBoost": measure(python_for("CatBoost"), *peer, train, test, folder / "predictions.csv").seconds,
            }
        )
    return {key: statistics.median(own[key] for own in rounds) for key in rounds[0]}


if __name__ == "__main__":
    found = []
    for table in sys.argv[2].split(",") if sys.argv[2:] else REPORTING:
        with tempfile.TemporaryDirectory() as temporary:
            found.append(own := times(Path(sys.argv[1]), table, Path(temporary)))
        print(f"{table:14}", *(f"{key} {seconds:5.2f} s " for key, seconds in own.items()), flush=True)
    for over, under in (("first", "CatBoost"), ("errors", "no rivals")):
        ratios = [own[over] / own[under] for own in found]
        print(f"{over} over {under}: {statistics.geometric_mean(ratios):.2f}× ({min(ratios):.2f}–{max(ratios):.2f})")
    extra = [own["later"] - own["no rivals"] for own in found]
    print(f"later runs pay {statistics.median(extra):.2f} s, at most {max(extra):.2f}")
