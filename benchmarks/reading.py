"""A large CSV, from the file to ready to train, beside pyarrow's reading of it.

python benchmarks/reading.py
"""

import statistics
import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
from commands import measure

COLUMNS = 50
TIMED = "import sys, time; {imports}; started = time.perf_counter(); {work}; print(time.perf_counter() - started)"
SCRIPTS = {
    "pyarrow": TIMED.format(imports="import pyarrow.csv", work="pyarrow.csv.read_csv(sys.argv[1])"),
    "regtool": TIMED.format(
        imports="import regtool.data.read.tables.training_table, bs4; from regtool.config import parse_config; "
        "from regtool.analysis.facts import data_facts; from regtool.data.cache import DatasetCache",
        work="config = parse_config({'data': {'path': sys.argv[1], 'target': 'y'}}); "
        "data_facts(config, DatasetCache().dataset(config))",
    ),
}


def write_csv(path: Path, rows: int, columns: int = COLUMNS) -> None:
    X = np.random.default_rng(0).standard_normal((columns - 1, rows)).round(5)
    table = {f"x{number}": column for number, column in enumerate(X)} | {"y": (X[0] * X[1] + X[2] > 0) * 1}
    pyarrow.csv.write_csv(pa.table(table), path)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for count in (1_000_000, 100_000, 1_000):
            write_csv(file := Path(folder, "table.csv"), count)
            rounds = [[measure(sys.executable, "-c", script, file) for script in SCRIPTS.values()] for _ in range(3)]
            arrow, own = (statistics.median(float(done.output) for done in runs) for runs in zip(*rounds, strict=True))
            peak, matrix = max(runs[1].megabytes for runs in rounds), count * COLUMNS * 4 / 2**20
            print(
                f"{count:>9,} rows: pyarrow {arrow:.2f} s, regtool {own:.2f} s ({own / arrow:.1f}×), "
                f"peak {peak:.0f} MB ({peak / matrix:.1f}× the float32 matrix)"
            )
