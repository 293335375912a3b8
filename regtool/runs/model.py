"""model.npz: each layer's weights and biases, and the preprocessing as JSON text."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from regtool.data.prepare.preprocessing import Preprocessing
from regtool.engine.arrays import Array
from regtool.engine.parameters import layers
from regtool.engine.settings import Architecture
from regtool.files import read_npz, write_npz
from regtool.runs.records import damaged, parse_record, to_json


@dataclass(frozen=True)
class Model:
    architecture: Architecture
    preprocessing: Preprocessing
    theta: Array  # (ensemble, parameters)


def write_model(path: Path, model: Model) -> None:
    arrays = {name: np.array(to_json(getattr(model, name)).encode()) for name in ("architecture", "preprocessing")}
    for number, Wb in enumerate(layers(model.theta, model.architecture.sizes), start=1):
        arrays[f"W{number}"], arrays[f"b{number}"] = Wb[:, :-1], Wb[:, -1:]
    write_npz(path, arrays)


def read_model(path: Path) -> Model:
    arrays = read_npz(path)
    try:
        architecture = parse_record(Architecture, arrays["architecture"].item(), path)
        preprocessing = parse_record(Preprocessing, arrays["preprocessing"].item(), path)
        sizes, nets = architecture.sizes, architecture.ensemble
        theta = np.hstack([arrays[f"{kind}{n}"].reshape(nets, -1) for n in range(1, len(sizes)) for kind in "Wb"])
        classes = len(preprocessing.target.classes)
        found = theta.shape[1], theta.dtype.kind, sizes[0], sizes[-1]
        if found != (architecture.parameters, "f", preprocessing.features.width, classes if classes > 2 else 1):
            raise ValueError("its weights do not fit its layers")
    except (KeyError, ValueError, AssertionError) as fault:
        raise damaged(path, fault) from None
    return Model(architecture, preprocessing, theta)
