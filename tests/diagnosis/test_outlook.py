"""The decision with no human error, on data whose answer is known by construction."""

import json
import re
import shlex
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import regtool
from regtool.analysis import standing
from regtool.analysis.learning_curve import disagreement
from regtool.diagnosis.diagnose import diagnose
from regtool.diagnosis.intervals import Estimate, paired_gain
from regtool.diagnosis.outlook import find_outlook
from regtool.diagnosis.rivals import CONSTANT, LearningCurve, Rival, luck_of_gain
from tests.helpers import cli, cli_json, codes, noise, refusal, write_table

SOUND = {"hidden": [32], "learning_rate": 0.02, "epochs": 15, "schedule": "cosine", "lambda": 3}
OVERFIT = {"hidden": [64, 64], "learning_rate": 0.01, "epochs": 40}


def inputs(rows, columns, seed=0):
    return np.random.default_rng(seed).standard_normal((rows, columns))


def fit(X, y, **changes):
    return regtool.train(X=X, y=y, set=changes, html=False)


def noisy_line(rows=4000, columns=3, seed=0):
    """The best possible error is 25%."""
    X = inputs(rows, columns, seed)
    return X, X[:, 0] + noise(rows, seed + 100) > 0


def checkers(rows=3000, seed=0):
    X = inputs(rows, 2, seed)
    return X, (X[:, 0] * X[:, 1] > 0) ^ (np.random.default_rng(seed + 1).random(rows) < 0.1)


def follow(run):
    return regtool.train(run, set=run.report.remedies[0].set | {"rivals": False}, html=False)


def advised_settings(report):
    return [remedy.set for remedy in report.remedies if remedy.set and remedy.helps is not False]


def test_a_net_at_the_bayes_error_needs_better_inputs_and_gets_no_settings():
    report = fit(*noisy_line(), **SOUND, folds=4).report
    assert report.decision == "better_inputs" and "limit of these columns" in report.headline
    assert (report.bias.level, report.variance.level) == ("low", "low")
    assert report["outlook"]["best_known"]["low"] < 0.25 < report["outlook"]["best_known"]["high"]
    assert not advised_settings(report) and report.remedies[0].command.startswith("regtool errors")


def test_one_unit_has_high_bias_and_its_first_advice_wins_what_it_says():
    run = fit(*checkers(), **SOUND | {"hidden": [1]})
    report, (X, y) = run.report, checkers(20_000, seed=5)
    assert report.decision == "change_model" and report.headline.startswith("High bias")
    won = np.mean(run.predict(X) != y) - np.mean(follow(run).predict(X) != y)
    assert won > 0.2 and report.outlook.model.low < won < report.outlook.model.high


def test_fitting_noise_is_variance_only_as_far_as_a_rival_does_better():
    run = fit(*noisy_line(columns=20), **OVERFIT)
    report, (X, y) = run.report, noisy_line(20_000, 20, seed=5)
    assert report.decision == "change_model" and report.headline.startswith("High variance")
    assert report.errors["train"].value < 0.02 and 0.03 < report.variance.value < 0.14
    assert np.mean(follow(run).predict(X) != y) < np.mean(run.predict(X) != y) - 0.03


def test_a_smooth_curve_that_bins_make_hard_is_found_by_a_net_without_them():
    def sample(rows, seed):
        X = inputs(rows, 10, seed)
        return X, X[:, 0] * X[:, 1] + X[:, 2:].sum(axis=1) / 3 + noise(rows, seed + 7) / 5

    X, y = sample(800, 0)
    write_table("t.csv", **{f"x{at}": own for at, own in enumerate(X.T)}, y=y)
    cli("init", "t.csv", "--target", "y")
    # On so few rows, init's input scales turn the bins down. Without them the bins are heard in full.
    run, (X, y) = regtool.train("config.yaml", set={"input_scale": False}, html=False), sample(5000, 1)
    assert run.report.decision == "change_model" and run.report.remedies[0].set["data.bins"] == 0
    for better in (follow(run), regtool.train("config.yaml", html=False)):
        assert np.mean((better.predict(X) - y) ** 2) < 0.7 * np.mean((run.predict(X) - y) ** 2)


