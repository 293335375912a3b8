"""One peer on one table, with its default settings, as a user's script would run it.

python benchmarks/table_peers.py TOOL classes|regression TRAIN.csv TEST.csv PREDICTIONS.csv
"""

import os
import sys
from typing import Any

import pandas as pd


def make(tool: str, regression: bool, categories: list[str]) -> Any:
    if tool == "CatBoost":
        from catboost import CatBoostClassifier, CatBoostRegressor

        kind = CatBoostRegressor if regression else CatBoostClassifier
        return kind(cat_features=categories, verbose=0, allow_writing_files=False)
    if tool == "LightGBM":
        from lightgbm import LGBMClassifier, LGBMRegressor

        return (LGBMRegressor if regression else LGBMClassifier)(verbose=-1, n_jobs=len(os.sched_getaffinity(0)))
    from pytabkit import RealMLP_TD_Classifier, RealMLP_TD_Regressor

    return (RealMLP_TD_Regressor if regression else RealMLP_TD_Classifier)(n_threads=len(os.sched_getaffinity(0)))


def main(tool: str, task: str, train: str, test: str, output: str) -> None:
    X, X_test = pd.read_csv(train), pd.read_csv(test).drop(columns="y")
    y, numbers = X.pop("y").to_numpy(), list(X.select_dtypes(["number", "bool"]))
    categories = [column for column in X if column not in numbers]
    # The trees take gaps among numbers as they are.
    fills = dict.fromkeys(categories, "") | (X[numbers].median().to_dict() if tool == "RealMLP-TD" else {})
    kinds = dict.fromkeys(categories, "category") | dict.fromkeys(X.select_dtypes("bool"), "int")
    X, X_test = (part.fillna(fills).astype(kinds) for part in (X, X_test))
    model = make(tool, task == "regression", categories).fit(X, y)
    if task == "regression":
        said = pd.DataFrame({"prediction": model.predict(X_test).ravel()})
    else:
        said = pd.DataFrame(model.predict_proba(X_test), columns=[f"p_{label}" for label in model.classes_])
    said.to_csv(output, index=False)


if __name__ == "__main__":
    main(*sys.argv[1:])
