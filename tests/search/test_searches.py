import json
from itertools import count
from pathlib import Path

import numpy as np
import pytest

import regtool
from regtool.search.grids import parse_values
from regtool.search.search import Search
from tests.helpers import (
    EXAMPLES,
    MOONS,
    assert_same_run,
    cli,
    cli_json,
    noise,
    refusal,
    train,
    train_on,
    write_config,
    write_table,
)

OVERFIT = {
    "name": "overfit",
    "data": {"generate": {"kind": "circles", "rows": 3000, "features": 25, "noise": 0.3}, "split": [10, 60, 30]},
    "network": {"hidden": [32]},
    "training": {"epochs": 60, "learning_rate": 0.02},
}


def sweep(parameter, config=MOONS, values=None, **options):
    return regtool.sweep(parameter, config, values=values, html=False, **{"jobs": 1, **options})


def test_sweep_lambda_picks_its_grid_and_writes_a_winner_that_trains_to_the_same_run():
    write_config(OVERFIT)
    found = cli_json("sweep", "lambda", "--no-html", "--jobs", 1, "--set", "keep_prob=0.95")
    values = [trial["value"] for trial in found["trials"]]
    assert values[:12] == [0, 0.0003, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30]
    assert found["best"]["value"] == min(found["trials"], key=lambda trial: trial["dev"])["value"] > 0
    assert "keep_prob 0.95" in found["notes"][-1]
    assert_same_run(found["best"]["run"], train(found["best"]["config"]))
    scored = [trial["run"] for trial in found["trials"] if regtool.diagnose(trial["run"], html=False)["errors"]["test"]]
    assert scored == [found["best"]["run"]]
    assert regtool.load_run(found["trials"][0]["run"]).predict(np.zeros((3, 25))).shape == (3,)


def test_the_grid_grows_when_the_best_lies_on_its_edge():
    found = sweep(
        "learning_rate",
        set={
            "optimizer": "sgd",
            "epochs": 1,
            "batch_size": "full",
            "hidden": [],
            "init": "small",
            "kind": "curve",
            "normalize": "none",
            "features": 1,
            "clip_norm": 0.01,
        },
    )
    assert max(trial["value"] for trial in found["trials"]) > found["best"]["value"] > 1


def test_a_diverged_trial_never_wins_and_a_rerun_skips_what_is_done(monkeypatch):
    write_config()
    words = ("sweep", "lambda", "--values", "0,1e12,0.01", "--set", "optimizer=sgd", "--no-html")
    first = cli_json(*words)
    assert [(trial["status"], trial["dev"] is None) for trial in first["trials"]] == [
        *(("completed", False), ("diverged", True), ("completed", False))
    ]
    assert first["best"]["value"] != 1e12
    assert cli_json(*words[:3], "1e12,1e13", *words[4:], code=1)["best"] is None
    monkeypatch.setattr("regtool.engine.training.epochs", None)
    assert cli_json(*words) == first


def test_with_no_config_the_newest_run_is_swept():
    assert "regtool init" in cli("sweep", "lambda", code=2).stderr
    train(name="older"), train(name="newer")
    assert "newer-001" in cli("sweep", "lambda", "--values", "0,1", "--no-html").stderr


