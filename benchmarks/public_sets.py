"""`init`, `train` and `export` on every public set: the decision, the checks, and how closely ONNX Runtime agrees.

python benchmarks/public_sets.py DATA [NAME]...

The exported model gets the raw columns, as pandas reads them, through the lines that `export` prints.
"""

import contextlib
import sys
import tempfile
import warnings
from pathlib import Path
from typing import Any, NamedTuple

import h5py
import numpy as np
import onnxruntime
import pandas as pd
from commands import REGTOOL, measure
from scipy.io import loadmat
from table_sets import CHOOSING, REPORTING

import regtool
from regtool.data.read.arrays.idx import read_pair


class PublicSet(NamedTuple):
    file: str
    target: str | None = None
    settings: tuple[str, ...] = ()
    reading: dict[str, Any] | None = None  # for pandas
    new: str | None = None  # the file to predict, if it is another


_NO_HEADER, _BRIEF = {"header": None}, ("epochs=1", "rivals=false")
SETS = {name: PublicSet(own.file, own.target) for name, own in (CHOOSING | REPORTING).items()} | {
    "spambase": PublicSet("spambase/spam.data", "58", reading=_NO_HEADER | {"sep": " "}),
    "seoul_bike": PublicSet("seoul_bike/SeoulBikeData.csv", "Rented Bike Count", reading={"encoding": "cp1252"}),
    "adult": PublicSet("adult/adult-train.csv", "15", reading=_NO_HEADER, new="adult/adult-test.csv"),
    "titanic": PublicSet("titanic/train.csv", "Survived", new="titanic/test.csv"),
    "wine": PublicSet("wine_quality/winequality-white.csv", "quality", reading={"sep": ";"}),
    "red_wine": PublicSet("wine_quality/winequality-red.csv", "quality", reading={"sep": ";"}),
    "bank": PublicSet("bank/DataBancaria.csv", "y", reading={"sep": ";"}),
    "bank_full": PublicSet("bank/bank-full.parquet", "y"),
    "mammography": PublicSet("mammography/mammography.csv", "7", reading=_NO_HEADER),
    "penguins": PublicSet("penguins/penguins_raw.csv", "Species"),
    "bike_sharing": PublicSet("bike_sharing/BikeSharing.csv", "count", ("drop=[casual, registered]",)),
    "beer": PublicSet("beer/Consumo_cerveza_SP.csv", "7"),
    "air_quality": PublicSet("air_quality/AirQualityUCI.csv", "C6H6(GT)", ("missing=[-200]",), {"sep": ";"}),
    "energy": PublicSet("energy/ENB2012_data.xlsx", "Y1", ("drop=[Y2]",)),
    "football": PublicSet("football/data.mat"),
    "sign_digits": PublicSet("sign_digits", settings=_BRIEF),
    "catvnoncat": PublicSet("catvnoncat/train_catvnoncat.h5", settings=_BRIEF),
    "usps": PublicSet("usps/usps.h5", settings=("image_shape=[16, 16]", *_BRIEF)),
    "mnist": PublicSet("mnist", settings=_BRIEF),
}


def raw_rows(path: Path, reading: dict[str, Any]) -> pd.DataFrame:
    if path.suffix == ".mat":
        return pd.DataFrame(loadmat(path)["Xval"], columns=["x1", "x2"])
    if path.suffix in (".parquet", ".xlsx"):
        return pd.read_parquet(path) if path.suffix == ".parquet" else pd.read_excel(path, engine="calamine")
    rows = pd.read_csv(path, dtype=str, keep_default_na=False, **reading)
    return rows[(rows != "").any(axis=1)]


def pictures(path: Path) -> np.ndarray:
    if path.is_dir():
        return read_pair(path, test=True)[0][:500, :, :, None]
    with h5py.File(path) as file:
        flat = "test" in file
        return np.uint8(255 * file["test/data"][:]).reshape(-1, 16, 16, 1) if flat else file["train_set_x"][:]


def both_outputs(run: regtool.Run, path: Path, reading: dict[str, Any]) -> tuple[np.ndarray, np.ndarray]:
    """ONNX Runtime's and regtool's: the probabilities, or else the predictions."""
    exported, predict, names = regtool.export(run), run.predict_proba if run.classes else run.predict, {}
    if "new.csv" in exported.usage:
        rows = raw_rows(path, reading)
        rows.to_csv("new.csv", index=False, header=" names=[" not in exported.usage)
        exec(exported.usage, names)
        return names.get("probabilities", names["prediction"]), predict(rows if path.suffix == ".mat" else path)
    if photos := sorted(path.glob("*/*.JPG"))[::20]:
        found = []
        for photo in photos:
            exec(exported.usage.replace("'new.jpg'", repr(str(photo))), names)
            found.append((names["probabilities"][0], predict(photo)[0]))
        return tuple(np.array(found).swapaxes(0, 1))
    from PIL import Image

    session = onnxruntime.InferenceSession(exported.output)
    X, (height, width) = pictures(path), session.get_inputs()[0].shape[1:3]
    if X.shape[1] != height:
        X = np.array([Image.fromarray(own).resize((width, height)) for own in X])
    return session.run(None, {"images": X})[1], predict(X)


def report(name: str, data: Path) -> str:
    own = SETS[name]
    options = [word for setting in own.settings for word in ("--set", setting)]
    measure(*REGTOOL, "init", data / own.file, *(("--target", own.target) if own.target else ()), *options)
    run = regtool.load_run(measure(*REGTOOL, "train", "--json", "--no-html").json["run"])
    theirs, ours = both_outputs(run, data / (own.new or own.file), own.reading or {})
    difference = np.abs(theirs - ours).max() / (1 if run.classes else ours.std())
    checks = " ".join(check.code for check in run.report.checks)
    return f"{name:14}ONNX {difference:.0e}  {run.report.decision or '':14}{checks}"


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    folder = Path(sys.argv[1]).absolute()
    for chosen in sys.argv[2:] or SETS:
        with tempfile.TemporaryDirectory() as temporary, contextlib.chdir(temporary):
            print(report(chosen, folder), flush=True)
