"""What error analysis found. None of it is a raw row, so it may stand in a report that is sent around."""

from dataclasses import dataclass, field

from regtool.diagnosis.intervals import Estimate


@dataclass(frozen=True)
class Slice:
    """Errors are plain: the share of wrong rows, or the RMSE."""

    text: str
    columns: list[str]
    rows: int
    error: Estimate
    rest: float  # of the other rows; where the text names a class, of that class
    share: float  # of all errors


@dataclass(frozen=True)
class Importance:
    """The rise in held-out error when the column is shuffled, in the units of bias and variance."""

    column: str
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class DriftedColumn:
    column: str
    text: str


@dataclass(frozen=True)
class Tag:
    tag: str
    rows: int
    share: float  # of the errors
    share_of_tagged: float
    gain: float  # if all of its rows were right, in the units of bias and variance


@dataclass(frozen=True)
class ErrorFindings:
    """Lists are ranked, the strongest first."""

    slices: list[Slice]
    importance: list[Importance] = field(default_factory=list)
    useless: list[str] = field(default_factory=list)  # columns that add nothing
    drift: list[DriftedColumn] = field(default_factory=list)
    label_noise: Estimate | None = None
    tags: list[Tag] = field(default_factory=list)
