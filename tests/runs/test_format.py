import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import regtool
from tests.helpers import cli, cli_json, noise, refusal, train, train_on, write_table


def test_a_moved_run_needs_no_data_and_is_judged_again_without_being_rewritten():
    run = train_on(write_table("t.csv", a=noise(99), y=noise(99) > 0))
    errors, moved = run.report["errors"], Path(shutil.move(run.path, "else where"))
    Path("t.csv").unlink()
    trained = {path: path.read_bytes() for path in moved.iterdir() if not path.name.startswith("report")}
    found = cli_json("diagnose", moved, "--human-error", "1%")
    assert (found["errors"], found["human_error"], found["run"]) == (errors, 0.01, "else where")
    assert json.loads((moved / "report.json").read_text()) == found
    assert all(path.read_bytes() == content for path, content in trained.items())
    assert regtool.load_run(moved).predict({"a": [3.0]}).tolist() == ["True"]


@pytest.mark.parametrize(
    "name", ["run.json", "outcome.json", "config.yaml", "history.csv", "results.npz", "exhibits.npz", "model.npz"]
)
@pytest.mark.parametrize("content", [b"", b"{}", None])
def test_a_damaged_file_is_named(name, content):
    run = train()
    (run.path / name).write_bytes((run.path / name).read_bytes()[:40] if content is None else content)
    np.savez("new.npz", X=np.zeros((3, 2)))
    words = ["predict", run.path, "new.npz"] if name == "model.npz" else ["diagnose", run.path]
    assert name in cli(*words, code=2).stderr


def test_foreign_and_newer_runs():
    run = train()
    assert "moons-001" in refusal(regtool.load_run, "runs")
    assert "does not exist" in refusal(regtool.load_run, "nowhere")
    (run.path / "run.json").write_text('{"format": 3, "anything": "else"}')
    assert "newer regtool" in refusal(regtool.load_run, run)


class Trap:
    def __reduce__(self):
        return Path.touch, (Path("sprung"),)


def test_a_pickle_in_a_run_is_never_opened():
    run = train()
    np.savez(run.path / "model.npz", architecture=np.array([Trap()]))
    assert "pickled" in refusal(regtool.load_run(run).predict, np.zeros((1, 2)))
    assert not Path("sprung").exists()


def test_a_name_cannot_lead_out_of_the_runs_folder():
    assert train(name="../../x").path.parent == Path("runs").absolute()
