"""What the API returns: a run that can predict, its diagnosis, and a search's summary. Each displays as a page."""

import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from regtool.api.configs import Location
from regtool.array_types import Array
from regtool.config import Config
from regtool.diagnosis.diagnose import Diagnosis, diagnose
from regtool.exceptions import InputError
from regtool.report import markdown
from regtool.report.overview import Overview
from regtool.report.publish import page_of, page_of_run
from regtool.runs.run import RunFolder

if TYPE_CHECKING:
    from regtool.model.outputs import Predictions


@dataclass(frozen=True, repr=False)
class Report(Diagnosis):
    """A diagnosis. `report["errors"]` looks into the same object as `to_json()`."""

    _page: Callable[[Diagnosis], str] = field(default=page_of, compare=False)

    @classmethod
    def of(cls, diagnosis: Diagnosis, page: Callable[[Diagnosis], str]) -> Report:
        return cls(**vars(diagnosis), _page=page)

    def __getitem__(self, key: str) -> Any:
        return self.to_json()[key]

    def __repr__(self) -> str:
        return markdown.diagnosis_text(self, "Diagnosis")

    def _repr_html_(self) -> str:
        from regtool.report.html import framed

        return framed(self._page(self))


@dataclass(frozen=True, repr=False)
class Summary(Overview):
    """Of many runs. `summary["best"]` looks into the same object as `to_json()`."""

    def __getitem__(self, key: str) -> Any:
        return self.to_json()[key]

    def __repr__(self) -> str:
        return markdown.overview_text(self)

    def _repr_html_(self) -> str:
        from regtool.report.html import framed, overview_page

        return framed(overview_page(self))


class Run:
    """A run folder. It can stand wherever its path can."""

    def __init__(self, folder: RunFolder) -> None:
        self._folder = folder

    @property
    def path(self) -> Path:
        return self._folder.path

    @property
    def config(self) -> Config:
        return self._folder.config

    @property
    def history(self) -> Mapping[str, Array]:
        return self._folder.history

    @property
    def classes(self) -> tuple[str, ...]:
        return self._folder.provenance.data.classes

    @cached_property
    def report(self) -> Report:
        return Report.of(diagnose(self._folder.evidence()), partial(page_of_run, run=self._folder))

    def predict(self, X: Any) -> Array:
        """A label or value for each row of an array, a DataFrame, a dict of columns, or a file or folder."""
        predicted = np.concatenate([chunk.predicted for chunk in self._predictions(X)])
        return self._folder.model.preprocessing.labels[predicted] if self.classes else predicted

    def predict_proba(self, X: Any) -> Array:
        """(rows, classes), in the order of `classes`."""
        if not self.classes:
            raise InputError("A regression model gives no probabilities.\nUse predict.")
        return np.concatenate([np.asarray(chunk.probabilities) for chunk in self._predictions(X)])

    def _predictions(self, X: Any) -> Iterator[Predictions]:
        from regtool.model.prediction import Predicting

        data = Path(X) if isinstance(X, str | os.PathLike) else X
        return (chunk.predictions for chunk in Predicting(self._folder.model, self.config, data))

    def __fspath__(self) -> str:
        return str(self.path)

    def __repr__(self) -> str:
        return f"Run({str(self.path)!r}): {self.report.headline}"

    def _repr_html_(self) -> str:
        return self.report._repr_html_()


def load_run(path: Location) -> Run:
    return Run(RunFolder.open(Path(path).absolute()))