def test_many_clean_classes_on_few_rows_need_more_rows():
    X = inputs(900, 6)
    write_table("t.csv", **{f"x{at}": own for at, own in enumerate(X.T)}, y=np.abs(X @ inputs(6, 6, 1)).argmax(axis=1))
    cli("init", "t.csv", "--target", "y", "--set", "metric=error")
    first = regtool.train("config.yaml", html=False)
    assert first.report.decision == "change_model"  # the classes' borders are flat, which bins only blur
    outlook = regtool.train(first, set=first.report.remedies[0].set, html=False).report.to_json()["outlook"]
    assert (
        outlook["decision"] == "more_rows" and outlook["rows"]["value"] > outlook["worth"] > outlook["model"]["value"]
    )
    assert outlook["curve"]["errors"][0] > outlook["curve"]["errors"][-1] + 0.05


def test_a_few_extreme_targets_do_not_hide_what_the_columns_tell():
    X = inputs(600, 3)
    X[::200, 0] = 30
    y = 3 * X[:, 0] + noise(600, 50)
    report = fit(X, y, **SOUND, folds=4).report
    assert report.outlook.has_signal and "Nothing to learn" not in report.headline


def against(evidence, **gains):
    """As if these were the rivals, each with its gain and the half-width of that."""
    found = {name: Estimate(gain, gain - half, gain + half) for name, (gain, half) in gains.items()}
    rivals = {CONSTANT if name == "constant" else name: Rival(gain, gain) for name, gain in found.items()}
    return diagnose(replace(evidence, comparison=replace(evidence.comparison, rivals=rivals, luck=0)))


def test_a_constant_guess_is_neither_advised_on_a_hunch_nor_beaten_by_luck():
    evidence = fit(*noisy_line(), **SOUND).report.evidence
    flattered = replace(evidence, training=replace(evidence.training, optimism=0.04))
    assert against(flattered, constant=(0.03, 0.01)).decision == "better_inputs"
    assert against(evidence, trees=(0.04, 0.05), constant=(0.03, 0.05)).decision == "better_inputs"
    unsure, sure = against(evidence, constant=(0.04, 0.15)), against(evidence, constant=(0.04, 0.01))
    assert (unsure.decision, unsure.headline) == ("better_inputs", "No model beats a constant guess, beyond chance.")
    assert sure.decision == "change_model" and sure.headline.endswith("4.0 points worse than that.")
    # The net is all but constant, so only the trees' interval shows the noise of their lead.
    assert not against(evidence, trees=(0.006, 0.005), constant=(0.004, 0.001)).outlook.beats_constant
    assert against(evidence, trees=(0.012, 0.005), constant=(0.004, 0.001)).outlook.beats_constant


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", ["coin", "number"])
def test_noise_has_nothing_to_learn(kind, seed):
    y = noise(800, seed + 50)
    report = fit(inputs(800, 8, seed), y > 0 if kind == "coin" else y, **OVERFIT).report
    assert report.headline.startswith("Nothing to learn") and report.outlook.rows.value == 0
    # Learning noise by heart costs nothing on a coin, and much on a number.
    assert report.decision == ("better_inputs" if kind == "coin" else "change_model")
    assert not report.remedies[0].set


def test_disagreement_is_none_beside_the_truth_and_grows_with_what_both_models_miss():
    mean, own, other, scatter = inputs(4, 200_000)
    truth = mean + scatter
    assert disagreement(mean, mean + other, truth) == pytest.approx(0, abs=0.01)
    # Each is off by a variance of 0.25, so they lie 0.5 apart, and the best has a mean square of 1.25.
    assert disagreement(mean + own / 2, mean + other / 2, truth) == pytest.approx(0.4, abs=0.01)


