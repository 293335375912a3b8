"""Each claim of the tutorial, against what its commands print and write."""

import re
import shlex
from pathlib import Path

import numpy as np
import pytest

import regtool
from tests.helpers import ROOT, cli, read_csv

TUTORIAL = (ROOT / "docs/tutorial.md").read_text(encoding="utf-8")


def follow(*steps):
    """What each command of these steps prints, but for `init`'s, which come as one text."""
    sections = {int(number): text for number, text in re.findall(r"### (\d+)\.(.*?)(?=\n##)", TUTORIAL, re.S)}
    lines = [line for step in steps for line in sections[step].splitlines() if line.startswith("regtool ")]
    results = [(line.split()[1], cli(*shlex.split(line)[1:])) for line in lines]
    of_init = " ".join(" ".join(own.stderr for name, own in results if name == "init").split())
    return of_init, *(" ".join(own.stdout.split()) for name, own in results if name != "init")


def run(name):
    return regtool.load_run(f"runs/{name}")


def error(name, split="dev"):
    return run(name).report.errors[split].value


def trials(search):
    return read_csv(f"runs/{search}-001/trials.csv")


@pytest.fixture
def real_data():
    exec(re.search(r"```python\n(.*?)```", TUTORIAL, re.S)[1], {})


def test_bias_and_variance():
    _, _, diagnosed, against_zero, against_14, unaided = follow(1, 2)
    assert "High variance" in diagnosed and "High variance" in unaided
    assert error("high-variance-001", "train") == 0 and error("high-variance-001") == pytest.approx(0.2, abs=0.01)
    assert run("high-variance-001").report.variance.value == pytest.approx(0.05, abs=0.01)
    assert against_zero.startswith("High bias") and "left to win" in against_14
    assert run("high-variance-002").report.outlook.floor == pytest.approx(0.15, abs=0.02)


def test_the_assignment_and_all_that_builds_on_it():
    *_, checked, swept, _, stopped, probed, _ = follow(3, 4, 6, 13)
    plain, l2, dropout = (f"assignment-00{number}" for number in (1, 2, 3))
    for name in (l2, dropout):
        assert error(name, "train") > error(plain, "train") and error(name) < error(plain) - 0.01
    assert Path("comparison/comparison.html").read_text(encoding="utf-8").count("<figure") == 4

    cost = run(l2).history["train_loss"] + run(l2).history["penalty"]
    shown = {name: run(name)._folder.illustrations for name in (plain, l2, dropout)}
    assert np.diff(cost).max() < 0.01 < np.diff(shown[dropout].dropout_losses[1]).max()
    linear = {name: own.pre_activations[1][abs(own.pre_activations[0]) < 1].sum() for name, own in shown.items()}
    assert linear[l2] > 2 * linear[plain] and "gradient" in checked.lower()

    first, *_, last = trials("assignment-sweep-lambda")
    assert (first["verdict"].rstrip("?"), last["verdict"].rstrip("?")) == ("variance", "bias") and " ties " in swept
    page = Path("runs/assignment-sweep-lambda-001/report.html").read_text(encoding="utf-8")
    assert re.search("Too little.*Just right.*Too much", page, re.S)
    assert Path("runs/assignment-sweep-lambda-keep_prob-001/figures/heat-map.svg").exists()

    assert error("assignment-004") < error(plain) - 0.01 and "flatters it by" in stopped
    assert "helps" in probed and run(plain).report.remedies[0].helps
    assert min(float(own["dev"]) for own in trials("assignment-tune")) < error(plain) - 0.02


def test_more_data_and_augmentation():
    follow(5)
    fewest, *_, most = (float(own["dev"]) for own in trials("augmentation-sweep-train_rows"))
    none, *_, augmented = (float(own["dev"]) for own in trials("augmentation-ablate"))
    assert fewest > 2 * most and augmented < none * 2 / 3


def test_normalizing():
    assert "Best normalize: standard" in follow(7)[1]


def test_vanishing_and_exploding():
    _, small, he, large = follow(8)
    assert "! vanishing_gradients" in small and "! exploding_gradients" in large and "_gradients" not in he
    assert error("vanishing-gradients-001") > 0.45
    last = [run(f"vanishing-gradients-00{own}").report.evidence.training.log_activations[-1] for own in (1, 2, 3)]
    assert last[0] < -30 and abs(last[1]) < 2 and last[2] > 6


def test_a_table_its_errors_and_the_hand_over(real_data):
    _, trained, _, _, exported = follow(9, 10, 14)
    report = run("diabetes-001").report.to_json()
    rivals = {own["model"]: own["error"] for own in report["outlook"]["rivals"]}
    assert rivals["a constant guess"] == pytest.approx(79, abs=1) and "small_dev" in trained
    assert rivals["a linear model"] <= report["dev_corrected"] == pytest.approx(56, abs=1.5)
    assert {own["column"] for own in report["error_analysis"]["importance"][:2]} == {"bmi", "s5"}
    assert run("diabetes-refit-001").report["rows"]["train"] == 442
    assert Path("model.onnx").exists() and "onnxruntime" in exported


def test_pictures(real_data):
    assert "so flip is off" in follow(11)[0]
    assert run("digits-001").config.network.conv and error("digits-001", "test") < 0.03


def test_mismatch(real_data):
    follow(12)
    report = run("distant-001").report
    assert report.decision == "match_dev" and report.remedies[0].set == {"data.mix_dev": 0.5}
    assert error("distant-001") > 2 * error("distant-001", "train_dev") + 0.03
    assert error("distant-002") < error("distant-001") / 2
