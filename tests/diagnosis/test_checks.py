import re
import shlex
from pathlib import Path

import numpy as np
import pytest

import regtool
from regtool.config import changed, load_config
from regtool.diagnosis.remedies import candidates
from tests.helpers import EXAMPLES, cli, codes, noise, train, train_on, write_table

HEALTHY = {
    "data": {"generate": {"kind": "moons", "rows": 3000, "noise": 0.25}},
    "network": {"hidden": [16, 16]},
    "training": {"epochs": 20, "learning_rate": 0.02, "schedule": "cosine"},
    "diagnosis": {"rivals": False},
}
OVERFIT = {"kind": "gaussians", "features": 20, "bayes_error": 0.2, "split": [20, 80], "hidden": [64], "epochs": 100}
DEEP = {"hidden": [32] * 50, "epochs": 3, "learning_rate": 1e-3}


def signal_table(name="t.csv", rows=600, seed=0, **columns):
    a = noise(rows, seed)
    return write_table(
        name, **{"a": a, "b": noise(rows, seed + 1), "y": (a + noise(rows, seed + 2) > 0) * 1, **columns}
    )


def repeated(name="t.csv"):
    path = signal_table(name)
    header, *rows = path.read_text().splitlines()
    path.write_text("\n".join([header, *rows, *rows]))
    return path


def leaking_sum():
    a, b = noise(600), noise(600, 1)
    return write_table("t.csv", a=a, b=b, c=noise(600, 2), y=a + b)


FAULTS = {
    "diverged": lambda: train(HEALTHY, optimizer="sgd", learning_rate=1e6),
    "not_learning": lambda: train(HEALTHY, **{"lambda": 1e5}),
    "still_improving": lambda: train(HEALTHY, learning_rate=3e-4, epochs=5, schedule="constant"),
    "overtrained": lambda: train(HEALTHY, **OVERFIT),
    "vanishing_gradients": lambda: train(HEALTHY, init="small", **DEEP),
    "exploding_gradients": lambda: train_on(signal_table(b=noise(600) * 1e6), normalize="none"),
    "dead_units": lambda: train(HEALTHY, learning_rate=3, schedule="constant"),
    "unscaled_inputs": lambda: train_on(signal_table(b=noise(600) * 500), normalize="none"),
    "leakage": lambda: train_on(repeated()),
    "target_leak": lambda: train_on(signal_table(b=["u", "v"] * 300, y=[0, 1] * 300)),
    "imbalance": lambda: train_on(signal_table(y=(noise(600) > 1.6) * 1)),
    "small_dev": lambda: train(HEALTHY, rows=500),
    "unseen_class": lambda: train_on(signal_table(), dev_path=signal_table("d.csv", 30, 9, y=[0, 1, 2] * 10)),
}


@pytest.mark.parametrize("code", FAULTS)
def test_each_check_fires(code):
    report = FAULTS[code]().report
    (check,) = (check for check in report.checks if check.code == code)
    assert check.message and check.fix


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"normalize": "none"},
        {"activation": "tanh"},
        {"lambda": 1, "keep_prob": 0.9},
        {"kind": "curve", "features": 1},
    ],
)
def test_every_check_is_quiet_on_a_healthy_run(changes):
    assert codes(train(HEALTHY, **changes).report) == set()


def test_fifty_layers_keep_their_gradients_with_hes_weights():
    assert not codes(train(HEALTHY, init="he", **DEEP).report) & {"vanishing_gradients", "exploding_gradients"}


def test_rows_that_repeat_by_chance_are_no_leak():
    bits = np.random.default_rng(0).integers(2, size=(4, 600))
    assert "leakage" not in codes(train_on(write_table("t.csv", a=bits[0], b=bits[1], c=bits[2], y=bits[3])).report)


def test_a_target_that_is_a_sum_of_columns_is_a_leak():
    (check,) = (check for check in train_on(leaking_sum()).report.checks if check.code == "target_leak")
    assert check.message.startswith("a and b all but give")