def test_rivals_that_disagree_raise_the_forecast():
    evidence = fit(*noisy_line(600), **SOUND).report.evidence
    agreeing, apart = (
        diagnose(replace(evidence, comparison=replace(evidence.comparison, disagreement=own))).outlook
        for own in (0, 0.4)
    )
    assert apart.rows.value - agreeing.rows.value == pytest.approx(0.38 * 0.4 / 1.2 * apart.best_known.value, rel=0.1)
    assert 0 <= evidence.comparison.disagreement < 0.1


@pytest.mark.parametrize(("classes", "factor"), [("ab", 0.384), ("abc", 0.624)])
def test_the_forecast_follows_its_formula(classes, factor):
    evidence = fit(*noisy_line(600), **SOUND).report.evidence
    curve = LearningCurve("trees", (100, evidence.data.rows["train"]), (0.3, 0.2), Estimate.exact(np.log(1.6)))
    comparison = replace(evidence.comparison, curve=curve, disagreement=0.4)
    data = replace(evidence.data, classes=tuple(classes))
    outlook = find_outlook(replace(evidence, data=data, comparison=comparison), None, 0.02)
    assert outlook.rows.value == pytest.approx(factor / 1.5 * outlook.best_known.value)


def test_signal_that_changes_no_decision_is_not_called_nothing():
    X = inputs(5000, 2)
    report = fit(X, np.random.default_rng(1).random(5000) < 0.2 + 0.12 * np.tanh(X[:, 0]), **SOUND).report
    assert report.headline.startswith("No model beats a constant guess. ") and report.outlook.has_signal


def test_next_to_no_error_is_done_and_so_is_reaching_a_given_human_error():
    X = inputs(2000, 2)
    X += np.sign(X.sum(axis=1, keepdims=True)) * 0.1
    assert fit(X, X[:, 0] + X[:, 1] > 0, **SOUND).report.decision == "done"
    run = fit(*noisy_line(), **SOUND, folds=4)
    assert regtool.diagnose(run, human_error="25%", html=False).decision == "done"


def test_noisy_labels_are_not_to_be_fitted_whatever_the_human_error():
    report = fit(*checkers(5000), **SOUND | {"epochs": 30, "lambda": 0.1}, human_error=0, folds=4).report
    assert report.bias.level == "high" and report.decision == "better_inputs"
    assert not advised_settings(report) and any("noisy" in note for note in report.notes)


def test_a_leak_comes_first():
    X, y = noisy_line(1000)
    report = fit(np.column_stack([X, y]), y, **SOUND).report
    assert report.decision == "fix_first" and report.headline.startswith("Fix the leak first")


def test_early_stopping_is_blamed_for_an_epoch_that_had_not_fitted():
    X = inputs(3000, 8)
    report = fit(X, X[:, :3].prod(axis=1) > 0, hidden=[16], learning_rate=3e-4, epochs=100, patience=1).report
    (check,) = (check for check in report.checks if check.code == "stopped_early")
    assert f"delivered epoch {report['best_epoch']} of 100" in check.message


def test_dead_units_are_no_fault_in_a_net_that_fits():
    report = fit(*noisy_line(), hidden=[64, 64], learning_rate=0.2, schedule="cosine", epochs=15).report
    assert max(report.evidence.training.dead_units) > 0.5 and "dead_units" not in codes(report)


def test_trees_are_named_where_only_they_do_better():
    evidence = fit(*noisy_line(), **SOUND).report.evidence
    rivals = {name: replace(own, gain=Estimate(0, -0.01, 0.01)) for name, own in evidence.comparison.rivals.items()}
    rivals["a constant guess"] = evidence.comparison.rivals["a constant guess"]
    trees = replace(rivals.pop("boosted trees"), gain=Estimate(0.06, 0.04, 0.08))
    report = diagnose(
        replace(evidence, comparison=replace(evidence.comparison, rivals={"boosted trees": trees} | rivals))
    )
    assert "only by boosted trees" in report.headline and not advised_settings(report)


