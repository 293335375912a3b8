"""The folders beside this file were written by regtool 0.1.0, and are never to be written again."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import regtool
from tests.helpers import cli, cli_json, read_csv
from tests.runs.test_interruptions import interrupt_after


def copied(name):
    shutil.copytree(Path(__file__).parent / name, "kept")
    config = Path("kept/run/config.yaml")
    if Path("kept/data.csv").exists():  # the data has moved since
        path = next(line for line in config.read_text().splitlines() if line.startswith("  path:"))
        config.write_text(config.read_text().replace(path, f"  path: {Path('kept/data.csv').absolute()}"))
    return Path("kept/run")


def assert_same_errors(found, saved, tolerance=1e-9):
    for key in ("status", "rows", "metric", "dev_corrected", "variance", "bias", "mismatch", "best_epoch"):
        assert found[key] == pytest.approx(saved[key], abs=tolerance)
    assert all(
        found["errors"][split] == pytest.approx(error, abs=tolerance) for split, error in saved["errors"].items()
    )


@pytest.mark.parametrize("name", ["format-1", *(f"format-1-{kind}" for kind in ("images", "dates", "folds", "winner"))])
def test_a_finished_run_opens_whole_and_is_not_rewritten(name):
    run = copied(name)
    trained = {path: path.read_bytes() for path in run.glob("*.*") if not path.name.startswith("report")}
    saved, found = json.loads((run / "report.json").read_text()), cli_json("diagnose", run)
    assert_same_errors(found, saved)
    gains = [[remedy["gain"] for remedy in own["remedies"] if remedy["gain"]] for own in (found, saved)]
    assert gains[0] == gains[1] and found["outlook"] is None
    cli("diagnose", run), cli("compare", run)
    assert "Gradients by layer" in (run / "report.html").read_text(encoding="utf-8")
    cli("predict", run, next(Path("kept").glob("new*")), "-o", "out.csv")
    for row, expected in zip(read_csv("out.csv"), read_csv("kept/expected.csv"), strict=True):
        assert row.keys() == expected.keys()
        assert all(
            row[key] == cell or float(row[key]) == pytest.approx(float(cell), abs=2e-5)
            for key, cell in expected.items()
        )
    assert all(path.read_bytes() == content for path, content in trained.items())


def test_an_old_runs_rows_and_pictures_leave_its_page_until_its_config_asks_for_them():
    run = copied("format-1-images")
    cli("diagnose", run)
    assert "data:image/png" not in (run / "report.html").read_text(encoding="utf-8")
    (run / "config.yaml").write_text((run / "config.yaml").read_text() + "  examples: true\n")
    cli("diagnose", run)
    assert "data:image/png" in (run / "report.html").read_text(encoding="utf-8")


def test_an_old_boundary_with_training_rows_is_not_shown_again():
    run = copied("format-1-winner")
    cli("diagnose", run)
    page = (run / "report.html").read_text(encoding="utf-8")
    assert "every pair of inputs." in page and "under the training rows" not in page


def test_an_old_run_can_be_probed_and_trained_again():
    run = copied("format-1-folds")
    saved = json.loads((run / "report.json").read_text())
    again = regtool.train(run, html=False).report
    assert again["rows"]["folds"] == saved["rows"]["folds"]
    assert saved["errors"]["folds"]["low"] < again.errors["folds"].value < saved["errors"]["folds"]["high"]
    assert regtool.diagnose(run, probe=True, jobs=1, html=False).evidence.probe.remedies[0].gain


def test_an_old_run_that_took_counts_for_classes_still_does():
    run = copied("format-1-counts")
    assert regtool.diagnose(run, probe=True, jobs=1, html=False).evidence.probe.remedies[0].gain
    assert len(regtool.train(run, html=False).report.evidence.data.classes) > 5


def test_an_interrupted_run_with_folds_ends_as_a_new_one_would():
    run = copied("format-1-interrupted-folds")
    assert regtool.resume(run, html=False).report.errors == regtool.train(run, html=False).report.errors


@pytest.mark.parametrize("name", ["format-1-interrupted", "format-1-interrupted-table"])
def test_an_interrupted_run_resumes_to_what_its_own_version_gave(name, monkeypatch):
    run, trained = copied(name), interrupt_after(monkeypatch, 10**6)
    assert cli_json("diagnose", run, code=1)["status"] == "interrupted"
    resumed = regtool.resume(run, html=False)
    if name == "format-1-interrupted":
        assert trained[:4] == [3, 4, 5, 6]
    # The last digits depend on the processor.
    expected = np.loadtxt("kept/expected-history.csv", delimiter=",", skiprows=1)[:, 1:]
    np.testing.assert_allclose(np.column_stack(list(resumed.history.values())), expected, atol=1e-4)
    (run / "rivals.json").unlink()  # which its own version did not have
    assert_same_errors(cli_json("diagnose", run), json.loads(Path("kept/expected-report.json").read_text()), 1e-3)
    assert regtool.load_run(run).predict("kept/data.csv" if "table" in name else np.zeros((3, 2))).size
