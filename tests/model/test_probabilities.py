from types import SimpleNamespace

import numpy as np
import pytest
from sklearn import metrics

import regtool
from regtool.diagnosis import quality
from regtool.diagnosis.measures import Measure, Results
from regtool.model.averaging import averaging_gain
from regtool.model.calibration import Calibration
from regtool.runs.run import RunFolder
from tests.helpers import noise, train, train_on, write_table

QUICK = {"hidden": [16], "epochs": 15, "learning_rate": 0.01, "batch_size": 256}


def rare_rows(rows, seed, shift=-3.5):
    random = np.random.default_rng(seed)
    X = random.standard_normal((rows, 3))
    p = 1 / (1 + np.exp(-shift - 1.5 * X[:, 0]))
    return X, np.where(random.random(rows) < p, "Yes", "No"), p


def trained_on(X, y, **changes):
    return regtool.train(X=X, y=y, set=QUICK | changes, html=False)


def scored(classes, rows=600, seed=0):
    random = np.random.default_rng(seed)
    truth = np.minimum(random.integers(0, classes + 1, rows), classes - 1)[::-1]
    P = np.exp(np.round(random.standard_normal((rows, classes)) + np.eye(classes)[truth]))  # with ties
    P /= P.sum(axis=1, keepdims=True)
    return Results(truth, P.argmax(axis=1), np.arange(rows), probabilities=P)


@pytest.mark.parametrize("classes", [2, 5])
def test_a_fitted_calibration_undoes_a_known_distortion(classes):
    random = np.random.default_rng(0)
    Z = 2 * random.standard_normal((classes, 40_000))
    truth = (Z + random.gumbel(size=Z.shape)).argmax(axis=0)
    bent = 3 * (Z + np.linspace(0, 1, classes)[:, None])
    bent = bent if classes > 2 else bent[1:] - bent[:1]
    fitted = Calibration().fitted(bent, truth, by_class=True)
    assert fitted.temperature == pytest.approx(3, rel=0.03)
    assert np.abs(np.exp(fitted.log_probabilities(bent)) - np.exp(Z) / np.exp(Z).sum(axis=0)).max() < 0.03


@pytest.mark.parametrize("classes", [2, 5])
@pytest.mark.parametrize("stray_share", [0, 0.05])
def test_floors_find_the_rows_that_defy_a_sure_model(classes, stray_share):
    random = np.random.default_rng(0)
    Z = 5 * random.standard_normal((classes, 40_000)) - 4 * np.arange(classes)[:, None]
    truth = (Z + random.gumbel(size=Z.shape)).argmax(axis=0)
    truth = np.where(random.random(len(truth)) < stray_share, random.permutation(truth), truth)
    fitted = Calibration().fitted(Z, truth, by_class=True)
    assert sum(fitted.floors) == pytest.approx(stray_share, abs=0.006)
    assert fitted.temperature == pytest.approx(1, abs=0.04)
    said = np.exp(fitted.log_probabilities(Z))
    np.testing.assert_allclose(said.sum(axis=0), 1)
    surest = np.argsort(said[1])[:8_000]
    assert said[1, surest].mean() == pytest.approx((truth[surest] == 1).mean(), abs=0.002)


@pytest.mark.parametrize("bending", [{}, {"class_weights": "balanced"}, {"label_smoothing": 0.2}, {"folds": 3}])
def test_probabilities_mean_what_they_say_however_training_bent_them(bending):
    X, y, _ = rare_rows(12_000, 0)
    new, _, truth = rare_rows(5_000, 1)
    said = trained_on(X, y, **bending).predict_proba(new)[:, 1]
    assert said.mean() == pytest.approx(truth.mean(), rel=0.15)
    # Smoothing flattens the ends of the curve, which a temperature and an offset undo only in part.
    assert np.abs(said - truth).mean() < (0.03 if "label_smoothing" in bending else 0.015)


def test_costs_move_the_cut_and_weigh_the_error():
    X, y, _ = rare_rows(4_000, 0, shift=-1.5)
    run = trained_on(X, y, costs={"Yes": 5})
    assert np.array_equal(run.predict(X) == "Yes", run.predict_proba(X)[:, 1] > 1 / 6)
    dev = RunFolder.open(run.path).results["dev"]
    expected = np.average(dev.truth != dev.predicted, weights=np.where(dev.truth, 5, 1))
    assert run.report.errors["dev"].value == pytest.approx(expected)