def test_a_diverged_run_has_no_verdict_and_its_remedy_cures_it():
    run = train(HEALTHY, optimizer="sgd", **{"lambda": 1e12})
    found = run.report.to_json()
    assert (found["status"], found["bias"], found["errors"]["dev"]) == ("diverged", None, None)
    assert "epoch 1" in found["headline"]
    assert train(run, **run.report.remedies[0].set).report.status == "completed"


def test_a_shifted_dev_file_is_mismatch_not_variance():
    shifted = signal_table("dev.csv", 2000, 7, a=noise(2000, 7) + 2)
    report = train_on(signal_table(rows=6000), dev_path=shifted).report
    assert report.firmly_high("mismatch") and not report.firmly_high("variance")
    alike = train_on("t.csv", dev_path=signal_table("dev.csv", 2000, 7)).report
    assert not alike.firmly_high("mismatch")
    assert any("cannot be told apart" in note for note in train_on(signal_table(), dev_path=shifted).report.notes)


RUNS = {
    "bias": lambda: train(HEALTHY, hidden=[], keep_prob=[], human_error=0, **{"lambda": 1}),
    "variance": lambda: train(HEALTHY, **OVERFIT | {"epochs": 30}, name="it's [a] $run"),
    "images": lambda: train(kind="glyphs", epochs=20, hidden=[32], batch_size=32),
    "unknown bias": lambda: train(rows=3000, hidden=[1], epochs=8),
    "mismatch": lambda: train_on(
        signal_table(rows=6000), dev_path=signal_table("d.csv", 2000, 7, a=noise(2000, 7) + 2)
    ),
}


@pytest.mark.parametrize("kind", RUNS)
def test_every_remedy_changes_something_and_works_when_pasted(kind):
    run = RUNS[kind]()
    assert run.report.remedies
    for remedy in run.report.remedies:
        assert not remedy.set or changed(run.config, remedy.set) != run.config
        program, *words = shlex.split(remedy.command)
        assert program == "regtool"
        cli(*words, *{"train": ["--no-html"], "errors": []}.get(words[0], ["--no-html", "--jobs", 1]))


def test_bias_comes_before_variance_and_nothing_already_so_is_advised():
    both = regtool.train(EXAMPLES / "high-bias-and-variance.yaml", set={"rivals": False}, html=False).report
    assert "network.hidden" in both.remedies[0].set
    assert not any("regularization" in key for remedy in both.remedies for key in remedy.set)
    titles = [
        remedy.title
        for remedy in train(
            HEALTHY, **OVERFIT, keep_prob=0.5, patience=99, human_error=0.01, tolerance=0.001
        ).report.remedies
    ]
    assert not any("ropout" in title or "Early" in title for title in titles)


def test_too_much_regularization_is_loosened_first():
    report = train(HEALTHY, human_error=0.05, **{"lambda": 200}).report
    assert next(remedy for remedy in report.remedies if remedy.set).set == {"regularization.lambda": 10}


def test_the_recipe_as_a_remedy_is_what_init_writes():
    path = signal_table(rows=2500, **{f"x{n}": noise(2500, n + 9) for n in range(20)})
    cli("init", path, "--target", "y")
    run, written = train_on(path, bins=16, folds=4), load_config(Path("config.yaml"))
    remedy = next(own for own in candidates(run.report.evidence, []) if "recipe" in own.title)
    found = changed(run.config, remedy.set)
    assert (found.data.bins, found.network, found.regularization) == (
        written.data.bins,
        written.network,
        written.regularization,
    )


def test_every_baseline_names_its_rows():
    run = train_on(signal_table(rows=6000), dev_path=signal_table("dev.csv", 2000, 7, a=noise(2000, 7) + 4))
    found, text = run.report.to_json(), (run.path / "report.md").read_text(encoding="utf-8")
    like_train, on_dev = (found[key]["linear"]["value"] for key in ("baselines", "dev_baselines"))
    assert found["baselines_split"] == "train_dev" and on_dev > like_train + 0.15
    assert re.search(f"600 train-dev rows.*{like_train:.1%}; on the 2,000 dev rows.*{on_dev:.1%}", text)
