"""model.npz: each layer's arrays, and the architecture, preprocessing and calibration as JSON text."""

import json
import math
from pathlib import Path

import numpy as np

from regtool.data.prepare.preprocessing import Preprocessing
from regtool.engine.architecture import Architecture
from regtool.files import read_npz, write_npz
from regtool.model.calibration import Calibration
from regtool.model.model import Model
from regtool.runs import format_1
from regtool.runs.records import damaged, parse_record, to_json

_RECORDS = ("architecture", "preprocessing")


def write_model(path: Path, model: Model) -> None:
    records = {name: np.array(to_json(getattr(model, name), indent=None).encode()) for name in _RECORDS}
    records["calibration"] = np.array(to_json(model.calibration, indent=None).encode())
    write_npz(path, records | model.architecture.named(model.theta))


def read_model(path: Path, run_format: int) -> Model:
    arrays = read_npz(path)
    try:
        texts = [arrays[name].item() for name in _RECORDS]
        if run_format == 1:
            texts = list(map(json.dumps, format_1.model_records(*map(json.loads, texts))))
        architecture, preprocessing = (
            parse_record(Architecture, texts[0], path),
            parse_record(Preprocessing, texts[1], path),
        )
        theta, classes = architecture.joined(arrays), len(preprocessing.target.classes)
        calibration = (
            Calibration() if run_format == 1 else parse_record(Calibration, arrays["calibration"].item(), path)
        )
        lengths = {len(calibration.offsets), len(calibration.costs), len(calibration.floors)}
        if lengths - {0, classes} or not calibration.temperature > 0:
            raise ValueError("its calibration does not fit its classes")
        found = theta.dtype.kind, math.prod(architecture.inputs), architecture.widths[-1]
        if found != ("f", preprocessing.features.width, classes if classes > 2 else 1):
            raise ValueError("its layers do not fit its inputs and classes")
    except (KeyError, IndexError, TypeError, ValueError, AssertionError) as fault:
        raise damaged(path, fault) from None
    return Model(architecture, preprocessing, theta, calibration)
