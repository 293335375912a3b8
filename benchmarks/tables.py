"""`regtool init` and `train` on the seven tables, over three seeds, beside the peers' figures.

python benchmarks/table_peers.py DATA > peers.json
python benchmarks/tables.py DATA peers.json

Like the peers, each run takes one core. The seconds are of the whole command.
"""

import json
import statistics
import sys
import tempfile
from pathlib import Path

import psutil
from commands import REGTOOL, measure
from joblib import Parallel, delayed
from table_sets import TABLES, write_split

SEEDS = range(3)


def run(data: Path, name: str, seed: int) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        train, test = write_split(data, name, folder)
        measure(*REGTOOL, "init", train, "--target", TABLES[name].target, "--set", f"test_path={test}", cwd=folder)
        done = measure(*REGTOOL, "train", "--set", f"seed={seed}", "--no-html", "--json", cwd=folder)
    return done.json["errors"]["test"]["value"], done.seconds


def run_on_core(core: int, work: list[tuple[str, int]], data: Path) -> dict[tuple[str, int], tuple[float, float]]:
    psutil.Process().cpu_affinity([core])
    return {(name, seed): run(data, name, seed) for name, seed in work}


def main(data: Path, peers_file: Path) -> None:
    peers, cores = json.loads(peers_file.read_text()), psutil.Process().cpu_affinity()
    work = [(name, seed) for name in TABLES for seed in SEEDS]
    shares = Parallel(len(cores))(
        delayed(run_on_core)(core, work[i :: len(cores)], data) for i, core in enumerate(cores)
    )
    results, ratios = {key: value for share in shares for key, value in share.items()}, {}
    for name in TABLES:
        error, seconds = map(statistics.mean, zip(*(results[name, seed] for seed in SEEDS), strict=True))
        others = "".join(f"   {peer} {own['error']:.5g} ({own['seconds']:.0f} s)" for peer, own in peers[name].items())
        print(f"{name:20}regtool {error:.5g} ({seconds:.1f} s){others}")
        for peer, own in peers[name].items():
            ratios.setdefault(peer, []).append((error / own["error"], seconds / own["seconds"]))
    for peer, pairs in ratios.items():
        error, seconds = map(statistics.geometric_mean, zip(*pairs, strict=True))
        print(f"Geometric mean against {peer}: {error:.3f}× the error, in {seconds:.2f}× the time")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