def test_results_do_not_depend_on_the_jobs():
    X = np.random.default_rng(0).integers(256, size=(1500, 28, 28), dtype=np.uint8)  # over 1 MB, so it is mapped
    np.savez("d.npz", X=X, y=X[:, 0, 0] // 90)
    config = {**MOONS, "data": {"path": "d.npz"}, "regularization": {"keep_prob": 0.8, "augmentation": {"rotate": 9}}}
    one, two = (sweep("lambda", config, [0, 1, 3], jobs=jobs, out=f"out{jobs}") for jobs in (1, 2))
    for first, second in zip(one["trials"], two["trials"], strict=True):
        assert_same_run(first["run"], second["run"])


@pytest.mark.parametrize("parameter", ["keep_prob", "keep_prob.1", "learning_rate", "hidden", "noise", "max_norm"])
def test_common_settings_bring_their_own_values(parameter):
    assert len({trial["train"] for trial in sweep(parameter)["trials"]}) > 1


def test_values_are_a_yaml_list():
    assert parse_values("0, 1e-3", "x") == parse_values("[0, 0.001]", "x") == [0, 0.001]
    assert parse_values("[64],[64,64]", "network.hidden") == parse_values("[[64],[64,64]]", "network.hidden")
    assert parse_values("[64,64]", "network.hidden") == [[64, 64]]


def test_a_bad_sweep_leaves_no_folder():
    assert "keep_prob" in refusal(sweep, "keep_prob", values=[0.5, 2])
    assert "--values" in refusal(sweep, "beta1")
    assert "only images" in refusal(sweep, "rotate")
    assert not Path("runs").exists()


def test_seeds_and_folds_give_a_spread_and_noise_is_marked_as_a_tie():
    found = sweep("lambda", values=[0, 1e-4, 1e4], seeds=3, set={"rows": 2000})
    errors = [regtool.load_run(run).report.errors["dev"].value for run in found["trials"][0]["runs"]]
    assert (found["trials"][0]["dev"], found["trials"][0]["spread"]) == pytest.approx(
        (np.mean(errors), np.std(errors, ddof=1))
    )
    assert [trial["ties"] for trial in found["trials"]] == [True, True, False]
    assert sweep("lambda", values=[0], set={"folds": 4})["trials"][0]["spread"] > 0


def test_the_learning_curve_says_whether_more_data_would_help():
    assert sweep("train_rows", OVERFIT, set={"split": [40, 60]})["notes"][0].startswith("More data would help")
    flat = {"hidden": [], "rows": 10_000, "epochs": 20, "learning_rate": 0.1}
    assert sweep("train_rows", set=flat)["notes"][0].startswith("More data is unlikely")


def test_a_probe_measures_the_remedies_and_settles_an_unknown_bias():
    run = train(rows=2000, hidden=[], epochs=20, **{"generate.noise": 0.1})
    assert run.report.bias.level == "unknown"
    report = regtool.diagnose(run, probe=True, jobs=1, html=False)
    top = report.remedies[0]
    assert report.firmly_high("bias") and top.helps and top.gain.low > 0
    assert any(remedy.helps is False for remedy in report.remedies)
    cured = train(run, **top.set, threads=1).report
    assert run.report.errors["dev"].value - cured["dev_corrected"] == pytest.approx(top.gain.value)
    assert regtool.diagnose(run, html=False).to_json() == report.to_json()


def test_a_probe_says_when_nothing_helps_and_refuses_changed_data():
    a = noise(500)
    run = train_on(write_table("t.csv", a=a, y=(a + noise(500, 1) > 0) * 1), epochs=20)
    assert any(note.startswith("Nothing helps") for note in regtool.diagnose(run, probe=True, jobs=1, html=False).notes)
    write_table("t.csv", a=a, y=(a > 0) * 1)
    assert "has changed" in refusal(regtool.diagnose, run, probe=True)


def test_tune_ends_with_a_better_config_and_scores_test_once(monkeypatch):
    monkeypatch.setattr("regtool.search.tune._MOST_ROUNDS", 1)
    found = regtool.tune(OVERFIT, budget=600, jobs=1, html=False, set={"epochs": 20})
    best = regtool.load_run(found["best"]["run"])
    assert found["steps"] and all(step["why"] and step["set"] for step in found["steps"])
    assert best.report.errors["test"].value < train(OVERFIT, epochs=20).report.errors["test"].value - 0.1
    assert len(list(Path(found["dir"]).glob("*/test.npz"))) == 1
    assert_same_run(best, train(found["best"]["config"]))


def test_tune_stops_at_its_deadline(monkeypatch):
    ticks = count()
    monkeypatch.setattr("time.time", lambda: next(ticks))  # a second for each look at the clock
    assert "budget of 40 s is spent" in regtool.tune(MOONS, budget=40, jobs=1, html=False)["ending"]
    assert next(ticks) < 80
    assert "ran out" in refusal(regtool.tune, MOONS, budget=2, jobs=1, set={"epochs": 30})


def test_tune_stops_once_nothing_is_shown_to_help():
    found = regtool.tune(MOONS, budget=600, jobs=1, html=False, set={"kind": "gaussians", "rows": 200, "epochs": 30})
    assert found["ending"] == "Nothing else helps."
    assert all("not shown" in step["why"] for step in found["steps"])
    assert len(found["steps"]) <= 1


def test_tune_tries_costly_remedies_and_then_finer_points_before_it_gives_up(monkeypatch):
    a = noise(300)
    start = train_on(write_table("t.csv", a=a, y=(a + noise(300, 1) > 0) * 1), epochs=30)
    batches, search_train = [], Search.train

    def recording(search, settings, **options):
        batches.append({key for changes in settings for key in changes})
        return search_train(search, settings, **options)

    monkeypatch.setattr(Search, "train", recording)
    monkeypatch.setattr("regtool.search.tune._SHARE_FOR_A_QUICK_TRIAL", 0)
    assert regtool.tune(start, budget=600, jobs=1, html=False)["ending"] == "Nothing else helps."
    assert ["network.hidden" in keys for keys in batches] == [False, False, False, True, True]
    assert ["training.epochs" in keys for keys in batches[3:]] == [True, False]  # the recipe, then finer points


def test_tune_rescues_a_config_that_diverges(monkeypatch):
    monkeypatch.setattr("regtool.search.tune._MOST_ROUNDS", 1)
    found = regtool.tune(MOONS, jobs=1, html=False, set={"optimizer": "sgd", "learning_rate": 1e6, "rows": 100})
    assert (found["start"]["status"], found["steps"][-1]["status"]) == ("diverged", "completed")


def test_ablate_has_none_each_alone_and_all():
    found = regtool.ablate(EXAMPLES / "max-norm.yaml", set={"keep_prob": 0.9, "epochs": 20}, jobs=1, html=False)
    none, dropout, norm, both = found["trials"]
    assert [trial["value"] for trial in found["trials"]] == ["none", "keep_prob 0.9", "max_norm 0.4", "all"]
    configs = [regtool.load_run(trial["run"]).config.regularization for trial in (none, dropout, norm, both)]
    assert [(own.keep_prob, own.max_norm) for own in configs] == [(1, None), (0.9, None), (1, 0.4), (0.9, 0.4)]
    assert norm["gain"]["value"] == pytest.approx(none["dev"] - norm["dev"])
    assert "no regularizer" in refusal(regtool.ablate, MOONS)


def test_compare_shows_what_differs_and_pairs_only_the_same_rows():
    train(), train(**{"lambda": 1e4}), train(split_seed=1), train(optimizer="sgd", learning_rate=1e9)
    found = cli_json("compare")
    first, penalized, resplit, diverged = found["runs"]
    assert set(found["differing"]) == {
        "regularization.lambda",
        "data.split_seed",
        "training.optimizer",
        "training.learning_rate",
    }
    assert penalized["gain"]["value"] == pytest.approx(first["dev"] - penalized["dev"])
    assert (resplit["gain"], diverged["status"]) == (None, "diverged")
    assert "lambda=10000" in cli("compare", first["run"], penalized["run"]).stdout


def test_tune_corrects_its_winner_for_all_trials_also_when_continued(monkeypatch):
    options = {"budget": 600, "jobs": 1, "html": False, "set": {"kind": "gaussians", "rows": 1000, "epochs": 10}}
    with monkeypatch.context() as patch:
        patch.setattr("regtool.search.tune._MOST_ROUNDS", 0)
        first = regtool.tune(MOONS, **options)
    with monkeypatch.context() as patch:
        patch.setattr("regtool.search.tune.measure_remedies", lambda *_: [])  # so that the winner stays
        second = regtool.tune(MOONS, **options)
    assert (first["trials"], first["best"]) == (1, second["best"]) and second["trials"] > 10
    winner = Path(second["best"]["run"])
    written, report = json.loads((winner / "report.json").read_text()), regtool.load_run(winner).report
    assert json.loads((winner / "selection.json").read_text())["trials"] == second["trials"]
    assert written["dev_corrected"] == report["dev_corrected"] > report.errors["dev"].value
    assert written["errors"]["test"] and f"the winner's error is {written['dev_corrected']:.1%}" in " ".join(
        second.notes
    )


def test_one_seed_says_that_its_luck_is_unmeasured():
    said = [any("unmeasured" in note for note in sweep("lambda", values=[0, 1], seeds=n).notes) for n in (1, 2)]
    assert said == [True, False]


def test_compare_tells_same_names_apart_and_goes_on_past_a_damaged_run():
    paths = [regtool.train(MOONS, out=out, html=False).path for out in "abc"]
    (paths[1] / "results.npz").write_text("")
    found = regtool.compare(*paths)
    assert [row[0] for row in found.rows] == [str(Path(out, "moons-001")) for out in "ac"]
    assert "results.npz" in found["unreadable"][str(Path("b/moons-001"))]
    assert "No run can be read" in refusal(regtool.compare, "b")