def test_a_gain_is_doubted_as_far_as_it_rests_on_a_few_errors():
    def doubted_share(own, rival):
        gain = paired_gain(own[None], rival[None])
        return luck_of_gain(gain, rival) / gain.value

    def wrong_in(rows):
        return 1.0 * (np.arange(2000) < rows)

    assert doubted_share(wrong_in(104), wrong_in(100)) == pytest.approx(0.55, abs=0.02)
    assert doubted_share(wrong_in(400), wrong_in(100)) == pytest.approx(0.024, abs=0.003)
    assert doubted_share(wrong_in(4), wrong_in(0)) == 0
    even, scatter = noise(2000) ** 2, noise(2000, 1) / 2
    with_outlier = np.append(even[1:], 1000)
    assert (
        doubted_share(even + 0.02 + scatter, even) < 0.15 < doubted_share(with_outlier + 0.02 + scatter, with_outlier)
    )
    # One wild prediction is the run's own fault, and a firm gain stays firm beside a wild target.
    assert doubted_share(with_outlier, even) < 0.001
    assert doubted_share(with_outlier + 0.5 + scatter, with_outlier) < 0.03


@pytest.mark.parametrize(
    ("gain", "disagreement", "decision"),
    [
        (Estimate(0.025, 0.002, 0.048), 0.8, "more_rows"),
        (Estimate(0.025, 0.002, 0.048), 0, "change_model"),
        (Estimate(0.025, 0.021, 0.029), 0.8, "change_model"),
        (Estimate(0.035, 0.012, 0.058), 0.8, "change_model"),
    ],
)
def test_more_rows_go_first_only_before_a_smaller_gain_that_is_in_doubt(gain, disagreement, decision):
    evidence = fit(*noisy_line(), **SOUND).report.evidence
    rivals = dict(evidence.comparison.rivals)
    net = replace(rivals.pop("init's net"), gain=gain, dev_gain=gain)
    comparison = replace(evidence.comparison, rivals={"init's net": net} | rivals, luck=0, disagreement=disagreement)
    report = diagnose(replace(evidence, comparison=comparison))
    assert report.decision == decision and advised_settings(report)[0].items() <= net.set.items()
    assert ("and a better model perhaps 2.5 points" in report.headline) == (decision == "more_rows")
    assert report.remedies[0].title.startswith("Collect more rows") == (decision == "more_rows")


@pytest.mark.parametrize(("most", "is_hedged"), [(0.01, False), (0.2, True)])
def test_settings_are_ruled_out_only_as_far_as_the_rivals_show(most, is_hedged):
    evidence = fit(*noisy_line(), **SOUND).report.evidence
    gain = Estimate(0, -most, most)
    rivals = evidence.comparison.rivals
    rivals = rivals | {name: replace(own, gain=gain) for name, own in rivals.items() if name != "a constant guess"}
    report = diagnose(replace(evidence, comparison=replace(evidence.comparison, rivals=rivals, disagreement=0.8)))
    assert report.decision == "more_rows" and ("probably" in report.headline) == is_hedged


def test_more_rows_go_first_only_if_they_would_win_clearly_more():
    outlook = fit(*noisy_line(), **SOUND).report.outlook
    doubtful = replace(outlook, worth=0.02, model=Estimate(0.025, 0.002, 0.048))
    assert [replace(doubtful, rows=Estimate.exact(own)).rows_go_first for own in (0.03, 0.04)] == [False, True]


@pytest.mark.parametrize(
    ("gain", "rows_share", "decision"),
    [(0.005, 1, "better_inputs"), (-0.005, 1, "fix_first"), (0.005, 0.5, "fix_first")],
)
def test_a_falling_loss_leaves_the_verdict_open_unless_a_finished_rival_draws_level(gain, rows_share, decision):
    evidence = fit(*noisy_line(), **SOUND).report.evidence
    level, comparison = Estimate(gain, gain - 0.01, gain + 0.01), evidence.comparison
    rivals = {"init's net": replace(comparison.rivals["init's net"], gain=level, dev_gain=level)}
    rivals["a constant guess"] = comparison.rivals["a constant guess"]
    falling = replace(
        evidence,
        comparison=replace(comparison, rivals=rivals, luck=0, rows=int(rows_share * comparison.rows)),
        history=evidence.history | {"dev_loss": np.linspace(1.5, 0.5, 15)},
    )
    assert diagnose(falling).decision == decision


