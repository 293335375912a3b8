"""What a command that looks at many runs has to say: a table, notes, and the same as a record for JSON."""

from dataclasses import asdict, dataclass, field
from typing import Any

from regtool.diagnosis.intervals import Estimate
from regtool.model.illustrations import Illustrations


@dataclass(frozen=True)
class Curve:
    """Errors, as users state them, by trial. One that diverged has None."""

    parameter: str  # empty unless the trials lie along one setting
    metric: str
    labels: list[str]
    train: list[Estimate | None]
    dev: list[Estimate | None]
    best: int | None


@dataclass(frozen=True)
class HeatMap:
    """Dev errors over two settings: the first down, the second across."""

    parameters: list[str]
    metric: str
    labels: list[list[str]]
    dev: list[list[float | None]]
    best: tuple[int, int]


@dataclass(frozen=True)
class History:
    """One run's errors by epoch."""

    name: str
    metric: str
    train: list[float]
    dev: list[float]


@dataclass(frozen=True)
class Boundary:
    title: str
    caption: str
    shown: Illustrations
    classes: tuple[str, ...]


@dataclass(frozen=True)
class Record:
    """What `--json` prints. docs/commands.md describes each kind."""


@dataclass(frozen=True)
class Overview:
    headline: str
    columns: list[str]
    rows: list[list[str]]
    record: Record
    notes: list[str] = field(default_factory=list)
    commands: dict[str, str] = field(default_factory=dict)  # by what each is for
    marked: int | None = None  # the row that stands out
    curve: Curve | None = None
    heat_map: HeatMap | None = None
    histories: list[History] = field(default_factory=list)
    boundaries: list[Boundary] = field(default_factory=list)
    failed: bool = False

    def to_json(self) -> dict[str, Any]:
        return asdict(self.record)
