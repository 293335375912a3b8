"""Kills `train` and `sweep` at random moments, and checks that each continues to the straight run's result.

python benchmarks/kills.py [KILLS]

KILLS (50) is for each of the commands. A command is killed up to three times before it may finish.
"""

import json
import random
import signal
import sys
import tempfile
import time
from pathlib import Path
from subprocess import DEVNULL, Popen

import numpy as np
from commands import REGTOOL, measure

CONFIG = {
    "name": "k",
    "data": {"generate": {"kind": "glyphs", "rows": 400}},
    "network": {"hidden": [24, 16]},
    "regularization": {"keep_prob": 0.8, "augmentation": {"rotate": 10}, "early_stopping": {"patience": 999}},
    "training": {"epochs": 900, "batch_size": 16, "schedule": "cosine"},
}
FOLDS = ["folds=4", "optimizer=muon", "hidden=[128,64]", "epochs=100", "batch_size=128"]
COMMANDS = {
    "train": ["train"],
    "folds": ["train", *(f"--set={own}" for own in FOLDS)],
    "sweep": ["sweep", "lambda", "--values", "0,1", "--jobs", "2"],
}


def next_command(name: str, folder: Path) -> list[str]:
    started = name != "sweep" and (folder / "runs/k-001").exists()
    return [*REGTOOL, *(["train", "--resume", "runs/k-001"] if started else COMMANDS[name]), "--no-html"]


def results(folder: Path) -> dict[Path, list[bytes]]:
    return {
        model.relative_to(folder): [
            model.with_name("history.csv").read_bytes(),
            *map(np.ndarray.tobytes, np.load(model).values()),
        ]
        for model in folder.rglob("model.npz")
    }


def fresh(parent: str) -> Path:
    folder = Path(tempfile.mkdtemp(dir=parent))
    (folder / "config.yaml").write_text(json.dumps(CONFIG))
    return folder


def torment(name: str, wanted: int, parent: str) -> bool:
    seconds = measure(*next_command(name, straight := fresh(parent)), cwd=straight).seconds
    kills, same = 0, []
    while kills < wanted:
        folder = fresh(parent)
        for _ in range(3):
            running = Popen(next_command(name, folder), cwd=folder, stdout=DEVNULL, stderr=DEVNULL)
            time.sleep(random.uniform(0, seconds))
            if running.poll() is not None:
                break
            running.send_signal(random.choice([signal.SIGKILL, signal.SIGKILL, signal.SIGTERM, signal.SIGINT]))
            running.wait()
            kills += 1
        measure(*next_command(name, folder), cwd=folder)
        same.append(results(folder) == results(straight) != {})
    print(f"{name}: {kills} kills; {sum(same)} of {len(same)} runs ended bit-identical", flush=True)
    return all(same)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        sound = [torment(command, int(sys.argv[1]) if sys.argv[1:] else 50, temporary) for command in COMMANDS]
    sys.exit(not all(sound))
