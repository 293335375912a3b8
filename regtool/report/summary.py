"""What a command that looks at many runs has to say: a table, notes, and the same as JSON."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Curve:
    """Errors, as users state them, against a swept value. Each point is (value, low, high), or None."""

    parameter: str
    metric: str
    labels: list[str]
    train: list[tuple[float, float, float] | None]
    dev: list[tuple[float, float, float] | None]
    best: int | None


@dataclass(frozen=True)
class Summary:
    headline: str
    columns: list[str]
    rows: list[list[str]]
    data: dict[str, Any] = field(repr=False)
    notes: list[str] = field(default_factory=list)
    commands: dict[str, str] = field(default_factory=dict)  # by what each is for
    marked: int | None = None  # the row that stands out
    curve: Curve | None = None
    failed: bool = False

    def to_json(self) -> dict[str, Any]:
        return self.data

    def __getitem__(self, key: str) -> Any:
        return self.data[key]

    def _repr_html_(self) -> str:
        from regtool.report.html import framed, summary_page

        return framed(summary_page(self))

    def __repr__(self) -> str:
        from regtool.report.markdown import summary_text

        return summary_text(self)