def test_an_estimator_takes_costs_by_its_own_labels():
    X, y, _ = rare_rows(1_000, 0, shift=-1.5)
    model = regtool.Classifier(epochs=5, settings={"costs": {"Yes": 5}}).fit(X, y)
    assert np.array_equal(model.predict(X) == "Yes", model.predict_proba(X)[:, 1] > 1 / 6)


@pytest.mark.parametrize(
    ("changes", "part"),
    [
        ({"costs": {"Yse": 5}}, "no class"),
        ({"costs": {"Yes": 0}}, "diagnosis.costs"),
        ({"costs": {"Yes": 5}, "metric": "balanced_error"}, "both weigh"),
        ({"loss": "poisson"}, "does not apply"),
    ],
)
def test_settings_that_cannot_apply_are_refused(changes, part):
    with pytest.raises(regtool.InputError, match=part):
        trained_on(*rare_rows(300, 0, shift=0)[:2], **changes)


@pytest.mark.parametrize("classes", [2, 4])
def test_the_measures_are_scikit_learns(classes):
    results, labels = scored(classes), tuple("abcd"[:classes])
    truth, P = results.truth, results.probabilities
    auc = metrics.roc_auc_score(truth, P[:, 1] if classes == 2 else P, multi_class="ovr")
    assert Measure("auc").estimate(results).value == pytest.approx(1 - auc)
    assert Measure("log_loss", 0.5).estimate(results).value == pytest.approx(2 * metrics.log_loss(truth, P))
    found = sorted(quality.by_class(results, labels), key=lambda own: own.label)
    precision, recall, _, rows = metrics.precision_recall_fscore_support(truth, results.predicted, average=None)
    np.testing.assert_allclose([(own.precision, own.recall, own.rows) for own in found], np.c_[precision, recall, rows])
    expected = {"auc": auc, "average_precision": metrics.average_precision_score(truth == 0, P[:, 0])}
    assert quality.other_measures(results, regression=False) == pytest.approx(expected if classes == 2 else {})


def test_mae_r2_and_the_error_at_each_cut():
    truth, said = np.random.default_rng(0).standard_normal((2, 50))
    expected = {"mae": metrics.mean_absolute_error(truth, said), "r2": metrics.r2_score(truth, said)}
    assert quality.other_measures(Results(truth, said, np.arange(50)), regression=True) == pytest.approx(expected)
    results, cuts = scored(2), np.array([0, 0.2, 0.5, 1])
    weights = np.where(results.truth == 0, 4.0, 1.0)
    wrong = (results.probabilities[:, 0] > cuts[:, None]) != (results.truth == 0)
    np.testing.assert_allclose(quality.error_by_cut(results, weights, cuts), np.average(wrong, 1, weights))


def test_the_interval_of_auc_covers_the_truth():
    random, covered = np.random.default_rng(0), 0
    for _ in range(300):
        truth = (np.arange(400) < 40) * 1
        p = 1 / (1 + np.exp(-random.standard_normal(400) - np.sqrt(2) * truth))  # 1 − AUC = Φ(−1)
        found = Measure("auc").estimate(Results(truth, truth, np.arange(400), probabilities=np.c_[1 - p, p]))
        covered += found.low <= 0.158655 <= found.high
    assert covered >= 0.92 * 300


@pytest.mark.parametrize("metric", ["auc", "log_loss"])
def test_a_probability_metric_drives_stopping_verdicts_probes_and_sweeps(metric):
    run = train(metric=metric, patience=3, epochs=8, learning_rate=0.1)
    assert (run.report["metric"], run.report["best_epoch"]) == (metric, 1 + run.history["dev_error"].argmin())
    assert not np.array_equal(run.history["dev_error"], train(epochs=8, learning_rate=0.1).history["dev_error"])
    assert any(remedy.gain for remedy in regtool.diagnose(run.path, probe=True, jobs=1, html=False).remedies)
    swept = regtool.sweep("lambda", run.path, values=[0, 1e5], jobs=1, html=False)
    assert swept["best"]["value"] == 0


