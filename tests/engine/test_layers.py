"""A new kind of layer takes one file in the engine and one entry in the schema."""

import sys

import numpy as np
import pytest

import regtool
from regtool.config.schema import LayerSpec, NetworkConfig
from regtool.engine import layers
from tests.helpers import MOONS, assert_same_run, refusal, train, write
from tests.runs.test_interruptions import interrupt_after

COUNTED_GAIN = '''
import numpy as np

from regtool.engine.layer import Layer, Pass, Slot


class CountedGain(Layer):
    """A = g · A, with a learnt g. Its state counts the steps."""

    def __init__(self, inputs):
        super().__init__(inputs)
        self.slots = (Slot("g", (self.width, 1), "biases"), Slot("steps", (1, 1), "state"))

    def start(self, arrays, init, random):
        arrays[0][:] = 1

    def bind(self, at):
        return GainPass(at, self.width)


class GainPass(Pass):
    def __init__(self, at, units):
        self.at, self.g = at, at.theta[:, :units, None]
        self.output, self.gradient = at.buffers(units)

    def forward(self, masks):
        self.output[:, :-1] = self.at.below.output[:, :-1] * self.g

    def backward(self):
        self.at.theta[:, -1] += 1
        self.at.d_theta[:, :-1] = (self.gradient * self.at.below.output)[:, :-1].sum(axis=2)
        self.at.below.gradient[:, :-1] = self.gradient[:, :-1] * self.g
'''


@pytest.fixture
def new_layer(monkeypatch):
    folder, usual = write("more/counted_gain.py", COUNTED_GAIN).parent.absolute(), NetworkConfig.layers
    monkeypatch.setattr(layers, "__path__", [*layers.__path__, str(folder)])

    def with_gain(network, outputs):
        specs = usual(network, outputs)
        return *specs[:2], LayerSpec("counted_gain"), *specs[2:]

    monkeypatch.setattr(NetworkConfig, "layers", with_gain)
    yield
    del sys.modules["regtool.engine.layers.counted_gain"]


def test_a_new_layer_with_state_is_checked_trained_stacked_saved_and_resumed(new_layer, monkeypatch):
    strong = {"lambda": 30, "weight_decay": 1, "keep_prob": 0.8}
    assert regtool.check(MOONS, set=strong)["gradient_difference"] < 1e-7
    run = train(**strong)
    with np.load(run.path / "model.npz") as saved:
        assert saved["steps1"].item() == 8 and saved["g1"].std() > 0  # no penalty or optimizer touches the state
    assert regtool.load_run(run).predict(np.zeros((2, 2))).shape == (2,)
    assert_same_run(run, regtool.sweep("lambda", run, values=[0, 30], jobs=1, html=False)["trials"][1]["run"])
    interrupt_after(monkeypatch, 2)
    with pytest.raises(KeyboardInterrupt):
        train(**strong)
    assert_same_run(run, regtool.resume("runs/moons-002", html=False))


@pytest.mark.parametrize("kind", ["nothing", "os.path", "__init__"])
def test_a_run_can_name_no_other_code_as_a_layer(kind):
    path = train().path / "model.npz"
    with np.load(path) as saved:
        arrays = dict(saved)
    np.savez(
        path, **arrays | {"architecture": np.array(arrays["architecture"].item().replace(b"dense", kind.encode()))}
    )
    assert "is none of the layers" in refusal(regtool.load_run(path.parent).predict, np.zeros((1, 2)))
