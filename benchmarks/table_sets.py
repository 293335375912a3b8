"""The seven public tables, split as every tool gets them: the first fifth of a fixed permutation is test."""

from pathlib import Path
from typing import NamedTuple

import numpy as np


class Table(NamedTuple):
    file: str
    target: str | int
    regression: bool = False
    header: bool = True
    separator: str = ","
    encoding: str = "utf-8"


TABLES = {
    "concrete": Table("concrete/concrete.csv", "strength", regression=True),
    "spambase": Table("spambase/spam.data", 58, header=False, separator=" "),
    "telco": Table("telco/Telco-Customer-Churn.csv", "Churn"),
    "seoul_bike": Table("seoul_bike/SeoulBikeData.csv", "Rented Bike Count", True, encoding="cp1252"),
    "letter": Table("letter/letterdata.csv", "letter"),
    "california_housing": Table("california_housing/housing.csv", "median_house_value", regression=True),
    "adult": Table("adult/adult-train.csv", 15, header=False),
}


def write_split(data: Path, name: str, folder: Path) -> tuple[Path, Path]:
    """Copies the lines as they are into a train file and a test file."""
    table = TABLES[name]
    lines = [line + b"\n" for line in (data / table.file).read_bytes().splitlines() if line.strip()]
    header, rows = lines[: table.header], lines[table.header :]
    order = np.random.default_rng(0).permutation(len(rows))
    paths = folder / f"{name}.csv", folder / f"{name}-test.csv"
    for path, chosen in zip(paths, (order[len(rows) // 5 :], order[: len(rows) // 5]), strict=True):
        path.write_bytes(b"".join(header + [rows[row] for row in chosen]))
    return paths
