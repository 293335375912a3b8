"""scikit-learn's MLP and RealMLP-TD on the seven tables, with default settings, on one core.

python benchmarks/table_peers.py DATA > peers.json
"""

import json
import sys
import tempfile
import time
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pytabkit import RealMLP_TD_Classifier, RealMLP_TD_Regressor
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from table_sets import TABLES, Table, write_split
from threadpoolctl import threadpool_limits


def read(path: Path, table: Table) -> tuple[pd.DataFrame, pd.Series]:
    header = 0 if table.header else None
    frame = pd.read_csv(path, sep=table.separator, header=header, encoding=table.encoding, na_values=[" "])
    y = frame.pop(table.target if table.header else table.target - 1)
    return frame.drop(columns="customerID", errors="ignore").rename(columns=str), y


def models(table: Table, numbers: list[str], categories: list[str]) -> dict[str, Any]:
    encode = make_column_transformer(
        (StandardScaler(), numbers), (OneHotEncoder(handle_unknown="ignore", sparse_output=False), categories)
    )
    if table.regression:
        mlp = TransformedTargetRegressor(MLPRegressor(random_state=0), transformer=StandardScaler())
    else:
        mlp = MLPClassifier(random_state=0)
    real = RealMLP_TD_Regressor if table.regression else RealMLP_TD_Classifier
    return {"scikit-learn": make_pipeline(encode, mlp), "RealMLP-TD": real(n_threads=1, random_state=0)}


def measure(data: Path, name: str) -> dict[str, dict[str, float]]:
    table = TABLES[name]
    with tempfile.TemporaryDirectory() as folder:
        (X, y), (X_test, y_test) = (read(path, table) for path in write_split(data, name, Path(folder)))
    numbers = list(X.select_dtypes("number"))
    categories = [column for column in X if column not in numbers]
    medians = X[numbers].median()
    X, X_test = (part.fillna(medians).astype(dict.fromkeys(categories, "category")) for part in (X, X_test))
    results = {}
    for peer, model in models(table, numbers, categories).items():
        started = time.perf_counter()
        predicted = np.ravel(model.fit(X, np.array(y.tolist())).predict(X_test))
        truth = np.array(y_test.tolist())
        error = np.sqrt(np.mean((predicted - truth) ** 2)) if table.regression else np.mean(predicted != truth)
        results[peer] = {"error": float(error), "seconds": time.perf_counter() - started}
    return results


if __name__ == "__main__":
    with threadpool_limits(1), redirect_stdout(sys.stderr):
        measured = {name: measure(Path(sys.argv[1]), name) for name in TABLES}
    print(json.dumps(measured, indent=1))
