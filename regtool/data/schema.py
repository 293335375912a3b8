"""What the training data settled. Dev, test and new rows are read by it, and it is saved with the model."""

from dataclasses import dataclass, field
from typing import Literal

from regtool.config.schema import Kind, Task

Mark = Literal[".", ","]
MARKS: tuple[Mark, Mark] = (".", ",")
DateOrder = Literal["dmy", "mdy", "ymd"]
LabelDtype = Literal["bool", "float"]
ImageShape = tuple[int, int, int]


@dataclass(frozen=True)
class ColumnType:
    kind: Kind
    decimal: Mark = "."
    thousands: bool = False  # whether the other mark stood between thousands
    unit: str = ""  # that followed every number, such as km
    date_order: DateOrder | None = None
    utc_offset: float | None = 0.0  # in seconds, of times that state none; None keeps each time's own clock
    na_is_level: bool = False


@dataclass(frozen=True)
class Schema:
    task: Task
    target: str
    target_type: ColumnType
    columns: dict[str, ColumnType] = field(default_factory=dict)
    input_order: tuple[str, ...] = ()  # for inputs that come as a bare matrix
    file_order: tuple[str, ...] = ()  # all columns, where the file had no header
    id_column: str | None = None
    label_dtype: LabelDtype | None = None  # of classes that came typed, and go back so
    image_shape: ImageShape | None = None
    white: float = 255  # the pixel value of full brightness
    float_pixels: bool = False
