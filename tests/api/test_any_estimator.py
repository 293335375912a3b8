"""`diagnose(estimator, X=, y=)`."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.cluster import KMeans
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

import regtool
from tests.helpers import codes, noise, refusal


def boxes(rows, seed=0):
    """The best possible error is 12%."""
    random = np.random.default_rng(seed)
    X = random.standard_normal((rows, 4))
    inside = (np.abs(X[:, 0]) < 0.9) & (X[:, 1] > -0.8)
    return X, np.where(inside ^ (random.random(rows) < 0.12), "in", "out")


@pytest.mark.parametrize(
    ("estimator", "headline"),
    [(DecisionTreeClassifier(max_depth=1), "High bias"), (DecisionTreeClassifier(random_state=0), "High variance")],
)
def test_a_stump_and_an_unpruned_tree_get_advice_in_their_own_terms_that_works(estimator, headline):
    (X, y), new = boxes(2000), boxes(20_000, 1)
    report = regtool.diagnose(estimator, X=X, y=y)
    assert report.decision == "change_model" and report.headline.startswith(f"{headline}:")
    assert "dropout" not in repr(report).lower() and not hasattr(estimator, "tree_")
    advised = clone(estimator).set_params(**report.remedies[0].set)
    assert advised.fit(X, y).score(*new) > clone(estimator).fit(X, y).score(*new) + 0.04


def test_a_tuned_boosted_model_is_left_as_it_is():
    X, y = boxes(2000)
    report = regtool.diagnose(HistGradientBoostingClassifier(max_depth=3, max_iter=30), X=X, y=y, out="out")
    assert report.decision == "better_inputs" and not any(remedy.set for remedy in report.remedies)
    assert "dropout" not in (repr(report) + report._repr_html_()).lower()


def test_a_pipeline_gets_its_own_frame_and_advice_with_its_steps_name():
    frame = pd.DataFrame({"a": noise(600), "town": ["u", "v", "w"] * 200}, index=np.arange(600)[::-1])
    y = 3 * frame["a"] + (frame["town"] == "u") + noise(600, 1) / 5
    pipeline = make_pipeline(make_column_transformer((OneHotEncoder(), ["town"]), remainder="passthrough"), Ridge(3e3))
    report = regtool.diagnose(pipeline, X=frame, y=y)
    assert report.headline.startswith("High bias") and report.remedies[0].set == {"ridge__alpha": 1.0}
    cured = regtool.diagnose(pipeline.set_params(ridge__alpha=1.0), X=frame, y=y, set={"rivals": False})
    assert cured.errors["dev"].value == pytest.approx(0.2, rel=0.15)


def test_rows_without_a_target_sparse_inputs_and_no_probabilities():
    X, y = noise(900).reshape(300, 3), (noise(900)[::3] > 0) * 1.0
    y[::7] = np.nan
    report = regtool.diagnose(LinearSVC(), X=sparse.coo_matrix(X), y=y, human_error=0, set={"rivals": False})
    assert report["rows"]["dev"] == 257 and report.errors["dev"].value < 0.05


def test_with_a_rare_class_the_cut_is_moved_as_the_rivals_is():
    X = noise(6000).reshape(3000, 2)
    report = regtool.diagnose(LogisticRegression(), X=X, y=X[:, 0] + noise(3000, 1) > 2.4, set={"rivals": False})
    assert report.errors["dev"].value < 0.25 and "imbalance" in codes(report) and "cut moved" in report.notes[0]


@pytest.mark.filterwarnings("ignore:'C' was deprecated")
def test_of_two_names_for_one_penalty_only_the_one_in_force_is_advised():
    X = noise(3000).reshape(1500, 2)
    report = regtool.diagnose(
        LogisticRegression(C=0.01), X=X, y=X.prod(axis=1) > 0, human_error=0, set={"rivals": False}
    )
    assert [remedy.set for remedy in report.remedies] == [{"C": 1.0}]


def test_what_cannot_be_judged_is_named():
    X, y = boxes(100)
    assert "go together" in refusal(regtool.diagnose, Ridge())
    assert "go together" in refusal(regtool.diagnose, X=X, y=y)
    assert "no scikit-learn classifier" in refusal(regtool.diagnose, KMeans(), X=X, y=y)
    assert "set_params" in refusal(regtool.diagnose, LinearSVC(), X=X, y=y, set={"lambda": 1})
    assert "predict_proba" in refusal(regtool.diagnose, LinearSVC(), X=X, y=y, set={"metric": "auc"})