@pytest.mark.parametrize("loss", ["auto", "poisson"])
def test_a_target_that_is_never_negative_is_never_predicted_so(loss):
    random = np.random.default_rng(0)
    X = random.standard_normal((3_000, 2))
    run = trained_on(X, random.poisson(np.exp(X[:, 0])), task="regression", loss=loss)
    assert run.predict(np.c_[np.linspace(-30, 30, 200), np.linspace(30, -30, 200)]).min() >= 0
    assert np.corrcoef(run.predict(X), np.exp(X[:, 0]))[0, 1] > 0.85
    assert run.predict(X).mean() == pytest.approx(np.exp(0.5), rel=0.1)


def test_a_dev_file_with_other_classes_does_not_change_what_train_taught():
    a = 2 * noise(900)
    y = np.select([a < -1, a > 1], ["low", "high"], "usual")
    dev = write_table("dev.csv", a=a[:300], y=np.where(y[:300] == "high", "new", y[:300]))
    run = train_on(write_table("t.csv", a=a[300:], y=y[300:]), dev_path=dev, label_smoothing=0.1, epochs=20)
    assert run.predict({"a": [-3, 0, 3]}).tolist() == ["low", "usual", "high"]


def test_one_odd_test_input_does_not_wipe_out_the_dev_error():
    a = noise(400)
    path = write_table("t.csv", a=a, y=a + noise(400, 1) / 2)
    usual, odd = (
        train_on(path, folds=4, test_path=write_table("test.csv", a=[first, *a[:99]], y=a[:100])).report[
            "dev_corrected"
        ]
        for first in (0, 1e4)
    )
    assert odd == pytest.approx(usual, rel=0.02)


def test_averaging_wins_the_spread_of_the_members_but_at_most_half_their_error():
    judge = SimpleNamespace(output_scores=lambda outputs, truth: (outputs - truth) ** 2)
    each, average = np.array([[-1.0] * 9, [1.0] * 9]), np.zeros(9)
    assert [averaging_gain(judge, each, average, error) for error in (5, 1)] == [1, 0.5]


def test_folds_deliver_the_average_of_their_nets_on_any_number_of_cores(monkeypatch):
    settings = {"folds": 3, "ensemble": 2, "optimizer": "muon", "input_scale": True, "hidden": [128, 64]}
    models = []
    for cores in (1, 2):
        monkeypatch.setattr("regtool.limits.cores", lambda cores=cores: cores)
        with np.load(train(**settings).path / "model.npz") as saved:
            models.append(dict(saved))
    assert models[0].keys() == models[1].keys()
    assert all(np.array_equal(array, models[1][name]) for name, array in models[0].items())
    assert len({net.tobytes() for net in models[0]["W1"]}) == 6


def test_the_page_shows_classes_reliability_and_the_cut():
    X, y, _ = rare_rows(1_000, 0, shift=-1.5)
    run = regtool.train(X=X, y=y, set=QUICK | {"costs": {"Yes": 4}})
    page = (run.path / "report.html").read_text(encoding="utf-8")
    assert all(part in page for part in ("precision</th>", "AUC <b>0.", "average precision", "How often it happened"))
    assert "cut in use: 20%" in (run.path / "figures" / "cut.svg").read_text(encoding="utf-8")
    run = regtool.train(X=X, y=X[:, 0], set=QUICK)
    assert "R² <b>0.9" in (run.path / "report.html").read_text(encoding="utf-8")


def test_the_average_of_folds_that_disagree_does_not_make_a_rare_class_rarer():
    X, y, _ = rare_rows(12_000, 0)
    X = np.hstack([X, np.random.default_rng(1).standard_normal((len(X), 12))])
    # Large starting weights, hardly trained, leave each net with errors of its own.
    run = trained_on(X[:6_000], y[:6_000], folds=4, init_scale=3, hidden=[64], epochs=8, rivals=False)
    new = np.hstack([rare_rows(200_000, 5)[0], np.random.default_rng(7).standard_normal((200_000, 12))])
    assert run.predict_proba(new)[:, 1].mean() == pytest.approx((y[:6_000] == "Yes").mean(), rel=0.04)
