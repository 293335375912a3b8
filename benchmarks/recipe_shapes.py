"""`init` and `train` on generated tables unlike the public ones: the test error and seconds, beside a release's.

python benchmarks/recipe_shapes.py CHECKOUT
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from commands import REGTOOL, measure

SHAPES = {  # rows, columns, classes, and the share of wild cells
    "1,000,000 rows": (1_000_000, 20, 2, 0),
    "5,000 columns": (3_000, 5_000, 2, 0),
    "100 classes": (30_000, 20, 100, 0),
    "wild values": (5_000, 20, 2, 0.002),
    "the same, clean": (5_000, 20, 2, 0),
}


def write_table(path: Path, rows: int, columns: int, classes: int, wild: float) -> None:
    """A small random net on ten of the columns gives the class."""
    random = np.random.default_rng(0)
    X = random.standard_normal((rows, columns), np.float32)
    hidden = np.tanh(X[:, :10] @ random.standard_normal((10, 16)) / 2)
    y = (hidden @ random.standard_normal((16, classes)) + random.gumbel(size=(rows, classes)) / 4).argmax(axis=1)
    X[random.random(X.shape) < wild] = 1e6
    pd.DataFrame(X).add_prefix("x").join(pd.Series(y, name="y").map("c{}".format)).to_parquet(path)


def main(release: Path) -> None:
    for name, shape in SHAPES.items():
        with tempfile.TemporaryDirectory() as temporary:
            folder = Path(temporary)
            write_table(folder / "table.parquet", *shape)
            for tool, command in (("regtool", REGTOOL), ("release", [release / ".venv/bin/regtool"])):
                (folder / "config.yaml").unlink(missing_ok=True)
                alone = ["--set", "rivals=false"] * (tool == "regtool")
                started = measure(*command, "init", "table.parquet", "--target", "y", cwd=folder)
                done = measure(*command, "train", "--json", "--no-html", "--set", "metric=error", *alone, cwd=folder)
                error, seconds = done.json["errors"]["test"]["value"], started.seconds + done.seconds
                print(f"{name:16}{tool:9}{error:7.2%}{seconds:7.1f} s{done.megabytes:6.0f} MB", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
