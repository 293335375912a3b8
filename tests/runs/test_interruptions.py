import errno
import os
import shlex
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import psutil
import pytest

import regtool
from regtool.engine import training
from regtool.runs.folders import locked, new_folder
from tests.helpers import (
    MOONS,
    assert_same_run,
    cli,
    cli_json,
    noise,
    process,
    refusal,
    train,
    train_on,
    write,
    write_config,
    write_table,
)

EVERYTHING = {
    "name": "all",
    "data": {"generate": {"kind": "glyphs", "rows": 400}},
    "network": {"hidden": [24, 16]},
    "regularization": {"keep_prob": 0.8, "augmentation": {"rotate": 10}, "early_stopping": {"patience": 999}},
    "training": {"epochs": 100, "batch_size": 16, "schedule": "cosine"},
    "diagnosis": {"rivals": False},
}
posix = pytest.mark.skipif(os.name != "posix", reason="sends signals")


def wait_for(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.01)


SLOW_EPOCHS = """
import time
from regtool.engine.training import Stack

run_epoch = Stack.run_epoch
Stack.run_epoch = lambda stack, epoch: time.sleep(0.1) or run_epoch(stack, epoch)
"""
WITHOUT_FORKS = "from regtool import forks\nforks.allow = lambda: None\n"  # as on macOS and Windows


def slow_process(*words, start="", **options):
    """Its epochs, and its workers', take long enough that even the fastest machine is caught midway."""
    folder = write("slow/sitecustomize.py", start + SLOW_EPOCHS).parent.resolve()
    return process(*words, env=os.environ | {"PYTHONPATH": str(folder)}, **options)


def interrupt_after(monkeypatch, last_epoch):
    """Returns the list of the epochs that get trained."""
    trained, run_epoch = [], training.Stack.run_epoch

    def counting(stack, epoch):
        trained.append(epoch)
        if len(trained) == last_epoch + 1:
            run_epoch(stack, epoch)  # so that the weights in memory have moved on
            raise KeyboardInterrupt
        return run_epoch(stack, epoch)

    monkeypatch.setattr(training.Stack, "run_epoch", counting)
    return trained


def test_four_epochs_and_a_resume_equal_ten(monkeypatch):
    straight = train(EVERYTHING, epochs=10)
    trained = interrupt_after(monkeypatch, 4)
    stopped = cli("train", write_config(EVERYTHING), "--set", "epochs=10", "--no-html", code=130)
    assert cli_json("diagnose", "runs/all-002", code=1)["status"] == "interrupted"
    for _ in range(2):  # the second time there is nothing to train
        cli(*shlex.split(stopped.stderr.splitlines()[-1])[1:], "--no-html")
    assert trained == [1, 2, 3, 4, 5, 5, 6, 7, 8, 9, 10]
    assert_same_run(straight, "runs/all-002")
    assert not Path("runs/all-002/checkpoints").exists()


def test_finished_folds_are_not_trained_again(monkeypatch):
    straight = train(folds=3)
    trained = interrupt_after(monkeypatch, 9)
    with pytest.raises(KeyboardInterrupt):
        train(folds=3)
    assert regtool.resume("runs/moons-002", html=False).report.errors == straight.report.errors
    assert len(trained) == 3 * 4 + 1


def test_changed_data_is_refused_and_a_damaged_checkpoint_starts_over(monkeypatch):
    columns = {"a": noise(50), "y": np.arange(50) % 2}
    straight = train_on(write_table("t.csv", **columns))
    interrupt_after(monkeypatch, 2)
    with pytest.raises(KeyboardInterrupt):
        train_on("t.csv")
    write_table("t.csv", **columns | {"a": noise(50, 1)})
    assert "has changed" in refusal(regtool.resume, "runs/t-002")
    write_table("t.csv", **columns)
    next(Path("runs/t-002/checkpoints").iterdir()).write_bytes(b"PK")
    assert_same_run(straight, regtool.resume("runs/t-002", html=False))


