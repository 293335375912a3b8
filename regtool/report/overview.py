"""What a command that looks at many runs has to say: a table, notes, and the same as a record for JSON."""

from dataclasses import asdict, dataclass, field
from typing import Any

from regtool.diagnosis.intervals import Estimate


@dataclass(frozen=True)
class Curve:
    """Errors, as users state them, against a swept value. A trial that diverged has None."""

    parameter: str
    metric: str
    labels: list[str]
    train: list[Estimate | None]
    dev: list[Estimate | None]
    best: int | None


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
    failed: bool = False

    def to_json(self) -> dict[str, Any]:
        return asdict(self.record)
