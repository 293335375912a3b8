"""Builds an ONNX graph, a node at a time."""

from collections.abc import Mapping
from itertools import count
from typing import Any

import numpy as np
import onnx
from numpy.typing import DTypeLike
from onnx import helper, numpy_helper

from regtool.version import VERSION

OUTPUTS = ("prediction", "probabilities")

# Those of 2022, so that older runtimes can load the file.
_OPERATOR_SETS, _FILE_VERSION = {"": 17, "ai.onnx.ml": 3}, 8
_INNER = "regtool:"


class Graph:
    """Values are known by their names. An array or a number in place of a name becomes a constant."""

    def __init__(self) -> None:
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []
        self._inputs: list[onnx.ValueInfoProto] = []
        self._outputs: list[onnx.ValueInfoProto] = []
        self._names = (f"{_INNER}{number}" for number in count())

    def input(self, name: str, dtype: DTypeLike, *shape: int) -> str:
        self._inputs.append(helper.make_tensor_value_info(name, _type(dtype), ["rows", *shape]))
        return name

    def output(self, name: str, value: str, dtype: DTypeLike, *shape: int) -> None:
        self._nodes.append(helper.make_node("Identity", [value], [name]))
        self._outputs.append(helper.make_tensor_value_info(name, _type(dtype), ["rows", *shape]))

    def __call__(self, operator: str, *operands: Any, **attributes: Any) -> str:
        names = [own if isinstance(own, str) else self._constant(np.asarray(own)) for own in operands]
        domain = "ai.onnx.ml" if operator == "LabelEncoder" else ""
        self._nodes.append(
            helper.make_node(operator, names, [result := next(self._names)], domain=domain, **attributes)
        )
        return result

    def cast(self, value: Any, dtype: DTypeLike) -> str:
        return self("Cast", value, to=_type(dtype))

    def serialized(self, metadata: Mapping[str, str]) -> bytes:
        model = helper.make_model(
            helper.make_graph(self._nodes, "regtool", self._inputs, self._outputs, self._constants),
            opset_imports=[helper.make_opsetid(*own) for own in _OPERATOR_SETS.items()],
            ir_version=_FILE_VERSION,
            producer_name="regtool",
            producer_version=VERSION,
        )
        helper.set_model_props(model, dict(metadata))
        return bytes(model.SerializeToString())

    def _constant(self, array: np.ndarray[Any, Any]) -> str:
        self._constants.append(numpy_helper.from_array(array, name := next(self._names)))
        return name


def input_name(column: str, columns: Mapping[str, object]) -> str:
    """The column's own, unless an output or an inner value could have that too."""
    if column not in OUTPUTS and not column.startswith(_INNER):
        return column
    name = f"_{column}"
    while name in columns:
        name = f"_{name}"
    return name


def _type(dtype: DTypeLike) -> int:
    return int(helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))
