"""How error analysis grows with the rows, beside the run that it analyses.

python benchmarks/many_rows.py
"""

import json
import tempfile
from pathlib import Path

from commands import REGTOOL, measure
from reading import write_csv

CONFIG = {
    "data": {"path": "data.csv", "target": "y"},
    "training": {"epochs": 3, "batch_size": 512},
    "diagnosis": {"rivals": False},
}

if __name__ == "__main__":
    for rows in (250_000, 1_000_000):
        with tempfile.TemporaryDirectory() as temporary:
            write_csv(Path(temporary, "data.csv"), rows, 12)
            Path(temporary, "config.yaml").write_text(json.dumps(CONFIG))
            train = measure(*REGTOOL, "train", "--json", cwd=Path(temporary))
            errors = measure(*REGTOOL, "errors", train.json["run"], cwd=Path(temporary))
            print(f"{rows:>9,} rows: train {train.seconds:.1f} s, errors {errors.seconds:.1f} s", flush=True)
