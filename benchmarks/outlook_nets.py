"""The nets of the outlook's study: init's, hand-written ones and badly set ones, each on a sample's rows."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from outlook_samples import Sample

import regtool
from regtool.api.files import init
from regtool.config import parse_config
from regtool.data.cache import DatasetCache

COURSE = {"hidden": [64, 32], "lambda": 3, "keep_prob": 0.8, "learning_rate": 0.005, "epochs": 100, "patience": 20}
HAND_WRITTEN = {"defaults": {}, "course": COURSE}
BADLY_SET = {
    "too small": COURSE | {"hidden": [1], "keep_prob": 1},
    "over-regularized": COURSE | {"lambda": 300},
    "under-trained": COURSE | {"epochs": 3, "learning_rate": 3e-4},
    "overfit": {"hidden": [128, 128], "learning_rate": 0.005, "epochs": 200},
}


def kinds(sample: Sample) -> list[str]:
    return ["init", "init without folds", *HAND_WRITTEN, list(BADLY_SET)[sample.seed % len(BADLY_SET)]]


def further_rows(sample: Sample, more: pd.DataFrame) -> pd.DataFrame:
    """A third as many: dev for one net, and test for folds."""
    return more[sample.rows : sample.rows + sample.rows // 3]


def train(sample: Sample, kind: str, more: pd.DataFrame, folder: Path) -> regtool.Run:
    """Every kind learns from the sample's rows, so that one truth holds for all."""
    folder.mkdir(parents=True, exist_ok=True)
    path, config = folder / ("folds.csv" if kind == "init" else "split.csv"), folder / f"{kind}.yaml"
    settings: dict[str, Any] = {"task": "regression" if sample.regression else "classification"}
    settings |= {"metric": "rmse" if sample.regression else "error"}
    if kind == "init":
        more[: sample.rows].to_csv(path, index=False)
        further_rows(sample, more).to_csv(test := folder / "test.csv", index=False)
        settings |= {"folds": 4, "test_path": test}
    else:
        settings |= {"folds": None, "split": [75, 25]}
        _write_for_split(sample, more, path, settings)
    if kind.startswith("init"):
        config.unlink(missing_ok=True)
        init(path, "y", False, None, settings, config)
        return regtool.train(config, out=folder, html=False)
    own = settings | (HAND_WRITTEN | BADLY_SET)[kind] | {"seed": sample.seed}
    run = regtool.train({"data": {"path": path, "target": "y"}}, set=own, out=folder, html=False)
    leaks = [check.set for check in run.report.checks if check.code == "leakage"]
    return regtool.train(run, set=leaks[0], out=folder, html=False) if leaks else run  # as its user would


def _write_for_split(sample: Sample, more: pd.DataFrame, path: Path, settings: dict[str, Any]) -> None:
    """In an order by which regtool's split puts the sample's rows in train, as far as each class has enough."""
    frame = pd.concat([more[: sample.rows], further_rows(sample, more)], ignore_index=True)
    frame.to_csv(path, index=False)
    config = parse_config({"data": {"path": path, "target": "y"}}, settings)
    is_dev = np.isin(frame.index, DatasetCache().dataset(config).splits["dev"].inputs.rows)
    order = np.empty(len(frame), int)
    for rows in frame.groupby(np.zeros(len(frame)) if sample.regression else "y").indices.values():
        order[rows[np.argsort(is_dev[rows], kind="stable")]] = rows
    frame.iloc[order].to_csv(path, index=False)