@posix
@pytest.mark.parametrize("number", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_a_signal_and_a_resume_end_bit_identical(number):
    running = slow_process("train", write_config(EVERYTHING), "--no-html")
    wait_for(lambda: list(Path("runs").glob("*/checkpoints/*.npz")))
    running.send_signal(getattr(signal, number))
    errors = running.communicate()[1]
    if number != "SIGKILL":
        assert (running.returncode, errors.split("\n")[-2]) == (130, "  regtool train --resume runs/all-001")
    assert not Path("runs/all-001/outcome.json").exists()
    assert_same_run(regtool.resume("runs/all-001", html=False), train(EVERYTHING))


@posix
@pytest.mark.parametrize("number", ["SIGINT", "SIGKILL"])
@pytest.mark.parametrize("start", ["", WITHOUT_FORKS], ids=["forks", "fresh processes"])
def test_a_stopped_sweep_leaves_no_child_and_continues(number, start):
    words = ["sweep", "lambda", str(write_config(EVERYTHING)), "--values", "0,1", "--jobs", "2", "--no-html"]
    running = slow_process(*words, start=start, start_new_session=True)
    wait_for(lambda: list(Path("runs").glob("*/checkpoints/*.npz")))
    children = psutil.Process(running.pid).children(recursive=True)
    (os.killpg if number == "SIGINT" else os.kill)(running.pid, getattr(signal, number))  # Ctrl-C reaches them all
    errors = running.communicate(timeout=60)[1]
    assert len(children) >= 2
    wait_for(lambda: not any(child.is_running() and child.status() != "zombie" for child in children), 10)
    if number == "SIGINT":
        assert (running.returncode, errors.split("\n")[-2]) == (130, f"  regtool {' '.join(words)}")
        assert "Traceback" not in errors
    found = cli_json(*words[:-3], "--jobs", 1, "--no-html")
    assert found["dir"].endswith("-001")
    assert_same_run(found["trials"][1]["run"], train(EVERYTHING, **{"lambda": 1}))


def test_a_full_disk_is_a_clear_error_and_spoils_no_checkpoint(monkeypatch):
    straight, savez, calls = train(epochs=6), np.savez, []

    def filling(stream, **arrays):
        calls.append(stream.write(b"half a file") if len(calls) == 3 else savez(stream, **arrays))
        if len(calls) == 4:
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr("regtool.runs.checkpoints._LEAST_SECONDS", 0)
        patch.setattr("regtool.runs.checkpoints._SHARE_OF_TIME", float("inf"))
        patch.setattr(np, "savez", filling)
        assert "No space left" in refusal(train, epochs=6)
    trained = interrupt_after(monkeypatch, 99)
    assert_same_run(straight, regtool.resume("runs/moons-002", html=False))
    assert trained == [4, 5, 6]


def test_a_place_that_cannot_be_written_is_refused_before_training(monkeypatch):
    monkeypatch.setattr(training, "epochs", None)
    assert "Cannot write" in refusal(regtool.train, MOONS, out=write("a file", "") / "runs")


def test_commands_at_once_never_share_a_folder():
    with ThreadPoolExecutor(8) as pool:
        made = list(pool.map(lambda n: new_folder(Path("runs"), "x", lambda d: write(d / "n", str(n))), range(40)))
    assert [(path / "n").read_text() for path in made] == [str(n) for n in range(40)]
    first = Path(regtool.sweep("lambda", MOONS, values=[0], html=False)["dir"])
    with locked(first):
        assert Path(regtool.sweep("lambda", MOONS, values=[0], html=False)["dir"]) != first


def test_a_run_that_is_training_cannot_be_resumed_beside_it(monkeypatch):
    interrupt_after(monkeypatch, 1)
    with pytest.raises(KeyboardInterrupt):
        train()
    with locked(Path("runs/moons-001")):
        assert "in use" in refusal(regtool.resume, "runs/moons-001")
