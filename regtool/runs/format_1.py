"""From format 1 to format 2, on reading. Fields that format 2 only added take their defaults, and need no word here."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from regtool.config import Config, changed
from regtool.config.schema import NetworkConfig
from regtool.data.spelling import is_value
from regtool.diagnosis.evidence import DataFacts
from regtool.files import writing
from regtool.runs.checkpoints import CHECKPOINTS, checkpoint_path
from regtool.runs.folders import fingerprint

Tree = dict[str, Any]

_NO_BOUND = 1e300


def config(saved: Config, data: DataFacts) -> Config:
    """With what was then chosen by other rules than now."""
    levels = {} if "max_levels" in saved.data.model_fields_set else {"data.max_levels": 200}
    return changed(saved, levels | {"data.task": "regression" if data.measure.regression else "classification"})


def data_facts(saved: DataFacts) -> DataFacts:
    return replace(saved, number_inputs=saved.width)


def rename_checkpoint(folder: Path, saved: Config, migrated: Config) -> None:
    """It was named by the config's JSON, which had exactly the keys that its file has."""
    old = folder / CHECKPOINTS / f"{fingerprint(None, saved.model_dump_json(exclude_unset=True))}.npz"
    if old.exists() and not saved.data.folds:  # folds had other inputs and seeds, so they start over
        with writing(old):
            old.replace(checkpoint_path(folder, [migrated], 0))


def model_records(architecture: Tree, preprocessing: Tree) -> tuple[Tree, Tree]:
    width, *hidden, outputs = architecture["sizes"]
    network = NetworkConfig.model_construct(hidden=tuple(hidden), activation=architecture["activation"])
    schema, table, pixels = (preprocessing[key] for key in ("schema", "table", "pixels"))
    architecture |= {
        "inputs": pixels["shape"] if pixels else [width],
        "specs": list(map(asdict, network.layers(outputs))),
    }
    classes = preprocessing["target"]["classes"]
    kind = "number" if all(map(is_value, classes)) else "category"
    schema["target_type"] = {"kind": kind, "decimal": schema["target_decimal"], "na_is_level": "NA" in classes}
    if pixels:
        schema |= _white(schema, pixels)
    for feature in table["categories"] if table else ():
        schema["columns"][feature["column"]]["na_is_level"] = "NA" in feature["levels"]
    for feature in table["numbers"] if table else ():
        feature |= _likely_range(feature)
    return architecture, preprocessing


def _white(schema: Tree, pixels: Tree) -> Tree:
    """It was saved only for floats. For whole numbers, the spread of the training pixels shows it."""
    if schema["float_white"]:
        return {"white": schema["float_white"], "float_pixels": True}
    if schema["id_column"] == "file":
        return {"white": 255}
    if max(pixels["scales"]) > 1:  # 16 bits, which were taken as multiples of 255
        pixels |= {key: [share / 257 for share in pixels[key]] for key in ("centres", "scales")}
        return {"white": 65_535}
    return {"white": 1 if max(pixels["scales"]) > 0.05 else 255}  # under a white of 1, brighter pictures take 255


def _likely_range(feature: Tree) -> Tree:
    if feature["scale"] == 1:  # not normalized, so nothing shows it
        return {"low": -_NO_BOUND, "high": _NO_BOUND}
    low, *_, high = feature["edges"] or (-10, 10)
    return {"low": feature["centre"] + low * feature["scale"], "high": feature["centre"] + high * feature["scale"]}
