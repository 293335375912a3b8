"""Each example gives what its comment says."""

import re

import pytest

import regtool
from tests.helpers import EXAMPLES, codes

REGULARIZERS = ["l2", "l1", "dropout", "max-norm", "weight-decay", "early-stopping", "noise"]
VERDICTS = {
    "high-variance": "variance",
    "high-bias": "bias",
    "high-bias-and-variance": "bias + variance",
    "just-right": "neither",
    "regression": "neither",
}
OTHERS = ["label-smoothing", "augmentation", "vanishing-gradients", "exploding-gradients", "assignment"]
ON_REAL_DATA = ["fashion-mnist", "mnist", "mnist-augmented", "fashion-mnist-conv", "mnist-conv"]


def run(name, **changes):
    return regtool.train(EXAMPLES / f"{name}.yaml", set=changes, html=False)


def dev_error(name, **changes):
    return run(name, **changes).report.errors["dev"].value


def test_no_example_goes_untested():
    assert {path.stem for path in EXAMPLES.glob("*.yaml")} == {*REGULARIZERS, *VERDICTS, *OTHERS, *ON_REAL_DATA}


@pytest.mark.parametrize("name", VERDICTS)
def test_verdicts(name):
    assert run(name).report.label == VERDICTS[name]


@pytest.mark.parametrize("name", REGULARIZERS)
def test_regularizers(name):
    promised = re.search(r"by over (\d) point", (EXAMPLES / f"{name}.yaml").read_text(encoding="utf-8"))
    assert dev_error("high-variance") - dev_error(name) > int(promised[1]) / 100


def test_label_smoothing():
    assert run("label-smoothing").history["dev_loss"][-1] < run("high-variance").history["dev_loss"][-1] * 2 / 3


def test_augmentation():
    assert dev_error("augmentation") < dev_error("augmentation", augmentation=None) * 2 / 3


def test_vanishing_gradients():
    assert "vanishing_gradients" in codes(run("vanishing-gradients").report)
    assert not regtool.check(EXAMPLES / "vanishing-gradients.yaml")["ok"]
    assert dev_error("vanishing-gradients", init="he") < 0.1


def test_exploding_gradients():
    assert "exploding_gradients" in codes(run("exploding-gradients", rivals=False).report)
    assert not regtool.check(EXAMPLES / "exploding-gradients.yaml")["ok"]
    assert regtool.check(EXAMPLES / "exploding-gradients.yaml", set={"init_scale": 1})["ok"]


@pytest.mark.parametrize("name", ON_REAL_DATA)
def test_configs_for_real_data_run_on_other_images(name):
    small = {"path": None, "generate": {"kind": "glyphs", "rows": 200}, "epochs": 1, "hidden": [8], "split": "auto"}
    assert run(name, **small, keep_prob=0.9).report.status == "completed"
