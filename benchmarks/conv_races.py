"""Conv nets as whole commands: the races against PyTorch and Keras, init's recipe, the configs, and memory.

python benchmarks/conv_races.py DATA FASHION races|init|configs|memory [NAME]...
"""

import json
import statistics
import sys
import tempfile
from pathlib import Path

import numpy as np
from commands import REGTOOL, measure, python_for
from conv_peers import DECAY, RACES, RATE, TOOLS

HERE, SEEDS = Path(__file__).absolute().parent, range(3)


def races(sets: dict[str, Path], name: str, folder: Path) -> None:
    race = RACES[name]
    config = {
        "data": {"path": str(sets[name]), "split": [1 - race.dev_share, race.dev_share]},
        "network": {"conv": race.conv, "hidden": race.hidden, "batch_norm": True},
        "regularization": {"weight_decay": DECAY},
        "training": {"learning_rate": RATE, "epochs": race.epochs, "batch_size": race.batch},
        "diagnosis": {"rivals": False},
    }
    (folder / "config.yaml").write_text(json.dumps(config))
    own = measure(*REGTOOL, "train", "--json", "--no-html", cwd=folder)
    found = {"regtool": (own, own.json["errors"]["dev"]["value"])}
    for tool in TOOLS:
        peer = measure(python_for(tool), HERE / "conv_peers.py", tool, name, sets[name])
        found[tool] = peer, float(peer.output)
    for tool, (took, error) in found.items():
        print(f"{name:15}{tool:9}{took.seconds:6.1f} s {took.megabytes:6.0f} MB  dev error {error:.1%}", flush=True)


def over_seeds(name: str, folder: Path, *options: object, before: float = 0) -> None:
    runs = [
        measure(*REGTOOL, "train", *options, "--json", "--set", f"seed={seed}", "--out", f"runs-{seed}", cwd=folder)
        for seed in SEEDS
    ]
    errors = [own.json["errors"]["test"]["value"] for own in runs]
    each, longest = ", ".join(f"{own:.2%}" for own in errors), before + max(own.seconds for own in runs)
    print(f"{name:20}test error {statistics.mean(errors):.2%} ({each}) in at most {longest:.0f} s", flush=True)


def init(sets: dict[str, Path], name: str, folder: Path) -> None:
    own_test = ("--set", f"test_path={next(sets[name].parent.glob('test*'))}") if name == "catvnoncat" else ()
    over_seeds(name, folder, before=measure(*REGTOOL, "init", sets[name], *own_test, cwd=folder).seconds)


def configs(sets: dict[str, Path], name: str, folder: Path) -> None:
    over_seeds(f"{name}-conv", folder, HERE.parent / f"configs/{name}-conv.yaml", "--set", f"path={sets[name]}")


def memory(sets: dict[str, Path], count: str, folder: Path) -> None:
    X = np.random.default_rng(0).integers(0, 256, (int(count), 64, 64, 3), np.uint8)
    np.savez(folder / "photos.npz", X=X, y=X[:, 0, 0, 0] % 4)
    config = {"data": {"path": "photos.npz"}, "network": {"conv": [32, 64, 64], "hidden": [], "batch_norm": True}}
    (folder / "config.yaml").write_text(json.dumps(config))
    train = measure(*REGTOOL, "train", "--json", "--set", "epochs=1", "--set", "rivals=false", cwd=folder)
    predict = measure(*REGTOOL, "predict", train.json["run"], "photos.npz", cwd=folder)
    for name, own in (("train", train), ("predict", predict)):
        print(f"{name:8}{count} photos of {X.nbytes / 2**20:.0f} MB: {own.megabytes:.0f} MB, {own.seconds:.0f} s")


PARTS = {
    races: list(RACES),
    init: ["sign_digits", "catvnoncat"],
    configs: ["fashion-mnist", "mnist"],
    memory: ["2500", "10000"],
}

if __name__ == "__main__":
    data, fashion = (Path(own).absolute() for own in sys.argv[1:3])
    places = {"fashion-mnist": fashion, "catvnoncat": next(data.glob("catvnoncat/train*"))}
    places |= {name: data / name for name in ("mnist", "sign_digits")}
    (part,) = (own for own in PARTS if own.__name__ == sys.argv[3])
    for chosen in sys.argv[4:] or PARTS[part]:
        with tempfile.TemporaryDirectory() as temporary:
            part(places, chosen, Path(temporary))