def test_a_gain_that_is_small_but_most_of_the_error_is_told_with_a_tolerance_that_shows_it():
    X = inputs(1000, 3)
    run = fit(X, X.sum(axis=1) + noise(1000, 5) / 100, **SOUND | {"batch_size": 32, "epochs": 60})
    (told,) = re.findall(r"If that matters, give --tolerance (\S+%)", " ".join(run.report.notes))
    assert run.report.decision == "done"
    closer = regtool.diagnose(run, tolerance=told, html=False)
    assert closer.decision == "change_model" and "If that matters" not in " ".join(closer.notes)


def test_a_few_dev_rows_that_no_model_gets_wrong_do_not_rule_out_a_gain():
    X = inputs(400, 2)
    X = X[np.abs(X.sum(axis=1)) > 0.8]
    report = fit(X, X.sum(axis=1) > 0, **SOUND).report
    assert report.errors["dev"].value == 0 and report.decision == "done"
    assert all(own.value == 0 and 0.005 < own.high < 0.1 for own in (report.outlook.model, report.outlook.rows))


def drifting(name="t.csv", rows=3000):
    """The same rule throughout, but `warmth` grows with time into values that train never had."""
    warmth = np.linspace(0, 6, rows) + noise(rows) / 3
    y = np.sin(1.5 * warmth) + warmth**2 / 9 + noise(rows, 1) / 2 + noise(rows, 2) / 9
    return write_table(name, day=np.arange(rows) * 3 + 5, warmth=warmth, other=noise(rows, 1), y=y)


def test_a_later_period_is_mismatch_and_then_drift_and_later_rows_cure_it():
    data = {"path": drifting(), "target": "y", "order_by": "day", "drop": "day"}
    run = regtool.train({"data": data}, set=SOUND, html=False)
    report = run.report
    assert report.decision == "match_dev" and "mostly in warmth." in report.headline
    assert report.dev_overfit is None and report.firmly_high("test_drift")
    assert not any("overfitted" in note for note in report.notes)
    later = follow(run).report
    assert later["rows"]["test"] == report["rows"]["test"]
    assert later.errors["test"].value < 0.8 * report.errors["test"].value


def test_a_rival_that_carries_over_to_a_later_period_is_advised():
    level = np.linspace(0, 12, 3000) + noise(3000) / 3
    path = write_table("t.csv", day=np.arange(3000) * 3 + 5, level=level, y=level + noise(3000, 1) / 2 + noise(3000, 2))
    cli("init", path, "--target", "y", "--set", "order_by=day", "--set", "drop=day")
    run = regtool.train("config.yaml", html=False)
    assert run.report.decision == "match_dev"
    (remedy,) = (own for own in run.report.remedies if "on the dev rows" in own.title)
    followed = regtool.train("config.yaml", set=remedy.set, html=False)
    assert followed.report.errors["test"].value < 0.7 * run.report.errors["test"].value


def test_rows_like_devs_are_mixed_into_train():
    def table(name, rows, site, seed):
        a = noise(rows, seed)
        return write_table(name, a=a, site=[site] * rows, y=np.where((a > 0) == (site == "here"), "up", "down"))

    data = {"path": table("t.csv", 1500, "here", 0), "target": "y", "dev_path": table("d.csv", 600, "there", 1)}
    run = regtool.train({"data": data}, set=SOUND, html=False)
    assert run.report.remedies[0].set == {"data.mix_dev": 0.5}
    mixed = regtool.train(run, set={"mix_dev": 0.5, "rivals": False}, html=False).report
    assert (mixed["rows"]["dev"], mixed["rows"]["train"] + mixed["rows"]["train_dev"]) == (300, 1800)
    assert run.report.errors["dev"].value > 0.9 > 0.1 > mixed.errors["dev"].value
    assert "dev_path" in refusal(regtool.train, run, set={"mix_dev": 0.5, "dev_path": None})


