import os
import signal
import sys
import time
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import psutil
import pytest
from PIL import Image

import regtool
from regtool import forks
from regtool.data.read.images.decoding import decode
from regtool.exceptions import InputError
from tests.helpers import MOONS, assert_same_run, process, refusal, write_config

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="forks")


@pytest.fixture
def allowed(monkeypatch):
    monkeypatch.setattr(forks, "_allowed", True)
    before = set(psutil.Process().children())
    yield
    assert set(psutil.Process().children()) <= before


def refuse():
    raise InputError("No.\nTry yes.")


def test_a_program_that_calls_the_api_is_never_forked():
    with forks.meanwhile(os.getpid) as result, forks.helper(refuse):
        assert result() == forks.by_helper(os.getpid) == os.getpid()


def test_works_are_shared_among_as_many_forks_as_asked_for(allowed):
    found = dict(forks.each([lambda n=n: (n * n, os.getpid()) for n in range(7)], 2))
    assert [found[n][0] for n in range(7)] == [n * n for n in range(7)]
    assert len({pid for _, pid in found.values()} - {os.getpid()}) == 2


@pytest.mark.parametrize("may_fork", [True, False])
def test_results_come_in_order_though_the_first_work_ends_last(may_fork, monkeypatch):
    def first():
        while not Path("last").exists():
            time.sleep(0.01)
        return 0

    monkeypatch.setattr(forks, "_allowed", may_fork)
    works = [first, lambda: 1, lambda: 2, lambda: Path("last").touch() or 3]
    assert list(forks.in_order(works, 2)) == [0, 1, 2, 3]


def test_a_fault_of_work_that_was_begun_ahead_is_not_lost(allowed):
    with forks.helper(os.getpid):
        forks.ahead(refuse)
        assert refusal(forks.catch_up) == "No.\nTry yes."


def test_forks_decode_the_same_pictures_and_name_a_damaged_one(monkeypatch):
    pixels = np.random.default_rng(0).integers(0, 256, (70, 5, 4, 3), np.uint8)
    paths, schema = [Path(f"{at}.png") for at in range(70)], SimpleNamespace(image_shape=(5, 4, 3))
    for path, picture in zip(paths, pixels, strict=True):
        Image.fromarray(picture).save(path)
    monkeypatch.setattr(forks, "_allowed", True)
    assert np.array_equal(decode(paths, schema), pixels)
    paths[40].write_bytes(paths[40].read_bytes()[:60])
    assert "40.png" in refusal(decode, paths, schema)


def test_forks_end_well_under_a_launcher_that_ignores_its_children(allowed):
    before = signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    try:
        assert dict(forks.each([lambda: 1, lambda: 2], 2)) == {0: 1, 1: 2}
    finally:
        signal.signal(signal.SIGCHLD, before)


def test_a_helper_keeps_what_it_warmed_up_with(allowed):
    with forks.helper(lambda: os.environ.update(WARM="yes")):
        assert [forks.by_helper(partial(os.getenv, "WARM")) for _ in range(2)] == ["yes", "yes"]
    assert forks.by_helper(partial(os.getenv, "WARM")) is None


def test_a_fault_or_a_death_reaches_the_caller_and_ends_the_other_forks(allowed):
    endless = partial(time.sleep, 999)
    assert refusal(list, forks.each([endless, refuse], 2)) == "No.\nTry yes."
    assert "was killed" in refusal(list, forks.each([endless, lambda: os.kill(os.getpid(), signal.SIGKILL)], 2))


def test_the_command_which_forks_gives_the_run_and_the_figures_of_the_api():
    config = write_config(MOONS | {"data": MOONS["data"] | {"folds": 4}, "diagnosis": {}})
    running = process("train", config, "--set", "epochs=200", "--out", "forked")
    assert "Traceback" not in running.communicate(timeout=120)[1] and running.returncode == 0
    forked, plain = regtool.load_run("forked/moons-001"), regtool.train(config, set={"epochs": 200})
    assert_same_run(forked, plain)
    assert forked.report["outlook"] == plain.report["outlook"]
    drawn = [{own.name: own.read_bytes() for own in Path(run.path, "figures").iterdir()} for run in (forked, plain)]
    assert drawn[0] and drawn[0] == drawn[1]
