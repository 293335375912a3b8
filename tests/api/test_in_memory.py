from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from threadpoolctl import threadpool_info

import regtool
from regtool.blas import blas_threads
from tests.helpers import QUICK, assert_same_run, noise, notices_of

A, B = noise(200), noise(200, 1)
X, FRAME = np.column_stack([A, B]), pd.DataFrame({"a": A, "b": B})


def train(X, y, **changes):
    return regtool.train(QUICK, X=X, y=y, set=changes, html=False)


@pytest.mark.parametrize("inputs", [X, FRAME])
def test_threads_each_train_on_their_own_data(inputs):
    with ThreadPoolExecutor(4) as pool:
        runs = list(pool.map(lambda n: train(inputs, np.where(A > 0, f"up{n}", f"down{n}"), epochs=1), range(24)))
    for n, run in enumerate(runs):
        assert run.classes == (f"down{n}", f"up{n}")
    assert regtool.train(runs[5], html=False).classes == runs[5].classes  # from the saved copy


def test_a_limit_on_blas_threads_ends_with_its_block_and_binds_no_later_thread():
    def counts():
        return {pool["num_threads"] for pool in threadpool_info() if "numpy" in pool["filepath"]}

    def limited():
        with blas_threads(1), blas_threads(1):
            return counts()

    before = counts()
    assert (limited(), counts()) == ({1}, before)
    with ThreadPoolExecutor(1) as pool:
        assert (pool.submit(limited).result(), counts()) == ({1}, before)


@pytest.mark.parametrize("inputs", [X, FRAME])
def test_data_in_memory_is_not_read_back_and_its_saved_copy_gives_the_same_run(monkeypatch, inputs):
    with monkeypatch.context() as patch:
        patch.setattr("regtool.data.read.loading._read_training_data", None)
        patch.setattr("regtool.runs.run.read_results", None)
        run = train(inputs, A > 0)
    assert_same_run(run, regtool.train(run, html=False))


@pytest.mark.parametrize("inputs", [X, FRAME])
@pytest.mark.parametrize("gap", [None, np.nan, pd.NA])
@pytest.mark.parametrize("labels", [("no", "yes"), (0, 1)])
def test_rows_whose_target_is_a_gap_are_left_out_with_a_warning(inputs, gap, labels):
    y = [gap] * 10 + [labels[int(a > 0)] for a in A[10:]]
    assert notices_of(train, inputs, y) == ["X: left out 10 rows without a target."]
    assert regtool.load_run("runs/arrays-001").classes == tuple(map(str, labels))


@pytest.mark.parametrize("inputs", [X, FRAME])
@pytest.mark.parametrize("y", [A > 0, np.where(A > 0, 0.5, 1.5), np.where(A > 0, 3, -1), np.where(A > 0, "a", "b")])
def test_labels_come_back_as_the_callers_own(inputs, y):
    predicted = regtool.load_run(train(inputs, y, epochs=20, batch_size=16)).predict(inputs)
    assert predicted.dtype == y.dtype and (predicted == y).mean() > 0.9


def test_pandas_own_types_of_column():
    frame = pd.DataFrame(
        {
            "band": pd.cut(np.where(B > 2, np.nan, A), [-9, 0, 9]),
            "month": pd.period_range("2020-01", periods=200, freq="M"),
            "mixed": [1, "x"] * 100,
            7: pd.array([None, 1] * 100, "Int64"),
        }
    )
    assert (train(frame, A > 0, epochs=20).predict(frame) == (A > 0)).mean() > 0.9


def test_a_column_that_is_left_out_is_a_warning_at_the_callers_line():
    with pytest.warns(regtool.InputWarning, match=r"Left out \(constant\): c") as caught:
        train(FRAME.assign(c=1), A > 0)
    assert Path(caught[0].filename).name == "test_in_memory.py"
