"""Handing a model over to someone without regtool."""

from dataclasses import asdict, dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from regtool.api.configs import Location
from regtool.api.output_files import output_file, refuse_loss
from regtool.exceptions import InputError, missing_extra
from regtool.runs.run import RunFolder
from regtool.shell import STDOUT, short_path

_LARGEST = 1_900_000_000  # bytes of weights; a protocol buffer holds 2 GB


@dataclass(frozen=True)
class Export:
    output: str
    packages: str  # that `usage` needs
    usage: str  # Python that runs the file
    classes: list[str]  # in the order of the probabilities

    def __fspath__(self) -> str:
        return self.output

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


def export(run: Location, output: Location | None = None) -> Export:
    """Writes one ONNX file, with the preprocessing, the ensemble, the calibration and the cut inside."""
    folder, given = RunFolder.open(Path(run)), None if output is None else Path(output)
    if not find_spec("onnx"):
        raise missing_extra("regtool export", "onnx")
    from regtool.model.export.usage import usage
    from regtool.model.export.whole import onnx_bytes

    if given == STDOUT:
        raise InputError("An ONNX file is no text, and stdout shows how to run it.\nName a file with -o.")
    if given:
        refuse_loss(given, folder)
    if (model := folder.model).theta.nbytes > _LARGEST:
        raise InputError("The model's weights pass the 2 GB that an ONNX file holds.\nTrain fewer or smaller nets.")
    with output_file(given, "model.onnx") as (stream, path):
        stream.write(onnx_bytes(model, folder.config.data))
    schema, place = model.preprocessing.schema, short_path(path)
    packages = f"onnxruntime {'pillow' if schema.image_shape else 'pandas'}"
    return Export(place, packages, usage(schema, place), list(model.preprocessing.target.classes))
