"""Error analysis where the answer was planted: flipped labels beside cleanlab, slices, and drift.

python benchmarks/errors_study.py labels DATA develop|report
python benchmarks/errors_study.py planted DATA
"""

import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from table_sets import read_table

import regtool
from regtool.api.files import init
from regtool.data.read.arrays.idx import read_pair

FLIPPED, MOST_ROWS, TRIALS = 0.05, 10_000, 100
# Those with a star are clean: a good model has next to no error on them.
SETS = {
    "develop": ("telco", "spambase", "letter*", "crashes"),
    "report": ("email", "health_cover", "leaves*", "bank", "mammography", "usps*", "mnist*"),
}
QUICK = {"hidden": [32], "learning_rate": 0.01, "epochs": 15, "schedule": "cosine", "rivals": False}


def examples(name: str, data: Path) -> tuple[pd.DataFrame | np.ndarray, np.ndarray]:
    if name == "mnist":
        X, y = read_pair(data / "mnist", test=True)
        return X, y
    if name == "usps":
        import h5py

        with h5py.File(data / "usps/usps.h5") as file:
            return (file["train/data"][:].reshape(-1, 16, 16) * 255).astype(np.uint8), file["train/target"][:]
    if name == "bank":
        frame = pd.read_csv(data / "bank/DataBancaria.csv", sep=";")
    elif name == "mammography":
        frame = pd.read_csv(data / "mammography/mammography.csv", header=None, names=[*"abcdef", "y"])
    else:
        frame = read_table(data, name)
    frame = frame.sample(min(len(frame), MOST_ROWS), random_state=0).reset_index(drop=True)
    return frame.drop(columns="y"), pd.factorize(frame["y"])[0]


def cleanlab_scores(
    X: pd.DataFrame | np.ndarray, y: np.ndarray, run: regtool.Run, folder: Path
) -> dict[str, np.ndarray]:
    """By each of its rankings, from 5-fold probabilities: of boosted trees, or for images of the run's own net."""
    from cleanlab.rank import get_label_quality_scores
    from sklearn.ensemble import HistGradientBoostingClassifier
    from sklearn.model_selection import StratifiedKFold, cross_val_predict

    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    if isinstance(X, pd.DataFrame):
        X = X.astype(dict.fromkeys(X.select_dtypes(exclude=["number", "bool"]), "category"))
        P = cross_val_predict(HistGradientBoostingClassifier(random_state=0), X, y, cv=folds, method="predict_proba")
    else:
        P = np.zeros((len(y), y.max() + 1))
        for known, held in folds.split(X, y):
            np.savez(path := folder / "fold.npz", X=X[known], y=y[known], X_dev=X[held], y_dev=y[held])
            own = regtool.train(run, set={"path": path, "train_dev": 0, "split": "auto"}, out=folder, html=False)
            P[held] = own.predict_proba(X[held])
    return {way: -get_label_quality_scores(y, P, method=way) for way in ("self_confidence", "normalized_margin")}


def with_flips(starred: str, data: Path) -> list[float]:
    warnings.simplefilter("ignore")
    (X, y), random = examples(starred.rstrip("*"), data), np.random.default_rng(0)
    flipped = random.random(len(y)) < FLIPPED
    y = np.where(flipped, (y + random.integers(1, y.max() + 1, len(y))) % (y.max() + 1), y)
    with tempfile.TemporaryDirectory() as name:
        folder, is_table = Path(name), isinstance(X, pd.DataFrame)
        path = folder / ("data.csv" if is_table else "data.npz")
        X.assign(y=y).to_csv(path, index=False) if is_table else np.savez(path, X=X, y=y)
        settings = {"task": "classification", "rivals": False, "split": [80, 20]}
        init(path, "y" if is_table else None, False, None, settings, folder / "config.yaml")
        run = regtool.train(folder / "config.yaml", out=folder, html=False)
        found = regtool.errors(run)
        own = pd.read_csv(found.csv).sort_values("row")["suspect"].to_numpy()
        scores = [own, *cleanlab_scores(X, y, run, folder).values()]
    precisions = [flipped[np.argsort(-each)[: flipped.sum()]].mean() for each in scores]
    print(
        f"{starred:14}",
        *(f"{each:7.1%}" for each in (*precisions, found.label_noise.value, flipped.mean())),
        flush=True,
    )
    return precisions


def analysed(frame: pd.DataFrame, dev: pd.DataFrame | None = None) -> regtool.Errors:
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as folder:
        data = {"path": Path(folder, "train.csv"), "target": "y"}
        frame.to_csv(data["path"], index=False)
        if dev is not None:
            data["dev_path"] = Path(folder, "dev.csv")
            dev.to_csv(data["dev_path"], index=False)
        return regtool.errors(regtool.train({"data": data}, set=QUICK, out=folder, html=False))


def planted(seed: int) -> list[bool]:
    """Twelve columns, of which a few tell the class. A tenth of the labels are flipped; in the slice, four tenths."""
    random = np.random.default_rng(seed)

    def table(rows: int) -> pd.DataFrame:
        frame = pd.DataFrame(random.standard_normal((rows, 10))).add_prefix("x")
        frame = frame.assign(region=random.choice([*"abcd"], rows), plan=random.choice([*"uvwxy"], rows))
        return frame.assign(y=(frame.x0 + frame.x1 - frame.x2 > 0) ^ (random.random(rows) < 0.1))

    frame, (first, second) = table(4_000), (f"x{at}" for at in random.choice(np.arange(3, 10), 2, replace=False))
    by_level = seed % 2
    rows = (
        (frame.region == "a") & (frame[first] > 0.84) if by_level else (frame[first] > 0.76) & (frame[second] < -0.76)
    )
    spoilt = analysed(frame.assign(y=frame.y ^ (rows & (random.random(len(frame)) < 0.375))))
    even, dev = analysed(frame), table(500)
    shifted = analysed(frame[:2_000], dev.assign(**{first: dev[first] + 0.5}))
    return [
        bool(spoilt.slices) and set(spoilt.slices[0].columns) == {first, "region" if by_level else second},
        bool(even.slices),
        [own.column for own in shifted.drift] == [first],
        bool(even.drift),
    ]


if __name__ == "__main__":
    data = Path(sys.argv[2])
    if sys.argv[1] == "labels":
        print("Precision of regtool and of cleanlab's two rankings; the estimated and the true share")
        means = np.mean(Parallel(-1)(delayed(with_flips)(name, data) for name in SETS[sys.argv[3]]), axis=0)
        print(f"{'mean':14}", *(f"{mean:7.1%}" for mean in means))
    else:
        shares = np.mean(Parallel(-1)(delayed(planted)(seed) for seed in range(TRIALS)), axis=0)
        names = "planted slice first", "any slice on even noise", "shift named alone", "any drift on a random split"
        print(*(f"{name:30}{share:.0%}" for name, share in zip(names, shares, strict=True)), sep="\n")
        red, white = (pd.read_csv(next(data.glob(f"wine_quality/*{kind}*")), sep=";") for kind in ("red", "white"))
        found = analysed(*(own.rename(columns={"quality": "y"}) for own in (red, white)))
        print("Red against white wine:", *(own.text for own in found.drift), sep="\n  ")