def test_a_probe_repeats_nothing_that_it_refuted_and_tune_ends_with_the_decision():
    run = fit(*noisy_line(1500), **SOUND | {"epochs": 8})
    report = regtool.diagnose(run, probe=True, jobs=1)
    refuted = [remedy for remedy in report.remedies if remedy.helps is False]
    assert len(refuted) > 5 and not any(remedy.command for remedy in refuted)
    assert report.remedies[0].helps is not False
    assert (run.path / "report.html").read_text(encoding="utf-8").count("<pre>regtool") == 1
    tuned = regtool.tune(run, budget=600, jobs=1, html=False)
    assert tuned["outlook"]["decision"] and tuned.notes[-1] == regtool.load_run(tuned["best"]["run"]).report.headline


def test_rivals_are_fitted_once_for_a_split_and_the_run_needs_nothing_else(monkeypatch):
    fitted, real = [], standing.fit_rivals
    monkeypatch.setattr(standing, "fit_rivals", lambda *arguments: fitted.append(1) or real(*arguments))
    first = fit(*noisy_line(600), **SOUND)
    second = regtool.train(first, set={"hidden": [4], "seed": 3, "bins": 8, "human_error": 0.2}, html=False)
    swept = regtool.sweep("lambda", first, values=[0, 1], jobs=1, html=False)
    assert len(fitted) == 1 and regtool.load_run(swept["best"]["run"]).report.outlook
    for changes in ({"split_seed": 1}, {"metric": "auc"}, {"drop": [3]}):
        regtool.train(first, set=changes, html=False)
    assert len(fitted) == 4
    before = second.report["outlook"]
    shutil.move(second.path, "moved")
    shutil.rmtree("runs")
    assert cli_json("diagnose", "moved")["outlook"] == before


def test_a_damaged_file_of_rivals_is_fitted_again_and_a_damaged_comparison_is_named():
    first = fit(*noisy_line(400), **SOUND)
    next(first.path.glob("rivals-*.npz")).write_bytes(b"PK")
    assert regtool.train(first, html=False).report["outlook"] == first.report["outlook"]
    (first.path / "rivals.json").write_text(
        json.dumps(json.loads((first.path / "rivals.json").read_text()) | {"rivals": {}})
    )
    assert "rivals.json is damaged" in refusal(regtool.diagnose, first.path)


def test_inits_net_is_not_trained_twice_and_no_rival_sees_a_test_target():
    X, y = noisy_line(800)
    outlooks = []
    for targets in (y, ~y):
        write_table("t.csv", a=X[:600, 0], b=X[:600, 1], y=y[:600])
        write_table("test.csv", a=X[600:, 0], b=X[600:, 1], y=targets[600:])
        Path("config.yaml").unlink(missing_ok=True)
        cli("init", "t.csv", "--target", "y", "--set", "test_path=test.csv")
        outlooks.append(cli_json("train", "--no-html")["outlook"])
    assert outlooks[0] == outlooks[1]
    assert "init's net" not in [rival["model"] for rival in outlooks[0]["rivals"]]


def test_without_rivals_there_is_no_outlook():
    run = fit(*noisy_line(400), **SOUND, rivals=False)
    assert run.report["outlook"] is None and not list(run.path.glob("rivals*"))


def test_a_probe_gives_an_outlook_to_a_run_that_has_none():
    run = fit(*noisy_line(400), **SOUND)
    (run.path / "rivals.json").unlink()
    assert regtool.diagnose(run, html=False).outlook is None
    assert regtool.diagnose(run, probe=True, jobs=1, html=False).outlook.rivals == run.report.outlook.rivals


def test_the_average_of_the_folds_is_judged_as_it_truly_does():
    def sample(rows, seed):
        X = inputs(rows, 10, seed)
        return X, X[:, 0] + noise(rows, seed + 9)

    run, (X, y) = fit(*sample(3000, 0), **OVERFIT, folds=4, rivals=False), sample(20_000, 1)
    true = np.sqrt(np.mean((run.predict(X) - y) ** 2))
    assert run.report.errors["dev"].low > true + 0.05
    assert run.report["dev_corrected"] == pytest.approx(true, abs=0.04)


