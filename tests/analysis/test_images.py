"""Conv nets as users meet them: init, the rival, the remedies and the refusals."""

import shlex
from pathlib import Path

import numpy as np
import pytest

import regtool
from regtool.config import load_config, parse_config
from regtool.data.read.arrays.generated import _glyphs
from tests.helpers import MOONS, assert_same_run, cli, cli_json, refusal, train
from tests.runs.test_interruptions import interrupt_after

GLYPHS = {"kind": "glyphs", "rows": 200, "conv": [4, 6], "batch_norm": True, "batch_size": 32}


def marks(rows, mirrored_twin, seed=0):
    """A small mark anywhere in the picture: a corner against its mirror image, or a bar against a post."""
    random, first = np.random.default_rng(seed), np.array([[1, 0, 0], [1, 0, 0], [1, 1, 1]])
    bar = np.array([[0, 0, 0], [1, 1, 1], [0, 0, 0]])
    shapes = (first, first[:, ::-1]) if mirrored_twin else (bar, bar.T)
    X, y = random.integers(0, 90, (rows, 14, 14), np.uint8), np.arange(rows) % 2
    for picture, label, (top, left) in zip(X, y, random.integers(1, 11, (rows, 2)), strict=True):
        picture[top : top + 3, left : left + 3] += (160 * shapes[label]).astype(np.uint8)
    return {"X": X, "y": y}


@pytest.mark.parametrize("mirrored_twin", [False, True])
def test_init_writes_a_conv_net_and_flips_only_where_a_mirrored_picture_keeps_its_class(mirrored_twin):
    np.savez("marks.npz", **marks(500, mirrored_twin))
    cli("init", "marks.npz")
    config = load_config(Path("config.yaml"))
    assert config.network.conv and config.network.batch_norm and config.regularization.augmentation.translate
    assert config.regularization.augmentation.flip != mirrored_twin


def test_init_scales_large_arrays_down_and_plain_stays_dense():
    np.savez("large.npz", X=np.random.default_rng(0).integers(0, 256, (30, 60, 90, 3), np.uint8), y=np.arange(30) % 2)
    cli("init", "large.npz"), cli("init", "large.npz", "--plain", "-o", "plain.yaml")
    assert (
        load_config(Path("config.yaml")).data.image_size == (32, 48)
        and not load_config(Path("plain.yaml")).network.conv
    )


def test_a_dense_net_is_told_what_convolutions_win_and_the_command_wins_it():
    report = regtool.train(**marks(500, True), set={"hidden": [32], "epochs": 20}, html=False).report
    assert report.decision == "change_model" and "conv net" in report.headline
    assert report.remedies[0].set["network.conv"]
    followed = cli_json(*shlex.split(report.remedies[0].command)[1:], "--no-html")
    assert followed["errors"]["test"]["value"] < 0.05 < 0.2 < report.errors["test"].value


def test_flat_rows_of_another_size_can_be_dev_and_bring_their_test_part():
    X, y = _glyphs(400, 0, np.random.default_rng(0))
    np.savez("large.npz", X=X[:200].repeat(2, axis=1).repeat(2, axis=2), y=y[:200])
    flat = X.reshape(400, -1) / 255
    np.savez("flat.npz", train_data=flat[200:240], train_target=y[200:240], test_data=flat[:160], test_target=y[:160])
    run = train({"data": {"path": "large.npz", "dev_path": "flat.npz"}}, rivals=False, hidden=[64], batch_size=16)
    assert run.report["rows"]["dev"] == 160 and run.report.errors["dev"].value < 0.1  # the same pictures, smaller


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"conv": [4]}, "the data is a table"),
        (GLYPHS | {"conv": [2] * 5}, "16×16 allow only 4"),
        (GLYPHS | {"conv": [[]]}, "network.conv"),
        (GLYPHS | {"conv": [4, 0]}, "network.conv"),
        (GLYPHS | {"keep_prob": [0.5, 0.5]}, "2 blocks and 1 hidden layer"),
        (GLYPHS | {"input_scale": True}, "is for dense nets"),
        ({"batch_norm": True, "batch_size": 1}, "batch_size is 1"),
    ],
)
def test_refusals(changes, words):
    assert words in refusal(train, **changes)


@pytest.mark.parametrize(
    ("changes", "kept"),
    [
        ({"keep_prob": 0.5}, (1, 0.5, 0.5)),
        ({"keep_prob": [0.5]}, (1, 1, 0.5)),
        ({"keep_prob": [0.9, 0.8, 0.7]}, (0.9, 0.8, 0.7)),
        ({"keep_prob.1": 0.9}, (0.9, 1, 1)),
    ],
)
def test_where_dropout_acts(changes, kept):
    assert parse_config(MOONS, {"conv": [4, [5, 6]]} | changes).keep_probs == kept


def test_every_command_takes_a_conv_net(monkeypatch):
    strong = GLYPHS | {"lambda": 1, "l1": 0.1, "keep_prob": 0.8, "max_norm": 2, "translate": 0.1, "patience": 9}
    assert regtool.check(MOONS, set=strong)["ok"]
    run = train(**strong)
    assert_same_run(run, regtool.sweep("lambda", run, values=[0, 1], jobs=1, html=False)["trials"][1]["run"])
    assert [own["value"] for own in cli_json("sweep", "conv", run.path, "--values", "[4],[4,8]")["trials"]] == [
        [4],
        [4, 8],
    ]
    titles = {own.title for own in regtool.diagnose(run, probe=True, jobs=1, html=False).remedies}
    assert {"Flips", "Stronger warps, with longer training", "Train longer"} <= titles
    assert regtool.tune(run, budget=3, jobs=1, html=False)["best"] and regtool.errors(train(**strong, folds=2)).csv
    threaded = train(**strong, threads=2)
    interrupt_after(monkeypatch, 2)
    with pytest.raises(KeyboardInterrupt):
        train(**strong, threads=2, name="stopped")
    assert_same_run(threaded, regtool.resume("runs/stopped-001", html=False))


def test_an_estimator_takes_pictures_and_conv():
    found, new = (
        regtool.Classifier(conv=[8, 8], folds=2, epochs=10).fit(*marks(400, False).values()),
        marks(200, False, 1),
    )
    assert found.config_.network.conv == (8, 8) and found.score(new["X"], new["y"]) > 0.95
