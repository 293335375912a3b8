import pickle
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.utils.estimator_checks import parametrize_with_checks

from regtool import Classifier, InputError, Regressor
from tests.helpers import cli, noise, write_table

A, B = noise(400), noise(400, 1)
COLOUR = np.where(B > 0, "red", "blue")
SIGNAL = A + 2 * (B > 0) - 1
FRAME = pd.DataFrame(
    {"a": np.where(np.arange(400) % 20, A, np.nan), "colour": np.where(np.arange(400) % 30, COLOUR, None)}
)
INPUTS = {"frame": FRAME, "array": np.column_stack([FRAME["a"], B > 0]), "objects": FRAME.to_numpy()}
TARGETS = {Classifier: np.where(SIGNAL > 0, "yes", "no"), Regressor: SIGNAL}
SMALL = {"hidden": [16], "ensemble": 1, "epochs": 15}


@parametrize_with_checks([kind(settings={"rivals": False}) for kind in (Classifier, Regressor)])
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("inputs", INPUTS)
@pytest.mark.parametrize("kind", TARGETS)
def test_grid_search_in_two_processes_and_pickle(kind, inputs):
    X, y = INPUTS[inputs], TARGETS[kind]
    search = GridSearchCV(kind(**SMALL), {"lambd": np.array([0, 1e5])}, cv=2, n_jobs=2, error_score="raise").fit(X, y)
    assert search.best_params_ == {"lambd": 0} and search.best_score_ > 0.8
    again = pickle.loads(pickle.dumps(search.best_estimator_))
    assert np.array_equal(again.predict(X), search.predict(X))
    assert again.report_.headline == search.best_estimator_.report_.headline
    assert not list(Path().iterdir())


@pytest.mark.parametrize("kind", TARGETS)
def test_threads_fit_and_predict_as_one_does(kind):
    estimators = [kind(**SMALL, random_state=seed) for seed in range(6)]
    alone = [clone(own).fit(FRAME, TARGETS[kind]).predict(FRAME) for own in estimators]
    with ThreadPoolExecutor(3) as pool:
        assert np.array_equal(
            list(pool.map(lambda own: own.fit(FRAME, TARGETS[kind]).predict(FRAME), estimators)), alone
        )
        assert np.array_equal(list(pool.map(estimators[0].predict, [FRAME] * 6)), alone[:1] * 6)


def test_the_defaults_are_inits_recipe_and_parameters_win():
    cli("init", write_table("t.csv", a=A, y=SIGNAL), "--target", "y", "--set", "split=[80,20]")
    from regtool.config import load_config

    written, config = load_config(Path("config.yaml")), Regressor().fit(A[:, None], SIGNAL).config_
    assert (config.network, config.regularization, config.data.bins) == (
        written.network,
        written.regularization,
        written.data.bins,
    )
    config = Regressor([3], keep_prob=0.5, lambd=2, epochs=2, settings={"noise": 0.1}).fit(A[:, None], SIGNAL).config_
    assert (config.keep_probs, config.regularization.lambd, config.regularization.augmentation.noise) == (
        (0.5,),
        2,
        0.1,
    )


def test_the_report_names_the_callers_classes_and_advises_settings():
    report = Classifier([1], epochs=1, human_error="0.1%", learning_rate=1e-5).fit(FRAME, TARGETS[Classifier]).report_
    assert report.firmly_high("bias") and all(remedy.set and not remedy.command for remedy in report.remedies)
    assert "&gt;yes&lt;" in report._repr_html_()


def test_a_bad_setting_or_a_divergence_is_an_error_of_both_kinds():
    with pytest.raises(InputError, match="keep_prob"):
        Classifier(keep_prob=2).fit(FRAME, TARGETS[Classifier])
    with pytest.raises(ValueError, match="diverged"):
        Regressor(optimizer="sgd", learning_rate=1e9).fit(FRAME, SIGNAL)


def test_a_few_wild_values_leave_the_recipe_as_good_as_without():
    random = np.random.default_rng(0)
    X, new = random.standard_normal((2, 2_000, 6))
    y, truth = (rows[:, 0] + rows[:, 1] * rows[:, 2] > 0 for rows in (X, new))
    wild = np.where(random.random(X.shape) < 0.003, 1e7, X)
    clean, disturbed = (Classifier().fit(rows, y).score(new, truth) for rows in (X, wild))
    assert clean > 0.93 and disturbed > clean - 0.02


def test_a_given_learning_rate_is_adams_unless_muon_is_named():
    X = np.random.default_rng(0).standard_normal((100, 3))
    for given, expected in [({}, "muon"), ({"learning_rate": 1e-3}, "adam"), ({"optimizer": "sgd"}, "sgd")]:
        training = Regressor(epochs=1, **given).fit(X, X[:, 0]).config_.training
        assert (training.optimizer, training.learning_rate == 0.03) == (expected, expected == "muon")