@pytest.mark.parametrize(
    "changes", [["folds=3", "patience=5"], ["kind=curve", "hidden=[1]"], ["order_by=1", "human_error=3%"]]
)
def test_the_ladder_subtracts_as_printed(changes):
    Path("c.yaml").write_text("data: {generate: {kind: moons, rows: 2000, noise: 0.3}}\ntraining: {epochs: 6}")
    printed = cli("train", "c.yaml", "--no-html", *shlex.split(" ".join(f"--set {own}" for own in changes))).stdout
    rungs = re.findall(
        r"^  (?:best known|human|train|dev|test).*?([\d.]+)%(?: .*?(?:([\d.]+) points|(none)))?", printed, re.M
    )
    errors = [float(error) for error, _, _ in rungs]
    gaps = [(at, float(size or 0)) for at, (_, size, none) in enumerate(rungs) if size or none]
    assert len(gaps) >= 3 and max(size for _, size in gaps) > 0
    lower = errors[0]
    for number, (at, size) in enumerate(gaps):
        assert size == pytest.approx(max(0, errors[at] - lower), abs=1e-9)
        lower = max(lower, errors[at]) if number == 0 else errors[at]
    assert max(len(line) for line in printed.splitlines() if "regtool " not in line) <= 80


def odd_table(rows, y, **more):
    return write_table("t.csv", a=noise(rows), kind=[f"k{at % 3}" for at in range(rows)], y=y, **more)


ODD = {
    "ten rows": lambda: (odd_table(10, [0, 1] * 5), {}),
    "ten numbers": lambda: (odd_table(10, noise(10, 1)), {}),
    "a class of one row": lambda: (odd_table(90, ["a", "b"] * 44 + ["c", "d"]), {"folds": 3}),
    "one positive": lambda: (odd_table(120, [1] + [0] * 119), {"metric": "auc"}),
    "many classes in few rows": lambda: (odd_table(120, [f"c{at % 40}" for at in range(120)]), {"metric": "log_loss"}),
    "tiny targets": lambda: (odd_table(300, (noise(300) > 0) * 1e-9 + noise(300, 1) * 1e-11), {}),
    "huge values": lambda: (odd_table(300, noise(300) * 1e25, b=noise(300, 2) * 1e29), {"folds": 2}),
    "a perfect rule": lambda: (odd_table(300, [at % 3 for at in range(300)]), {"folds": 4}),
    "few groups": lambda: (odd_table(300, noise(300) > 0, g=np.arange(300) // 60), {"group_by": "g"}),
    "counts": lambda: (odd_table(300, np.exp(noise(300)).round()), {"loss": "poisson"}),
    "costs and weights": lambda: (odd_table(300, (noise(300) > 1) * 1), {"costs": {1: 9}, "class_weights": "balanced"}),
    "an empty and a wide column": lambda: (
        odd_table(3000, noise(3000) > 0, e=[""] * 3000, zip=[f"z{at % 400}" for at in range(3000)]),
        {"max_levels": 400, "train_rows": 1800},
    ),
}


@pytest.mark.filterwarnings("error::UserWarning:sklearn", "error::RuntimeWarning")
@pytest.mark.parametrize("kind", ODD)
def test_odd_data_gets_an_outlook_and_error_analysis(kind):
    path, changes = ODD[kind]()
    run = regtool.train(
        {"data": {"path": path, "target": "y"}}, set={"hidden": [8], "epochs": 5, **changes}, html=False
    )
    outlook = run.report["outlook"]
    for estimate in (outlook[key] for key in ("best_known", "model", "rows")):
        assert estimate["low"] <= estimate["value"] <= estimate["high"] < np.inf
    assert any("trees" in rival["model"] for rival in outlook["rivals"])
    assert regtool.errors(run).label_noise.high <= 1
