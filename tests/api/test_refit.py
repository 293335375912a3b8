import numpy as np
import pytest

import regtool
from tests.helpers import assert_same_run, cli, cli_json, noise, refusal, train, train_on, write_table
from tests.runs.test_interruptions import interrupt_after


def test_it_learns_from_the_rows_that_were_held_out_and_says_that_none_are_left():
    def period(name, start, rows):
        a = noise(rows, start)
        kind = ["new" if at > 700 else "old" for at in range(start, start + rows)]
        kind[:9] = ["other"] * 9
        return write_table(name, t=np.arange(start, start + rows) // 7, a=a, kind=kind, y=a + 5 * np.equal(kind, "new"))

    run = train_on(period("t.csv", 0, 1000), order_by="t", drop=["t"], epochs=30)
    found = cli_json("refit", run.path)
    assert found["rows"] == {"train": 1000, "train_dev": 0, "dev": 0, "test": 0} and found["refit_of"] == run.path.name
    assert "Nothing was held out" in found["headline"] and found["errors"]["dev"] is found["variance"] is None
    later = period("later.csv", 1000, 300)
    before, after = (cli_json("predict", own, later)["error"]["value"] for own in (run.path, found["run"]))
    assert after < before / 4
    assert (
        cli_json("diagnose", found["run"]) == found and "Nothing was held out" in cli("diagnose", found["run"]).stdout
    )
    assert "nothing held out" in cli("compare", "--out", "page").stdout
    for words in (["errors"], ["refit"], ["diagnose", "--probe"]):
        assert run.path.name in cli(*words, found["run"], code=2).stderr


def test_it_keeps_the_chosen_epoch_the_calibration_and_a_net_for_each_fold():
    run = train(folds=3, patience=2, epochs=40, costs={"1": 4}, optimizer="muon", batch_size=110)
    again = regtool.refit(run, html=False)
    model, source = again._folder.model, run._folder.model
    assert again.config.training.epochs == run.report["best_epoch"] < 40 and again.config.training.batch_size == 100
    assert model.calibration == source.calibration and len(np.unique(model.theta, axis=0)) == 3
    assert np.isnan(again.history["dev_error"]).all()


def test_own_dev_and_test_files_are_learnt_from_too():
    paths = [write_table(f"{at}.csv", a=noise(50, at), y=noise(50, at) > 0) for at in range(3)]
    assert regtool.refit(train_on(paths[0], dev_path=paths[1], test_path=paths[2])).report["rows"]["train"] == 150


def test_an_interrupted_refit_resumes_as_a_refit(monkeypatch):
    run = train(keep_prob=0.8)
    whole = regtool.refit(run, html=False)
    interrupt_after(monkeypatch, 2)
    with pytest.raises(KeyboardInterrupt):
        regtool.refit(run, html=False)
    assert cli_json("diagnose", "runs/moons-refit-002", code=1)["status"] == "interrupted"
    assert_same_run(whole, regtool.resume("runs/moons-refit-002", html=False))


def test_changed_data_is_refused():
    run = train_on(write_table("t.csv", a=noise(99), y=noise(99) > 0))
    write_table("t.csv", a=noise(99, 1), y=noise(99) > 0)
    assert "has changed" in refusal(regtool.refit, run)
