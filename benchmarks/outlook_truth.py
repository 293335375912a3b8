"""What can really be had from a sample: the best of six strong peers, judged on rows that none of them saw.

python benchmarks/outlook_truth.py DATA FOLDER develop|report|small

FOLDER keeps the figures, for outlook_study.py.
"""

import json
import sys
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from outlook_samples import Sample, samples

import regtool
from regtool.config.recipe import smooth_recipe

OTHERS, NETS = ("CatBoost", "extra trees", "linear", "SVM"), ("regtool's recipe", "regtool on plain inputs")


def true_error(predicted: np.ndarray, judging: pd.DataFrame, regression: bool) -> float:
    truth = judging["y"].to_numpy()
    if regression:
        return float(np.mean((predicted - truth) ** 2) / truth.var())
    return float(np.mean(predicted.astype(str) != truth.astype(str)))


def encoded_peers(regression: bool) -> dict[str, Any]:
    from catboost import CatBoostClassifier, CatBoostRegressor
    from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor
    from sklearn.linear_model import LogisticRegression, RidgeCV
    from sklearn.svm import SVC, SVR

    quiet = {"verbose": 0, "allow_writing_files": False, "thread_count": 1}
    forest = {"n_estimators": 150, "min_samples_leaf": 2, "random_state": 0}
    if regression:
        peers = CatBoostRegressor(**quiet), ExtraTreesRegressor(**forest, max_features=0.5), RidgeCV(), SVR(C=2)
    else:
        peers = CatBoostClassifier(**quiet), ExtraTreesClassifier(**forest), LogisticRegression(max_iter=300), SVC(C=3)
    return dict(zip(OTHERS, peers, strict=True))


def peer_error(name: str, train: pd.DataFrame, judging: pd.DataFrame, regression: bool) -> float:
    y = train["y"].to_numpy()
    if name in NETS:
        settings = {"metric": "rmse" if regression else "error"}
        if name != "regtool's recipe":
            settings |= smooth_recipe(len(y) * 3 // 4, 0 if regression else len(set(y)), alone=True)
        own = (regtool.Regressor if regression else regtool.Classifier)(settings=settings).fit(
            train.drop(columns="y"), y
        )
        return true_error(own.predict(judging.drop(columns="y")), judging, regression)
    both = pd.get_dummies(pd.concat([train, judging]).drop(columns="y"), dtype=float).astype(float)
    known = both[: len(train)]
    both = ((both - known.mean()) / known.std().replace(0, 1)).fillna(0).to_numpy()
    centre, scale = (y.mean(), y.std()) if regression else (0, 1)
    peer = encoded_peers(regression)[name].fit(both[: len(y)], (y - centre) / scale if regression else y)
    said = peer.predict(both[len(y) :]).ravel()
    return true_error(said * scale + centre if regression else said, judging, regression)


def truth_of(sample: Sample, data: Path, folder: Path) -> dict[str, dict[str, float]]:
    """Each peer's error, under `same` rows and `four times` as many."""
    warnings.simplefilter("ignore")
    folder.mkdir(parents=True, exist_ok=True)
    path, (more, judging) = folder / f"{sample.name}.json", sample.frames(data)
    errors = json.loads(path.read_text()) if path.exists() else {"same": {}, "four times": {}}
    for size, rows in (("same", more[: sample.rows]), ("four times", more)):
        lacking = [name for name in (*OTHERS, *NETS) if name not in errors[size]]
        errors[size] |= {name: peer_error(name, rows, judging, sample.regression) for name in lacking}
    path.write_text(json.dumps(errors))
    return errors


if __name__ == "__main__":
    data, folder = map(Path, sys.argv[1:3])
    Parallel(-1, batch_size=1)(delayed(truth_of)(sample, data, folder) for sample in samples(sys.argv[3]))
